/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as one JSON object. docs/report-json.md lists its keys. */
#include "output/json.h"
#include "output/report_output.h"
#include "reader/present.h"
#include "report/cgroups.h"

#define CULPRITS_GIVEN 50

struct json {
	struct writer *writer;
	bool needs_comma;
};

/* `key` is NULL in a list. */
static void begin_item(struct json *json, const char *key)
{
	writer_printf(json->writer, "%s", json->needs_comma ? "," : "");
	if (key)
		writer_printf(json->writer, "\"%s\":", key);
	json->needs_comma = true;
}

static void put(struct json *json, const char *key, struct value value)
{
	AUTO_FREE char *text = xcalloc(1, ESCAPED_SIZE(value.size + 32));

	begin_item(json, key);
	writer_bytes(json->writer, text, (size_t)(put_json(text, value) - text));
}

static void put_count(struct json *json, const char *key, uint64_t number)
{
	put(json, key, unsigned_value(number));
}

static void put_flag(struct json *json, const char *key, bool flag)
{
	begin_item(json, key);
	writer_printf(json->writer, "%s", flag ? "true" : "false");
}

static void put_share(struct json *json, const char *key, uint64_t ns, uint64_t whole)
{
	begin_item(json, key);
	writer_printf(json->writer, whole ? "%.4f" : "null", (double)ns / (double)MAX(whole, 1));
}

static void open_bracket(struct json *json, const char *key, char bracket)
{
	begin_item(json, key);
	writer_printf(json->writer, "%c", bracket);
	json->needs_comma = false;
}

static void close_bracket(struct json *json, char bracket)
{
	writer_printf(json->writer, "%c", bracket);
	json->needs_comma = true;
}

static struct value comm_of(const struct identity *task)
{
	return task ? identity_comm(task) : NULL_VALUE;
}

/* Either may be NULL. `chain` is where the root comes from. */
static void put_blame(struct json *json, enum cause cause, const struct blame *blame,
		      const struct blame *chain, struct wording wording)
{
	const struct identity *culprit = blame ? blame_culprit(blame) : NULL;
	struct value cgroup =
		text_as_value(culprit && !wording.several_cgroups ? culprit->cgroup : NULL);
	const char *name = cause < CAUSE_COUNT ? causes[cause].name : NULL;
	struct words words;

	put(json, "cause", string_value(name));
	put(json, "resource", blame ? blame_resource(&words, blame) : NULL_VALUE);
	put(json, "culprit", comm_of(culprit));
	put(json, "culprit_pid",
	    culprit && !wording.several_processes ? identity_pid(culprit) : NULL_VALUE);
	put(json, "culprit_cgroup", cgroup);
	put(json, "culprit_container", cgroup_container(cgroup));
	put(json, "culprit_unit", cgroup_unit(cgroup));
	put(json, "root_cause",
	    string_value(chain ? causes[blame_cause(blame_root(chain))].name : name));
	put(json, "root_resource", chain ? blame_resource(&words, blame_root(chain)) : NULL_VALUE);
	put(json, "root_culprit", comm_of(chain ? blame_root_culprit(chain) : NULL));
}

static void put_culprit(struct json *json, enum cause cause, const struct part *culprit)
{
	const struct part *root = culprit ? part_main_root(culprit) : NULL;
	const struct blame *blame = culprit ? culprit->blame : NULL;

	put_blame(json, cause, blame, root ? root->blame : blame,
		  culprit ? culprit->wording : (struct wording){ 0 });
}

static void put_verdict(struct json *json, const struct summary *summary)
{
	struct verdict verdict = verdict_of(summary);

	open_bracket(json, "verdict", '{');
	put_culprit(json, verdict.cause ? verdict.cause->cause : CAUSE_COUNT, verdict.culprit);
	put_share(json, "share", verdict.cause ? verdict.cause->ns : 0, summary->parts.ns);
	put_count(json, "ns", verdict.cause ? verdict.cause->ns : 0);
	close_bracket(json, '}');
}

static void put_causes(struct json *json, const struct part *whole)
{
	put_count(json, "total_ns", whole->ns);
	open_bracket(json, "causes", '[');
	vector_for_each(cause, &whole->parts) {
		open_bracket(json, NULL, '{');
		put(json, "cause", string_value(causes[cause->cause].name));
		put_count(json, "ns", cause->ns);
		put_share(json, "share", cause->ns, whole->ns);
		open_bracket(json, "parts", '[');
		for (size_t i = 0; i < MIN(cause->parts.count, CULPRITS_GIVEN); i++) {
			const struct part *culprit = &cause->parts.items[i];
			struct words words;

			open_bracket(json, NULL, '{');
			put_culprit(json, cause->cause, culprit);
			put(json, "blame", part_words(&words, culprit));
			put_count(json, "ns", culprit->ns);
			put_flag(json, "mixed",
				 culprit->several_resources || culprit->several_culprits);
			close_bracket(json, '}');
		}
		close_bracket(json, ']');
		close_bracket(json, '}');
	}
	close_bracket(json, ']');
}

