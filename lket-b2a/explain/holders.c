/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/holders.h"

#include <linux/futex.h>

#define LONGEST_CYCLE 64

struct lock {
	uint64_t id;
	struct holding holding;
	struct waiter *oldest, *newest;
};

struct waiter {
	struct awaited_lock awaited;
	struct lock *lock; /* NULL if it waits for none */
	struct waiter *older, *newer;
	uint64_t since;
	uint32_t local_holder; /* of a mutex, as its pid namespace numbers it */
	uint64_t local_key;    /* under which it is in `by_local_tid`, or 0 */
};

struct holders {
	struct model *model;
	struct histories *histories;
	size_t task_offset;
	struct map locks;	 /* by id, while they have waiters */
	struct map by_local_tid; /* tasks in a pid namespace, by process and tid there */
};

static struct waiter *waiter_of(const struct holders *holders, struct task *task)
{
	return task_data(holders->model->feed, task, holders->task_offset);
}

static struct task *task_of(const struct holders *holders, uint32_t tid)
{
	return tasks_find(&holders->model->feed->trace->tasks, tid);
}

static void change_hands(struct holders *holders, struct lock *lock, uint64_t now, uint32_t tid,
			 bool is_named)
{
	struct holding *holding = &lock->holding;

	now = MAX(now, holding->since);
	*holding = (struct holding){ now, tid, is_named,
				     holder_list_add(holders->histories, holding->earlier, now,
						     task_of(holders, holding->tid)) };
}

static void stop_waiting(struct holders *holders, struct waiter *waiter)
{
	struct lock *lock = waiter->lock;

	if (!lock)
		return;
	*(waiter->older ? &waiter->older->newer : &lock->oldest) = waiter->newer;
	*(waiter->newer ? &waiter->newer->older : &lock->newest) = waiter->older;
	waiter->lock = NULL;
	if (lock->oldest)
		return;
	map_remove(&holders->locks, lock->id);
	free(lock);
}

static void begin_waiting(struct holders *holders, struct waiter *waiter, uint64_t id,
			  uint64_t since)
{
	stop_waiting(holders, waiter);
	struct lock *lock = map_get(&holders->locks, id);

	if (!lock) {
		map_put(&holders->locks, id, lock = NEW(struct lock));
		lock->id = id;
		lock->holding.since = since;
	}
	waiter->lock = lock;
	waiter->since = since;
	waiter->older = lock->newest;
	waiter->newer = NULL;
	*(lock->newest ? &lock->newest->newer : &lock->oldest) = waiter;
	lock->newest = waiter;
}

/* A note finds a thread that has been waiting since it fell asleep. */
static void saw_wait(struct holders *holders, const struct thread *thread,
		     const struct event *event, uint64_t id, struct awaited_lock awaited,
		     uint32_t holder)
{
	struct waiter *waiter = waiter_of(holders, thread->task);
	uint64_t since = thread->state == THREAD_ASLEEP ? thread->since : event->ts;

	if (!waiter->lock || waiter->lock->id != id || thread->state != THREAD_ASLEEP)
		begin_waiting(holders, waiter, id, since);
	struct holding *holding = &waiter->lock->holding;

	awaited.file = awaited.file			? awaited.file
		       : thread->state == THREAD_ASLEEP ? waiter->awaited.file
							: 0;
	awaited.holding = holding;
	waiter->awaited = awaited;
	/* A holder that was woken and has yet to run is not in the lock's own record. */
	if (holder == thread->task->is.tid && !is_file_lock(awaited.kind) &&
	    awaited.kind != LOCK_KIND_FUTEX)
		holder = 0;
	if (holder && holding->is_named && holding->tid != holder)
		change_hands(holders, waiter->lock, event->ts, holder, true);
	else if (holder || holding->tid == thread->task->is.tid)
		*holding =
			(struct holding){ holding->since, holder, holder != 0, holding->earlier };
}

