/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/baseline.h"

static void add_operation(void *classes, const struct operation *operation)
{
	classes_add(classes, operation, operation_counted_ns(operation));
}

static void add_span(void *classes, const struct span *span, const struct operation *operation)
{
	if (operation)
		classes_add(classes, operation, operation->end - operation->start);
}

static void add_request(void *classes, const struct request *request)
{
	classes_add_transfer(classes, &request->transfer, &request->owner);
}

static void add_layer(void *classes, const struct layer *layer)
{
	classes_add_transfer(classes, &layer->transfer, &layer->owner);
}

static void add_thread_time(void *classes, const struct thread_time *time)
{
	classes_add_thread_time(classes, time);
}

static struct output *create(const struct output_options *options)
{
	struct output *output = NEW(struct output);

	output->is_report = true;
	output->results = (struct listener){ .context = NEW(struct classes),
					     .request = add_request,
					     .layer = add_layer,
					     .operation = add_operation,
					     .span = add_span,
					     .thread_time = add_thread_time };
	return output;
}

const struct classes *baseline_classes(const struct output *output)
{
	return output->results.context;
}

static void begin_trace(struct output *output)
{
	classes_begin_trace(output->results.context, output->trace);
}

static void end_trace(struct output *output)
{
	classes_end_trace(output->results.context, output->window);
}

static void close_nothing(struct output *output)
{
}

static void destroy(struct output *output)
{
	classes_destroy(output->results.context);
	free(output);
}

const struct output_format baseline_format = {
	.name = "baseline",
	.create = create,
	.close = close_nothing,
	.destroy = destroy,
	.begin_trace = begin_trace,
	.end_trace = end_trace,
};
