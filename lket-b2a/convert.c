/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "convert.h"

#include "explain/analysis.h"
#include "model/span_roles.h"
#include "progress.h"
#include "reader/warnings.h"

#define EVENTS_BETWEEN_UPDATES 4096

/* Where a trace has no event for longer, the rest of that time is one interval. */
#define MOST_EMPTY_INTERVALS 100

struct old_dump {
	uint64_t host, target, started, latest;
	bool is_piped;
};

struct conversion {
	struct reading *reading;
	struct filter *filter;
	struct budgets *budgets;
	struct output *output;
	struct progress progress;
	uint64_t events;
	bool partial, usable;
	uint64_t
		interval_ends; /* UINT64_MAX unless the output has intervals that go by the clock */

	struct map holdings; /* of the output, by recording */
	bool in_repeat;	     /* the current event is one, or there are no more */
	struct old_dump last_old_dump;
};

/* Whether the output lacks a result. One that is not `timed` was seen at only one end. */
static bool is_new(const struct conversion *conversion, uint32_t cpu, uint64_t start, uint64_t end,
		   bool timed)
{
	const struct coverage *coverage = &conversion->output->trace->coverage;

	if (!coverage->held || (end && !conversion->in_repeat))
		return true;
	return timed ? !coverage_was_paired(coverage, start, end)
		     : !end && coverage_was_new(coverage, cpu, start);
}

#define IS_NEW(it) is_new(conversion, (it)->cpu, (it)->start, (it)->end, (it)->start && (it)->end)
#define IS_NEW_TRANSFER(it) is_new(conversion, (it)->cpu, (it)->start, (it)->end, (it)->timed)

/* Defines a listener's function that hands on the results for which `condition` holds. */
#define PASS_ON(kind, condition)                                                                   \
	static void pass_##kind(void *context, const struct kind *result)                          \
	{                                                                                          \
		struct conversion *conversion = context;                                           \
		struct filter *filter = conversion->filter;                                        \
                                                                                                   \
		if (condition)                                                                     \
			NOTIFY(&conversion->output->results, kind, result);                        \
	}

#define PASSES_TRANSFER(event)                                                                     \
	(IS_NEW_TRANSFER(&result->transfer) &&                                                     \
	 filter_passes_transfer(filter, &result->transfer, event))

PASS_ON(call, IS_NEW(result) && filter_passes_call(filter, result))
PASS_ON(request, PASSES_TRANSFER(LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST))
PASS_ON(layer, PASSES_TRANSFER(LKET_ID_BLOCK_QUEUE))
PASS_ON(command, PASSES_TRANSFER(LKET_ID_SCSI_IODISPATCHING))
PASS_ON(failure, !conversion->in_repeat && filter_passes_task(filter, &result->task) &&
			 result->ts >= filter_window(filter).since &&
			 result->ts <= filter_window(filter).until)
PASS_ON(thread_time, filter_passes_task(filter, &result->task))
PASS_ON(task, filter_passes_task(filter, &result->is))

static void pass_path_part(void *context, const struct identity *thread,
			   const struct path_part *part)
{
	NOTIFY(&((struct conversion *)context)->output->results, path_part, thread, part);
}

static void pass_subject(void *context, const struct report_subject *subject)
{
	NOTIFY(&((struct conversion *)context)->output->results, subject, subject);
}

static bool chooses_task(void *conversion, const struct identity *task)
{
	return filter_passes_task(((struct conversion *)conversion)->filter, task);
}

/* A turn is known to be over only when the next begins, so the present event says nothing of it. */
static bool is_new_turn(const struct conversion *conversion, uint64_t start, uint64_t end)
{
	const struct coverage *coverage = &conversion->output->trace->coverage;

	return !coverage->held ||
	       !coverage_was_paired(coverage, start, end ?: conversion->output->trace->latest);
}

static bool takes_request(void *context, const struct service_request *request)
{
	struct conversion *conversion = context;
	const struct turn *turn = request->turn;

	return is_new_turn(conversion, turn->start, turn->last_sent ?: turn->closed) &&
	       (!conversion->filter->terms.count ||
		filter_passes_request(conversion->filter, request));
}

static void pass_service_request(void *context, const struct service_request *request)
{
	struct conversion *conversion = context;

	if (conversion->budgets)
		budgets_see_request(conversion->budgets, request);
	NOTIFY(&conversion->output->results, service_request, request);
}

static void pass_query(void *context, const struct connection *connection)
{
	struct conversion *conversion = context;

	if (is_new_turn(conversion, connection->query.asked.at, connection->query.answered) &&
	    filter_passes_query(conversion->filter, connection))
		NOTIFY(&conversion->output->results, query, connection);
}

static void pass_service(void *context, const struct service *service,
			 const struct report_subject *requests, bool are_slow)
{
	NOTIFY(&((struct conversion *)context)->output->results, service, service, requests,
	       are_slow);
}

static void pass_unpaired(void *context, const struct unpaired *unpaired)
{
	struct conversion *conversion = context;

	if (conversion->budgets)
		budgets_see_unpaired(conversion->budgets, unpaired);
	NOTIFY(&conversion->output->results, unpaired, unpaired);
}

