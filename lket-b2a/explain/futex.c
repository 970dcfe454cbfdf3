/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/futex.h"

#include <ctype.h>
#include <linux/futex.h>

#include "explain/dependency.h"

/* A condition variable takes turns between two words, and has a mutex beside it. */
#define WORDS_REMEMBERED 4
#define MOST_SHARED_WORDS 65536

static const struct reason all_waiting = {
	CAUSE_LOCK,
	ACTIVITY_WAITING,
	"futex, in a deadlock",
	"a futex, in a deadlock of all the threads of its process",
	"It will not end by itself. Look at the order in which the stuck threads take their locks.",
	.is_deadlock = true
};

/* Nothing shows that the waker held anything. It may have produced what the thread waited for. */
static const struct reason lock_or_condition = {
	CAUSE_LOCK,
	ACTIVITY_WAITING,
	"futex",
	"a futex[, held by %t]",
	"Look at the program's own locks and queues[, and at what %t does before it lets go].",
	.may_be_condition = true,
	.plainly = "%t on a lock or a condition"
};

struct futex_user {
	uint64_t words[WORDS_REMEMBERED]; /* on which it has slept, the latest first */
	uint64_t deadlocked_since;	  /* the start of its sleep, if that was found to be one */
};

struct futexes {
	const struct evidence *evidence;
	size_t task_offset;
	struct map handovers; /* the tids of the last waker and woken, by words that are locks */
	uint64_t checked_at; /* the last process that was found not to be in a deadlock, and when */
	uint32_t checked_pid;
};

static struct futex_user *user_of(const struct futexes *futexes, struct task *task)
{
	return task_data(futexes->evidence->model->feed, task, futexes->task_offset);
}

static uint64_t word_of(const struct thread *thread)
{
	return thread->futex.is_known ? thread->futex.word : 0;
}

static bool has_slept_on(const struct futex_user *user, uint64_t word)
{
	for (size_t i = 0; word && i < WORDS_REMEMBERED; i++)
		if (user->words[i] == word)
			return true;
	return false;
}

static void note_sleep(struct futex_user *user, uint64_t word)
{
	if (!word || has_slept_on(user, word))
		return;
	memmove(user->words + 1, user->words, sizeof(user->words) - sizeof(*user->words));
	user->words[0] = word;
}

/* The threads of a pool differ only in their numbers. */
static bool are_alike(const struct identity *a, const struct identity *b)
{
	size_t size = 0;

	while (a->comm[size] && a->comm[size] == b->comm[size] && !isdigit((uint8_t)a->comm[size]))
		size++;
	return is_same_process(a, b) &&
	       (!strcmp(a->comm, b->comm) ||
		(isdigit((uint8_t)a->comm[size]) && size && isdigit((uint8_t)b->comm[size])));
}

/* The kernel clears the word that a thread has named for this as it exits, and wakes its waiter. */
static bool is_join(const struct wait *wait)
{
	const struct call *call = call_of(wait->evidence->model->calls, wait->waker);

	return wait->waker->ended || wait->is_woken_by_exit ||
	       (call && call_class_of(call->syscall) == CALL_EXITS);
}

static void explain_wakeup(struct futexes *futexes, const struct wait *wait,
			   const struct reason *lock)
{
	const struct identity *self = &wait->thread->task->is;
	const struct futex_user *waker = user_of(futexes, wait->waker);
	uint64_t word = word_of(wait->thread);
	bool is_sibling = is_same_process(self, &wait->waker->is);
	/* Those who wake each other on one word take turns, as a pool and its feeder do not. */
	bool is_lock = has_slept_on(waker, word);
	struct dependency dependency = { is_sibling && !is_lock ? EDGE_SIBLING : EDGE_TASK,
					 is_lock || !is_sibling ? WAIT_IN_JOB
								: guess_wait_kind(wait, lock),
					 wait->waker,
					 .spec = { is_lock ? lock : &lock_or_condition } };

	if (is_sibling && is_join(wait)) {
		dependency.wait = WAIT_FOR_CHILD;
		dependency.spec.reason = &wait_for_thread;
	} else {
		/* Some runtimes give each thread a word of its own, whatever the lock. */
		skip_earlier_waiters(wait, &dependency, word, are_alike(self, &wait->waker->is));
	}
	if (futexes->handovers.count == MOST_SHARED_WORDS)
		map_free(&futexes->handovers, NULL);
	if (is_lock)
		map_put(&futexes->handovers, word,
			(void *)((uintptr_t)wait->waker->is.tid << 32 | self->tid));
	depend_on(wait, wait->explanation->end, &dependency);
}

