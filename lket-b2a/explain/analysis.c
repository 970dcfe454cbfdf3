/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/analysis.h"

#include "explain/async_operations.h"
#include "explain/failures.h"
#include "explain/lineage.h"
#include "explain/request_operations.h"
#include "explain/request_paths.h"
#include "explain/span_operations.h"
#include "explain/subject.h"
#include "explain/thread_operations.h"

struct analysis {
	struct listener listener;
	struct evidence evidence;

	/* The rest is unset unless waits are explained. */
	struct operations operations;
	struct thread_operations *thread_operations;
	struct request_operations requests;
	struct walker walker;
	struct subjects *subjects; /* NULL for a live view, which forgets the past */
};

static void pass_call(void *listener, const struct call *call)
{
	NOTIFY((struct listener *)listener, call, call);
}

static void pass_request(void *listener, const struct open_request *request)
{
	NOTIFY((struct listener *)listener, request, &request->result);
}

static void pass_layer(void *listener, const struct bio_change *change)
{
	const struct bio *bio = change->bio;
	struct layer layer = { bio->transfer, bio->culprit,
			       bio->ends_with ? bio->ends_with->transfer.device : 0 };

	NOTIFY((struct listener *)listener, layer, &layer);
}

static void pass_command(void *listener, const struct command *command)
{
	NOTIFY((struct listener *)listener, command, command);
}

static void pass_span(void *listener, const struct span_change *change)
{
	NOTIFY((struct listener *)listener, span, change->span, NULL);
}

static void pass_task(void *listener, struct task *task)
{
	if (task->is.tid)
		NOTIFY((struct listener *)listener, task, task);
}

static void begin_explaining(struct analysis *analysis, const struct scope *scope)
{
	struct evidence *evidence = &analysis->evidence;
	struct blames *blames = evidence->blames = blames_create(evidence->model->feed->trace);

	evidence->histories = histories_create(evidence->model->threads, evidence->model->calls,
					       evidence->model->owners);
	lineage_listen(evidence->histories);
	code_samples_listen(evidence->histories);
	walker_init(evidence->walker = &analysis->walker, evidence->histories, blames);
	analysis->walker.remote = scope->remote ? &scope->remote->tree : NULL;
	evidence->requests =
		request_paths_create(evidence->model, evidence->histories, blames, scope->remote);
	evidence->holders = holders_create(evidence->model, evidence->histories);
	evidence->failures = failures_create(evidence->model, &analysis->listener);
	analysis->operations = (struct operations){
		.evidence = evidence,
		.accounts = accounts_create(evidence, blames, &analysis->listener, scope->window),
		.listener = &analysis->listener,
		.explanation.blames = blames
	};
	analysis->thread_operations = thread_operations_create(&analysis->operations);
	async_operations_listen(&analysis->operations);
	span_operations_listen(&analysis->operations);
	analysis->requests = (struct request_operations){ &analysis->operations, *scope };
	request_operations_listen(&analysis->requests);
	if (evidence->histories->window_ns)
		return;
	analysis->subjects = subjects_create(&analysis->operations, scope);
	if (analysis->listener.subject)
		analysis->requests.services = services_create(&analysis->operations);
}

struct analysis *analysis_create(struct trace *trace, const struct listener *listener,
				 span_rule_list *rules, const struct scope *scope)
{
	struct analysis *analysis = NEW(struct analysis);
	struct model *model = analysis->evidence.model =
		model_create(trace, rules, listener->operation);

	analysis->listener = *listener;
	hook_add(&model->calls->paired, pass_call, &analysis->listener);
	hook_add(&model->requests->ended, pass_request, &analysis->listener);
	hook_add(&model->bios->layer_ended, pass_layer, &analysis->listener);
	hook_add(&model->scsi->ended, pass_command, &analysis->listener);
	hook_add(&model->feed->task_ending, pass_task, &analysis->listener);
	if (listener->operation)
		begin_explaining(analysis, scope);
	else
		hook_add(&spans_hooks(model->spans)->ended, pass_span, &analysis->listener);
	return analysis;
}

const struct notes *analysis_feed(struct analysis *analysis, const struct event *event)
{
	struct feed *feed = analysis->evidence.model->feed;

	feed_event(feed, event);
	return &feed->notes;
}

static void report_open_in_thread(struct analysis *analysis, struct task *task, uint64_t end,
				  bool is_last)
{
	const struct thread *thread = thread_of(analysis->evidence.model->threads, task);
	struct accounts *accounts = analysis->operations.accounts;

	/* After an exec, the caller's former tid has no last switch. */
	if (!is_reported(thread) || thread->state == THREAD_UNSEEN ||
	    thread->state == THREAD_DEAD || (task->ended && thread->state == THREAD_RUNNING))
		return;
	history_of(analysis->evidence.histories, task)->is_reported = true;
	const struct explanation *present =
		accounts_explain_present(accounts, thread, MAX(end, thread->noted_at));

	if (is_last)
		accounts_add(accounts, thread, present);
	thread_operations_report_open(analysis->thread_operations, thread, present);
}

static void report_open(struct analysis *analysis, uint64_t end, bool is_last)
{
	struct evidence *evidence = &analysis->evidence;
	struct feed *feed = evidence->model->feed;
	task_list tasks = tasks_in_order(&feed->trace->tasks);

	in_flight_list(&evidence->in_flight, evidence->model->requests);
	accounts_set_reporting_open(analysis->operations.accounts, true);
	vector_for_each(task, &tasks)
		if ((*task)->analysis)
			report_open_in_thread(analysis, *task, end, is_last);
	async_operations_report_open(&analysis->operations, end);
	if (is_last)
		connections_finish(evidence->model->connections);
	else
		connections_end_answered(evidence->model->connections,
					 end - MIN(end, NOTICEABLE_NS));
	if (is_last && analysis->subjects)
		subjects_report(analysis->subjects, analysis->requests.services, end);
	accounts_set_reporting_open(analysis->operations.accounts, false);
	in_flight_free(&evidence->in_flight);
	free(tasks.items);
}

void analysis_look_around(struct analysis *analysis, uint64_t now)
{
	report_open(analysis, now, false);
}

void analysis_finish(struct analysis *analysis)
{
	if (analysis->evidence.blames)
		report_open(analysis, feed_end(analysis->evidence.model->feed), true);
	model_finish(analysis->evidence.model);
	NOTIFY(&analysis->listener, unpaired, &analysis->evidence.model->feed->unpaired);
}

void analysis_destroy(struct analysis *analysis)
{
	if (analysis->evidence.blames) {
		thread_operations_destroy(analysis->thread_operations);
		accounts_destroy(analysis->operations.accounts);
		explanation_free(&analysis->operations.explanation);
		free(analysis->operations.reported.items);
		subjects_destroy(analysis->subjects);
		services_destroy(analysis->requests.services);
		request_paths_destroy(analysis->evidence.requests);
		walker_free(&analysis->walker);
		holders_destroy(analysis->evidence.holders);
		free(analysis->evidence.failures);
		histories_destroy(analysis->evidence.histories);
		blames_destroy(analysis->evidence.blames);
	}
	model_destroy(analysis->evidence.model);
	free(analysis);
}
