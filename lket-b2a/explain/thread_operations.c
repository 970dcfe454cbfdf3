/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/thread_operations.h"

#include "explain/call_operations.h"
#include "explain/fault_operations.h"
#include "explain/path_shares.h"

/* A stall is named for where its stack shows it to be. */
#define STALL(name)                                                                                \
	&(const struct reason)                                                                     \
	{                                                                                          \
		.sentence = name                                                                   \
	}

/* Interrupts and reclaim that follow each other more closely than this are one stall. */
#define LONGEST_GAP_NS 5000000
#define MOST_HELD_STALLS 64

static const struct stack_rule stall_places[] = {
	{ "handle_mm_fault", STALL("page fault") },
	{ "do_user_addr_fault", STALL("page fault") },
	{ "filemap_fault", STALL("page fault") },
	{ "do_exit", STALL("exit") },
	{ "syscall_exit_to_user_mode", STALL("return from a call") },
	{ "irqentry_exit", STALL("user mode") },
	{ "__x64_sys_", STALL("unrecorded call") },
	{ "__do_sys_", STALL("unrecorded call") },
	{ "__arm64_sys_", STALL("unrecorded call") },
	{ "ksys_", STALL("unrecorded call") },
	{ "do_syscall_64", STALL("return from a call") },
	{ 0 },
};

struct open_operations {
	struct tally call;
	struct tally resumed;	   /* of its call while that is resumed, and so may be over */
	struct tally other;	   /* of its fault, or else of its stall */
	VECTOR(struct tally) held; /* stalls that are part of the resumed call if that goes on */
	bool in_fault, fault_is_major;
	bool may_go_on;	    /* its stall is over, unless it is diverted again at once */
	bool began_running; /* its stall did, so a light trace does not show whether in a call */
	uint64_t reported_until;	  /* the end of its last stall */
	uint64_t first_stack;		  /* where it slept when the trace began, or 0 */
	struct call_stack *outside_calls; /* where it is leaving its CPU, or is asleep */
};

struct thread_operations {
	struct operations *operations;
	const struct model *model;
	size_t task_offset;
	struct stacks stacks;
};

static struct open_operations *open_in(const struct thread_operations *own, struct task *task)
{
	return task_data(own->model->feed, task, own->task_offset);
}

/* For an operation that ends while the thread runs. */
static void add_present(const struct thread_operations *own, struct task *task, struct tally *time,
			uint64_t now)
{
	tally_add(time, accounts_explain_present(own->operations->accounts,
						 thread_of(own->model->threads, task), now));
}

static void add_sleep(struct tally *time, const struct thread *thread,
		      const struct explanation *explanation, uint64_t slept_in)
{
	if (!time->start || thread->state != THREAD_ASLEEP)
		return;
	time->slept_uninterruptibly |= thread->is_uninterruptible;
	if (slept_in && explanation->end - explanation->start >= time->longest_sleep) {
		time->longest_sleep = explanation->end - explanation->start;
		time->slept_in = slept_in;
	}
}

static void report_stall(struct thread_operations *own, struct task *task, struct tally *time,
			 const char *name, bool is_unfinished)
{
	const struct thread *thread = thread_of(own->model->threads, task);
	const struct stack_rule *place =
		stack_match(&own->stacks, stacks_read(&own->stacks, time->slept_in), 0);
	struct operation operation = { .kind = OPERATION_STALL,
				       .task = task->is,
				       .cpu = thread->cpu,
				       .is_unfinished = is_unfinished,
				       .began_before = time->start <= own->model->feed->since };

	const struct share *in_call = tally_long_in_kernel(time);

	if (!in_call && !tally_time(time, ACTIVITY_WAITING))
		return;
	if (in_call && in_call->blame->object &&
	    in_call->blame->object->size < sizeof(operation.name)) {
		name = in_call->blame->object->bytes;
		operation.kind = OPERATION_SYSCALL;
	}
	if (!name && !place && open_in(own, task)->began_running &&
	    !is_recorded(own->model->feed, LKET_ID_SYSCALL_ENTRY))
		name = "a call or user mode";
	strcpy(operation.name, name ? name : place ? place->reason->sentence : "user mode");
	operations_report(own->operations, task, &operation, time);
}

