/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every output format provides. */
#ifndef LKET_OUTPUT_H
#define LKET_OUTPUT_H

#include "common/parse.h"
#include "explain/results.h"
#include "output/privacy.h"

enum answer_style {
	ANSWER_AS_TABLE,
	ANSWER_AS_CSV,
	ANSWER_AS_JSON,
};

struct output_options {
	const char *path; /* NULL for standard output */
	struct privacy privacy;
	bool append, omits_indexes;
	bool has_budgets;
	const char *table, *query, *database, *cluster, *weight; /* NULL if not given */
	bool this_server, define_only;
	enum answer_style answer_style; /* for `query` */
	const char *metrics;		/* NULL if not given */
	uint64_t interval_ns;		/* 0 if not given */
	enum top_view view;
	bool hides_names, shows_ids, hides_comms;
};

/*
 * The first member of each format's own state. Every failure of a conversion lands in `error`,
 * which alone decides whether it goes on, whether the output is kept, and the exit status.
 */
struct output {
	const struct output_format *format;
	struct trace *trace;	 /* the one being converted */
	struct listener results; /* what it wants from the analysis */
	struct error error;
	bool fills_terminal; /* as it goes, which leaves no place for a progress bar */
	bool is_report;
	bool explains_no_wait; /* with these options, though its format can */
	bool may_have_several_traces;

	uint64_t interval_ns; /* for end_interval(), unless the trace has checkpoints */

	/* These may be NULL. */
	const struct classes *baseline;
	const struct budgets *budgets;

	struct period window; /* that the filters leave of this trace */
	const char *filters;  /* as options of a command line, or NULL */
	bool filters_count_from_start;
	bool filters_choose_operations; /* by more than their tasks and their time */
	bool filters_choose_services;
	const char *filter_that_left_no_io; /* at the end of a trace that had some; or NULL */
};

struct output_format {
	const char *name;
	const char *extensions; /* each between two spaces */
	const char *summary;
	bool shows_only_events; /* and explains no wait */
	bool knows_its_events;	/* begin_trace() itself tells the trace's coverage what it has */

	/* Returns an output even if it fails, to carry the error. */
	struct output *(*create)(const struct output_options *options);

	/* Completes the output, or leaves nothing of it if it has failed. */
	void (*close)(struct output *output);
	void (*destroy)(struct output *output);

	/* These may be NULL. */
	void (*begin_trace)(struct output *output);
	void (*event)(struct output *output, const struct event *event, const struct notes *notes);
	void (*hidden_event)(struct output *output, const struct event *event); /* by a filter */
	void (*end_interval)(struct output *output, uint64_t now); /* after the open operations */
	void (*end_trace)(struct output *output);
	void (*idle)(struct output *output); /* the input has paused */
};

extern const struct output_format text_format, jsonl_format, sqlite_format, latency_format,
	html_format, json_format, info_format, csv_format, query_format, mysql_format,
	mysql_client_format, postgres_format, clickhouse_format, ctf_format, perfetto_format,
	classic_format, printed_format, folded_format, flamegraph_format, why_format, top_format,
	baseline_format;

static inline bool output_failed(const struct output *output)
{
	return error_is_set(&output->error);
}

#endif
