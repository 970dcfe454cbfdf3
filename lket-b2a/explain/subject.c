/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/subject.h"

#include "explain/lineage.h"
#include "explain/path_shares.h"

/* Each of many threads that wait for each other in a row would follow all the rest. */
#define MOST_HOPS_IN_ALL 1000000
#define MOST_HOPS_AT_LEAST 64

/* The path in order takes as long as the sum of all the waits' lengths in stretches. */
#define MOST_THREADS_IN_ORDER 16

struct subjects {
	struct operations *operations;
	struct scope scope;
	struct feed *feed;
	struct histories *histories;
	struct walker *walker;

	bool is_attached;	 /* the target was traced before any exec of its own */
	struct history *command; /* the target's leader, if it is not */
	uint64_t started;

	struct report_subject subject;
	code_sample_list samples;
	const struct actor *walked; /* the thread whose path is being taken */
	bool wants_order;
};

static void on_note(void *context, struct fields fields)
{
	struct subjects *subjects = context;

	if (NUMBER(fields, tid) == subjects->feed->trace->target && NUMBER(fields, traced))
		subjects->is_attached |= !subjects->command;
}

static void on_exec(void *context, struct fields fields)
{
	struct subjects *subjects = context;
	struct task *task = fields.event->task;

	if (task->is.tid != subjects->feed->trace->target || subjects->is_attached ||
	    subjects->command)
		return;
	subjects->command = history_of(subjects->histories, task);
	subjects->started = fields.event->ts;
}

static void take(void *context, const struct path_part *part)
{
	struct subjects *subjects = context;

	part->leaf->ns += part->end - part->start;
	if (subjects->wants_order)
		NOTIFY(subjects->operations->listener, path_part, &subjects->walked->is, part);
}

static void walk_period(struct subjects *subjects, const struct actor *actor,
			struct question question)
{
	question.since = MAX(question.since, subjects->scope.window.since);
	question.until = MIN(question.until, subjects->scope.window.until);
	if (question.since >= question.until)
		return;
	question.take = take;
	question.context = subjects;
	question.samples = &subjects->samples;
	question.needs_order = subjects->wants_order;
	subjects->walked = actor;
	subjects->subject.ns += question.until - question.since;
	subjects->subject.longest_ns =
		MAX(subjects->subject.longest_ns, question.until - question.since);
	walk_path(subjects->walker, &question);
}

/* A thread's last switch comes after its exit, and may be missing. */
static uint64_t end_of(const struct history *history, uint64_t end)
{
	return history->exited_at ? MAX(history->exited_at, history->end) : end;
}

static void report_command_as_operation(struct subjects *subjects, struct operation operation,
					uint64_t since)
{
	struct path_tree *tree = &subjects->walker->tree;
	struct tally time = { since, since + subjects->subject.ns };

	vector_for_each(node, &tree->nodes)
		if ((*node)->ns)
			shares_add(&time.shares,
				   (struct share){ (*node)->ns, path_node_blame(tree, *node) });
	operation.kind = OPERATION_COMMAND;
	operation.task = subjects->command->actor->is;
	operation.cpu = LKET_NO_CPU;
	operation.is_duplicate = true;
	memcpy(operation.name, operation.task.comm, COMM_SIZE);
	if (subjects->subject.ns)
		operations_report(subjects->operations, NULL, &operation, &time);
	tally_free(&time);
}

/* If it has not ended, the path is that of its main thread so far. */
static void walk_command(struct subjects *subjects, const history_list *all, uint64_t end)
{
	struct history *leader = subjects->command, *last = leader;
	struct report_subject *subject = &subjects->subject;

	vector_for_each(it, all)
		if ((*it)->actor->is.pid == leader->actor->is.pid &&
		    (*it)->serial > leader->serial && last->exited_at &&
		    (!(*it)->exited_at || end_of(*it, end) > end_of(last, end)))
			last = *it;
	subject->kind = SUBJECT_IS_COMMAND;
	subject->task = &leader->actor->is;
	subject->threads = 1;
	subject->is_unfinished = !last->exited_at;
	subjects->wants_order = subjects->operations->listener->path_part;
	walk_period(subjects, leader->actor,
		    (struct question){
			    last->exited_at ? lineage_exit_caller(subjects->histories, last) : last,
			    subjects->started, end_of(last, end), .goes_back_to_creator = true });
	report_command_as_operation(subjects,
				    (struct operation){ .is_unfinished = subject->is_unfinished },
				    MAX(subjects->started, subjects->scope.window.since));
}

static bool is_chosen(const struct subjects *subjects, const struct history *history,
		      const struct actor *actor)
{
	const struct scope *scope = &subjects->scope;

	return history && history->is_reported &&
	       (!scope->chooses || scope->chooses(scope->context, &actor->is));
}

/*
 * The time of a thread that is part of the subject is counted already. So a wait for one is idle,
 * unless it held the waiter up. A wait for anyone else is what the question is about.
 */