static void put_stack(struct json *json, const char *key, const struct text *stack)
{
	open_bracket(json, key, '[');
	for (const char *at = stack ? stack->bytes : ""; *at; at += *at == ';') {
		put(json, NULL, text_value(at, strcspn(at, ";")));
		at += strcspn(at, ";");
	}
	close_bracket(json, ']');
}

static void put_operation(struct json *json, const struct operation *operation)
{
	put(json, "kind", string_value(operation_kind_names[operation->kind]));
	put(json, "name", string_value(operation->name));
	put(json, "comm", identity_comm(&operation->task));
	put(json, "pid", identity_pid(&operation->task));
	put(json, "tid", identity_tid(&operation->task));
	put(json, "cgroup", text_as_value(operation->task.cgroup));
	put(json, "container", cgroup_container(text_as_value(operation->task.cgroup)));
	put(json, "unit", cgroup_unit(text_as_value(operation->task.cgroup)));
	put(json, "path", text_as_value(operation->path));
	put_count(json, "ts", operation->start);
	put_count(json, "dur", operation_ns(operation));
	put(json, "ret", operation->result);
	put_flag(json, "unfinished", operation->is_unfinished);
	put_flag(json, "began_before", operation->began_before);
	put_flag(json, "uncertain", operation->is_uncertain);
}

static void put_one_blame(struct json *json, const struct blame *blame, uint32_t requests)
{
	struct words words;

	put_blame(json, blame_cause(blame), blame, blame, (struct wording){ 0 });
	put(json, "blame", blame_sentence(&words, blame, (struct wording){ requests }));
}

static void put_stuck(struct json *json, const longest_list *stuck)
{
	open_bracket(json, "stuck", '[');
	vector_for_each(kept, stuck) {
		open_bracket(json, NULL, '{');
		put_operation(json, &(*kept)->operation);
		put_count(json, "age_ns", (*kept)->ns);
		put_one_blame(json, (*kept)->operation.stuck_on, 0);
		put_stack(json, "kernel_stack", (*kept)->operation.kernel_stack);
		close_bracket(json, '}');
	}
	close_bracket(json, ']');
}

static void put_slowest(struct json *json, const char *key, const longest_list *slowest)
{
	open_bracket(json, key, '[');
	vector_for_each(kept, slowest) {
		const struct operation *operation = &(*kept)->operation;

		open_bracket(json, NULL, '{');
		put_operation(json, operation);
		put_count(json, "counted_ns", (*kept)->ns);
		open_bracket(json, "causes", '[');
		for (const struct share *share = operation->shares;
		     share < operation->shares + operation->share_count; share++) {
			open_bracket(json, NULL, '{');
			put_one_blame(json, share->blame, share->requests);
			put_count(json, "ns", share->ns);
			put_flag(json, "is_idle", blame_activity(share->blame) == ACTIVITY_IDLE);
			close_bracket(json, '}');
		}
		close_bracket(json, ']');
		put_stack(json, "stack", NULL); /* no recorder takes an operation's user stack */
		close_bracket(json, '}');
	}
	close_bracket(json, ']');
}

static void put_activities(struct json *json, const uint64_t ns[ACTIVITY_COUNT])
{
	for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
		AUTO_FREE char *key = xasprintf("%s_ns", activity_names[i]);

		put_count(json, key, ns[i]);
	}
}

static void put_processes(struct json *json, const struct summary *summary)
{
	group_list rows = groups_sorted(&summary->processes);

	open_bracket(json, "threads", '{');
	put_activities(json, summary->thread_time);
	close_bracket(json, '}');
	open_bracket(json, "processes", '[');
	vector_for_each(row, &rows) {
		open_bracket(json, NULL, '{');
		put(json, "name", text_as_value((*row)->name));
		put_count(json, "threads", (*row)->count);
		put_activities(json, (*row)->activities);
		close_bracket(json, '}');
	}
	close_bracket(json, ']');
	free(rows.items);
}

/* Takes over the list. */
static void put_groups(struct json *json, const char *key, group_list rows)
{
	static const char *const percentiles[] = { "p50", "p90", "p99", "p999", "max" };

	open_bracket(json, key, '[');
	vector_for_each(row, &rows) {
		open_bracket(json, NULL, '{');
		put(json, "name", text_as_value((*row)->name));
		put_count(json, "count", (*row)->count);
		for (size_t i = 0; (*row)->times && i < ARRAY_SIZE(percentiles); i++)
			put_count(json, percentiles[i],
				  distribution_percentile((*row)->times, report_permilles[i]));
		if ((*row)->times)
			put_count(json, "total_ns", (*row)->weight);
		close_bracket(json, '}');
	}
	close_bracket(json, ']');
	free(rows.items);
}

