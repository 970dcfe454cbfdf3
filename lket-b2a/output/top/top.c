/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who waits in each interval: on a screen if the trace comes live, and else as blocks of text. */
#include <sys/stat.h>
#include <unistd.h>

#include "common/parse.h"
#include "output/top/metrics.h"
#include "output/top/screen.h"
#include "output/writer.h"
#include "report/failure_list.h"

/* Each interval counts only what is new, so the past is soon of no use. */
#define MEMORY_NS 20000000000

/* A failure is over in a moment, so it stays on the screen for this long. */
#define FAILURES_SHOWN_NS 30000000000
#define ROWS_IN_BLOCK 20
#define ROWS_ON_SCREEN 200

struct top {
	struct writer writer;
	enum top_view view;
	bool may_have_screen;
	struct interval interval;
	struct failure_list failures;
	struct screen *screen;
	struct metrics *metrics;
	bool metrics_are_failing;
};

static void add_operation(void *top, const struct operation *operation)
{
	interval_add(&((struct top *)top)->interval, operation);
}

static void add_request(void *top, const struct service_request *request)
{
	interval_add_request(&((struct top *)top)->interval, request);
}

/* Many a process is ended by its reader's leaving, or asked by its parent to exit. */
static void add_failure(void *context, const struct failure *failure)
{
	struct top *top = context;

	if (failure->is_routine && (failure->signal == LKET_SIGNAL_SIGPIPE || failure->was_handled))
		return;
	failure_list_add(&top->failures, failure);
	top->interval.failures[failure->kind]++;
}

static struct output *create(const struct output_options *options)
{
	struct top *top = writer_create(sizeof(*top), options);
	struct output *output = &top->writer.output;
	struct stat input;

	output->is_report = true;
	output->interval_ns = options->interval_ns ? options->interval_ns : DEFAULT_INTERVAL_NS;
	output->results = (struct listener){ .context = top,
					     .operation = add_operation,
					     .service_request = add_request,
					     .failure = add_failure };
	top->view = options->view;
	top->may_have_screen =
		!options->path && !fstat(STDIN_FILENO, &input) && S_ISFIFO(input.st_mode);
	if (options->metrics && !output_failed(output))
		top->metrics =
			metrics_create(options->metrics, grouping_of(top->view), &output->error);
	return output;
}

static void begin_trace(struct output *output)
{
	((struct top *)output)->interval.since = output->trace->started;
	((struct top *)output)->interval.is_of_machine = !output->trace->target && !output->filters;
	output->trace->tasks.memory_ns = MEMORY_NS;
}

static void take_event(struct output *output, const struct event *event, const struct notes *notes)
{
	if (event->loss)
		((struct top *)output)->interval.lost += event->loss->count.number;
}

static void write_block(struct top *top)
{
	view lines = view_of(&top->interval, &top->failures, top->writer.output.trace, top->view,
			     ROWS_IN_BLOCK);

	vector_for_each(line, &lines)
		writer_printf(&top->writer, "%s\n", line->text);
	writer_printf(&top->writer, "\n");
	view_free(&lines);
	if (top->writer.output.trace->outline->has_pipe)
		writer_flush(&top->writer.output);
}

/* The recorder stops when it finds us gone. */
static void attend(struct output *output)
{
	struct top *top = (struct top *)output;

	if (top->screen && !screen_attend(top->screen)) {
		screen_give_back();
		exit(0);
	}
}

/* A disk that is full for a while must not end what is meant to run for days. */
static void update_metrics(struct top *top)
{
	struct error error = { 0 };
	bool fails =
		!metrics_update(top->metrics, &top->interval, top->writer.output.trace, &error);

	if (fails && !top->metrics_are_failing)
		say("warning: %s; trying again at each interval", error.text);
	top->metrics_are_failing = fails;
}

static void finish_interval(struct top *top, uint64_t now, bool is_shown)
{
	view views[TOP_VIEWS];

	top->interval.until = MAX(now, top->interval.since);
	failure_list_rank(&top->failures, NULL);
	if (top->metrics)
		update_metrics(top);
	for (enum top_view which = 0; top->screen && which < TOP_VIEWS; which++)
		views[which] = view_of(&top->interval, &top->failures, top->writer.output.trace,
				       which, ROWS_ON_SCREEN);
	if (top->screen)
		screen_show(top->screen, views);
	else if (is_shown)
		write_block(top);
	/* Blocks of text stay where they are, so each has only what is new. */
	failure_list_forget_before(&top->failures,
				   top->screen ? now - MIN(now, FAILURES_SHOWN_NS) : UINT64_MAX);
	interval_next(&top->interval);
}

/* The screen opens only now, after whatever the recorder has had to say as it started. */
static void end_interval(struct output *output, uint64_t now)
{
	struct top *top = (struct top *)output;

	if (top->may_have_screen && output->trace->checkpoints_every &&
	    output->trace->outline->has_pipe)
		top->screen = screen_open(top->view);
	top->may_have_screen = false;
	finish_interval(top, now, true);
	attend(output);
}

static void end_trace(struct output *output)
{
	struct top *top = (struct top *)output;
	bool had_screen = top->screen;

	screen_close(top->screen);
	top->screen = NULL;
	finish_interval(top, output->trace->latest, !had_screen);
	interval_free(&top->interval);
	failure_list_free(&top->failures);
	if (top->metrics_are_failing)
		error_set(&output->error, "the file of --metrics is out of date");
}

static void destroy(struct output *output)
{
	metrics_destroy(((struct top *)output)->metrics);
	writer_destroy(output);
}

const struct output_format top_format = {
	.name = "top",
	.extensions = "",
	.summary = "who waited in each second, as lket top shows it",
	.create = create,
	.close = writer_close,
	.destroy = destroy,
	.begin_trace = begin_trace,
	.event = take_event,
	.end_interval = end_interval,
	.end_trace = end_trace,
	.idle = attend,
};
