/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives the files that staprun writes the same protections as those of lket record: they are
 * private, earlier files of the same name are kept, and the recording stops before the disk is
 * full.
 */
#ifndef LKET_STAP_OUTPUT_H
#define LKET_STAP_OUTPUT_H

#include "common/map.h"
#include "common/trace_output.h"

/* A zeroed one stands for an output that needs none of this, such as a pipe. */
struct stap_output {
	struct trace_output trace;
	bool is_on_disk, is_series;
	bool has_earlier_series;
	unsigned series_number; /* see stap_series_keep() */
	struct map known_files; /* of the series, which have been made private */
	time_t listed_at;
	bool has_begun;	   /* staprun has written to it */
	uint64_t trace_id; /* 0 until a packet has been seen */
	bool is_full;
};

/*
 * `name` is the value of -o, or NULL for standard output. `replacement` receives what stap is to
 * be given instead, if anything. `outlives_us` is for a staprun that goes on as a daemon.
 */
bool stap_output_prepare(struct stap_output *output, const char *name, bool is_series,
			 bool outlives_us, char **replacement, struct error *error);

/*
 * Call it every few milliseconds. When the disk is down to its reserve, it tells the module to stop
 * sending and returns true, once. `*is_told` then says whether the module could be reached.
 */
bool stap_output_poll(struct stap_output *output, bool *is_told);

bool stap_output_module_is_loaded(const struct stap_output *output);

/* For a run that has written nothing: the earlier files get their names back. */
void stap_output_abandon(struct stap_output *output);

#endif
