/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/hangs.h"

#include "common/memory.h"

/* A dump explains more if it has the operation's end, so wait a little longer for that. */
#define LONGEST_GRACE_NS 500000000

/* Returns 0 if the operation is not of a kind that hangs, or is only waiting for time or a peer. */
static __u64 hung_since(const struct tables *tables, const struct watch *watch, __u64 now)
{
	const struct thread_slot *thread = &tables->threads[watch->tid % TASK_SLOTS];
	__u64 slept_at = lket_slept_at(watch->tid, thread->slept_at);

	if (!slept_at)
		slept_at = watch->start;
	bool is_blocked = thread->is_blocked == BLOCKED_MARK(watch->tid) &&
			  slept_at >= watch->start && slept_at <= now;

	switch (watch->kind) {
	case LKET_TRIGGER_KIND_SYSCALL:
		return is_blocked && watch->blocked + now - slept_at >= (now - watch->start) / 4
			       ? watch->start
			       : 0;
	case LKET_TRIGGER_KIND_FAULT: /* its end may not be recorded, so only this sleep counts */
		return is_blocked && tables->watches[WATCH_INDEX((__u64)watch->tid)].key !=
					       watch->tid
			       ? slept_at
			       : 0;
	case LKET_TRIGGER_KIND_ASYNC:
		return watch->start;
	default: /* a span may have ended in another thread */
		return 0;
	}
}

bool hangs_find(const struct tables *tables, __u64 trigger_ns, __u64 since, __u64 now,
		struct trigger *hang)
{
	__u64 overdue_after = trigger_ns + MIN(trigger_ns, LONGEST_GRACE_NS);

	*hang = (struct trigger){ 0 };
	for (size_t i = 0; i < WATCH_SLOTS; i++) {
		if (!__atomic_load_n(&tables->watches[i].key, __ATOMIC_ACQUIRE))
			continue;
		struct watch watch = tables->watches[i];
		__u64 start = watch.key ? hung_since(tables, &watch, now) : 0;

		if (start && start + overdue_after > since && start + overdue_after <= now &&
		    (!hang->start || start < hang->start))
			*hang = (struct trigger){ .start = start,
						  .tid = watch.tid,
						  .kind = watch.kind };
	}
	return hang->start;
}
