/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the trace goes: to one file, to a series of them, or to memory until a dump is due. */
#ifndef LKET_STORAGE_H
#define LKET_STORAGE_H

#include "record/drain.h"
#include "record/flight.h"
#include "record/options.h"
#include "record/series.h"
#include "record/stop.h"

/* A file of the trace, held open so that its name does not matter. */
struct held_file {
	char *name;
	int fd;
};

struct storage {
	const struct record_options *options;
	struct programs *programs;
	const struct plan *plan;
	uint32_t target;
	struct file_settings files;

	struct sink *sink;
	struct drain *drain;	       /* NULL once the rings are closed */
	char *name;		       /* of the only file, or of the latest */
	VECTOR(struct held_file) held; /* for a report */
	bool has_told_earlier;
	bool has_lost_file; /* --keep has removed one of this run */
	bool is_stalled;    /* the trace is complete, but not all written */
	struct series series;
	struct backlog backlog;
	uint64_t preamble_size; /* of this file */

	struct flight flight;
	bool is_asked; /* by SIGUSR1, for a dump or a new file */
	uint64_t dumps, failed_dumps, last_dump, triggers_seen, triggers_passed_over, unwatched;
	uint64_t looked_for_hangs;
};

/* The first five members are set. Starts the drain. Errors land in the sink, here and below. */
void storage_open(struct storage *storage, struct drain *drain, uint32_t pid);

/* After the snapshot of tasks: waits until that is written, unless the file system is stalled. */
void storage_settle(struct storage *storage);

/* One of these follows, once it is known whether the recording has started. */
void storage_confirm(struct storage *storage);
void storage_abandon(struct storage *storage);

/* Whether so much is unwritten that the rings are to be left to fill. */
bool storage_is_congested(const struct storage *storage);

/* After the rings have been drained. */
void storage_attend(struct storage *storage);

/* Ends the trace. It does not wait for a stalled file system; storage_finish() does. */
void storage_close(struct storage *storage, const struct stop *stop, uint64_t time);
void storage_finish(struct storage *storage);

void storage_free(struct storage *storage);

#endif
