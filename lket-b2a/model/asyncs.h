/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pairs the submission of each io_uring or aio I/O with its completion. The kernel does not say
 * which bios are whose, so an I/O owns those that its thread submits until it turns to another.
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
	uint64_t file;
	void *explanation; /* for whoever listens to `ended` */
};

struct async_end {
	struct async *async;
	const struct event *event; /* NULL if its completion was not seen */
	struct value result;
	bool is_inline; /* its submitter completes it before turning to anything else */
};

struct asyncs {
	HOOK(const struct async_end) ended;

	struct feed *feed;
	size_t room;
	struct map in_flight, processes;
	uint64_t count;
};

struct asyncs *asyncs_create(struct feed *feed, struct calls *calls);
void asyncs_finish(struct asyncs *asyncs);
void asyncs_destroy(struct asyncs *asyncs);

/* Both return NULL if it has ended. */
struct async *asyncs_find(const struct asyncs *asyncs, uint64_t id, uint64_t serial);
const struct async *asyncs_being_submitted(const struct asyncs *asyncs, struct task *task);

bool asyncs_seen_from(const struct asyncs *asyncs, uint32_t pid);

#endif
