/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/scheduling.h"

#include "analysis/bios.h"
#include "analysis/spans.h"
#include "analysis/waits.h"

struct cpu *cpu_of(struct analysis *analysis, uint32_t number)
{
	if (number >= LKET_MAX_CPUS)
		return NULL;
	while (analysis->cpus.count <= number)
		vector_push(&analysis->cpus, NULL);
	if (!analysis->cpus.items[number])
		analysis->cpus.items[number] = NEW(struct cpu);
	return analysis->cpus.items[number];
}

void cpus_free(struct analysis *analysis)
{
	vector_for_each(cpu, &analysis->cpus) {
		if (*cpu)
			bio_release((*cpu)->last_ended);
		free(*cpu);
	}
	free(analysis->cpus.items);
}

static void forget_ended_io(struct cpu *cpu)
{
	if (cpu && cpu->last_ended) {
		bio_release(cpu->last_ended);
		cpu->last_ended = NULL;
	}
}

static struct share unknown(struct analysis *analysis, const struct thread *thread)
{
	return because_unknown(analysis, any_loss_since(&analysis->losses, thread->since)
						 ? EVENTS_LOST
						 : "the scheduler's events are not in the trace");
}

/* Ends the thread's present stretch with the story that has been told of it. */
static void move_on(struct analysis *analysis, struct thread *thread, enum thread_state state)
{
	const struct story *story = &analysis->story;

	if (thread->state != THREAD_UNSEEN) {
		history_add(&thread->history, story, &analysis->history_room);
		tally_add(&thread->call_time, story);
		tally_add(&thread->fault_time, story);
		spans_add_story(thread, story);
	}
	thread->state = state;
	thread->since = story->end;
}

static void move_on_because(struct analysis *analysis, struct thread *thread, uint64_t now,
			    struct share why, enum thread_state state)
{
	story_begin(&analysis->story, thread->since, now);
	story_tell(&analysis->story, now, why);
	move_on(analysis, thread, state);
}

struct share scheduling_running(struct analysis *analysis, const struct thread *thread)
{
	if (thread->state != THREAD_RUNNING || any_loss_since(&analysis->losses, thread->since) ||
	    !is_recorded(analysis, LKET_ID_TSKDISPATCH_CTXSWITCH))
		return unknown(analysis, thread);
	return because(CAUSE_RUNNING, NULL);
}

void scheduling_saw_running(struct analysis *analysis, struct thread *thread,
			    const struct event *event)
{
	forget_ended_io(event->cpu < analysis->cpus.count ? analysis->cpus.items[event->cpu]
							  : NULL);
	thread->woken_early = false;
	/* After a loss, a fresh start lets what follows be explained again. */
	if (thread->state != THREAD_RUNNING || any_loss_since(&analysis->losses, thread->since))
		move_on_because(analysis, thread, event->ts, unknown(analysis, thread),
				THREAD_RUNNING);
}

void scheduling_retell(struct analysis *analysis, const struct thread *thread, uint64_t until,
		       struct share forgotten, retelling *change, void *context)
{
	const struct history *history = &thread->history;
	struct story *story = &analysis->story;
	uint64_t at = thread->since;
	uint32_t age = 0;

	while (age < history->count && at > story->at)
		at -= history_at(history, age++)->ns;
	story_tell(story, MIN(at, until), forgotten);
	while (age--) {
		at += history_at(history, age)->ns;
		story_tell(story, MIN(at, until),
			   change(context, share_hold(*history_at(history, age))));
	}
	story_tell(story, until, change(context, scheduling_running(analysis, thread)));
}

/* The process that had the CPU for most of the time since `since`, as far as it is remembered. */
static const struct identity *main_holder(const struct cpu *cpu, uint64_t since)
{
	const struct identity *holders[SWITCHES_KEPT];
	uint64_t times[SWITCHES_KEPT], kept = MIN(cpu->switches, SWITCHES_KEPT);
	size_t count = 0, most = 0;

	for (uint64_t age = 1; age <= kept; age++) {
		const __typeof__(*cpu->ran) *run = &cpu->ran[(cpu->switches - age) % SWITCHES_KEPT];
		uint64_t from = age < kept
					? cpu->ran[(cpu->switches - age - 1) % SWITCHES_KEPT].until
				: kept < SWITCHES_KEPT ? since
						       : run->until;
		size_t i = 0;

		if (run->until <= since)
			break;
		while (i < count && holders[i]->pid != run->task.pid)
			i++;
		if (i == count) {
			holders[count] = &run->task;
			times[count++] = 0;
		}
		times[i] += run->until - MIN(run->until, MAX(from, since));
		most = times[i] > times[most] ? i : most;
	}
	return count ? holders[most] : NULL;
}

