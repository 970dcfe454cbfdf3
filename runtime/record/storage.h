/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the trace goes: to one file, to a series of them, or to memory until a dump is due.
 *
 * All packets pass through one sink. With rotation, the file is changed between two slices of time,
 * and the new one begins with the preamble and the backlog, so that it can be read by itself. With
 * the flight recorder, the sink writes nothing and its packets stay in memory. SIGUSR1, a slow
 * operation or a hang then causes a dump: they are replayed through a second sink into a hidden
 * file, which gets its numbered name only when it is complete.
 */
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
	bool is_asked;	   /* by SIGUSR1, for a dump or a new file */
	uint64_t asked_at; /* a file that ends on request has all that came before it */
	uint64_t dumps, failed_dumps, last_dump, triggers_seen, triggers_passed_over, unwatched;
	uint64_t looked_for_hangs;
};

/*
 * The caller has set the first five members. Starts the drain. This function and those below leave
 * their errors in the sink.
 */
void storage_open(struct storage *storage, struct drain *drain, uint32_t pid);

/* After the snapshot of tasks: waits until that is written, unless the file system is stalled. */
void storage_wait_for_preamble(struct storage *storage);

/* One of these follows, once it is known whether the recording has started. */
void storage_confirm(struct storage *storage);
void storage_abandon(struct storage *storage);

/* Whether so much is unwritten that the rings should not be drained, even if they overflow. */
bool storage_is_congested(const struct storage *storage);

/* Call it after draining the rings. Keeps the output going, and writes a dump if one is due. */
void storage_poll(struct storage *storage);

/* Ends the trace. It does not wait for a stalled file system; storage_finish() does. */
void storage_close(struct storage *storage, const struct stop *stop, uint64_t time);
void storage_finish(struct storage *storage);

void storage_free(struct storage *storage);

#endif
