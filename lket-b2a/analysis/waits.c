/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/waits.h"

#include "analysis/bios.h"
#include "analysis/io_story.h"
#include "analysis/journal.h"
#include "analysis/scheduling.h"
#include "analysis/stacks.h"

#define WRITEBACK_WINDOW_NS 1000000000

struct wait {
	struct analysis *analysis;
	struct thread *thread;
	const struct event *wakeup;
	const struct stack_kind *slept_in, *woken_by;
	struct thread *waker; /* NULL if an interrupt woke it */
};

static struct share plain_sleep(const struct wait *wait)
{
	struct blames *blames = &wait->analysis->blames;
	struct text *where = blame_word(blames, wait->slept_in->function);
	struct text *what = wait->waker ? blame_task(blames, &wait->waker->task->is)
					: blame_word(blames, wait->woken_by->function);

	if (!what && wait->wakeup->context != LKET_IN_UNKNOWN)
		what = blame_word(blames, string_value("an interrupt"));
	return because(CAUSE_SLEEP,
		       where ? blame_join(blames, "in %, woken by %", where, what, NULL)
			     : blame_join(blames, "woken by %", what, NULL, NULL));
}

/* The other task's waits for I/O or a CPU are ours too. While it ran or slept, we waited for it. */
static struct share as_seen_by_sleeper(void *context, struct share stretch)
{
	if (stretch.cause != CAUSE_RUNNING && stretch.cause != CAUSE_SLEEP)
		return stretch;
	text_release(stretch.blame);
	return plain_sleep(context);
}

static void follow_waker(struct wait *wait)
{
	struct story *story = &wait->analysis->story;

	if (wait->waker)
		scheduling_retell(wait->analysis, wait->waker, story->end, plain_sleep(wait),
				  as_seen_by_sleeper, wait);
	else
		story_tell(story, story->end, plain_sleep(wait));
}

/* A bio that is on its way in takes this over when it gets its request. */
static struct share hold_up_submission(struct wait *wait, struct share why)
{
	text_release(wait->thread->held.blame);
	wait->thread->held = share_hold(why);
	wait->thread->held_until = wait->wakeup->ts;
	return why;
}

static struct share throttled_by_dirty_pages(struct wait *wait)
{
	struct analysis *analysis = wait->analysis;
	const struct thread *thread = wait->thread;
	uint32_t number = thread->in_call ? thread->call.file_device : 0;
	const struct device *device = objects_device(&analysis->trace->objects, number);
	struct blames *blames = &analysis->blames;

	if (!device)
		return because(CAUSE_THROTTLE, blame_word(blames, string_value("dirty pages")));
	struct text *name = text_hold(device->name);
	/* The pauses are many, and each may be shorter than one write. */
	uint64_t since = thread->since - MIN(thread->since, WRITEBACK_WINDOW_NS);
	struct share ahead = disk_main_user(analysis, device->disk, since, wait->wakeup->ts);

	return because(CAUSE_THROTTLE,
		       ahead.blame ? blame_join(blames, "dirty pages, while % writes those of %",
						name, ahead.blame, NULL)
				   : blame_join(blames, "dirty pages for %", name, NULL, NULL));
}

/* Returns a share whose cause is CAUSE_SLEEP if the place says nothing. */
static struct share explain_by_place(struct wait *wait)
{
	struct analysis *analysis = wait->analysis;
	struct thread *thread = wait->thread;
	struct blames *blames = &analysis->blames;

