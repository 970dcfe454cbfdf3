/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "fleet.h"

#include "explain/analysis.h"

/* Each reading follows the requests one machine further. */
#define MOST_READINGS 3

/* Between two traces of one boot, the clocks have drifted apart by less than this. */
#define SAME_BOOT_NS 50000000

struct fleet {
	struct map machines; /* each with the difference of its two clocks */
	struct scope scope;
};

static void read_traces(struct fleet *fleet, char *const paths[], size_t count,
			void (*read)(struct fleet *fleet, struct trace *trace))
{
	struct inputs *inputs = inputs_create();
	struct error error = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct error ignored = { 0 };
		struct source *source = source_open(paths[i], &ignored);

		if (source && source_identify(source, &ignored))
			inputs_add(inputs, source, true, &ignored);
		else if (source)
			source_close(source);
	}
	inputs_arrange(inputs, &error);
	for (const struct outline *next;
	     !error_is_set(&error) && (next = inputs_next_trace(inputs, &error));) {
		struct trace *trace = trace_create(inputs, next);

		read(fleet, trace);
		trace_destroy(trace);
	}
	inputs_destroy(inputs);
}

/* Clones of one image have one name, but were not booted at the same moment. */
static void note_machine(struct fleet *fleet, struct trace *trace)
{
	struct event first;

	if (!trace_next(trace, &first) || !trace->host)
		return;
	for (uint64_t key = map_text_key(0, trace->host, strlen(trace->host));; key++) {
		int64_t *offset = map_get(&fleet->machines, key);

		if (!offset) {
			map_put(&fleet->machines, key, offset = NEW(int64_t));
			*offset = trace->realtime_offset;
		}
		if ((uint64_t)*offset - (uint64_t)trace->realtime_offset + SAME_BOOT_NS <
		    2 * SAME_BOOT_NS)
			return;
	}
}

/* Waits are explained only for a listener that takes operations. */
static void skip_operation(void *context, const struct operation *operation)
{
}

static void collect(struct fleet *fleet, struct trace *trace)
{
	span_rule_list no_rules = { 0 };
	struct analysis *analysis = analysis_create(
		trace, &(struct listener){ .operation = skip_operation }, &no_rules, &fleet->scope);

	for (struct event event; trace_next(trace, &event);)
		analysis_feed(analysis, &event);
	trace_stop(trace);
	analysis_finish(analysis);
	analysis_destroy(analysis);
}

void fleet_read(struct remote_requests *remote, char *const paths[], size_t count)
{
	struct fleet fleet = { 0 };

	read_traces(&fleet, paths, count, note_machine);
	for (size_t reading = 1; reading < fleet.machines.count && reading <= MOST_READINGS;
	     reading++) {
		struct remote_requests known = *remote;

		*remote = (struct remote_requests){ 0 };
		fleet.scope =
			(struct scope){ { 0, UINT64_MAX }, .remote = &known, .collected = remote };
		read_traces(&fleet, paths, count, collect);
		remote_requests_free(&known);
		if (!remote->by_query.count)
			break;
	}
	map_free(&fleet.machines, free);
}
