/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording is asked to do. cli/recording/options.c fills this in from a command line. */
#ifndef LKET_RECORD_OPTIONS_H
#define LKET_RECORD_OPTIONS_H

#include <sys/types.h>

#include "format/original_aliases.h"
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
	bool no_children; /* --no-children */
	bool with_stacks, with_arguments;
	bool needs_every_stack;	 /* of a slow operation, whatever the load */
	uint64_t stacks_from_ns; /* how slow an operation must be to get its own; 0 for never */

	/* For lket top. */
	uint64_t checkpoint_ns;
	pid_t viewer; /* the process that reads the trace as it comes, or 0 */

	bool is_for_report; /* for lket why, which goes on to print a report */
	bool quiet;
	bool answered; /* --help: there is nothing more to do */
};

#endif
