/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pairs each syscall's entry with its return, and knows which call each thread is in.
 *
 * A light trace has neither. There a call is known from when it first blocks. Once its thread has a
 * CPU again it is resumed: it may be over, or block again. It is taken to end when it last resumed.
 */
#ifndef LKET_MODEL_CALLS_H
#define LKET_MODEL_CALLS_H

#include "model/call_classes.h"
#include "model/losses.h"

/* What one of a call's descriptors refers to. */
struct call_file {
	struct text *path;
	uint64_t id; /* of the file itself, or 0 */
	uint32_t device;
	uint32_t file_system; /* its magic number */
	uint8_t type;
	bool is_on_storage;
};

struct call {
	uint64_t start, end; /* 0 if that event is not in the trace */
	struct identity task;
	uint32_t cpu;
	uint16_t syscall;
	struct value fd, fd2, size, offset, flags, result;
	struct text *paths[2];	    /* as they were given */
	struct text *full_paths[2]; /* of those that start at a descriptor's folder, or NULL */
	struct call_file files[2];  /* behind `fd` and `fd2` */
	bool works_on_second;

	/* It is seen only where it blocks. Nor are the calls before and after it, unless they do.
	 */
	bool is_partial;
	bool has_asked; /* of such a one: its socket waits for an answer */

	/* From when the thread is known to be in it, even without a start; or 0. */
	uint64_t known_since;
	bool began_before; /* the trace did */
	bool is_doubtful;  /* lost events may hide that it is really two calls */
};

/* The file that it works on. Of two that is the one on storage, and if both are, the source. */
static inline const struct call_file *call_file(const struct call *call)
{
	return &call->files[call->works_on_second];
}

static inline const struct call_file *call_other_file(const struct call *call)
{
	return &call->files[!call->works_on_second];
}

/* The descriptor through which it may wait for a peer. */
static inline const struct call_file *call_channel(const struct call *call)
{
	return &call->files[call->files[0].is_on_storage && call->files[1].id];
}

/* The first or the second path that a call was given, or else that of its descriptor. */
static inline struct text *call_given_path(const struct call *call, size_t which)
{
	struct text *given = call->paths[which], *of_descriptor = call->files[which].path;

	return given && (given->size || !of_descriptor) ? given : of_descriptor;
}

static inline struct text *call_full_path(const struct call *call, size_t which)
{
	return call->full_paths[which] ? call->full_paths[which] : call_given_path(call, which);
}

/* What the call is about. */
static inline struct text *call_path(const struct call *call)
{
	return call_full_path(call, call->works_on_second);
}

struct call_change {
	struct task *task;
	const struct call *call;
};

struct calls {
	/* `left` follows each `entered`. Its call has no end if the return was not seen. */
	HOOK(const struct call_change) entered, left;
	HOOK(const struct call_change) resumed, blocked_again;

	/* As the events alone have it: a doubtful call is two halves, and a note is nothing. */
	HOOK(const struct call) paired;

	struct feed *feed;
	const struct losses *losses;
	size_t task_offset;
	struct map executing; /* tasks in an exec, by pid */
	bool has_notes;
};

struct calls *calls_create(struct feed *feed, const struct losses *losses);
void calls_destroy(struct calls *calls);

/* Whether every wait that is in a call is known to be. */
bool calls_are_recorded(const struct calls *calls);

/* NULL if the task is not known to be in one. */
const struct call *call_of(const struct calls *calls, struct task *task);

/* The same, but also one that is resumed. */
const struct call *calls_latest(const struct calls *calls, struct task *task);

/* The task has a CPU again, so its call is resumed. That happens only in a light trace. */
void calls_resume(struct calls *calls, struct task *task, uint64_t ts);

/* For when something shows that a resumed call is over. */
void calls_end_resumed(struct calls *calls, struct task *task);

/* Whether a script has left out the task's latest entry or return. Its call may then be over. */
bool calls_are_unseen(const struct calls *calls, struct task *task);

#endif