/* A fault that is over with no word of how it went, as with SIGSEGV, is a stall if it waited. */
static void end_other(struct thread_operations *own, struct task *task)
{
	struct open_operations *open = open_in(own, task);

	if (!open->other.start)
		return;
	if (open->resumed.start && open->may_go_on && open->held.count < MOST_HELD_STALLS) {
		vector_push(&open->held, tally_copy(&open->other));
	} else {
		if (!open->call.start)
			report_stall(own, task, &open->other, NULL, false);
		open->reported_until = open->other.at;
	}
	open->in_fault = open->may_go_on = false;
	tally_begin(&open->other, 0);
}

static bool begins_stall(const struct thread_operations *own, const struct thread *thread)
{
	const struct open_operations *open = open_in(own, thread->task);

	return (thread->state != THREAD_RUNNING || is_diverted(thread)) && !open->call.start &&
	       !open->other.start && is_reported(thread) && calls_are_recorded(own->model->calls) &&
	       !calls_are_unseen(own->model->calls, thread->task);
}

static void on_death(struct thread_operations *own, struct task *task)
{
	struct open_operations *open = open_in(own, task);

	calls_end_resumed(own->model->calls, task);
	const struct call *call = call_of(own->model->calls, task);

	end_other(own, task);
	if (open->call.start && call_class_of(call->syscall) == CALL_EXITS)
		report_call(own->operations, task, call, &open->call, false);
	tally_free(&open->call);
	tally_free(&open->other);
}

/*
 * Some kernels report no switch away from certain tasks. The next thread on that CPU then has
 * events of its own while it still seems to be asleep or runnable.
 */
static bool lacks_switch_in(const struct thread_operations *own, const struct period_end *end)
{
	return is_off_cpu(end->thread) && !end->is_expected && !end->is_switch_in &&
	       !losses_since(own->model->losses, SUBJECT_SCHEDULING, end->thread->since);
}

static void on_explained(void *context, const struct explained_period *explained)
{
	struct thread_operations *own = context;
	const struct period_end *end = explained->end;
	const struct thread *thread = end->thread;
	struct open_operations *open = open_in(own, thread->task);
	uint64_t slept_in =
		end->wakeup && end->wakeup->slept_in ? end->wakeup->slept_in : thread->slept_in;

	bool is_at_own_work = thread->state == THREAD_RUNNING && !is_diverted(thread);
	bool is_switch_missing = lacks_switch_in(own, end);

	/* It may have run for long since its wake-up, so its call ends there. */
	if (is_switch_missing && thread->state == THREAD_RUNNABLE && !thread->was_preempted)
		calls_resume(own->model->calls, thread->task, thread->since);
	if (open->may_go_on && is_at_own_work &&
	    explained->explanation->end - explained->explanation->start > LONGEST_GAP_NS)
		end_other(own, thread->task);
	if (begins_stall(own, thread) && !(is_switch_missing && open->resumed.start)) {
		tally_begin(&open->other, explained->explanation->start);
		open->began_running = thread->state == THREAD_RUNNING;
	}
	tally_add(&open->call, explained->explanation);
	tally_add(&open->other, explained->explanation);
	add_sleep(&open->call, thread, explained->explanation, slept_in);
	add_sleep(&open->other, thread, explained->explanation, slept_in);
	if (open->outside_calls && thread->state != THREAD_RUNNING) {
		if (open->other.start && !open->other.user_stack)
			open->other.user_stack = open->outside_calls;
		open->outside_calls = NULL;
	}
	/* With no note of the call, this is all that will be known of where it slept. */
	if (!open->call.start && thread->since <= own->model->feed->since)
		open->first_stack = slept_in;
	if (is_switch_missing)
		calls_resume(own->model->calls, thread->task, end->until);
	if (end->next == THREAD_DEAD)
		on_death(own, thread->task);
	else if (is_diverted(thread))
		open->may_go_on = open->other.start && !open->in_fault;
	else if (end->next == THREAD_RUNNING && !open->in_fault && !is_at_own_work)
		end_other(own, thread->task);
}

/* What the thread has done so far was part of a call, as it now turns out. */
static void catch_up(const struct thread_operations *own, struct task *task, struct tally *time)
{
	const struct thread *thread = thread_of(own->model->threads, task);
	struct explanation *explanation = &own->operations->explanation;

	explanation_begin(explanation, time->start, thread->since);
	EXPLAIN(explanation, own->model->feed->since, &before_trace);
	explanation_add_path(explanation, own->operations->evidence->walker, task, explanation->end,
			     PATH_OF_OPERATION);
	tally_add(time, explanation);
	time->slept_in = open_in(own, task)->first_stack;
	time->slept_uninterruptibly = thread->is_uninterruptible;
}