static void put_device_users(struct json *json, const struct summary *summary)
{
	device_user_list rows = device_users_sorted(&summary->device_users);
	struct scratch scratch;

	open_bracket(json, "device_users", '[');
	vector_for_each(row, &rows) {
		open_bracket(json, NULL, '{');
		put(json, "device", present_alias(summary->trace, (*row)->device, &scratch));
		put(json, "comm", identity_comm(&(*row)->process));
		put_count(json, "requests", (*row)->requests);
		put_count(json, "bytes", (*row)->bytes);
		put_count(json, "total_ns", (*row)->ns);
		put_count(json, "first_ts", (*row)->first);
		put_count(json, "last_ts", (*row)->last);
		close_bracket(json, '}');
	}
	close_bracket(json, ']');
	free(rows.items);
}

static void put_sentences(struct json *json, const char *key, const struct summary *summary,
			  void (*compose)(const struct summary *, string_list *))
{
	string_list sentences = { 0 };

	compose(summary, &sentences);
	open_bracket(json, key, '[');
	vector_for_each(sentence, &sentences)
		put(json, NULL, string_value(*sentence));
	close_bracket(json, ']');
	string_list_free(&sentences);
}

static void put_trigger(struct json *json, const struct summary *summary)
{
	static const char *const kinds[] = { "signal", "syscall", "fault", "async", "span" };
	const struct dump_trigger *trigger = &summary->trace->trigger;
	uint64_t until = trigger->until ? trigger->until : summary->trace->latest;

	if (!trigger->is_known) {
		put(json, "trigger", NULL_VALUE);
		return;
	}
	open_bracket(json, "trigger", '{');
	put(json, "kind",
	    string_value(trigger->kind < ARRAY_SIZE(kinds) ? kinds[trigger->kind] : NULL));
	put(json, "name",
	    string_value(summary->triggers.count ? summary->triggers.items[0]->operation.name
						 : NULL));
	put(json, "tid", number_if(trigger->since, trigger->tid));
	put(json, "dur", duration_of(trigger->since, until));
	put_flag(json, "unfinished", trigger->since && !trigger->until);
	close_bracket(json, '}');
}

static void put_report(struct json *json, const struct summary *summary)
{
	static const char *const tables[DIMENSIONS] = {
		[BY_SPAN] = "by_span",		 [BY_DEVICE] = "by_device",
		[BY_OPERATION] = "by_operation", [BY_PROCESS] = "by_process",
		[BY_CONTAINER] = "by_container", [BY_UNIT] = "by_unit",
		[BY_CGROUP] = "by_cgroup",	 [BY_CULPRITS_CGROUP] = "by_culprit_cgroup",
		[BY_FILE] = "by_file",		 [BY_PHASE] = "by_phase",
	};
	const struct trace *trace = summary->trace;
	struct words words;

	put_sentences(json, "findings", summary, verdict_findings);
	put_verdict(json, summary);
	put(json, "next", verdict_advice(&words, summary));
	put_stuck(json, &summary->stuck);
	put_trigger(json, summary);
	put_causes(json, &summary->parts);
	put_processes(json, summary);
	put_slowest(json, "slowest", &summary->slowest);
	put_slowest(json, "slowest_spans", &summary->slowest_spans);
	for (enum dimension dimension = 0; dimension < DIMENSIONS; dimension++)
		put_groups(json, tables[dimension], summary_rows(summary, dimension));
	put_device_users(json, summary);
	put_groups(json, "errors", groups_sorted(&summary->errors));
	put_sentences(json, "caveats", summary, verdict_caveats);
	put(json, "host", string_value(trace->host));
	put(json, "kernel", string_value(trace->kernel));
	put_count(json, "start_ts", trace->started);
	put_count(json, "end_ts", trace->latest);
	put_count(json, "events", trace->events);
	put_count(json, "lost", trace->dropped + trace->skipped);
	put_flag(json, "complete", trace_is_whole(trace));
}

/* The reports of further traces go inside the first, so that the output is always one object. */
static void end_trace(struct output *output)
{
	struct report_output *report = (struct report_output *)output;
	struct json json = { &report->writer, report->traces > 1 };

	open_bracket(&json, NULL, '{');
	put_report(&json, report_summary(report));
	if (report->traces++)
		close_bracket(&json, '}');
	else
		open_bracket(&json, "more_traces", '[');
	summary_destroy(report->summary);
}

static void close_json(struct output *output)
{
	struct report_output *report = (struct report_output *)output;

	if (report->traces)
		writer_printf(&report->writer, "]}\n");
	writer_close(output);
}

const struct output_format json_format = {
	.name = "json",
	.extensions = " .json ",
	.summary = "the same report, as one JSON object",
	.create = report_create,
	.close = close_json,
	.destroy = writer_destroy,
	.begin_trace = report_begin_trace,
	.event = report_event,
	.end_trace = end_trace,
};