static void pass_operation(void *context, const struct operation *operation)
{
	struct conversion *conversion = context;

	/* A request has been through takes_request(). */
	if (operation->kind != OPERATION_REQUEST &&
	    (!IS_NEW(operation) || !filter_passes_operation(conversion->filter, operation)))
		return;
	if (conversion->budgets && operation->kind != OPERATION_SPAN)
		budgets_see_operation(conversion->budgets, operation);
	NOTIFY(&conversion->output->results, operation, operation);
}

static void pass_span(void *context, const struct span *span, const struct operation *operation)
{
	struct conversion *conversion = context;

	if (!IS_NEW(span) || !filter_passes_span(conversion->filter, span, operation))
		return;
	if (conversion->budgets)
		budgets_see_span(conversion->budgets, span, operation);
	NOTIFY(&conversion->output->results, span, span, operation);
}

static struct listener listener_for(struct conversion *conversion)
{
	const struct listener *wanted = &conversion->output->results;

	if (!conversion->filter->terms.count && !conversion->output->trace->coverage.held &&
	    !conversion->budgets)
		return *wanted;
	return (struct listener){ .context = conversion,
				  .call = pass_call,
				  .request = pass_request,
				  .layer = pass_layer,
				  .command = pass_command,
				  .operation = wanted->operation || conversion->budgets
						       ? pass_operation
						       : NULL,
				  .span = pass_span,
				  .failure = pass_failure,
				  .path_part = wanted->path_part ? pass_path_part : NULL,
				  .service_request = pass_service_request,
				  .query = pass_query,
				  .service = pass_service,
				  .subject = wanted->subject ? pass_subject : NULL,
				  .thread_time = pass_thread_time,
				  .unpaired = pass_unpaired,
				  .task = pass_task };
}

static struct holdings *holdings_for(struct conversion *conversion, const struct trace *trace)
{
	struct holdings *held = map_get(&conversion->holdings, trace->outline->recording);

	if (!held)
		map_put(&conversion->holdings, trace->outline->recording,
			held = NEW(struct holdings));
	return held;
}

static void holdings_destroy(void *held)
{
	holdings_free(held);
	free(held);
}

static void add_to_holdings(struct conversion *conversion, const struct trace *trace)
{
	struct holdings *held = holdings_for(conversion, trace);

	coverage_list(&trace->coverage, &held->runs);
	vector_push(
		&held->periods,
		(struct period){ trace->started, trace->cut_at ? trace->cut_at : trace->latest });
}

static void begin_trace(struct conversion *conversion, struct trace *trace)
{
	struct output *output = conversion->output;

	output->trace = trace;
	trace->code.folders = &conversion->reading->symbol_folders;
	filter_begin_trace(conversion->filter, trace);
	output->window = filter_window(conversion->filter);
	conversion->interval_ends =
		output->format->end_interval ? trace->started + output->interval_ns : UINT64_MAX;
	if (output->format->begin_trace)
		output->format->begin_trace(output);
	if (!output->format->knows_its_events)
		coverage_set_known(&trace->coverage, holdings_for(conversion, trace));
}

/* Dumps of format 2.0 are matched up by a second look, which a pipe does not allow. */
static void check_old_dump(struct conversion *conversion, const struct trace *trace)
{
	struct old_dump *last = &conversion->last_old_dump;

	if (!trace->outline->may_be_old_dump || !trace->host)
		return;
	struct old_dump dump = { map_text_key(0, trace->host, strlen(trace->host)), trace->target,
				 trace->started, trace->latest, trace->outline->has_pipe };

	if ((dump.is_piped || last->is_piped) && dump.host == last->host &&
	    dump.target == last->target && dump.started < last->latest &&
	    last->started < dump.latest) {
		say("two traces of %s overlap in time; if they are flight dumps, events are "
		    "repeated: a pipe is read only once, so give the files as arguments",
		    trace->host);
		conversion->partial = true;
	}
	*last = dump;
}

static void pause_output(void *context)
{
	struct output *output = context;

	if (output->format->idle)
		output->format->idle(output);
}

static void end_interval(struct output *output, struct analysis *analysis, uint64_t now)
{
	analysis_look_around(analysis, now);
	output->format->end_interval(output, now);
}

static void end_intervals_before(struct conversion *conversion, struct analysis *analysis,
				 uint64_t ts)
{
	uint64_t *end = &conversion->interval_ends, length = conversion->output->interval_ns;

	if (conversion->output->trace->checkpoints_every)
		*end = UINT64_MAX;
	for (int count = 1; ts > *end; count++) {
		if (count == MOST_EMPTY_INTERVALS)
			*end += (ts - *end - 1) / length * length;
		end_interval(conversion->output, analysis, *end);
		*end += MIN(length, UINT64_MAX - *end);
	}
}

