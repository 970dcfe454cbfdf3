/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of lket-b2a. */
#ifndef LKET_OPTIONS_H
#define LKET_OPTIONS_H

#include "convert.h"

struct options {
	const struct output_format *format;
	struct output_options output;
	struct reading reading;
	string_list baselines;
	struct budgets budgets;
	bool is_for_top;	    /* --interval, --by or --metrics */
	bool to_lket_out, to_mysql; /* -f and -m */
	bool styles_classic;	    /* -n, -i or -a */
	char **traces;
	size_t trace_count;
	bool answered; /* --help or --version: there is nothing more to do */
};

bool options_parse(struct options *options, int count, char **arguments, struct error *error);
void options_free(struct options *options);

#endif
