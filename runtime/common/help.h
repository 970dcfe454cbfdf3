/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Prints the parts of a --help, wrapped for a terminal. packaging/manual.py and the completion
 * parse this layout: paragraphs at the margin, and under each heading a list of indented terms.
 */
#ifndef LKET_COMMON_HELP_H
#define LKET_COMMON_HELP_H

#include <stdio.h>

#include "common/arguments.h"

/* Each line of `forms` is one way to call the command. */
void help_usage(FILE *to, const char *forms);
void help_paragraph(FILE *to, const char *text);
void help_heading(FILE *to, const char *title);
void help_item(FILE *to, const char *term, const char *text);
void help_options(FILE *to, const struct option_row rows[]);

#endif
