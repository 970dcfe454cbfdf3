/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs each syscall's entry with its return, and knows which call each thread is in. */
#ifndef LKET_MODEL_CALLS_H
#define LKET_MODEL_CALLS_H

#include "model/call_classes.h"
#include "model/losses.h"

struct call {
	uint64_t start, end; /* 0 if that event is not in the trace */
	struct identity task;
	uint32_t cpu;
	uint16_t syscall;
	struct value fd, size, offset, flags, result;
	struct text *path, *path2;

	/* The file behind `fd`. */
	struct text *file;
	uint64_t file_id;
	uint32_t file_device;
	uint32_t file_system; /* its magic number */
	uint8_t file_type;
	bool is_on_storage;

	/* From when the thread is known to be in it, even without a start; or 0. */
	uint64_t known_since;
	bool began_before; /* the trace did */
	bool is_doubtful;  /* lost events may hide that it is really two calls */
};

/* The path that a call was given, or else that of its descriptor. */
static inline struct text *call_path(const struct call *call)
{
	return call->path && (call->path->size || !call->file) ? call->path : call->file;
}

struct call_change {
	struct task *task;
	const struct call *call;
};

struct calls {
	/* `left` follows each `entered`. Its call has no end if the return was not seen. */
	HOOK(const struct call_change) entered, left;

	/* As the events alone have it: a doubtful call is two halves, and a note is nothing. */
	HOOK(const struct call) paired;

	struct feed *feed;
	const struct losses *losses;
	size_t room;
	struct map executing; /* tasks in an exec, by pid */
	bool has_notes;
};

struct calls *calls_create(struct feed *feed, const struct losses *losses);
void calls_destroy(struct calls *calls);

/* NULL if the task is not known to be in one. */
const struct call *call_of(const struct calls *calls, struct task *task);

/* Whether a script has left out the task's latest entry or return. Its call may then be over. */
bool calls_are_unseen(const struct calls *calls, struct task *task);

#endif
