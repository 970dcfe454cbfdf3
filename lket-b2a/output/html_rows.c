/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/html_rows.h"

#include "reader/present.h"
#include "report/cgroups.h"
#include "report/verdict.h"

/* Things in the order in which they were first met. */
struct table {
	struct map places; /* from 1 */
	VECTOR(const void *) things;
};

struct rows {
	struct json *json;
	const struct trace *trace;
	struct table texts, threads, blames, stacks; /* the first owns its things */
};

/* Writes its place from 1, or 0 for no thing. Returns whether it is new. */
static bool put_place(struct rows *rows, struct table *table, uint64_t key, const void *thing)
{
	uintptr_t place = thing ? (uintptr_t)map_get(&table->places, key) : 0;
	bool is_new = thing && !place;

	if (is_new) {
		vector_push(&table->things, thing);
		map_put(&table->places, key, (void *)(place = table->things.count));
	}
	json_count(rows->json, NULL, place);
	return is_new;
}

static void put_text(struct rows *rows, struct value value)
{
	struct text *text = text_create(value);

	if (!put_place(rows, &rows->texts, text_key(text), text))
		text_release(text);
}

static void put_thread(struct rows *rows, const struct identity *task)
{
	uint64_t key =
		lket_mix(lket_mix(text_key(cgroup_path(task->cgroup)), task->tid), task->pid);

	put_place(rows, &rows->threads, lket_mix_bytes(key, task->comm, COMM_SIZE), task);
}

static void put_start(struct rows *rows, uint64_t ts)
{
	json_put(rows->json, NULL, signed_value((int64_t)(ts - rows->trace->started)));
}

