/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The base of the outputs that show a summary of each trace. */
#ifndef LKET_REPORT_OUTPUT_H
#define LKET_REPORT_OUTPUT_H

#include "output/writer.h"
#include "report/caveats.h"
#include "report/verdict.h"

struct report_output {
	struct writer writer;
	struct summary *summary;
	size_t traces; /* written so far */
};

static const unsigned report_permilles[] = { 500, 900, 990, 999, 1000 };

static inline struct output *report_create(const struct output_options *options)
{
	struct output *output = writer_create(sizeof(struct report_output), options);

	output->fills_terminal = false;
	output->is_report = true;
	return output;
}

static inline void report_begin_trace(struct output *output)
{
	((struct report_output *)output)->summary =
		summary_create(output->trace, false, output->baseline, &output->results);
}

/* At the end of a trace. */
static inline const struct summary *report_summary(struct report_output *report)
{
	report->summary->emptying_filter = report->writer.output.filter_that_left_no_io;
	report->summary->is_of_operations = report->writer.output.filters_choose_operations;
	report->summary->is_of_services = report->writer.output.filters_choose_services;
	summary_finish(report->summary, report->writer.output.window);
	return report->summary;
}

static inline void report_event(struct output *output, const struct event *event,
				const struct notes *notes)
{
	if (event->loss)
		summary_add_loss(((struct report_output *)output)->summary, event->loss);
}

#endif
