/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves records from the CPUs' rings to the trace, and accounts for those that were lost. */
#ifndef LKET_DRAIN_H
#define LKET_DRAIN_H

#include "record/call_stacks.h"

struct cpu_reader;

struct drain {
	struct programs *programs;
	struct sink *sink;
	uint64_t ring_size;
	struct cpu_reader *readers;

	/* If the size is set: each time the horizon has moved by about that much of the busiest
	 * CPU. */
	size_t slice_size;
	void (*after_slice)(void *context);
	void *context;

	bool is_out_of_room; /* on the disk, so the trace ends at its horizon */

	struct call_stacks stacks;
	VECTOR(uint32_t) new_devices; /* that the programs have named, and we have not looked up */
	uint64_t skipped; /* the part of the losses that no buffer would have prevented */
	uint64_t misses_checked;
	uint64_t samples_seen; /* how many had been begun when the rings were last emptied */
	uint64_t
		bytes_announced; /* the size of the trace when the horizon last covered all of it */
};

/* Keeps the rings closed, so that the trace does not begin with only some programs attached. */
void drain_prepare(struct drain *drain, struct programs *programs, uint64_t ring_size);
void drain_start(struct drain *drain, struct sink *sink);

/* Empties the rings. A tick also counts skipped programs, and moves the horizon. */
void drain_rings(struct drain *drain, bool is_tick);

/* Whether a ring is a quarter full, or the samples of stacks are. */
bool drain_is_due(const struct drain *drain);

/* Says that events of one type were not recorded until now, as there was no program for them. */
void drain_note_unattached(struct drain *drain, uint16_t event, uint64_t since);

/* Closes the rings and empties them. Returns the time at which the trace ends. */
uint64_t drain_finish(struct drain *drain);
void drain_free(struct drain *drain);

#endif
