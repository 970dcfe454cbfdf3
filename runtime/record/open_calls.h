/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tracks which syscall each traced thread is in, and whether it sleeps.
 *
 * A flight dump or a rotated file may begin long after a thread entered the call in which it hangs.
 * So the backlog passes in all earlier records, and the state that they leave is written at the
 * start of the new file, as lket.thread_state notes. Records of different CPUs come in any order,
 * so each part of the state has a time, and only a newer record changes it. State from before a
 * loss is not trusted.
 */
#ifndef LKET_OPEN_CALLS_H
#define LKET_OPEN_CALLS_H

#include "common/map.h"
#include "common/memory.h"
#include "record/sink.h"

typedef VECTOR(uint64_t) file_id_list;

struct open_calls {
	struct map threads;
	bool is_light;
	uint64_t lost_until; /* what began before this may have ended unseen */
};

/* Ignores records of other kinds. */
void open_calls_update(struct open_calls *calls, const struct lket_record *record, uint64_t time);

/*
 * Forgets a thread that exited at that time, unless its tid has made a call since, as it does after
 * an exec.
 */
void open_calls_forget(struct open_calls *calls, uint32_t tid, uint64_t exited);

/* Adds the file of each call that has not been seen to end. */
void open_calls_list_files(const struct open_calls *calls, file_id_list *files);

/* Writes the threads as lket.thread_state records of the recorder's own stream. */
void open_calls_write(const struct open_calls *calls, struct sink *sink);
void open_calls_free(struct open_calls *calls);

#endif
