/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs lket-b2a, for the commands that show what they record. */
#ifndef LKET_CONVERTER_H
#define LKET_CONVERTER_H

#include <sys/types.h>

#include "common/message.h"

/* Begins its command line with the one beside this program, or else the one on PATH. */
bool converter_find(string_list *command, struct error *error);

/* Adds --NAME=VALUE. */
void converter_add_option(string_list *command, const char *name, const char *value);

/* `input` becomes its standard input, unless that is -1. Returns 0 if it cannot be run. */
pid_t converter_start(string_list *command, int input, struct error *error);

/* Returns its exit status, as a shell would give it. */
int converter_wait(pid_t pid);

#endif
