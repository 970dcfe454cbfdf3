/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/budgets.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

#include "report/headline.h"
#include "report/stuck.h"

#define MOST_NAMES_OFFERED 4096

bool budgets_add(struct budgets *budgets, const char *text, struct error *error)
{
	struct budget_check check = { 0 };

	if (!budget_parse(&check.budget, text, error))
		return false;
	vector_push(&budgets->all, check);
	return true;
}

void budgets_free(struct budgets *budgets)
{
	vector_for_each(check, &budgets->all) {
		distribution_free(&check->times);
		breakdown_free(&check->over);
	}
	free(budgets->all.items);
	map_free(&budgets->names_offered, NULL);
	map_free(&budgets->held_threads, NULL);
	*budgets = (struct budgets){ 0 };
}

/* People say pread for the kernel's pread64. */
static bool is_named(const struct budget_check *check, const char *name)
{
	const char *wanted = check->budget.name;
	size_t size = strlen(wanted);

	return (!strncasecmp(wanted, name, size) && (!name[size] || !strcmp(name + size, "64"))) ||
	       (strpbrk(wanted, "*?[") && !fnmatch(wanted, name, FNM_CASEFOLD));
}

static bool applies(const struct budget_check *check, const struct operation *operation)
{
	return is_named(check, operation->name) ||
	       (operation->kind == OPERATION_STALL && is_named(check, "stall"));
}

static void offer_name(struct budgets *budgets, const char *name)
{
	if (budgets->names_offered.count == MOST_NAMES_OFFERED ||
	    map_put(&budgets->names_offered, map_text_key(0, name, strlen(name)), budgets))
		return;
	vector_for_each(check, &budgets->all) {
		check->suggestion.typed = check->budget.name;
		suggestion_offer(&check->suggestion, name);
	}
}

static bool is_within(const struct budget *budget, uint64_t ns)
{
	return ns < budget->limit_ns + budget->allows_limit;
}

/* Of one that is cut off only a part is known, which counts if that is over the limit. */
static void add(struct budget_check *check, const struct operation *operation)
{
	uint64_t ns = operation->end - operation->start;

	if ((operation->is_unfinished || operation->began_before) && is_within(&check->budget, ns))
		return;
	distribution_add(&check->times, ns);
	if (is_within(&check->budget, ns))
		check->within++;
	else
		for (size_t i = 0; i < operation->share_count; i++)
			breakdown_add(&check->over, &operation->shares[i]);
}

void budgets_see_operation(struct budgets *budgets, const struct operation *operation)
{
	uint64_t ns = operation_counted_ns(operation), held = may_be_stuck(operation, ns) ? ns : 0;

	offer_name(budgets, operation->name);
	if (!operation->stuck_on)
		budgets->longest_whole = MAX(budgets->longest_whole, ns);
	if (held && operation->is_unfinished && operation->kind != OPERATION_ASYNC)
		map_put(&budgets->held_threads, operation->task.tid, (void *)(uintptr_t)held);
	vector_for_each(check, &budgets->all) {
		if (!applies(check, operation))
			continue;
		add(check, operation);
		check->cut_off_ns = MAX(check->cut_off_ns, held);
	}
}

/* A span with no end is stuck if its thread is. Open operations are reported before open spans. */
void budgets_see_span(struct budgets *budgets, const struct span *span,
		      const struct operation *operation)
{
	uint64_t held = span->end ? 0 : (uintptr_t)map_get(&budgets->held_threads, span->task.tid);

	offer_name(budgets, span->name->bytes);
	vector_for_each(check, &budgets->all) {
		if (!is_named(check, span->name->bytes))
			continue;
		if (operation)
			add(check, operation);
		check->cut_off_ns = MAX(check->cut_off_ns, held);
	}
}

void budgets_end_trace(struct budgets *budgets, const struct trace *trace)
{
	vector_for_each(check, &budgets->all) {
		if (is_long_enough_to_be_stuck(check->cut_off_ns, budgets->longest_whole))
			check->stuck_ns = MAX(check->stuck_ns, check->cut_off_ns);
		check->cut_off_ns = 0;
	}
	map_free(&budgets->held_threads, NULL);
	budgets->longest_whole = 0;
	budgets->has_light |= trace_is_light(trace);
	budgets->has_lost |= trace->dropped + trace->skipped || !trace_is_whole(trace) ||
			     *trace->choices.left_out || trace->choices.has_stopped;
}

/* By counting, so that no rounding of the percentile decides it. */
static bool is_too_slow(const struct budget_check *check)
{
	return check->within < (check->times.count * check->budget.permille + 999) / 1000;
}

bool budget_is_broken(const struct budget_check *check)
{
	return check->stuck_ns || is_too_slow(check);
}

uint64_t budget_value(const struct budget_check *check)
{
	uint64_t ns = distribution_percentile(&check->times, check->budget.permille);
	uint64_t first_over = check->budget.limit_ns + check->budget.allows_limit;

	return is_too_slow(check) ? MAX(ns, first_over) : MIN(ns, first_over - 1);
}

static void add_reason(struct words *words, const struct budget_check *check)
{
	struct part parts = breakdown_parts(&check->over);
	string_list reason = { 0 };

	if (parts.parts.count) {
		verdict_tell(verdict_of(&parts), "the slow ones' time", parts.ns, &reason);
		words_add_string(words, " ");
		words_add_string(words, *reason.items);
	}
	string_list_free(&reason);
	part_free(&parts);
}

char *budget_sentence(const struct budgets *budgets, const struct budget_check *check)
{
	const struct budget *budget = &check->budget;
	struct words limit = { 0 }, words = { 0 };
	AUTO_FREE char *of =
		xasprintf(", of %" PRIu64 "%s.", check->times.count,
			  budgets->has_light ? " (with --light, only calls that waited)" : "");

	if (budget_matches_nothing(check))
		return xasprintf("--budget: no whole operation or span is named \"%s\"%s",
				 budget->name,
				 *check->suggestion.text && check->suggestion.distance
					 ? check->suggestion.text
				 : budgets->has_light ? "; --light shows only the calls that waited"
						      : "");
	words_add_string(&words, check->stuck_ns ? "one is stuck, for " : "it is ");
	words_add_duration(&words, check->stuck_ns ? check->stuck_ns : budget_value(check));
	words_add_string(&words, check->stuck_ns ? "." : of);
	if (budget_is_broken(check))
		add_reason(&words, check);
	else if (budgets->has_lost)
		words_add_string(&words,
				 " But events are missing, and a slow one may be among them.");
	return xasprintf("budget %s:%s<%s%s is %s: %s", budget->name, budget->measure,
			 budget->allows_limit ? "=" : "",
			 words_add_duration(&limit, budget->limit_ns).text,
			 budget_is_broken(check) ? "BROKEN" : "kept", words.bytes);
}