static void on_wait(void *context, struct fields fields)
{
	struct holders *holders = context;
	const struct model *model = holders->model;
	const struct thread *thread =
		thread_of(model->threads, feed_task(model->feed, fields, NUMBER(fields, task_tid)));
	uint32_t holder = NUMBER32(fields, holder_tid);
	bool is_shared = NUMBER(fields, shared);

	if (!fields.event->is_note || thread->state == THREAD_ASLEEP)
		saw_wait(holders, thread, fields.event, NUMBER(fields, lock_id),
			 (struct awaited_lock){ (uint8_t)NUMBER(fields, kind),
						(uint8_t)NUMBER(fields, guards),
						NUMBER(fields, file), NUMBER32(fields, device),
						is_shared ? holder : 0 },
			 is_shared ? 0 : holder);
}

static void on_end(void *holders, struct fields fields)
{
	stop_waiting(holders, waiter_of(holders, fields.event->task));
}

static uint64_t local_key(const struct task *task, uint32_t local_tid)
{
	return (uint64_t)task->is.pid << 32 | local_tid;
}

/* In a pid namespace, a holder is known only once it has slept on a futex itself. */
static uint32_t find_local(const struct holders *holders, const struct task *waiter,
			   uint32_t local_tid)
{
	const struct task *holder = map_get(&holders->by_local_tid, local_key(waiter, local_tid));

	return holder ? holder->is.tid : 0;
}

static void on_futex(void *context, struct fields fields)
{
	struct holders *holders = context;
	struct task *task = feed_task(holders->model->feed, fields, NUMBER(fields, tid));
	const struct thread *thread = thread_of(holders->model->threads, task);
	struct waiter *waiter = waiter_of(holders, task);
	uint32_t local_tid = NUMBER32(fields, local_tid), holder = NUMBER32(fields, holder_tid);
	bool is_in_namespace = local_tid && local_tid != task->is.tid;

	if (is_in_namespace && !waiter->local_key)
		map_put(&holders->by_local_tid, waiter->local_key = local_key(task, local_tid),
			task);
	if (!holder || !NUMBER(fields, lock_id))
		return;
	waiter->local_holder = is_in_namespace ? holder : 0;
	const struct task *named =
		task_of(holders, is_in_namespace ? find_local(holders, task, holder) : holder);
	bool is_possible = named && (named->is.pid == task->is.pid ||
				     !(thread->futex.operation & FUTEX_PRIVATE_FLAG));

	saw_wait(holders, thread, fields.event, NUMBER(fields, lock_id),
		 (struct awaited_lock){ LOCK_KIND_FUTEX }, is_possible ? named->is.tid : 0);
}

/* Only a lock in the kernel has an event for the end of its wait. */
const struct awaited_lock *holders_awaited(const struct holders *holders,
					   const struct thread *thread)
{
	const struct waiter *waiter = waiter_of(holders, thread->task);
	uint8_t kind = waiter->awaited.kind;

	if (!waiter->lock || thread->state != THREAD_ASLEEP || thread->in_iowait ||
	    thread->is_stopped || waiter->since < thread->seen_at ||
	    losses_since(holders->model->losses, SUBJECT_SCHEDULING, waiter->since))
		return NULL;
	if (kind == LOCK_KIND_FUTEX
		    ? !thread->futex.is_known || thread->futex.word != waiter->lock->id
		    : is_file_lock(kind) && thread->is_uninterruptible)
		return NULL;
	const struct call *call = call_of(holders->model->calls, thread->task);

	/* It may have got a file lock without a sleep, with no return in the trace to say so. */
	if (call && call->is_partial && is_file_lock(kind) && kind != LKET_LOCK_KIND_LEASE &&
	    call_class_of(call->syscall) != CALL_LOCKS_FILE)
		return NULL;
	return &waiter->awaited;
}

/* A waiter may wake the next as it gives up or passes by. One that took a file lock may have left
 * it to another. */
void holders_note_waker(struct holders *holders, const struct thread *thread, struct task *waker,
			bool lets_go)
{
	const struct waiter *waiter = waiter_of(holders, thread->task);
	struct holding *holding = &waiter->lock->holding;
	const struct task *named = holding->is_named ? task_of(holders, holding->tid) : NULL;

	if (lets_go || (named ? is_file_lock(waiter->awaited.kind) &&
					(named->ended || named->is.pid == waker->is.pid)
			      : waiter_of(holders, waker)->lock != waiter->lock))
		holding->tid = waker->is.tid;
}

