/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "convert.h"

#include "analysis/analysis.h"
#include "analysis/span_roles.h"
#include "progress.h"

#define EVENTS_BETWEEN_UPDATES 4096

struct conversion {
	struct reading *reading;
	struct filter *filter;
	struct output *output;
	struct progress progress;
	uint64_t events;
	bool partial, usable;
};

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

PASS_ON(call, filter_passes_call(filter, result))
PASS_ON(request, filter_passes_transfer(filter, &result->is, LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST))
PASS_ON(layer, filter_passes_transfer(filter, &result->is, LKET_ID_BLOCK_QUEUE))
PASS_ON(command, filter_passes_transfer(filter, &result->is, LKET_ID_SCSI_IODISPATCHING))
PASS_ON(operation, filter_passes_operation(filter, result))
PASS_ON(span, filter_passes_span(filter, result))
PASS_ON(unpaired, filter)
PASS_ON(task, filter_passes_task(filter, &result->is))

static struct listener listener_for(struct conversion *conversion)
{
	const struct listener *wanted = &conversion->output->results;

	if (!conversion->filter->narrows)
		return *wanted;
	return (struct listener){ .context = conversion,
				  .call = pass_call,
				  .request = pass_request,
				  .layer = pass_layer,
				  .command = pass_command,
				  .operation = wanted->operation ? pass_operation : NULL,
				  .span = pass_span,
				  .unpaired = pass_unpaired,
				  .task = pass_task };
}

static void convert_trace(struct conversion *conversion, struct trace *trace)
{
	struct output *output = conversion->output;
	struct filter *filter = conversion->filter;
	struct event event;

	output->trace = trace;
	trace->code.folders = &conversion->reading->symbol_folders;
	filter_begin_trace(filter, trace);
	if (output->format->begin_trace)
		output->format->begin_trace(output);
	struct listener listener = listener_for(conversion);
	struct analysis *analysis =
		analysis_create(trace, &listener, &conversion->reading->span_rules);

	while (!output_failed(output) && trace_next(trace, &event)) {
		const struct notes *notes = analysis_feed(analysis, &event);

		if (output->format->event &&
		    (!filter->narrows || filter_passes_event(filter, &event, notes)))
			output->format->event(output, &event, notes);
		else if (output->format->hidden_event)
			output->format->hidden_event(output, &event);
		if (++conversion->events % EVENTS_BETWEEN_UPDATES == 0)
			progress_update(&conversion->progress, conversion->events);
	}
	show_status("");
	analysis_finish(analysis);
	if (output->format->end_trace)
		output->format->end_trace(output);
	analysis_destroy(analysis);
	filter_end_trace(filter);
	if (output_failed(output))
		return;
	if (output->format->idle)
		output->format->idle(output);
	trace_warn(trace);
	conversion->partial |= !trace_is_whole(trace);
	conversion->usable |= trace->events || trace->has_header;
	output->error = trace->error;
}

static void pause_output(void *context)
{
	struct output *output = context;

	if (output->format->idle)
		output->format->idle(output);
}

enum exit_status convert(struct source *const sources[], size_t count, struct reading *reading,
			 struct output *output)
{
	struct filter *filter = &reading->filter;
	struct conversion conversion = { .reading = reading, .filter = filter, .output = output };

	if (!output->fills_terminal)
		progress_begin(&conversion.progress, sources, count);
	for (size_t i = 0; i < count; i++) {
		sources[i]->inflow.on_idle = sources[i]->is_file ? NULL : pause_output;
		sources[i]->inflow.idle_context = output;
	}
	/* A trace ends in a source when another begins there, so traces may be concatenated. */
	for (size_t i = 0; i < count; i++) {
		while (sources[i]->peeked && !output_failed(output)) {
			struct trace *trace =
				trace_create(sources, count, sources[i]->header.trace);

			convert_trace(&conversion, trace);
			trace_destroy(trace);
		}
	}
	if (!output_failed(output) && !conversion.usable)
		error_set(&output->error, "nothing usable: the start of the trace is missing");
	if (!output_failed(output) && (!filter_check_events(filter, &output->error) ||
				       !span_rules_check(&reading->span_rules, &output->error)))
		output->misused = true;
	output->format->close(output, !output_failed(output));
	if (!output_failed(output))
		return conversion.partial ? EXIT_PARTIAL : EXIT_CONVERTED;
	say("%s", output->error.text);
	return output->misused ? EXIT_USAGE : EXIT_FAILED;
}

void reading_free(struct reading *reading)
{
	filter_free(&reading->filter);
	span_rules_free(&reading->span_rules);
	string_list_free(&reading->symbol_folders);
}