/* Nobody ended the wait. If its word is a lock, the other party of the last hand-over may have it.
 */
static struct task *likely_holder(const struct futexes *futexes, const struct thread *thread)
{
	const struct model *model = futexes->evidence->model;
	uintptr_t pair = (uintptr_t)map_get(&futexes->handovers, word_of(thread));
	struct task *other =
		tasks_find(&model->feed->trace->tasks,
			   (uint32_t)pair == thread->task->is.tid ? pair >> 32 : (uint32_t)pair);
	const struct thread *its = other ? thread_of(model->threads, other) : NULL;

	return its && !other->ended && (its->state != THREAD_ASLEEP || its->is_uninterruptible)
		       ? other
		       : NULL;
}

/* A join waits while the word holds the other thread's tid, which the kernel puts there. */
static struct task *joined_thread(const struct model *model, const struct thread *thread)
{
	struct task *other = tasks_find(&model->feed->trace->tasks, thread->futex.value);

	return thread->futex.is_known && other && other != thread->task && !other->ended &&
			       is_same_process(&other->is, &thread->task->is)
		       ? other
		       : NULL;
}

static bool only_siblings_can_wake(const struct model *model, const struct thread *thread)
{
	return thread->state == THREAD_ASLEEP && thread->futex.is_known &&
	       thread->futex.is_endless && !thread->is_stopped &&
	       (thread->futex.operation & FUTEX_PRIVATE_FLAG || joined_thread(model, thread));
}

/* If every thread of a process sleeps until another of them wakes it, none ever will. */
static bool is_in_deadlock(struct futexes *futexes, const struct thread *thread)
{
	const struct model *model = futexes->evidence->model;
	const struct tasks *tasks = &model->feed->trace->tasks;
	uint32_t pid = thread->task->is.pid;
	struct task *leader = tasks_find(tasks, pid), *others = tasks_other_threads(tasks, pid);
	size_t count = 0;

	if (user_of(futexes, thread->task)->deadlocked_since == thread->since)
		return true;
	if (!leader || !only_siblings_can_wake(model, thread) ||
	    (futexes->checked_pid == pid && futexes->checked_at == model->feed->now) ||
	    losses_since(model->losses, SUBJECT_SCHEDULING, thread->since))
		return false;
	for (struct task *task = leader; task; task = task == leader ? others : task->next_thread) {
		count += !task->ended;
		if (task->ended || only_siblings_can_wake(model, thread_of(model->threads, task)))
			continue;
		futexes->checked_pid = pid;
		futexes->checked_at = model->feed->now;
		return false;
	}
	for (struct task *task = leader; task && count > 1;
	     task = task == leader ? others : task->next_thread)
		user_of(futexes, task)->deadlocked_since = thread_of(model->threads, task)->since;
	return count > 1;
}

void futexes_explain(struct futexes *futexes, const struct wait *wait, const struct reason *lock)
{
	const struct thread *thread = wait->thread;
	struct task *other;

	if (wait->waker)
		explain_wakeup(futexes, wait, lock);
	else if (is_in_deadlock(futexes, thread))
		EXPLAIN(wait->explanation, wait->explanation->end, &all_waiting);
	else if (!wait->wakeup && (other = joined_thread(wait->evidence->model, thread)))
		depend_on(wait, wait->explanation->end,
			  &(struct dependency){ EDGE_CHILD, WAIT_FOR_CHILD, other,
						.spec = { &wait_for_thread } });
	else if (!wait->signaller && (other = likely_holder(futexes, thread)))
		depend_on(wait, wait->explanation->end,
			  &(struct dependency){ EDGE_TASK, WAIT_IN_JOB, other, .spec = { lock } });
	if (wait->wakeup)
		note_sleep(user_of(futexes, thread->task), word_of(thread));
}

struct futexes *futexes_create(const struct evidence *evidence)
{
	struct futexes *futexes = NEW(struct futexes);

	*futexes = (struct futexes){ evidence, feed_reserve_in_tasks(evidence->model->feed,
								     sizeof(struct futex_user)) };
	return futexes;
}

void futexes_destroy(struct futexes *futexes)
{
	map_free(&futexes->handovers, NULL);
	free(futexes);
}
