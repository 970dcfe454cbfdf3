/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/json_path.h"

#include "format/syscalls.h"
#include "report/path_words.h"

#define INSTANCES_GIVEN 10

static void put_tasks(struct json *json, const struct branch *branch)
{
	json_put(json, "comm", branch ? identity_comm(&branch->node->step.actor->is) : NULL_VALUE);
	json_put(json, "pid", branch ? branch_pid(branch) : NULL_VALUE);
	json_put(json, "tid", branch ? branch_tid(branch) : NULL_VALUE);
	json_put(json, "host", text_as_value(branch ? branch->node->step.actor->host : NULL));
}

/* `site` may be NULL. */
static void put_stacks(struct json *json, const struct code_site *site)
{
	const frame_list *frames = call_stack_frames(site ? site->stack : NULL);

	json_open(json, "stack", '[');
	vector_for_each(frame, frames)
		json_put(json, NULL, string_value((*frame)->function));
	json_close(json, ']');
	json_open(json, "stack_lines", '[');
	vector_for_each(frame, frames)
		json_put(json, NULL, string_value((*frame)->line));
	json_close(json, ']');
	json_open(json, "kernel_stack", '[');
	for (const char *at = site && site->kernel_stack ? site->kernel_stack->bytes : ""; *at;
	     at += *at == ';') {
		json_put(json, NULL, text_value(at, strcspn(at, ";")));
		at += strcspn(at, ";");
	}
	json_close(json, ']');
}

