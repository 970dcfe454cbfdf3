/* SPDX-License-Identifier: GPL-2.0-or-later */
/* getopt_long(), with errors that name the cause and suggest the option that was meant. */
#ifndef LKET_ARGUMENTS_H
#define LKET_ARGUMENTS_H

#include <getopt.h>

#include "common/message.h"

typedef bool option_handler(void *context, int code, const char *name, const char *value,
			    struct error *error);

/*
 * An option whose code is a character is a short option too. With `stop_at_operand`, what follows
 * the first operand is left alone. The operands begin at `optind` afterwards.
 */
bool arguments_parse(int count, char **arguments, const struct option known[], bool stop_at_operand,
		     option_handler *handle, void *context, struct error *error);

#endif
