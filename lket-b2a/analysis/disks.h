/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is remembered of each disk: whose I/O it has been doing, and its cache flushes. */
#ifndef LKET_DISKS_H
#define LKET_DISKS_H

#include "analysis/state.h"

struct ending {
	uint64_t time;
	struct text *culprit;
};

struct disk {
	struct ending *endings; /* a ring of the latest */
	uint32_t capacity;
	uint64_t count;

	uint64_t flush_issued, flush_ended; /* of the latest that has ended */
	struct identity flush_wanted_by;

	struct bio *oldest, *newest; /* in flight, if it makes no requests */
};

struct disk *disk_of(struct analysis *analysis, uint32_t number);
void disks_free(struct analysis *analysis);

void disk_note_ending(struct analysis *analysis, uint32_t number, uint64_t time,
		      const struct identity *culprit);

/* Who had the most I/Os end between the two times, and how many. No blame if none did. */
struct share disk_main_user(struct analysis *analysis, uint32_t number, uint64_t since,
			    uint64_t until);

/* Blames a wait for the disk on its main user, or else on the disk alone. */
struct share disk_blame_wait(struct analysis *analysis, enum cause cause, uint32_t number,
			     uint64_t since, uint64_t until);

#endif
