/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The waits that a language runtime imposes: its pauses, and the lock of its interpreter. */
#include "explain/dependency.h"
#include "symbols/languages/language.h"

#define MOST_PROCESSES 65536

/* The note of a wait comes just before the thread leaves its CPU. */
#define SAME_SWITCH_NS 1000000

static const struct reason safepoint = {
	CAUSE_GC,
	ACTIVITY_WAITING,
	"safepoint",
	"garbage collection or another safepoint[, by %t]",
	"Look at why the runtime pauses. A JVM says so with -Xlog:gc,safepoint.",
	.as_hop = "was paused for garbage collection or another safepoint by %t"
};

static const struct reason interpreter_lock = { CAUSE_LOCK, ACTIVITY_WAITING, "GIL",
						"the GIL[, held by %t]",
						"Only one thread can run in the interpreter at a "
						"time. Move the work of [%t|the busy one] to "
						"another process." };

static const struct reason for_thread = { CAUSE_PEER, ACTIVITY_WAITING, "thread",
					  "[%t|another thread]" };

/* The lock of one process. */
struct interpreter {
	uint32_t holder;  /* as last seen, or 0 */
	uint64_t earlier; /* the list of those before it */
};

struct runtime_waits {
	const struct evidence *evidence;
	size_t task_offset; /* of the time at which a thread last began to wait for that lock */
	struct map interpreters;
};

static uint64_t *waits_since(const struct runtime_waits *own, struct task *task)
{
	return task_data(own->evidence->model->feed, task, own->task_offset);
}

static struct interpreter *interpreter_of(struct runtime_waits *own, const struct task *task)
{
	struct interpreter *interpreter = map_get(&own->interpreters, task->is.pid);

	if (!interpreter && own->interpreters.count == MOST_PROCESSES)
		map_free(&own->interpreters, free);
	if (!interpreter)
		map_put(&own->interpreters, task->is.pid, interpreter = NEW(struct interpreter));
	return interpreter;
}

/* NULL unless it is a thread of the same process. */
static struct task *sibling(const struct runtime_waits *own, const struct task *task, uint32_t tid)
{
	struct task *other =
		tid ? tasks_find(&own->evidence->model->feed->trace->tasks, tid) : NULL;

	return other && is_same_process(&other->is, &task->is) ? other : NULL;
}

/* `holder`, which may be NULL, has had the lock until then, and `next` has it from then on. */
static void hand_over(struct runtime_waits *own, struct interpreter *interpreter,
		      struct task *holder, uint64_t time, uint32_t next)
{
	interpreter->earlier =
		holder_list_add(own->evidence->histories, interpreter->earlier, time, holder);
	interpreter->holder = next;
}

static void on_lock_wait(void *context, struct fields fields)
{
	struct runtime_waits *own = context;
	struct task *task = feed_task(own->evidence->model->feed, fields, NUMBER(fields, tid));
	struct interpreter *interpreter = interpreter_of(own, task);

	*waits_since(own, task) = fields.event->ts;
	if (interpreter->holder != NUMBER(fields, holder_tid))
		hand_over(own, interpreter, sibling(own, task, interpreter->holder),
			  fields.event->ts, NUMBER32(fields, holder_tid));
}

/* A waiter wakes every few milliseconds to ask for the lock, and else when the holder lets go. */
static void explain_lock(struct runtime_waits *own, const struct wait *wait)
{
	struct task *task = wait->thread->task;
	struct interpreter *interpreter = interpreter_of(own, task);
	struct task *holder =
		sibling(own, task, wait->waker ? wait->waker->is.tid : interpreter->holder);
	struct dependency dependency = { EDGE_TASK, WAIT_HELD_UP, holder,
					 .spec = { &interpreter_lock } };

	if (wait->wakeup) {
		hand_over(own, interpreter, holder, wait->explanation->end,
			  wait->waker ? task->is.tid : interpreter->holder);
		*waits_since(own, task) = 0;
		dependency.kind = EDGE_HOLDERS;
		dependency.target = interpreter->earlier;
	}
	if (holder && holder != task)
		depend_on(wait, wait->explanation->end, &dependency);
	else
		EXPLAIN(wait->explanation, wait->explanation->end, &interpreter_lock);
}

/* The language whose runtime makes its pauses in a thread of that name, or NULL. */
static const struct language *paused_by(const struct task *task)
{
	for (const struct language *const *it = languages; *it; it++)
		if ((*it)->pausing_thread && !strcmp(task->is.comm, (*it)->pausing_thread))
			return *it;
	return NULL;
}

/* The thread that makes a pause wakes the others when it is over. Between pauses it has no work. */
static void explain_pause(const struct wait *wait)
{
	const struct task *self = wait->thread->task;
	const struct language *language = paused_by(wait->waker);

	if (language && !has_any_prefix(self->is.comm, language->helper_threads))
		held_up_by(wait, wait->explanation->end, wait->waker,
			   (struct blame_spec){ &safepoint });
	else if ((language = paused_by(self)) &&
		 !has_any_prefix(wait->waker->is.comm, language->helper_threads))
		depend_on(wait, wait->explanation->end,
			  &(struct dependency){ EDGE_TASK, WAIT_FOR_WORK, wait->waker,
						.spec = { &for_thread } });
}

static void explain(void *state, const struct wait *wait)
{
	const struct thread *thread = wait->thread;
	uint64_t since = *waits_since(state, thread->task);

	if (thread->is_uninterruptible || thread->is_stopped ||
	    (wait->call ? wait->class != CALL_FUTEX : !thread->futex.is_known))
		return;
	if (since && since >= thread->entered_at && since + SAME_SWITCH_NS >= thread->since)
		explain_lock(state, wait);
	else if (wait->waker && is_same_process(&thread->task->is, &wait->waker->is))
		explain_pause(wait);
}

static void *create(const struct evidence *evidence)
{
	struct runtime_waits *own = NEW(struct runtime_waits);

	*own = (struct runtime_waits){ evidence, feed_reserve_in_tasks(evidence->model->feed,
								       sizeof(uint64_t)) };
	return own;
}

static void destroy(void *state)
{
	map_free(&((struct runtime_waits *)state)->interpreters, free);
	free(state);
}

static const struct subscription events[] = { { LKET_ID_INTERPRETER_LOCK, on_lock_wait }, { 0 } };

const struct explainer runtime_explainer = {
	.events = events, .create = create, .destroy = destroy, .explain = explain
};
