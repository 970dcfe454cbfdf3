/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as one JSON object. docs/converter.md lists its keys. */
#include "format/linux_names.h"
#include "output/json_path.h"
#include "output/report_output.h"
#include "reader/present.h"
#include "report/budgets.h"
#include "report/cgroups.h"

#define CULPRITS_GIVEN 50

static struct value comm_of(const struct identity *task)
{
	return task ? identity_comm(task) : NULL_VALUE;
}

/* Either may be NULL. `chain` is where the root comes from. */
static void put_blame(struct json *json, enum cause cause, const struct blame *blame,
		      const struct blame *chain, struct wording wording)
{
	const struct identity *culprit = blame ? blame_culprit(blame) : NULL;
	struct value cgroup = text_as_value(
		culprit && !wording.several_cgroups ? cgroup_path(culprit->cgroup) : NULL);
	const char *name = cause < CAUSE_COUNT ? causes[cause].name : NULL;
	struct words words;

	json_put(json, "cause", string_value(name));
	json_put(json, "resource", blame ? blame_resource(&words, blame) : NULL_VALUE);
	json_put(json, "culprit", comm_of(culprit));
	json_put(json, "culprit_pid",
		 culprit && !wording.several_processes ? identity_pid(culprit) : NULL_VALUE);
	json_put(json, "culprit_cgroup", cgroup);
	json_put(json, "culprit_container", cgroup_container(cgroup));
	json_put(json, "culprit_unit", cgroup_unit(cgroup));
	json_put(json, "root_cause",
		 string_value(chain ? causes[blame_cause(blame_root(chain))].name : name));
	json_put(json, "root_resource",
		 chain ? blame_resource(&words, blame_root(chain)) : NULL_VALUE);
	json_put(json, "root_culprit", comm_of(chain ? blame_root_culprit(chain) : NULL));
}

static void put_culprit(struct json *json, enum cause cause, const struct part *culprit)
{
	const struct part *root = culprit ? part_main_root(culprit) : NULL;
	const struct blame *blame = culprit ? culprit->blame : NULL;

	put_blame(json, cause, blame, root ? root->blame : blame,
		  culprit ? culprit->wording : (struct wording){ 0 });
}

static void put_verdict(struct json *json, const struct part *whole)
{
	struct verdict verdict = verdict_of(whole);

	put_culprit(json, verdict.cause ? verdict.cause->cause : CAUSE_COUNT, verdict.culprit);
	json_share(json, "share", verdict.cause ? verdict.cause->ns : 0, whole->ns);
	json_count(json, "ns", verdict.cause ? verdict.cause->ns : 0);
}

