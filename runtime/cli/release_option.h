/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of the subcommands that take only -r RELEASE. */
#ifndef LKET_RELEASE_OPTION_H
#define LKET_RELEASE_OPTION_H

#include <stdbool.h>

/* Returns false, with the exit status set, if there is nothing more to do. */
bool parse_release_option(int count, char **arguments, const char *summary, const char **release,
			  int *status);

#endif
