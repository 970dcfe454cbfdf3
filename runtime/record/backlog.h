/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a file that begins in mid-trace must be told of the past: the latest name of everything, who
 * dirtied each file, and the calls, suspensions and loss that are still going on. The BPF programs
 * say each of these only once. It forgets a name when its task is gone, or when they do and no
 * call is still using that file.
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

	/* The records that matter of one slice of time. They come CPU by CPU, and count in time
	 * order. */
	VECTOR(struct kept_record *) slice;
	uint64_t slice_horizon;

	VECTOR(struct task_exit) exits;
	uint64_t forgot_at;
	size_t names_of_living; /* at most, when the dead were last looked for */
	uint64_t loss_until;
};

/* The backlog learns from the packets that this sees. */
struct packet_tap backlog_tap(struct backlog *backlog);

/* Whether it has so many threads that it may have missed their exits. */
bool backlog_is_crowded(const struct backlog *backlog);

/* All threads but these, which are by tid, have exited by `now`. */
void backlog_expect_only(struct backlog *backlog, const struct map *living, uint64_t now);

/* As records of the recorder's own stream. */
void backlog_write(struct backlog *backlog, struct sink *sink);
void backlog_free(struct backlog *backlog);

#endif