	switch (wait->slept_in->meaning) {
	case STACK_TAG:
		return hold_up_submission(wait,
					  disk_blame_wait(analysis, CAUSE_TAG, thread->submits_to,
							  thread->since, wait->wakeup->ts));
	case STACK_BLOCK_THROTTLE:
		return hold_up_submission(
			wait,
			because(CAUSE_THROTTLE,
				blame_join(
					blames, "% on %",
					blame_word(blames, string_value(wait->slept_in->label)),
					blame_device(blames, analysis->trace, thread->submits_to),
					NULL)));
	case STACK_DIRTY_THROTTLE:
		return throttled_by_dirty_pages(wait);
	case STACK_JOURNAL:
		return because(CAUSE_JOURNAL, journal_blame(analysis, wait->waker, thread));
	default:
		/* A short wait has no stack, but a journal's thread wakes others only from a
		 * commit. */
		if (wait->waker && wait->waker->journal && thread->is_uninterruptible &&
		    !wait->slept_in->function.kind)
			return because(CAUSE_JOURNAL, journal_blame(analysis, wait->waker, thread));
		return because(CAUSE_SLEEP, NULL);
	}
}

static struct bio *if_ended_during(struct bio *bio, const struct thread *sleeper)
{
	return bio && bio->is.end >= sleeper->since ? bio : NULL;
}

static struct bio *just_ended(const struct wait *wait)
{
	const struct cpu *cpu = cpu_of(wait->analysis, wait->wakeup->cpu);

	return cpu && cpu->ended_in == wait->wakeup->context ? cpu->last_ended : NULL;
}

static struct bio *awaited_io(const struct wait *wait)
{
	struct thread *thread = wait->thread;
	struct bio *here = if_ended_during(just_ended(wait), thread);
	struct bio *own = if_ended_during(thread->last_ended, thread);

	/* Without the kernel's word that it waited for I/O, it takes a worker that its I/O woke. */
	if (!thread->in_iowait && wait->woken_by->meaning != STACK_COMPLETION)
		return wait->waker && wait->waker->woken_after == own ? own : NULL;
	/* Of the bios that one request ends together, the thread's own tells its story best. */
	if (here)
		return own && own->is.end == here->is.end ? own : here;
	/* A worker may finish an I/O off later. Then it is the thread's own, or its file's. */
	if (own || !thread->in_call || !thread->call.file_id)
		return own;
	const struct file_memory *file = remember_file(wait->analysis, thread->call.file_id);

	return file->id == thread->call.file_id ? if_ended_during(file->last_ended, thread) : NULL;
}

static bool records_block_layer(const struct analysis *analysis)
{
	return is_recorded(analysis, LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST) &&
	       is_recorded(analysis, LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST);
}

void waits_explain(struct analysis *analysis, struct thread *thread, const struct event *wakeup,
		   uint64_t slept_in, uint64_t woken_by)
{
	struct story *story = &analysis->story;
	bool by_task = wakeup->context == LKET_IN_TASK && wakeup->task->is.tid;
	struct wait wait = { analysis,
			     thread,
			     wakeup,
			     stack_kind_of(analysis, slept_in),
			     stack_kind_of(analysis, woken_by),
			     by_task ? thread_of(wakeup->task) : NULL };

	struct bio *ended = just_ended(&wait);

	bio_release(thread->woken_after);
	thread->woken_after = ended ? bio_hold(ended) : NULL;
	if (any_loss_since(&analysis->losses, thread->since)) {
		story_tell(story, story->end, because_unknown(analysis, EVENTS_LOST));
		return;
	}
	struct share by_place = explain_by_place(&wait);

	if (by_place.cause != CAUSE_SLEEP) {
		story_tell(story, story->end, by_place);
		return;
	}
	const struct bio *bio = awaited_io(&wait);

	if (bio) {
		/* Until the I/O began, the thread waited for whoever was to submit it. */
		story_tell(story, bio->is.start, plain_sleep(&wait));
		io_story_tell(analysis, bio, wait.waker ? bio->is.end : story->end);
		thread->call_time.device = thread->fault_time.device = io_story_device(bio);
	} else if (thread->in_iowait && (!wait.waker || !records_block_layer(analysis))) {
		story_tell(
			story, story->end,
			because_unknown(analysis, "it waited for an I/O that is not in the trace"));
	}
	follow_waker(&wait);
}
