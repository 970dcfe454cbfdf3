/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of `lket record`. */
#ifndef LKET_RECORD_OPTIONS_H
#define LKET_RECORD_OPTIONS_H

#include <sys/types.h>

#include "common/arguments.h"
#include "common/original_aliases.h"
#include "probes/request.h"

struct record_options {
	const char *output;
	struct selection selection;
	bool is_light;
	uint64_t duration_ns; /* 0: no limit */
	uint64_t buffer_size; /* 0: the default */

	uint64_t flight_size, rotate_size, keep, trigger_ns; /* 0 if not given */
	uint64_t max_dumps, dump_interval_ns;
	bool compresses;

	char **command;
	VECTOR(uint32_t) pids;
	bool all_processes;
	bool drops_privilege;
	const char *user; /* NULL: whoever ran sudo */

	string_list syscalls, devices;
	const char *cgroup;

	request_list probes;
	bool spares_others; /* --no-children */
	bool with_stacks;
	uint64_t stacks_from_ns; /* how slow an operation must be to get its own; 0 for never */

	/* For lket top. */
	uint64_t checkpoint_ns;
	pid_t viewer; /* the process that reads the trace as it comes, or 0 */

	bool is_for_report; /* for lket why, which says what comes next */
	bool quiet;
	bool answered; /* --help: there is nothing more to do */
};

/* What a command that records has on top. Its codes are 'h', and those from FIRST_MORE_OPTION. */
struct more_options {
	const struct option *known;
	option_handler *handle;
	void *context;
};

#define FIRST_MORE_OPTION 1024

extern const char record_options_help[];

/* `more` may be NULL. */
bool record_options_parse(struct record_options *options, int count, char **arguments,
			  const struct more_options *more, struct error *error);
void record_options_free(struct record_options *options);

#endif