static void on_call_entered(void *context, const struct call_change *change)
{
	struct thread_operations *own = context;
	struct open_operations *open = open_in(own, change->task);
	const struct thread *thread = thread_of(own->model->threads, change->task);
	const struct call *call = change->call;
	/* A call that blocks in the middle of reclaim was there when that began. */
	uint64_t since = thread->reclaim.is_going_on && call->is_partial
				 ? MIN(thread->since, call->known_since)
				 : call->known_since;

	end_other(own, change->task);
	tally_begin(&open->call, since ? MAX(since, open->reported_until) : 0);
	if (call->began_before && open->call.start)
		catch_up(own, change->task, &open->call);
}

static void drop_held(struct open_operations *open)
{
	while (open->held.count)
		tally_free(&open->held.items[--open->held.count]);
}

static void end_resumed(struct thread_operations *own, const struct call_change *change)
{
	struct open_operations *open = open_in(own, change->task);

	report_call(own->operations, change->task, change->call, &open->resumed, false);
	tally_begin(&open->resumed, 0);
	vector_for_each(stall, &open->held)
		report_stall(own, change->task, stall, NULL, false);
	drop_held(open);
}

static void on_call_left(void *context, const struct call_change *change)
{
	struct thread_operations *own = context;
	struct open_operations *open = open_in(own, change->task);
	const struct call *call = change->call;

	if (open->resumed.start) {
		end_resumed(own, change);
		return;
	}
	end_other(own, change->task);
	if (open->call.start && call->end >= open->call.start) {
		add_present(own, change->task, &open->call, call->end);
		report_call(own->operations, change->task, call, &open->call, false);
	}
	tally_begin(&open->call, 0);
}

static void swap_call_tallies(struct open_operations *open)
{
	struct tally call = open->call;

	open->call = open->resumed;
	open->resumed = call;
}

static void on_call_resumed(void *own, const struct call_change *change)
{
	swap_call_tallies(open_in(own, change->task));
}

/* What the thread did meanwhile was part of the call, unless that has been reported as a stall. */
static void on_call_blocked_again(void *context, const struct call_change *change)
{
	struct thread_operations *own = context;
	struct open_operations *open = open_in(own, change->task);
	uint64_t since = thread_of(own->model->threads, change->task)->since;
	struct explanation *explanation = &own->operations->explanation;

	if (open->resumed.start && open->reported_until > open->resumed.at) {
		end_resumed(own, change);
		end_other(own, change->task);
		tally_begin(&open->resumed, MAX(since, open->reported_until));
	}
	drop_held(open);
	swap_call_tallies(open);
	open->in_fault = open->may_go_on = false;
	tally_begin(&open->other, 0);
	if (open->call.start && since > open->call.at) {
		explanation_begin(explanation, open->call.at, since);
		explanation_add_path(explanation, own->operations->evidence->walker, change->task,
				     since, PATH_OF_OPERATION);
		tally_add(&open->call, explanation);
	}
}

static void on_fault(void *context, struct fields fields)
{
	struct thread_operations *own = context;
	struct open_operations *open = open_in(own, fields.event->task);

	if (!is_recorded(own->model->feed, LKET_ID_PAGEFAULT_END))
		return;
	end_other(own, fields.event->task);
	tally_begin(&open->other, fields.event->ts);
	open->in_fault = true;
	open->fault_is_major = false;
}

static void on_fault_end(void *context, struct fields fields)
{
	struct thread_operations *own = context;
	const struct event *event = fields.event;
	struct open_operations *open = open_in(own, event->task);
	struct tally *time = &open->other;

	open->fault_is_major |= NUMBER(fields, major);
	if (NUMBER(fields, retry) || !open->in_fault)
		return;
	bool is_doubtful = holes_can_hide_an_end(
		losses_between(own->model->losses, SUBJECT_SYSCALLS, time->start, event->ts));

	/* One that waits for a page that is being read already is not called major. */
	if (!is_doubtful && (open->fault_is_major || time->device)) {
		add_present(own, event->task, time, event->ts);
		report_fault(own->operations, event, NUMBER(fields, file), time,
			     open->fault_is_major);
	} else if (time->shares.count && !open->call.start) {
		add_present(own, event->task, time, event->ts);
		report_stall(own, event->task, time, is_doubtful ? NULL : "minor fault", false);
	}
	open->in_fault = false;
	tally_begin(time, 0);
}