void holders_note_woken(struct holders *holders, const struct thread *thread, struct task *waker,
			uint64_t now)
{
	struct waiter *waiter = waiter_of(holders, thread->task);

	if (waker && waiter->lock->holding.tid == waker->is.tid)
		change_hands(holders, waiter->lock, now, thread->task->is.tid, false);
	if (waiter->awaited.kind == LOCK_KIND_FUTEX || is_file_lock(waiter->awaited.kind))
		stop_waiting(holders, waiter);
}

static int weight_of(const struct holders *holders, const struct thread *thread)
{
	return holders_awaited(holders, thread)
		       ? 2
		       : thread->state == THREAD_ASLEEP && thread->is_uninterruptible;
}

/* The one that is most plainly held up. `*is_alone` says whether it is the only one. */
static struct task *thread_of_process(const struct holders *holders, struct task *leader,
				      bool *is_alone)
{
	const struct threads *threads = holders->model->threads;
	struct task *found = leader;

	for (struct task *task =
		     tasks_other_threads(&holders->model->feed->trace->tasks, leader->is.pid);
	     task; task = task->next_thread) {
		if (task == leader || task->ended)
			continue;
		*is_alone = false;
		if (weight_of(holders, thread_of(threads, task)) >
		    weight_of(holders, thread_of(threads, found)))
			found = task;
	}
	return found;
}

static struct task *present_holder(const struct holders *holders, struct task *task, bool *is_alone)
{
	const struct waiter *waiter = waiter_of(holders, task);
	const struct holding *holding = &waiter->lock->holding;
	struct task *holder = task_of(holders, holding->tid);

	if (!holder && waiter->awaited.kind == LOCK_KIND_FUTEX && waiter->local_holder)
		holder = task_of(holders, find_local(holders, task, waiter->local_holder));
	if (!holder || !is_file_lock(waiter->awaited.kind))
		return holder;
	return holder->ended ? NULL : thread_of_process(holders, holder, is_alone);
}

struct task *holders_present(const struct holders *holders, const struct thread *thread)
{
	return present_holder(holders, thread->task, &(bool){ true });
}

/* Any thread of a process can let go of its file lock, so with several the cycle is no proof. */
bool holders_in_deadlock(const struct holders *holders, const struct thread *thread)
{
	struct task *task = thread->task;
	bool is_certain = true;

	for (int hops = 0; hops < LONGEST_CYCLE && is_certain; hops++) {
		if (!task || !holders_awaited(holders, thread_of(holders->model->threads, task)))
			return false;
		task = present_holder(holders, task, &is_certain);
		if (task == thread->task)
			return is_certain;
	}
	return false;
}

static void on_task_freed(void *context, struct task *task)
{
	struct holders *holders = context;
	struct waiter *waiter = waiter_of(holders, task);

	stop_waiting(holders, waiter);
	if (waiter->local_key && map_get(&holders->by_local_tid, waiter->local_key) == task)
		map_remove(&holders->by_local_tid, waiter->local_key);
}

struct holders *holders_create(struct model *model, struct histories *histories)
{
	static const struct subscription events[] = { { LKET_ID_LOCK_WAIT, on_wait },
						      { LKET_ID_LOCK, on_wait },
						      { LKET_ID_LOCK_END, on_end },
						      { LKET_ID_FUTEX, on_futex },
						      { 0 } };
	struct holders *holders = NEW(struct holders);

	*holders = (struct holders){ model, histories,
				     feed_reserve_in_tasks(model->feed, sizeof(struct waiter)) };
	feed_subscribe(model->feed, events, holders);
	hook_add(&model->feed->task_freed, on_task_freed, holders);
	return holders;
}

void holders_destroy(struct holders *holders)
{
	map_free(&holders->locks, NULL);
	map_free(&holders->by_local_tid, NULL);
	free(holders);
}