static void put_causes(struct json *json, const struct part *whole)
{
	json_count(json, "total_ns", whole->ns);
	json_open(json, "causes", '[');
	vector_for_each(cause, &whole->parts) {
		json_open(json, NULL, '{');
		json_put(json, "cause", string_value(causes[cause->cause].name));
		json_count(json, "ns", cause->ns);
		json_share(json, "share", cause->ns, whole->ns);
		json_open(json, "parts", '[');
		for (size_t i = 0; i < MIN(cause->parts.count, CULPRITS_GIVEN); i++) {
			const struct part *culprit = &cause->parts.items[i];
			struct words words;

			json_open(json, NULL, '{');
			put_culprit(json, cause->cause, culprit);
			json_put(json, "blame", part_words(&words, culprit));
			json_count(json, "ns", culprit->ns);
			json_flag(json, "mixed",
				  culprit->several_resources || culprit->several_culprits);
			json_close(json, '}');
		}
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_stack(struct json *json, const char *key, const struct text *stack)
{
	json_open(json, key, '[');
	for (const char *at = stack ? stack->bytes : ""; *at; at += *at == ';') {
		json_put(json, NULL, text_value(at, strcspn(at, ";")));
		at += strcspn(at, ";");
	}
	json_close(json, ']');
}

static void put_operation(struct json *json, const struct operation *operation)
{
	json_put(json, "kind", string_value(operation_kind_names[operation->kind]));
	json_put(json, "name", string_value(operation->name));
	json_put(json, "comm", identity_comm(&operation->task));
	json_put(json, "pid", identity_pid(&operation->task));
	json_put(json, "tid", identity_tid(&operation->task));
	json_put(json, "cgroup", text_as_value(cgroup_path(operation->task.cgroup)));
	json_put(json, "container",
		 cgroup_container(text_as_value(cgroup_path(operation->task.cgroup))));
	json_put(json, "unit", cgroup_unit(text_as_value(cgroup_path(operation->task.cgroup))));
	json_put(json, "path", text_as_value(operation->path));
	json_count(json, "ts", operation->start);
	json_count(json, "dur", operation_ns(operation));
	json_put(json, "ret", operation->result);
	json_flag(json, "unfinished", operation->is_unfinished);
	json_flag(json, "began_before", operation->began_before);
	json_flag(json, "uncertain", operation->is_uncertain);
	for (int is_lines = 0; is_lines <= 1; is_lines++) {
		json_open(json, is_lines ? "stack_lines" : "stack", '[');
		vector_for_each(frame, call_stack_frames(operation->user_stack))
			json_put(json, NULL,
				 string_value(is_lines ? (*frame)->line : (*frame)->function));
		json_close(json, ']');
	}
}

static void put_one_blame(struct json *json, const struct blame *blame, uint32_t requests)
{
	struct words words;

	put_blame(json, blame_cause(blame), blame, blame, (struct wording){ 0 });
	json_put(json, "blame", blame_sentence(&words, blame, (struct wording){ requests }));
}

static void put_stuck(struct json *json, const longest_list *stuck)
{
	json_open(json, "stuck", '[');
	vector_for_each(kept, stuck) {
		json_open(json, NULL, '{');
		put_operation(json, &(*kept)->operation);
		json_count(json, "age_ns", (*kept)->ns);
		put_one_blame(json, (*kept)->operation.stuck_on, 0);
		put_stack(json, "kernel_stack", (*kept)->operation.kernel_stack);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_failures(struct json *json, const struct summary *summary)
{
	json_open(json, "failures", '[');
	vector_for_each(group, &summary->failures.groups) {
		const struct failure *failure = &group->first;
		bool has_other = failure->other.has_tid &&
				 (failure->kind == FAILURE_OOM || !failure->by_kernel);
		struct words words;

		json_open(json, NULL, '{');
		json_put(json, "kind", string_value(failure_kind_names[failure->kind]));
		json_put(json, "text", failure_sentence(&words, group, summary->trace));
		json_flag(json, "leads", group->leads);
		json_count(json, "count", group->count);
		json_count(json, "ts", failure->ts);
		json_put(json, "comm", identity_comm(&failure->task));
		json_put(json, "pid",
			 group->several_processes ? NULL_VALUE : identity_pid(&failure->task));
		json_put(json, "signal", string_value(signal_name(failure->signal)));
		json_put(json, "culprit",
			 comm_of(has_other	       ? &failure->other
				 : failure->waited_for ? blame_culprit(failure->waited_for)
						       : NULL));
		json_put(json, "cgroup", text_as_value(failure->cgroup));
		json_put(json, "limit_bytes",
			 number_if(failure->kind == FAILURE_OOM, failure->limit_bytes));
		json_put(json, "used_bytes",
			 number_if(failure->kind == FAILURE_OOM && has_other, failure->used_bytes));
		json_put(json, "operation", string_value(failure->name));
		json_put(json, "error", string_value(errno_name(failure->error)));
		json_put(json, "path", text_as_value(failure->path));
		json_put(json, "resource",
			 failure->waited_for ? blame_resource(&words, failure->waited_for)
					     : text_as_value(failure->device));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_ranking(struct json *json, const char *key, const waiter_list *ranked)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < MIN(ranked->count, CULPRITS_GIVEN); i++) {
		const struct waiter *waiter = ranked->items[i];
		struct part parts = breakdown_parts(&waiter->stalls.breakdown);

		json_open(json, NULL, '{');
		json_put(json, "name", text_as_value(waiter->name));
		json_put(json, "pid", number_if(waiter->pid, waiter->pid));
		json_count(json, "held_up_ns", waiter->stalls.ns);
		json_count(json, "clock_ns", waiter->clock_ns);
		json_flag(json, "stands_out", waiter->standing < STANDS_USUAL);
		put_verdict(json, &parts);
		json_close(json, '}');
		part_free(&parts);
	}
	json_close(json, ']');
}

static void put_slowest(struct json *json, const char *key, const longest_list *slowest)
{
	json_open(json, key, '[');
	vector_for_each(kept, slowest) {
		const struct operation *operation = &(*kept)->operation;

		json_open(json, NULL, '{');
		put_operation(json, operation);
		json_count(json, "counted_ns", (*kept)->ns);
		json_open(json, "causes", '[');
		for (const struct share *share = operation->shares;
		     share < operation->shares + operation->share_count; share++) {
			json_open(json, NULL, '{');
			put_one_blame(json, share->blame, share->requests);
			json_count(json, "ns", share->ns);
			json_flag(json, "is_idle", blame_activity(share->blame) == ACTIVITY_IDLE);
			json_close(json, '}');
		}
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_activities(struct json *json, const uint64_t ns[ACTIVITY_COUNT])
{
	for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
		AUTO_FREE char *key = xasprintf("%s_ns", activity_names[i]);

		json_count(json, key, ns[i]);
	}
}

static void put_processes(struct json *json, const struct summary *summary)
{
	group_list rows = groups_sorted(&summary->processes);

	json_open(json, "threads", '{');
	put_activities(json, summary->thread_time);
	json_close(json, '}');
	json_open(json, "processes", '[');
	vector_for_each(row, &rows) {
		json_open(json, NULL, '{');
		json_put(json, "name", text_as_value((*row)->name));
		json_count(json, "threads", (*row)->count);
		put_activities(json, (*row)->activities);
		json_close(json, '}');
	}
	json_close(json, ']');
	free(rows.items);
}

/* Takes over the list. Unless it `is_whole`, only its totals mean anything. */
static void put_groups(struct json *json, const char *key, group_list rows, bool is_whole)
{
	static const char *const percentiles[] = { "p50", "p90", "p99", "p999", "max" };

	json_open(json, key, '[');
	vector_for_each(row, &rows) {
		json_open(json, NULL, '{');
		json_put(json, "name", text_as_value((*row)->name));
		if (is_whole)
			json_count(json, "count", (*row)->count);
		for (size_t i = 0; is_whole && (*row)->times && i < ARRAY_SIZE(percentiles); i++)
			json_count(json, percentiles[i],
				   distribution_percentile((*row)->times, report_permilles[i]));
		if ((*row)->times)
			json_count(json, "total_ns", (*row)->weight);
		json_close(json, '}');
	}
	json_close(json, ']');
	free(rows.items);
}

static void put_device_users(struct json *json, const struct summary *summary)
{
	device_user_list rows = device_users_sorted(&summary->device_users);
	struct scratch scratch;

	json_open(json, "device_users", '[');
	vector_for_each(row, &rows) {
		json_open(json, NULL, '{');
		json_put(json, "device", present_alias(summary->trace, (*row)->device, &scratch));
		json_put(json, "comm", identity_comm(&(*row)->process));
		json_count(json, "requests", (*row)->requests);
		json_count(json, "bytes", (*row)->bytes);
		json_count(json, "total_ns", (*row)->ns);
		json_count(json, "first_ts", (*row)->first);
		json_count(json, "last_ts", (*row)->last);
		json_close(json, '}');
	}
	json_close(json, ']');
	free(rows.items);
}

static void put_trigger(struct json *json, const struct summary *summary)
{
	static const char *const kinds[] = { "signal", "syscall", "fault",
					     "async",  "span",	  "request" };
	const struct dump_trigger *trigger = &summary->trace->trigger;
	uint64_t until = trigger->until ? trigger->until : summary->trace->latest;

	if (!trigger->is_known) {
		json_put(json, "trigger", NULL_VALUE);
		return;
	}
	json_open(json, "trigger", '{');
	json_put(json, "kind",
		 string_value(trigger->kind < ARRAY_SIZE(kinds) ? kinds[trigger->kind] : NULL));
	json_put(json, "name",
		 string_value(summary->triggers.count ? summary->triggers.items[0]->operation.name
						      : NULL));
	json_put(json, "tid", number_if(trigger->since, trigger->tid));
	json_put(json, "dur", duration_of(trigger->since, until));
	json_flag(json, "unfinished", trigger->since && !trigger->until);
	json_close(json, '}');
}

static void put_differences(struct json *json, const char *key, const difference_list *list)
{
	json_open(json, key, '[');
	vector_for_each(difference, list) {
		json_open(json, NULL, '{');
		json_put(json, "kind", string_value(operation_kind_names[difference->now->kind]));
		json_put(json, "name", string_value(difference->now->name));
		json_put(json, "comm", string_value(difference->now->comm));
		json_put(json, "per",
			 string_value(difference->is_per_second ? "second" : "operation"));
		json_real(json, "baseline_ns", difference->before_ns);
		json_real(json, "now_ns", difference->now_ns);
		json_count(json, "baseline_count", difference->before->times.count);
		json_count(json, "count", difference->now->times.count);
		json_count(json, "baseline_p99",
			   distribution_percentile(&difference->before->times, 990));
		json_count(json, "p99", distribution_percentile(&difference->now->times, 990));
		if (difference->growth > 0)
			put_verdict(json, &difference->parts);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_new_load(struct json *json, struct new_load load)
{
	if (!load.now) {
		json_put(json, "new_load", NULL_VALUE);
		return;
	}
	json_open(json, "new_load", '{');
	json_put(json, "device", text_as_value(load.now->device));
	json_put(json, "comm", string_value(load.now->comm));
	json_count(json, "requests", load.now->requests);
	json_count(json, "bytes", load.now->bytes);
	json_count(json, "baseline_requests", load.before->requests);
	json_count(json, "baseline_bytes", load.before->bytes);
	json_close(json, '}');
}

static void put_change(struct json *json, const struct change *change)
{
	if (!change) {
		json_put(json, "change", NULL_VALUE);
		return;
	}
	json_open(json, "change", '{');
	put_verdict(json, &change->parts);
	json_count(json, "compared", change->compared);
	put_differences(json, "slower", &change->slower);
	put_differences(json, "faster", &change->faster);
	put_causes(json, &change->parts);
	put_groups(json, "culprits", groups_sorted(&change->culprits), false);
	put_new_load(json, change->new_load);
	put_groups(json, "new_threads", groups_sorted(&change->new_threads), false);
	json_close(json, '}');
}

static void put_budgets(struct json *json, const struct budgets *budgets)
{
	json_open(json, "budgets", '[');
	for (size_t i = 0; budgets && i < budgets->all.count; i++) {
		const struct budget_check *check = &budgets->all.items[i];
		enum budget_verdict verdict = budget_verdict(budgets, check);

		json_open(json, NULL, '{');
		json_put(json, "name", string_value(check->budget.name));
		json_put(json, "measure", string_value(check->budget.measure));
		json_count(json, "limit_ns", check->budget.limit_ns);
		json_count(json, "count", check->times.count);
		json_put(json, "ns", number_if(check->times.count, budget_value(check)));
		json_flag(json, "stuck", check->stuck_ns);
		json_flag(json, "broken", verdict == BUDGET_BROKEN);
		json_put(json, "verdict", string_value(budget_verdict_names[verdict]));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_report(struct json *json, const struct summary *summary)
{
	static const char *const tables[DIMENSIONS] = {
		[BY_SPAN] = "by_span",		 [BY_DEVICE] = "by_device",
		[BY_OPERATION] = "by_operation", [BY_PROCESS] = "by_process",
		[BY_CONTAINER] = "by_container", [BY_UNIT] = "by_unit",
		[BY_CGROUP] = "by_cgroup",	 [BY_CULPRITS_CGROUP] = "by_culprit_cgroup",
		[BY_FILE] = "by_file",		 [BY_PHASE] = "by_phase",
		[BY_CALL_SITE] = "by_call_site",
	};
	const struct trace *trace = summary->trace;
	string_list findings = { 0 }, caveats = { 0 };
	struct words words;

	verdict_findings(summary, &findings);
	verdict_caveats(summary, &caveats);
	json_strings(json, "findings", &findings);
	json_open(json, "verdict", '{');
	put_verdict(json, summary_leading_parts(summary));
	json_close(json, '}');
	json_put_path(json, summary->path);
	json_put_services(json, &summary->services);
	put_change(json, summary->change);
	json_put(json, "next", verdict_advice(&words, summary));
	put_failures(json, summary);
	put_stuck(json, &summary->stuck);
	put_ranking(json, "ranked_processes", &summary->ranked[GROUPED_BY_PROCESS]);
	put_ranking(json, "ranked_services", &summary->ranked[GROUPED_BY_CONTAINER]);
	put_trigger(json, summary);
	put_causes(json, &summary->parts);
	put_processes(json, summary);
	put_slowest(json, "slowest", &summary->slowest);
	put_slowest(json, "slowest_requests", &summary->slowest_requests);
	put_slowest(json, "slowest_spans", &summary->slowest_spans);
	for (enum dimension dimension = 0; dimension < DIMENSIONS; dimension++)
		put_groups(json, tables[dimension], summary_rows(summary, dimension), true);
	put_device_users(json, summary);
	put_groups(json, "errors", groups_sorted(&summary->errors), true);
	json_strings(json, "caveats", &caveats);
	json_put(json, "host", string_value(trace->host));
	json_put(json, "kernel", string_value(trace->kernel));
	json_count(json, "start_ts", trace->started);
	json_count(json, "end_ts", trace->latest);
	json_count(json, "events", trace->events);
	json_count(json, "lost", trace->dropped + trace->skipped);
	json_flag(json, "complete", trace_is_whole(trace));
}

/* The reports of further traces go inside the first, so that the output is always one object. */
static void end_trace(struct output *output)
{
	struct report_output *report = (struct report_output *)output;
	struct json json = { &report->writer, report->traces > 1 };

	json_open(&json, NULL, '{');
	put_report(&json, report_summary(report));
	if (report->traces++)
		json_close(&json, '}');
	else
		json_open(&json, "more_traces", '[');
	summary_destroy(report->summary);
}

static void close_json(struct output *output)
{
	struct report_output *report = (struct report_output *)output;
	struct json json = { &report->writer };

	if (report->traces) {
		json_close(&json, ']');
		put_budgets(&json, output->budgets);
		writer_printf(&report->writer, "}\n");
	}
	writer_close(output);
}

const struct output_format json_format = {
	.name = "json",
	.extensions = " .json ",
	.summary = "the report as one JSON object",
	.create = report_create,
	.close = close_json,
	.destroy = writer_destroy,
	.begin_trace = report_begin_trace,
	.event = report_event,
	.end_trace = end_trace,
};