static void on_omitted(void *context, struct fields fields)
{
	struct thread_operations *own = context;
	struct open_operations *open =
		open_in(own, feed_task(own->model->feed, fields, NUMBER(fields, tid)));

	if (NUMBER(fields, event) != LKET_ID_PAGEFAULT_END || !open->in_fault)
		return;
	open->in_fault = false;
	tally_begin(&open->other, 0);
}

/* A call's comes just before its return, or while it is stuck. */
static void on_stack(void *context, struct fields fields)
{
	struct thread_operations *own = context;
	struct trace *trace = own->model->feed->trace;
	struct task *task = feed_task(own->model->feed, fields, NUMBER(fields, tid));
	struct open_operations *open = open_in(own, task);
	const struct call *call = calls_latest(own->model->calls, task);
	struct call_stack *stack = map_get(&trace->call_stacks.by_id, NUMBER(fields, stack));
	struct tally *time = open->resumed.start ? &open->resumed : &open->call;

	trace->missed_stacks += !stack;
	if (!NUMBER(fields, syscall) ||
	    thread_of(own->model->threads, task)->state == THREAD_ASLEEP)
		history_of(own->operations->evidence->histories, task)->sleeps_at = stack;
	if (!NUMBER(fields, syscall)) {
		open->outside_calls = stack;
	} else if (call && call->syscall == NUMBER(fields, syscall) && time->start &&
		   !time->user_stack &&
		   !losses_since(own->model->losses, SUBJECT_SYSCALLS, time->at)) {
		time->user_stack = stack;
		history_add_stack(own->operations->evidence->histories, task, time->start, stack);
	}
}

void thread_operations_report_open(struct thread_operations *own, const struct thread *thread,
				   const struct explanation *present)
{
	struct open_operations *open = open_in(own, thread->task);

	if (calls_are_unseen(own->model->calls, thread->task))
		return;
	calls_end_resumed(own->model->calls, thread->task);
	const struct call *call =
		open->call.start ? call_of(own->model->calls, thread->task) : NULL;
	struct tally time = tally_copy(call ? &open->call : &open->other);

	if (!call && open->may_go_on && thread->state == THREAD_RUNNING && !is_diverted(thread)) {
		report_stall(own, thread->task, &time, NULL, false);
		tally_free(&time);
		return;
	}
	if (begins_stall(own, thread)) {
		tally_begin(&time, present->start);
		open->began_running = thread->state == THREAD_RUNNING;
	}
	tally_add(&time, present);
	add_sleep(&time, thread, present, 0);
	time.slept_in = thread->slept_in;
	if (!call && !time.user_stack)
		time.user_stack = open->outside_calls;
	if (call && (is_recorded(own->model->feed, LKET_ID_SYSCALL_RETURN) || call->is_partial) &&
	    time.at > time.start)
		report_call(own->operations, thread->task, call, &time, true);
	else if (!call)
		report_stall(own, thread->task, &time, open->in_fault ? "page fault" : NULL, true);
	tally_free(&time);
}

static void on_task_freed(void *own, struct task *task)
{
	tally_free(&open_in(own, task)->call);
	tally_free(&open_in(own, task)->resumed);
	tally_free(&open_in(own, task)->other);
	drop_held(open_in(own, task));
	free(open_in(own, task)->held.items);
}

struct thread_operations *thread_operations_create(struct operations *operations)
{
	static const struct subscription events[] = { { LKET_ID_PAGEFAULT, on_fault },
						      { LKET_ID_PAGEFAULT_END, on_fault_end },
						      { LKET_ID_OMITTED, on_omitted },
						      { LKET_ID_THREAD_STACK, on_stack },
						      { 0 } };
	struct thread_operations *own = NEW(struct thread_operations);
	struct model *model = operations->evidence->model;

	*own = (struct thread_operations){ operations,
					   model,
					   feed_reserve_in_tasks(model->feed,
								 sizeof(struct open_operations)),
					   { model->feed->trace } };
	stacks_add_rules(&own->stacks, stall_places);
	feed_subscribe(model->feed, events, own);
	hook_add(&operations->accounts->explained, on_explained, own);
	hook_add(&model->calls->entered, on_call_entered, own);
	hook_add(&model->calls->left, on_call_left, own);
	hook_add(&model->calls->resumed, on_call_resumed, own);
	hook_add(&model->calls->blocked_again, on_call_blocked_again, own);
	hook_add(&model->feed->task_freed, on_task_freed, own);
	return own;
}

void thread_operations_destroy(struct thread_operations *own)
{
	stacks_free(&own->stacks);
	free(own);
}