static enum wait_kind judge(void *context, const struct edge *edge)
{
	struct subjects *subjects = context;
	struct stretch latest = { 0 };

	if (edge->wait == WAIT_HELD_UP || edge->wait == WAIT_FOR_WORK)
		return edge->wait;
	uint64_t serial = edge->target;

	/* Of a lock's holders, the one that is known to have had it for longest is the first. */
	if (edge->kind == EDGE_HOLDERS) {
		while (stretch_get(subjects->histories, serial, &latest) && latest.previous)
			serial -= latest.jump ?: latest.previous;
		serial = latest.target;
	}
	const struct history *other = history_by_serial(subjects->histories, serial);

	if (other && is_chosen(subjects, other, other->actor))
		return operation_follows(edge->wait) ? edge->wait : WAIT_FOR_WORK;
	return edge->wait == WAIT_UNCLEAR ? WAIT_UNCLEAR : WAIT_HELD_UP;
}

static void walk_thread(struct subjects *subjects, struct history *history, uint64_t end)
{
	const struct thread *thread =
		history->task ? thread_of(subjects->histories->threads, history->task) : NULL;
	uint64_t begin = history->newest ? history->begin : thread ? thread->since : end;
	struct question question = { history, .until = end_of(history, end), .judge = judge,
				     .most_hops = MAX(MOST_HOPS_IN_ALL /
							      MAX(subjects->subject.threads, 1),
						      MOST_HOPS_AT_LEAST) };

	/* Runs of chosen actors are walked as one, so that a wait is followed across a new name. */
	for (const struct actor *actor = history->actor, *latest = actor; actor;
	     actor = actor->earlier) {
		bool is_in = is_chosen(subjects, history, actor);

		if (is_in && actor->earlier && is_chosen(subjects, history, actor->earlier))
			continue;
		question.since = MAX(MAX(actor->since, begin), subjects->feed->since);
		if (is_in)
			walk_period(subjects, latest, question);
		question.until = MIN(question.until, actor->since);
		latest = actor->earlier;
	}
}

static const struct actor *chosen_actor(const struct subjects *subjects,
					const struct history *history)
{
	const struct actor *actor = history->actor;

	while (actor && !is_chosen(subjects, history, actor))
		actor = actor->earlier;
	return actor;
}

static void walk_threads(struct subjects *subjects, const history_list *all, uint64_t end)
{
	struct report_subject *subject = &subjects->subject;

	subject->kind = SUBJECT_IS_THREADS;
	vector_for_each(history, all) {
		const struct actor *actor = chosen_actor(subjects, *history);

		if (!actor)
			continue;
		/* A new task has its parent's name for a moment. */
		if (subject->threads && actor != (*history)->actor && !actor->earlier &&
		    (*history)->parent)
			continue;
		if (!subject->threads++ || actor->is.tid == subjects->feed->trace->target)
			subject->task = &actor->is;
		subject->has_other_processes |= actor->is.pid != subject->task->pid &&
						strcmp(actor->is.comm, subject->task->comm) != 0;
	}
	subjects->wants_order = subjects->operations->listener->path_part &&
				subject->threads <= MOST_THREADS_IN_ORDER;
	vector_for_each(history, all)
		if (chosen_actor(subjects, *history))
			walk_thread(subjects, *history, end);
}

void subjects_report(struct subjects *subjects, struct services *services, uint64_t end)
{
	struct walker *walker = subjects->walker;
	history_list all = histories_in_order(subjects->histories);

	walker_reset(walker);
	walker->keeps_tree = true;
	subjects->subject = (struct report_subject){ SUBJECT_IS_MACHINE, .tree = &walker->tree,
						     .samples = &subjects->samples };
	const struct scope *scope = &subjects->scope;
	bool is_of_command = subjects->command && !scope->chooses && !scope->is_of_services;
	bool is_of_tasks = !is_of_command && (scope->chooses || subjects->feed->trace->target);

	if (services)
		services_report(services,
				is_of_tasks || scope->is_of_services ? &subjects->subject : NULL);
	if (is_of_command)
		walk_command(subjects, &all, end);
	else if (is_of_tasks && !subjects->subject.requests && !scope->is_of_services)
		walk_threads(subjects, &all, end);
	NOTIFY(subjects->operations->listener, subject, &subjects->subject);
	free(all.items);
}

struct subjects *subjects_create(struct operations *operations, const struct scope *scope)
{
	static const struct subscription events[] = { { LKET_ID_THREAD_STATE, on_note },
						      { LKET_ID_PROCESS_EXECVE, on_exec },
						      { 0 } };
	const struct evidence *evidence = operations->evidence;
	struct subjects *subjects = NEW(struct subjects);

	*subjects = (struct subjects){ operations, *scope, evidence->model->feed,
				       evidence->histories, evidence->walker };
	feed_subscribe(subjects->feed, events, subjects);
	return subjects;
}

void subjects_destroy(struct subjects *subjects)
{
	if (subjects)
		free(subjects->samples.items);
	free(subjects);
}