static void convert_trace(struct conversion *conversion, struct trace *trace)
{
	struct output *output = conversion->output;
	struct filter *filter = conversion->filter;
	struct event event;

	begin_trace(conversion, trace);
	struct listener listener = listener_for(conversion);
	struct scope scope = {
		filter_window(filter),	filter_chooses_tasks(filter) ? chooses_task : NULL,
		takes_request,		conversion,
		filter->services.count, conversion->reading->remote
	};
	struct analysis *analysis =
		analysis_create(trace, &listener, &conversion->reading->span_rules, &scope);

	while (!output_failed(output) && trace_next(trace, &event)) {
		if (trace->warnings.count)
			say_all(&trace->warnings);
		if (event.ts > conversion->interval_ends)
			end_intervals_before(conversion, analysis, event.ts);
		if (event.is_note) {
			analysis_feed(analysis, &event);
			if (event.type->id == LKET_ID_CHECKPOINT && output->format->end_interval &&
			    trace->checkpoints_every)
				end_interval(output, analysis, event.ts);
			continue;
		}
		conversion->in_repeat = event.is_repeat;
		const struct notes *notes = analysis_feed(analysis, &event);

		if (event.loss && conversion->budgets && !event.is_repeat &&
		    filter_passes_event(filter, &event, notes))
			budgets_see_loss(conversion->budgets, event.loss);
		if (output->format->event && !event.is_repeat &&
		    (!filter->terms.count || filter_passes_event(filter, &event, notes)))
			output->format->event(output, &event, notes);
		else if (output->format->hidden_event)
			output->format->hidden_event(output, &event);
		if (++conversion->events % EVENTS_BETWEEN_UPDATES == 0)
			progress_update(&conversion->progress, trace, conversion->events);
	}
	trace_stop(trace);
	show_status("");
	say_all(&trace->warnings);
	conversion->in_repeat = true;
	analysis_finish(analysis);
	if (conversion->budgets)
		budgets_end_trace(conversion->budgets, trace);
	output->filter_that_left_no_io = filter_end_trace(filter);
	if (output->format->end_trace)
		output->format->end_trace(output);
	analysis_destroy(analysis);
	pause_output(output);
	error_pass(&output->error, &trace->error);
	if (output_failed(output))
		return;
	trace_warn(trace);
	say_all(&trace->warnings);
	conversion->partial |= !trace_is_whole(trace);
	check_old_dump(conversion, trace);
	conversion->usable |= trace->events || trace->has_header;
	add_to_holdings(conversion, trace);
}

/* A budget that matches nothing would pass for ever, so that is a mistake in the command. */
static enum exit_status tell_budgets(const struct budgets *budgets, enum exit_status so_far)
{
	bool has[ARRAY_SIZE(budget_verdict_names)] = { 0 };

	vector_for_each(check, &budgets->all) {
		AUTO_FREE char *sentence = budget_sentence(budgets, check);

		say("%s", sentence);
		has[budget_verdict(budgets, check)] = true;
	}
	if (has[BUDGET_BROKEN] || has[BUDGET_MATCHES_NOTHING])
		return has[BUDGET_BROKEN] ? EXIT_OVER_BUDGET : EXIT_USAGE;
	return has[BUDGET_UNDECIDED] && so_far == EXIT_CONVERTED ? EXIT_UNDECIDED : so_far;
}

enum exit_status convert(struct inputs *inputs, struct reading *reading, struct budgets *budgets,
			 struct output *output)
{
	struct filter *filter = &reading->filter;
	struct conversion conversion = {
		.reading = reading, .filter = filter, .budgets = budgets, .output = output
	};
	struct error *error = &output->error;

	filter->is_for_report = output->is_report;
	filter->of_all = (struct outcome){ 0 };
	output->budgets = budgets;
	output->may_have_several_traces =
		inputs_count_traces(inputs) > 1 || inputs_have_pipe(inputs);
	output->filters = filter->text.bytes;
	output->filters_choose_operations = filter_chooses_operations(filter);
	output->filters_choose_services = filter->services.count;
	output->filters_count_from_start = filter_counts_from_start(filter);
	if (!output->fills_terminal)
		progress_begin(&conversion.progress, inputs);
	inputs_watch_pipes(inputs, pause_output, output);
	for (const struct outline *next;
	     !error_is_set(error) && (next = inputs_next_trace(inputs, error));) {
		struct trace *trace = trace_create(inputs, next);

		convert_trace(&conversion, trace);
		trace_destroy(trace);
	}
	say_all(inputs_warnings(inputs));
	if (!conversion.usable)
		error_set(error, "nothing usable: the start of the trace is missing");
	if (!error_is_set(error) && filter_check(filter, error))
		span_rules_check(&reading->span_rules, error);
	output->format->close(output);
	map_free(&conversion.holdings, holdings_destroy);
	if (error_is_set(error))
		return report_failure(error);
	enum exit_status status = conversion.partial || inputs_have_stray_damage(inputs)
					  ? EXIT_PARTIAL
					  : EXIT_CONVERTED;

	return budgets ? tell_budgets(budgets, status) : status;
}

enum exit_status report_failure(const struct error *error)
{
	say("%s", error->text);
	return error->is_usage ? EXIT_USAGE : EXIT_FAILED;
}

void reading_free(struct reading *reading)
{
	filter_free(&reading->filter);
	span_rules_free(&reading->span_rules);
	string_list_free(&reading->symbol_folders);
}
