/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Notices slow operations, for --trigger-slower.
 *
 * An operation's start is kept in a direct-mapped table of watches, and compared with the limit at
 * its end. A call's key is its tid. If two operations share a slot, the older one goes unwatched,
 * which is counted. record/hangs.c looks through the table for operations that do not end.
 *
 * These functions are static, so that they are not verified without that option.
 */
#ifndef LKET_TRIGGER_H
#define LKET_TRIGGER_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/tasks.h"
#include "format/generated/events.h"
#include "kernel/tables.h"
#include "kernel/values.h"

#define FAULT_KEY(tid) ((u64)(tid) << 32 | ((tid) + WATCH_SLOTS / 2))

LKET_INLINE struct watch *watch_of(u64 key)
{
	return &TABLE(watches)[WATCH_INDEX(key)];
}

#define SLEEP_STAMP(tid) THREAD(tid).slept_at
#define BLOCKED(tid) THREAD(tid).is_blocked

static __noinline int begin_watch(u64 key, u32 kind, u32 tid)
{
	struct watch *old = watch_of(key);
	u32 old_tid = old->tid;

	if (old->key && old->key != key &&
	    (old->kind == LKET_TRIGGER_KIND_ASYNC || BLOCKED(old_tid) == BLOCKED_MARK(old_tid)))
		__sync_fetch_and_add(&tables.unwatched, 1);
	*watch_of(key) = (struct watch){ key, bpf_ktime_get_ns(), .tid = tid, .kind = kind };
	if (settings.is_light && key == tid)
		THREAD(tid).is_watched = true;
	return 0;
}

LKET_INLINE void set_off_trigger(u64 start, u64 now, u32 tid, u32 kind)
{
	__sync_fetch_and_add(&tables.trigger.count, 1);
	if (READ_ONCE(tables.trigger.end))
		return;
	tables.trigger.start = start;
	tables.trigger.tid = tid;
	tables.trigger.kind = kind;
	READ_ONCE(tables.trigger.end) = now;
}

/* A call that only waits for time or for a peer is not slow, however long it takes. */
static __noinline int end_watch(u64 key, u32 must_have_blocked)
{
	struct watch *watch = watch_of(key);

	if (watch->key != key || (must_have_blocked && !watch->blocked))
		return 0;
	u64 now = bpf_ktime_get_ns(), took = now - watch->start;
	bool is_slow =
		took >= settings.trigger_ns && (!must_have_blocked || watch->blocked >= took / 4);

	/* With --light a call is judged after each sleep, since it may or may not go on. */
	if (is_slow || !settings.is_light || !must_have_blocked)
		watch->key = 0;
	if (is_slow)
		set_off_trigger(watch->start, now, watch->tid, watch->kind);
	return 0;
}

#define WATCH(step) (settings.trigger_ns ? (void)(step) : (void)0)

static __noinline int watch_switch(u32 previous, u32 blocks, u32 next)
{
	struct watch *watch = watch_of(next);

	if (blocks) {
		if (BLOCKED(previous) && BLOCKED(previous) != BLOCKED_MARK(previous))
			__sync_fetch_and_add(&tables.unwatched, 1);

		BLOCKED(previous) = BLOCKED_MARK(previous);
	}
	if (!next || BLOCKED(next) != BLOCKED_MARK(next))
		return 0;
	BLOCKED(next) = 0;
	if (watch->key == next)
		watch->blocked += bpf_ktime_get_ns() -
				  (lket_slept_at(next, SLEEP_STAMP(next)) ?: watch->start);
	if (settings.is_light) {
		end_watch(next, true);
		end_watch(FAULT_KEY(next), false);
	}
	return 0;
}

static __noinline int drop_watch(u64 key)
{
	if (watch_of(key)->key == key)
		watch_of(key)->key = 0;
	return 0;
}

/* vfork sleeps uninterruptibly, but not for I/O. A fault whose end was not seen is over too. */
LKET_INLINE int watch_nothing(u32 tid)
{
	drop_watch(tid);
	return drop_watch(FAULT_KEY(tid));
}

/* Another thread of the same slot may still have its watch. */
LKET_INLINE void unwatch_call(u32 tid)
{
	drop_watch(tid);
	THREAD(tid).is_watched =
		watch_of(tid)->key != 0 && watch_of(tid)->key % TASK_SLOTS == tid % TASK_SLOTS;
}

/* With --light, these two are for a thread that leaves its CPU: in a call, and outside any. */
static __noinline int watch_call(u32 tid, bool goes_on, bool blocks)
{
	if (goes_on && watch_of(tid)->key == tid)
		return 0;
	if (blocks)
		return begin_watch(tid, LKET_TRIGGER_KIND_SYSCALL, tid);
	unwatch_call(tid);
	return 0;
}

static __noinline int watch_stall(u32 tid, bool blocks)
{
	unwatch_call(tid);
	return blocks && watch_of(FAULT_KEY(tid))->key != FAULT_KEY(tid)
		       ? begin_watch(FAULT_KEY(tid), LKET_TRIGGER_KIND_FAULT, tid)
		       : 0;
}

/* Neither has anything to do for most switches. */
#define WATCH_SLEEP(tid, blocks, step)                                                             \
	WATCH(unlikely((blocks) || THREAD(tid).is_watched) ? (step) : 0)

static __noinline int note_slow_request(u64 start, u64 now)
{
	struct task_struct *task = current_task();

	if (is_traced(task))
		set_off_trigger(start, now, task->pid, LKET_TRIGGER_KIND_SERVICE_REQUEST);
	return 0;
}

/* A request is timed up to the first byte of its answer, so that a stream is not a slow one. */
LKET_INLINE void watch_answer(u64 connection, u64 now)
{
	struct request_watch *watch = &TABLE(request_watches)[connection % REQUEST_WATCH_SLOTS];
	u64 start = watch->start;

	if (watch->connection != connection)
		return;
	watch->connection = 0;
	/* Another CPU may have noted an arrival since the time was read. */
	if (unlikely((s64)(now - start) >= (s64)settings.trigger_ns))
		note_slow_request(start, now);
}

/*
 * It is not known yet whose a request is, so all are watched, in a table of their own. On a Unix
 * socket, an arrival at the client is the answer. Each arrival begins anew, as the one before may
 * have needed no answer.
 */
LKET_INLINE void watch_arrival(u64 connection, u32 flags, u64 now)
{
	struct request_watch *watch = &TABLE(request_watches)[connection % REQUEST_WATCH_SLOTS];

	if (!(flags & LKET_END_FLAG_SERVER)) {
		if (flags & LKET_END_FLAG_UNIX)
			watch_answer(connection, now);
	} else if (flags & (LKET_END_FLAG_OPENED | LKET_END_FLAG_TAKEN)) {
		if (watch->connection == connection)
			watch->connection = 0;
	} else if (flags & (LKET_END_FLAG_UNIX | LKET_END_FLAG_UNREAD)) {
		*watch = (struct request_watch){ connection, now };
	}
}

#endif
