/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/precedents.h"

#include <linux/major.h>

/* A line of bios holds them all, so it is cut and begun anew at this length. */
#define LONGEST_LINE 40

/* An interrupt that comes this long after a completion is not the same one. */
#define SAME_INTERRUPT_NS 2000000

struct cpu {
	struct bio *in_interrupt; /* has ended here, with no switch since */
	struct bio *of_worker;	  /* what the last kernel thread to run here was woken after */
};

struct worker {
	struct bio *woken_after;
	uint32_t woken_by; /* a kernel thread, or 0 */
	uint64_t woken_at;
	uint64_t in_layer; /* the id of the bio that it has last given to a layer */
};

struct precedents {
	struct feed *feed;
	const struct threads *threads;
	const struct bios *bios;
	size_t task_offset;
	VECTOR(struct cpu) cpus;
};

bool is_loop_device(uint32_t number)
{
	return LKET_DEVICE_MAJOR(number) == LOOP_MAJOR;
}

static struct worker *worker_of(const struct precedents *precedents, struct task *task)
{
	return task_data(precedents->feed, task, precedents->task_offset);
}

static struct cpu *cpu_of(struct precedents *precedents, uint32_t number)
{
	while (precedents->cpus.count <= MIN(number, LKET_MAX_CPUS))
		vector_push(&precedents->cpus, (struct cpu){ 0 });
	return &precedents->cpus.items[MIN(number, LKET_MAX_CPUS)];
}

/* What something that happens now comes after. `task` is NULL in an interrupt. */
static struct bio *behind(struct precedents *precedents, struct task *task, uint32_t cpu)
{
	if (task)
		return is_kernel_thread(&task->is) ? worker_of(precedents, task)->woken_after
						   : NULL;
	struct bio *bio = cpu_of(precedents, cpu)->in_interrupt;

	return bio && precedents->feed->now - bio->transfer.end < SAME_INTERRUPT_NS ? bio : NULL;
}

static struct task *doer_of(const struct event *event)
{
	return event->context == LKET_IN_TASK && event->task->is.tid ? event->task : NULL;
}

static void link_up(struct bio *bio, struct bio **place, struct bio *precedent)
{
	if (!precedent || precedent == bio || precedent->precedents >= LONGEST_LINE)
		return;
	bio_replace(place, precedent);
	bio->precedents = MAX(bio->precedents, precedent->precedents + 1);
}

/* A thread that was woken for the bio only finishes what its waker has done. */
static uint32_t worker_for(const struct precedents *precedents, struct task *task,
			   const struct bio *bio)
{
	const struct worker *worker = task && bio ? worker_of(precedents, task) : NULL;

	return !worker						    ? 0
	       : worker->woken_by && worker->woken_at > bio->queued ? worker->woken_by
								    : task->is.tid;
}

/* A layer may do its own I/O at once, in the thread that has given it a bio. */
static bool is_for_layer(const struct precedents *precedents, struct task *task,
			 const struct bio *bio)
{
	const struct bio *upper =
		bios_find(precedents->bios, worker_of(precedents, task)->in_layer);

	return upper && upper->is_layer && !upper->has_children &&
	       upper->transfer.device != bio->transfer.device && upper->passed_by == task->is.tid &&
	       upper->queued >= thread_of(precedents->threads, task)->seen_at;
}

static void on_queued(void *precedents, const struct bio_change *change)
{
	struct task *task = doer_of(change->event);
	struct bio *bio = change->bio;

	if (!task)
		return;
	struct worker *worker = worker_of(precedents, task);

	bio->passed_by = bio->parent ? worker_for(precedents, task, bio->parent) : task->is.tid;
	bio->is_auxiliary =
		!bio->parent && (is_kernel_thread(&task->is) ||
				 (worker->in_layer && is_for_layer(precedents, task, bio)));
	if (bio->is_layer)
		worker->in_layer = bio->id;
	if (is_kernel_thread(&task->is))
		link_up(bio, &bio->started_after, worker->woken_after);
}

static void on_ended(void *context, const struct bio_change *change)
{
	struct precedents *precedents = context;
	const struct event *event = change->event;
	struct task *task = doer_of(event);
	struct bio *bio = change->bio;

	bio->finished_by = worker_for(precedents, task, bio);
	/* A loop device's worker leaves the end of a request to a softirq. */
	if (is_loop_device(bio->transfer.device)) {
		struct bio *direct = behind(precedents, task, event->cpu);

		link_up(bio, &bio->ended_after,
			direct ? direct : cpu_of(precedents, event->cpu)->of_worker);
	} else if (bio->is_layer) {
		link_up(bio, &bio->ended_after, behind(precedents, task, event->cpu));
	}
	if (bio->ends_with)
		bio->precedents = MAX(bio->precedents, bio->ends_with->precedents + 1);
	if (bio->is_auxiliary)
		bio_replace(task ? &worker_of(precedents, task)->woken_after
				 : &cpu_of(precedents, event->cpu)->in_interrupt,
			    bio);
}

static void on_period_ended(void *context, const struct period_end *end)
{
	struct precedents *precedents = context;
	struct task *task = end->thread->task;
	bool is_worker = is_kernel_thread(&task->is);

	if (end->wakeup && is_worker) {
		const struct task *waker = end->wakeup->waker;

		worker_of(precedents, task)->woken_by =
			waker && is_kernel_thread(&waker->is) ? waker->is.tid : 0;
		worker_of(precedents, task)->woken_at = end->until;
		bio_replace(&worker_of(precedents, task)->woken_after,
			    behind(precedents, end->wakeup->waker, end->cpu));
	} else if (end->next == THREAD_RUNNING && end->thread->state != THREAD_RUNNING) {
		struct cpu *cpu = cpu_of(precedents, end->cpu);

		bio_replace(&cpu->in_interrupt, NULL);
		if (is_worker)
			bio_replace(&cpu->of_worker, worker_of(precedents, task)->woken_after);
	}
}

static void on_task_freed(void *precedents, struct task *task)
{
	bio_release(worker_of(precedents, task)->woken_after);
}

struct precedents *precedents_create(struct threads *threads, struct bios *bios)
{
	struct precedents *precedents = NEW(struct precedents);
	struct feed *feed = bios->feed;

	*precedents = (struct precedents){ feed, threads, bios,
					   feed_reserve_in_tasks(feed, sizeof(struct worker)) };
	hook_add(&bios->queued, on_queued, precedents);
	hook_add(&bios->any_ended, on_ended, precedents);
	hook_add(&threads->period_ended, on_period_ended, precedents);
	hook_add(&feed->task_freed, on_task_freed, precedents);
	return precedents;
}

void precedents_destroy(struct precedents *precedents)
{
	vector_for_each(cpu, &precedents->cpus) {
		bio_release(cpu->in_interrupt);
		bio_release(cpu->of_worker);
	}
	free(precedents->cpus.items);
	free(precedents);
}
