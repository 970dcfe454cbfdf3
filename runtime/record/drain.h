/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Moves records from the CPUs' rings to the trace, and accounts for those that were lost.
 *
 * bpf/shared.h explains the rings. Each drain first finds how far every ring is complete, and up to
 * what time. The earliest of those times can become the horizon: no older record can still come,
 * from any CPU. The records are sent as packets straight from the ring's memory. A ring that has
 * overflowed stays closed until it is empty, and is then reopened with a loss record.
 *
 * Where a file may have to end or begin (rotation, the flight recorder, a nearly full disk), the
 * rings are drained in slices: all CPUs advance to one time, and the horizon moves with them.
 */
#ifndef LKET_DRAIN_H
#define LKET_DRAIN_H

#include "record/call_stacks.h"

struct cpu_reader;

struct drain {
	struct programs *programs;
	struct sink *sink;
	uint64_t ring_size;
	struct cpu_reader *readers;

	/*
	 * If `slice_size` is set, `after_slice` is called after each slice, which has about that
	 * many bytes from the busiest CPU.
	 */
	size_t slice_size;
	void (*after_slice)(void *context);
	void *context;

	bool is_disk_full; /* the trace then ends at its horizon */

	struct call_stacks stacks;
	VECTOR(uint32_t) new_devices; /* that the programs have named, and we have not looked up */
	uint64_t skipped; /* the part of the losses that no buffer would have prevented */
	uint64_t misses_checked;
	uint64_t samples_seen;	  /* how many had been begun when the rings were last emptied */
	uint64_t bytes_announced; /* the trace's size when a horizon last covered all of it */
};

/* Keeps the rings closed, so that the trace does not begin with only some programs attached. */
void drain_prepare(struct drain *drain, struct programs *programs, uint64_t ring_size);
void drain_start(struct drain *drain, struct sink *sink);

/* Empties the rings. A tick also counts skipped programs, and moves the horizon. */
void drain_rings(struct drain *drain, bool is_tick);

/* Whether a ring is a quarter full, or a quarter of the stack samples are in use. */
bool drain_is_due(const struct drain *drain);

/* Says that events of one type were not recorded until now, as there was no program for them. */
void drain_note_unattached(struct drain *drain, uint16_t event, uint64_t since);

/* Closes the rings and empties them. Returns the time at which the trace ends. */
uint64_t drain_finish(struct drain *drain);
void drain_free(struct drain *drain);

#endif