static void put_sites(struct json *json, const step_code *code)
{
	json_open(json, "code", '[');
	vector_for_each(site, code) {
		const struct source_frame *frame = site->code.site;

		if (site->is_caller)
			continue;

		json_open(json, NULL, '{');
		json_put(json, "function", string_value(frame ? frame->function : NULL));
		json_put(json, "line", string_value(frame ? frame->line : NULL));
		json_count(json, "ns", site->ns);
		json_count(json, "kernel_ns", site->kernel_ns);
		json_count(json, "samples", site->samples);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* The call is that of the longest of the steps that were taken together. */
static void put_step(struct json *json, const struct path_step *step, const step_code *code)
{
	const struct call_label *call = step->call;
	struct words words;

	json_put(json, "cause", string_value(causes[blame_cause(step->blame)].name));
	json_put(json, "resource", blame_resource(&words, step->blame));
	json_put(json, "operation", string_value(call ? syscall_name(call->syscall) : NULL));
	json_put(json, "path", text_as_value(call ? call->path : NULL));
	put_stacks(json, code->count ? code->items : NULL);
	put_sites(json, code);
}

static void put_instances(struct json *json, const struct branch *row)
{
	json_open(json, "tasks", '[');
	for (size_t i = 0; row && i < MIN(row->instances.count, INSTANCES_GIVEN); i++) {
		const struct actor *actor = row->instances.items[i].actor;

		json_open(json, NULL, '{');
		json_put(json, "pid", identity_pid(&actor->is));
		json_put(json, "tid", identity_tid(&actor->is));
		json_put(json, "file", text_as_value(actor->file));
		json_put(json, "arguments", text_as_value(actor->arguments));
		json_count(json, "ns", row->instances.items[i].ns);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* `row` is NULL for the rest of a cause, beyond the rows that are given. */
static void put_row(struct json *json, const struct branch *row, enum cause cause, uint64_t ns)
{
	struct path_step step =
		row ? row->node->step
		    : (struct path_step){ .blame = blame_bare(cause, ACTIVITY_UNKNOWN) };
	const struct identity *culprit = blame_culprit(step.blame);
	branch_list chain = row ? branch_chain(branch_tasks(row)) : (branch_list){ 0 };

	json_open(json, NULL, '{');
	put_tasks(json, row);
	put_step(json, &step, row ? &row->code : &(step_code){ 0 });
	json_put(json, "culprit", culprit ? identity_comm(culprit) : NULL_VALUE);
	json_count(json, "ns", ns);
	json_flag(json, "is_idle", row && row->idle_ns);
	put_instances(json, row);
	json_open(json, "via", '[');
	for (size_t i = 1; i < chain.count; i++) {
		json_open(json, NULL, '{');
		put_tasks(json, chain.items[i - 1]);
		put_step(json, branch_wait(chain.items[i]), &chain.items[i]->code);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
	free(chain.items);
}

/* The rests go among the rows, so that all come longest first. */
static void put_rests_over(struct json *json, uint64_t rests[CAUSE_COUNT], uint64_t ns)
{
	for (;;) {
		enum cause longest = 0;

		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
			longest = rests[cause] > rests[longest] ? cause : longest;
		if (rests[longest] <= ns)
			return;
		put_row(json, NULL, longest, rests[longest]);
		rests[longest] = 0;
	}
}

/* `path` may be NULL. */
static void put_rows(struct json *json, const char *key, const struct critical_path *path)
{
	uint64_t rests[CAUSE_COUNT];

	json_open(json, key, '[');
	if (path) {
		memcpy(rests, path->other_ns, sizeof(rests));
		vector_for_each(row, &path->rows) {
			put_rests_over(json, rests, (*row)->ns);
			put_row(json, *row, 0, (*row)->ns);
		}
		put_rests_over(json, rests, 0);
	}
	json_close(json, ']');
}

void json_put_path(struct json *json, const struct critical_path *path)
{
	const struct report_subject *subject = &path->subject;
	struct words words;

	json_open(json, "subject", '{');
	json_put(json, "kind", string_value(subject_kind_names[subject->kind]));
	json_put(json, "name", subject_name(&words, subject));
	json_put(json, "ns", number_if(subject->kind != SUBJECT_IS_MACHINE, subject->ns));
	json_close(json, '}');
	put_rows(json, "critical_path", path);
}

static void put_percentile(struct json *json, const char *key, const struct distribution *times,
			   unsigned permille)
{
	json_put(json, key, number_if(times->count, distribution_percentile(times, permille)));
}

static void put_service(struct json *json, const struct listed_service *listed)
{
	const struct service *service = listed->service;

	json_put(json, "address", text_as_value(service->address));
	json_put(json, "comm", identity_comm(&service->server));
	json_put(json, "cgroup", text_as_value(cgroup_path(service->server.cgroup)));
	json_count(json, "count", service->times.count);
	put_percentile(json, "p50", &service->times, 500);
	put_percentile(json, "p90", &service->times, 900);
	put_percentile(json, "p99", &service->times, 990);
	put_percentile(json, "max", &service->times, 1000);
	json_count(json, "total_ns", service->total_ns);
	for (size_t i = 0; i < REQUEST_PHASES; i++) {
		AUTO_FREE char *key = xasprintf("%s_ns", request_phase_names[i]);

		json_count(json, key, service->phase_ns[i]);
	}
	json_open(json, "others", '{');
	for (enum turn_kind kind = TURN_REQUEST + 1; kind < TURN_KIND_COUNT; kind++)
		if (service->counts[kind])
			json_count(json, turn_kinds[kind].name, service->counts[kind]);
	json_close(json, '}');
	json_count(json, "doubted", service->doubted);
	json_flag(json, "stands_out", service_path(listed)->stands_out);
	put_rows(json, "critical_path", listed->all);
	json_count(json, "slow_count", listed->slow ? service->slow : 0);
	json_put(json, "slow_from_ns",
		 number_if(listed->slow && service->times.count, service->slow_from));
	put_rows(json, "slow_path", listed->slow);
}

void json_put_services(struct json *json, const service_list *services)
{
	json_open(json, "services", '[');
	vector_for_each(listed, services) {
		json_open(json, NULL, '{');
		put_service(json, listed);
		json_close(json, '}');
	}
	json_close(json, ']');
}
