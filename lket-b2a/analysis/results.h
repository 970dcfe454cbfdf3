/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the analysis finds. A time of 0 is one that the trace does not show. */
#ifndef LKET_RESULTS_H
#define LKET_RESULTS_H

#include "reader/trace.h"

struct call {
	uint64_t start, end;
	struct identity task;
	uint32_t cpu;
	uint16_t syscall;
	struct value fd, size, offset, flags, result;
	struct text *file; /* behind `fd` */
	uint8_t file_type;
	uint64_t file_id;
	struct text *path, *path2;
};

static inline struct value duration_of(uint64_t start, uint64_t end)
{
	return number_if(start && end >= start, end - start);
}

/* The path that a call was given, or else that of its descriptor. */
static inline struct text *call_path(const struct call *call)
{
	return call->path && (call->path->size || !call->file) ? call->path : call->file;
}

/* What is known of an event beyond its own fields. */
struct notes {
	struct value duration;	      /* of what this event ends */
	const struct identity *owner; /* for whom it happens, if not for its own task */
};

/* Any of the functions may be NULL. */
struct listener {
	void *context;
	void (*call)(void *context, const struct call *call);
	void (*task)(void *context, const struct task *task);
};

#define NOTIFY(listener, kind, ...)                                                                \
	((listener)->kind ? (listener)->kind((listener)->context, __VA_ARGS__) : (void)0)

#endif