/* What only a few have, or is shown only for the slowest. */
static void put_details(struct json *json, const struct operation *operation, bool has_shares)
{
	struct words words;

	json_open(json, NULL, '{');
	json_put(json, "marks", operation_marks(&words, operation));
	json_put(json, "kernelStack", text_as_value(operation->kernel_stack));
	json_put(json, "stuckOn",
		 operation->stuck_on ? blame_activity_words(&words, operation->stuck_on)
				     : NULL_VALUE);
	json_put(json, "longestWait", span_longest_wait(&words, operation));
	json_open(json, "shares", '[');
	for (const struct share *share = operation->shares;
	     has_shares && share < operation->shares + operation->share_count; share++) {
		json_open(json, NULL, '{');
		json_put(json, "blame",
			 blame_sentence(&words, share->blame, (struct wording){ share->requests }));
		json_count(json, "cause", blame_cause(share->blame));
		json_count(json, "ns", share->ns);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void put_operation(struct rows *rows, const struct operation *operation, double weight,
			  bool has_shares)
{
	struct json *json = rows->json;
	struct words site;

	json_open(json, NULL, '[');
	put_thread(rows, &operation->task);
	put_text(rows, text_as_value(operation->path));
	put_start(rows, operation->start);
	json_real(json, NULL, weight);
	put_text(rows, string_value(operation->name));
	json_count(json, NULL, operation->is_io || operation->kind == OPERATION_SPAN);
	put_place(rows, &rows->stacks, (uintptr_t)operation->user_stack, operation->user_stack);
	put_text(rows, operation_call_site(&site, operation));
	json_open(json, NULL, '[');
	for (const struct share *step = operation->steps;
	     step < operation->steps + operation->step_count; step++) {
		put_place(rows, &rows->blames, step->blame->key, step->blame);
		json_count(json, NULL, step->ns);
	}
	json_close(json, ']');
	if (has_shares || operation->stuck_on || operation->is_uncertain)
		put_details(json, operation, has_shares);
	json_close(json, ']');
}

static void put_transfer(struct rows *rows, const struct kept_transfer *transfer, double weight)
{
	struct scratch scratch;

	json_open(rows->json, NULL, '[');
	put_thread(rows, &transfer->owner);
	put_text(rows, text_as_value(transfer->path));
	put_start(rows, transfer->start);
	json_real(rows->json, NULL, weight);
	put_text(rows, transfer->device ? present_alias(rows->trace, transfer->device, &scratch)
					: string_value("(no disk)"));
	put_text(rows, string_value(op_name(transfer->op)));
	json_count(rows->json, NULL, transfer->ns);
	json_count(rows->json, NULL,
		   transfer->op == LKET_OP_READ || transfer->op == LKET_OP_WRITE ? transfer->bytes
										 : 0);
	json_count(rows->json, NULL, transfer->is_request);
	json_close(rows->json, ']');
}

static void put_longest(struct rows *rows, const char *key, const longest_list *longest)
{
	json_open(rows->json, key, '[');
	vector_for_each(kept, longest)
		put_operation(rows, &(*kept)->operation, 1, true);
	json_close(rows->json, ']');
}

static void put_pool(struct rows *rows, const char *key, const struct pool *pool,
		     bool is_of_transfers)
{
	json_open(rows->json, key, '{');
	json_count(rows->json, "seen", pool->seen);
	json_count(rows->json, "wholeFrom", pool_whole_from(pool));
	json_open(rows->json, "rows", '[');
	for (const struct stratum *stratum = pool->strata;
	     stratum < pool->strata + ARRAY_SIZE(pool->strata); stratum++)
		vector_for_each(drawn, &stratum->drawn)
			if (is_of_transfers)
				put_transfer(rows, drawn->item, stratum_weight(stratum));
			else
				put_operation(rows,
					      &((struct kept_operation *)drawn->item)->operation,
					      stratum_weight(stratum), false);
	json_close(rows->json, ']');
	json_close(rows->json, '}');
}

static void spell_text(struct json *json, const void *text)
{
	json_put(json, NULL, text_as_value(text));
}

static void spell_thread(struct json *json, const void *thing)
{
	const struct identity *task = thing;
	struct value cgroup = text_as_value(cgroup_path(task->cgroup));
	struct words process = { 0 }, thread = { 0 };

	json_open(json, NULL, '{');
	json_put(json, "process", words_add_task(&process, task));
	json_put(json, "thread", words_add_thread(&thread, task));
	json_put(json, "comm", identity_comm(task));
	json_put(json, "cgroup", cgroup);
	json_put(json, "container", cgroup_container(cgroup));
	json_put(json, "unit", cgroup_unit(cgroup));
	json_close(json, '}');
}

static void spell_blame(struct json *json, const void *thing)
{
	const struct blame *blame = thing;
	const struct identity *culprit = blame_culprit(blame), *last = blame_root_culprit(blame);
	struct wording by_name = { .several_processes = true };
	struct words words, own = { 0 }, root = { 0 };

	json_open(json, NULL, '{');
	json_count(json, "cause", blame_cause(blame));
	json_flag(json, "waits", blame_activity(blame) == ACTIVITY_WAITING);
	json_put(json, "sentence", blame_sentence(&words, blame, (struct wording){ 0 }));
	json_put(json, "own", words_add_blame(&own, blame, by_name));
	json_put(json, "resource", blame_resource(&words, blame));
	json_put(json, "device", text_as_value(blame->device));
	json_put(json, "culprit", culprit ? identity_comm(culprit) : NULL_VALUE);
	if (blame->root) {
		json_put(json, "root", words_add_root(&root, blame, by_name));
		json_count(json, "rootCause", blame_cause(blame->root));
		json_put(json, "rootResource", blame_resource(&words, blame->root));
		json_put(json, "rootDevice", text_as_value(blame->root->device));
		json_put(json, "rootCulprit",
			 last && last != culprit ? identity_comm(last) : NULL_VALUE);
	}
	json_close(json, '}');
}

static void spell_stack(struct json *json, const void *stack)
{
	json_open(json, NULL, '[');
	vector_for_each(frame, call_stack_frames((struct call_stack *)stack)) {
		json_open(json, NULL, '[');
		json_put(json, NULL, string_value((*frame)->function));
		json_put(json, NULL, string_value((*frame)->line));
		json_close(json, ']');
	}
	json_close(json, ']');
}

static void put_table(struct json *json, const char *key, struct table *table,
		      void (*spell)(struct json *, const void *))
{
	json_open(json, key, '[');
	json_put(json, NULL, NULL_VALUE);
	vector_for_each(thing, &table->things)
		spell(json, *thing);
	json_close(json, ']');
	for (size_t i = 0; spell == spell_text && i < table->things.count; i++)
		text_release((struct text *)table->things.items[i]);
	map_free(&table->places, NULL);
	free(table->things.items);
}

void html_put_rows(struct json *json, const struct summary *summary)
{
	struct rows rows = { json, summary->trace };

	put_longest(&rows, "stuck", &summary->stuck);
	put_longest(&rows, "slowest", &summary->slowest);
	put_longest(&rows, "spans", &summary->slowest_spans);
	json_open(json, "sample", '{');
	put_pool(&rows, "operations", &summary->sample->operations, false);
	put_pool(&rows, "spans", &summary->sample->spans, false);
	put_pool(&rows, "transfers", &summary->sample->transfers, true);
	json_close(json, '}');
	json_open(json, "names", '{');
	put_table(json, "texts", &rows.texts, spell_text);
	put_table(json, "threads", &rows.threads, spell_thread);
	put_table(json, "blames", &rows.blames, spell_blame);
	put_table(json, "stacks", &rows.stacks, spell_stack);
	json_close(json, '}');
}
