/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the trace goes: to one file, to a series of them, or to memory until a dump is due. */
#ifndef LKET_STORAGE_H
#define LKET_STORAGE_H

#include "record/drain.h"
#include "record/flight.h"
#include "record/options.h"
#include "record/series.h"

struct storage {
	const struct record_options *options;
	const struct programs *programs;
	const struct plan *plan;
	uint32_t target;

	struct sink *sink;
	struct drain *drain; /* NULL once the rings are closed */
	char *name;	     /* of the only file, or of the latest */
	bool has_made_way;   /* an earlier file had that name */
	struct series series;
	struct backlog backlog;
	uint64_t preamble_size; /* of this file */

	struct flight flight;
	bool is_asked; /* by SIGUSR1, for a dump or a new file */
	uint64_t dumps, failed_dumps, last_dump, triggers_seen, triggers_passed_over, unwatched;
	uint64_t looked_for_hangs;
};

/* The first four members are set. Starts the drain. Errors land in the sink, here and below. */
void storage_open(struct storage *storage, struct drain *drain, uint32_t pid, uint64_t started);

/* After the snapshot of tasks. Only a trace that has got so far takes an earlier one's place. */
void storage_confirm(struct storage *storage);

/* After the rings have been drained. */
void storage_attend(struct storage *storage);
void storage_close(struct storage *storage, uint64_t time);
void storage_free(struct storage *storage);

#endif
