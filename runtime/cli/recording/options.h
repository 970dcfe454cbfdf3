/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of every command that records. */
#ifndef LKET_CLI_RECORDING_OPTIONS_H
#define LKET_CLI_RECORDING_OPTIONS_H

#include "common/arguments.h"
#include "record/options.h"

/* What a command has on top of those. `handle` gets 'h', and the codes from FIRST_MORE_OPTION on.
 */
struct more_options {
	const struct option_row *rows; /* may be NULL */
	option_handler *handle;
	void *context;
	bool takes_stacks; /* by default */
};

#define FIRST_MORE_OPTION 1024

extern const struct option_row record_option_rows[];

bool record_options_parse(struct record_options *options, int count, char **arguments,
			  const struct more_options *more, struct error *error);
void record_options_free(struct record_options *options);

#endif
