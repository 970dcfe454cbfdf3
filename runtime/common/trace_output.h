/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file or pipe that a recorder writes a trace to, and how much of its disk it may take. */
#ifndef LKET_TRACE_OUTPUT_H
#define LKET_TRACE_OUTPUT_H

#include <stdint.h>

#include "common/earlier_files.h"

struct trace_output {
	struct output_place place;
	struct earlier_file earlier;
	bool was_empty;	  /* an empty file had the name */
	int fd;		  /* -1 until it is open */
	uint64_t reserve; /* the bytes that are to stay free on its disk */
};

/* If `place.path` is NULL afterwards, it is a pipe or a device, for output_open_found(). */
bool trace_output_find(struct trace_output *output, const char *path, struct error *error);

/* Chooses the reserve for a place that has been found. Fails if no more than that is free. */
bool trace_output_set_reserve(struct trace_output *output, struct error *error);

/*
 * Makes a private file that belongs to whoever ran sudo, and keeps the one that had its name.
 * `reserve` is that of the recording's earlier files, or 0 to choose one.
 */
bool trace_output_create(struct trace_output *output, uint64_t reserve, struct error *error);

/* For a descriptor that the shell has opened. Returns false unless it is a regular file. */
bool trace_output_adopt(struct trace_output *output, int fd, const char *name);

/* For a recording that has not started: removes the file, and gives the earlier its name back. */
void trace_output_abandon(struct trace_output *output);

/* How many more bytes its disk has above the reserve. */
uint64_t trace_output_space_left(const struct trace_output *output);

/* Says that the recording ends because the disk is down to its reserve. */
void trace_output_tell_full(const struct trace_output *output);

/* Makes a file that another program has created as private as ours. */
void trace_make_private(int fd);

/* Whether the file is empty or a trace, and no recorder is writing it. */
bool is_finished_trace(const char *path);

void trace_output_free(struct trace_output *output);

#endif
