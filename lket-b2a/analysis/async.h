/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asynchronous I/Os. Each owns the bios that its thread submits until it turns to something else.
 */
#ifndef LKET_ASYNC_H
#define LKET_ASYNC_H

#include "analysis/bios.h"

struct async {
	uint32_t holders;
	bool is_open;
	uint64_t start;
	struct identity task;
	uint32_t cpu;
	uint8_t interface, op;
	uint64_t file;
	struct bio *last_ended;
};

extern const struct handler async_handlers[];

static inline struct async *async_hold(struct async *async)
{
	if (async)
		async->holders++;
	return async;
}

void async_release(struct async *async);
void async_note_end(struct async *async, struct bio *bio);
void async_stop_submitting(struct thread *thread);
void async_finish(struct analysis *analysis);

#endif
