/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pairs the submission of each io_uring or aio I/O with its completion. Where the trace does not
 * say whose a bio is, an I/O owns those that its thread submits until it turns to another.
 *
 * One that asks for no completion ends with its last bio. If it has none of its own, its end is not
 * known, and it is given up as far as it was seen.
 */
#ifndef LKET_MODEL_ASYNCS_H
#define LKET_MODEL_ASYNCS_H

#include "model/calls.h"

struct async {
	uint64_t id;	 /* used again once it has ended */
	uint64_t serial; /* from 1, and never used again */
	uint64_t start;
	struct identity task;
	uint32_t cpu;
	uint8_t interface, op; /* enum lket_interface, enum lket_async_op */
	uint8_t flags;	       /* enum lket_async_flag */
	uint64_t file;
	uint64_t next_id, next_serial; /* of the one that is linked behind it */
	uint32_t bios_in_flight;
	bool has_failed, has_moved_data;
	uint64_t seen_until;
	void *explanation; /* for whoever listens to `ended` */
};

struct async_end {
	struct async *async;
	uint64_t time;	       /* 0 if its end was not seen */
	struct task *finisher; /* NULL unless it ended in a task */
	struct value result;
	bool is_inline; /* its submitter completes it before turning to anything else */
	bool may_go_on; /* `time` is only when it was last seen */
};

struct asyncs {
	HOOK(const struct async_end) ended;

	struct feed *feed;
	size_t task_offset;
	struct map in_flight, processes;
	uint64_t count;
};

struct asyncs *asyncs_create(struct feed *feed, struct calls *calls);
void asyncs_finish(struct asyncs *asyncs);
void asyncs_destroy(struct asyncs *asyncs);

/* NULL if it has ended. */
struct async *asyncs_find(const struct asyncs *asyncs, uint64_t id, uint64_t serial);

/* The I/O that a bio of the task's is for, or NULL. `io` and `cached` are the bio's fields. */
struct async *asyncs_owner(const struct asyncs *asyncs, struct task *task, struct value io,
			   uint64_t cached);

/* `async` may be NULL. */
void asyncs_end_bio(struct asyncs *asyncs, struct async *async, const struct event *event,
		    bool is_data, int error);

bool asyncs_seen_from(const struct asyncs *asyncs, uint32_t pid);

#endif
