/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which call each traced thread is in and whether it sleeps, going by records that have left the
 * flight recorder or are in an earlier file. Records of different CPUs may come in any order.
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
void open_calls_absorb(struct open_calls *calls, const struct lket_record *record, uint64_t time);

/* The thread exited at that time. It stays if it has since called, as after an exec. */
void open_calls_forget(struct open_calls *calls, uint32_t tid, uint64_t exited);

/* Adds the file of each call that has not been seen to end. */
void open_calls_list_files(const struct open_calls *calls, file_id_list *files);

/* As lket.thread_state records of the recorder's own stream. */
void open_calls_write(const struct open_calls *calls, struct sink *sink);
void open_calls_free(struct open_calls *calls);

#endif
