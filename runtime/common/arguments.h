/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A command declares its options in one table. The parser and --help read that table, and the
 * manual pages, docs/commands.md and the completion for bash are made from --help.
 */
#ifndef LKET_COMMON_ARGUMENTS_H
#define LKET_COMMON_ARGUMENTS_H

#include <getopt.h>

#include "common/message.h"

/* A row that has only `help` is a heading. A table ends with a row of zeros. */
struct option_row {
	const char *name;
	int code;	   /* if it is a letter, that is the short option */
	const char *value; /* what the help calls it: NULL if it takes none, "[NAME]" if optional */
	const char *help;
};

#define HELP_OPTION                                                                                \
	{                                                                                          \
		"help", 'h', NULL, "Print this help."                                              \
	}

typedef bool option_handler(void *context, int code, const char *name, const char *value,
			    struct error *error);

/*
 * As getopt_long(), with errors that name the cause and suggest the option that was meant. With
 * `stop_at_operand`, what follows the first operand is left alone. The operands begin at `optind`
 * afterwards.
 */
bool arguments_parse(int count, char **arguments, const struct option_row rows[],
		     bool stop_at_operand, option_handler *handle, void *context,
		     struct error *error);

#endif
