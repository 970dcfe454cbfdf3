/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The state that a file must begin with if it starts in mid-trace, as a rotated file or a flight
 * dump does.
 *
 * The BPF programs name each task, file, device and stack only once, so such a file would lack
 * those records. The backlog sees every packet that comes before the file. It keeps the latest name
 * of everything, who dirtied each file, and the calls, suspensions and loss that are still going
 * on, and backlog_write() repeats them. To bound its memory, it drops a task's name after the task
 * exits, and a file's name once the programs have reused its slot and no open call refers to it.
 */
#ifndef LKET_BACKLOG_H
#define LKET_BACKLOG_H

#include "common/map.h"
#include "common/memory.h"
#include "record/open_calls.h"

struct task_exit {
	uint32_t tid;
	uint64_t time;
};

struct backlog {
	struct map names;
	struct open_calls calls;
	struct map dirtied; /* by the file's slot */

	/* Names that lost their slots, by id. A blocked call does not name its file again. */
	struct map displaced_files, displaced_sockets;
	size_t displaced_in_use;

	/*
	 * The relevant records of the current slice of time (see drain.h). They arrive CPU by CPU,
	 * so they are sorted by time before they are applied.
	 */
	VECTOR(struct kept_record *) slice;
	uint64_t slice_horizon;

	VECTOR(struct task_exit) exits;
	uint64_t forgot_at;
	size_t names_of_living; /* an upper bound, as of the last backlog_note_exits() */
	uint64_t loss_until;
};

/* The backlog learns from the packets that this sees. */
struct packet_tap backlog_tap(struct backlog *backlog);

/* Whether it has grown so much that it may have missed the exits of threads. */
bool backlog_needs_pruning(const struct backlog *backlog);

/* Treats every thread that is not in `living`, a map by tid, as having exited at `now`. */
void backlog_note_exits(struct backlog *backlog, const struct map *living, uint64_t now);

/* Writes all that it holds, as records of the recorder's own stream. */
void backlog_write(struct backlog *backlog, struct sink *sink);
void backlog_free(struct backlog *backlog);

#endif