static struct share waited_for_cpu(struct analysis *analysis, const struct thread *thread,
				   uint32_t number)
{
	struct blames *blames = &analysis->blames;

	if (any_loss_since(&analysis->losses, thread->since))
		return unknown(analysis, thread);
	const struct identity *holder = main_holder(cpu_of(analysis, number), thread->since);

	/* It may have waited on the CPU that preempted it, until an idle one took it over. */
	if ((!holder || !holder->tid) && thread->left_cpu != LKET_NO_CPU &&
	    thread->left_cpu != number) {
		number = thread->left_cpu;
		holder = &cpu_of(analysis, number)->current;
	}
	if (!holder || !holder->tid)
		return because(
			CAUSE_RUNQUEUE,
			blame_join(blames, "CPU %", blame_number(blames, number), NULL, NULL));
	return because(CAUSE_RUNQUEUE,
		       blame_join(blames, "CPU %, held by %", blame_number(blames, number),
				  blame_task(blames, holder), NULL));
}

enum {
	PREV_STATE,
	IOWAIT,
	NEXT_TID
};

static void switch_out(struct analysis *analysis, struct thread *thread, struct fields fields)
{
	uint64_t state = field_number(fields, PREV_STATE);
	bool stays_runnable = state == LKET_TASK_STATE_RUNNABLE;

	move_on_because(analysis, thread, fields.event->ts, scheduling_running(analysis, thread),
			stays_runnable ? THREAD_RUNNABLE : THREAD_ASLEEP);
	thread->left_cpu = stays_runnable ? fields.event->cpu : LKET_NO_CPU;
	thread->in_iowait = field_number(fields, IOWAIT);
	thread->is_uninterruptible = state == LKET_TASK_STATE_UNINTERRUPTIBLE;
	thread->call_time.slept_uninterruptibly |= thread->is_uninterruptible;
	if (state == LKET_TASK_STATE_DEAD) {
		history_free(&thread->history, &analysis->history_room);
		tally_free(&thread->call_time);
		tally_free(&thread->fault_time);
	}
}

static void switch_in(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	bool was_runnable = thread->state == THREAD_RUNNABLE ||
			    (thread->state == THREAD_ASLEEP && thread->woken_early);

	move_on_because(analysis, thread, event->ts,
			was_runnable ? waited_for_cpu(analysis, thread, event->cpu)
				     : unknown(analysis, thread),
			THREAD_RUNNING);
	thread->woken_early = false;
}

static void on_switch(struct analysis *analysis, struct fields fields)
{
	struct event *event = fields.event;
	struct cpu *cpu = cpu_of(analysis, event->cpu);
	struct task *next = tasks_get(&analysis->trace->tasks,
				      (uint32_t)field_number(fields, NEXT_TID), event->cpu);

	if (!cpu)
		return;
	forget_ended_io(cpu);
	cpu->ran[cpu->switches % SWITCHES_KEPT].until = event->ts;
	cpu->ran[cpu->switches++ % SWITCHES_KEPT].task = event->task->is;
	cpu->current = next->is;
	if (event->task->is.tid)
		switch_out(analysis, thread_of(event->task), fields);
	if (next->is.tid)
		switch_in(analysis, thread_of(next), event);
}

enum {
	TARGET_TID,
	SLEPT_IN,
	WOKEN_BY
};

static void on_wakeup(struct analysis *analysis, struct fields fields)
{
	struct event *event = fields.event;
	struct thread *thread = thread_of(tasks_get(
		&analysis->trace->tasks, (uint32_t)field_number(fields, TARGET_TID), event->cpu));

	if (thread->state == THREAD_RUNNING || thread->state == THREAD_RUNNABLE) {
		thread->woken_early = true;
		return;
	}
	story_begin(&analysis->story, thread->since, event->ts);
	if (thread->state == THREAD_ASLEEP)
		waits_explain(analysis, thread, event, field_number(fields, SLEPT_IN),
			      field_number(fields, WOKEN_BY));
	move_on(analysis, thread, THREAD_RUNNABLE);
	thread->left_cpu = LKET_NO_CPU;
}

const struct handler scheduling_handlers[] = {
	{ "tskdispatch.ctxswitch", on_switch, { "prev_state", "iowait", "next_tid" } },
	{ "tskdispatch.wakeup", on_wakeup, { "target_tid", "slept_in", "woken_by" } },
	{ 0 },
};
