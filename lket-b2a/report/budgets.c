/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/budgets.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

#include "format/catalog.h"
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
	/* No glob takes in the whole command or a request, and spans of those names come first. */
	if (operation->kind == OPERATION_COMMAND)
		return !strcasecmp(check->budget.name, "command") && !check->spans;
	if (operation->kind == OPERATION_REQUEST)
		return !strcasecmp(check->budget.name, "request") && !check->spans;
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
	if (operation->may_be_several && !is_within(&check->budget, ns)) {
		check->doubtful++;
		return;
	}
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

	offer_name(budgets, operation->kind == OPERATION_COMMAND ? "command" : operation->name);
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

/* A turn that is not timed may hide requests of any length, unless its server only kept it. */
void budgets_see_request(struct budgets *budgets, const struct service_request *request)
{
	enum turn_kind kind = request->turn->kind;

	vector_for_each(check, &budgets->all)
		check->doubtful += (kind == TURN_PIPELINED || kind == TURN_MULTIPLEXED) &&
				   !strcasecmp(check->budget.name, "request");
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
		check->spans++;
		if (operation)
			add(check, operation);
		else if (span->given_up_at > span->start &&
			 !is_within(&check->budget, span->given_up_at - span->start))
			check->doubtful++;
		check->cut_off_ns = MAX(check->cut_off_ns, held);
	}
}

/* The block layer's events, for one, explain an operation and do not time it. */
void budgets_see_loss(struct budgets *budgets, const struct loss *loss)
{
	const struct catalog_event *event =
		loss->type ? catalog_find_described(loss->type->id, loss->type->name) : NULL;

	if (event && !(catalog_traits(event)->subject & (SUBJECT_SYSCALLS | SUBJECT_SCHEDULING)))
		return;
	budgets->lost += loss->count.number;
	if (!loss->count.kind && loss->reason > LKET_LOSS_REASON_SKIPPED)
		budgets->unknown = "a part of the trace is missing";
}

void budgets_see_unpaired(struct budgets *budgets, const struct unpaired *unpaired)
{
	budgets->untimed += unpaired->syscalls + unpaired->async + unpaired->spans;
}

static const char *why_unknown(const struct trace *trace)
{
	const struct stop *stop = &trace->stop;

	if (stop->reason == LKET_STOP_REASON_ERROR)
		return "the script stopped on an error";
	if (stop->reason == LKET_STOP_REASON_DISK)
		return "the recording ended early, to leave room on its disk";
	if (stop->command_runs)
		return "the recording ended before the command did";
	if (stop->survivors)
		return "the command left a process running";
	if (*trace->choices.left_out || trace->choices.has_stopped)
		return "the script left events out";
	return trace_is_whole(trace) ? NULL : "the trace is cut or damaged";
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
	budgets->unknown = why_unknown(trace) ?: budgets->unknown;
}

/* By counting, so that no rounding of the percentile decides it. */
static bool is_too_slow(const struct budget_check *check, uint64_t more_within, uint64_t more_over)
{
	uint64_t count = check->times.count + more_within + more_over;

	return check->within + more_within < (count * check->budget.permille + 999) / 1000;
}

/* It is decided only if the answer is the same, however long the unseen operations took. */
enum budget_verdict budget_verdict(const struct budgets *budgets, const struct budget_check *check)
{
	uint64_t lost = MIN(budgets->lost, UINT64_MAX >> 16);
	uint64_t unseen = check->doubtful + (lost ? lost + budgets->untimed : 0);

	if (check->stuck_ns || is_too_slow(check, unseen, 0))
		return BUDGET_BROKEN;
	if (budgets->unknown || is_too_slow(check, 0, unseen))
		return BUDGET_UNDECIDED;
	return check->times.count ? BUDGET_KEPT : BUDGET_MATCHES_NOTHING;
}

uint64_t budget_value(const struct budget_check *check)
{
	uint64_t ns = distribution_percentile(&check->times, check->budget.permille);
	uint64_t first_over = check->budget.limit_ns + check->budget.allows_limit;

	return is_too_slow(check, 0, 0) ? MAX(ns, first_over) : MIN(ns, first_over - 1);
}

static void add_reason(struct words *words, const struct budget_check *check)
{
	struct part parts = breakdown_parts(&check->over);
	string_list reason = { 0 };

	if (parts.parts.count) {
		verdict_say(verdict_of(&parts), "the slow ones' time", parts.ns, &reason);
		words_add_string(words, " ");
		words_add_string(words, *reason.items);
	}
	string_list_free(&reason);
	part_free(&parts);
}

static char *no_match(const struct budgets *budgets, const struct budget_check *check)
{
	return xasprintf("no whole operation or span is named \"%s\"%s", check->budget.name,
			 *check->suggestion.text && check->suggestion.distance
				 ? check->suggestion.text
			 : budgets->has_light ? "; --light shows only the calls that waited"
					      : "");
}

static void add_doubt(struct words *words, const struct budgets *budgets,
		      const struct budget_check *check)
{
	AUTO_FREE char *lost = xasprintf("%" PRIu64 " event%s lost", budgets->lost,
					 budgets->lost == 1 ? " was" : "s were");
	AUTO_FREE char *endless =
		xasprintf("the end of %" PRIu64 " is not in the trace", check->doubtful);

	words_add_string(words, budgets->unknown ?: budgets->lost ? lost : endless);
	words_add_string(words, check->times.count ? ". In what was seen, " : ", and ");
}

char *budget_sentence(const struct budgets *budgets, const struct budget_check *check)
{
	static const char *const verdicts[] = { "kept", "BROKEN", "UNDECIDED" };
	const struct budget *budget = &check->budget;
	enum budget_verdict verdict = budget_verdict(budgets, check);
	struct words limit = { 0 }, words = { 0 };
	AUTO_FREE char *unmatched = no_match(budgets, check);
	AUTO_FREE char *of =
		xasprintf(", of %" PRIu64 "%s.", check->times.count,
			  budgets->has_light ? " (with --light, only calls that waited)" : "");

	if (verdict == BUDGET_MATCHES_NOTHING)
		return xasprintf("--budget: %s", unmatched);
	if (verdict == BUDGET_UNDECIDED)
		add_doubt(&words, budgets, check);
	if (check->stuck_ns || check->times.count) {
		words_add_string(&words, check->stuck_ns ? "one is stuck, for " : "it is ");
		words_add_duration(&words, check->stuck_ns ? check->stuck_ns : budget_value(check));
		words_add_string(&words, check->stuck_ns ? "." : of);
	} else {
		words_add_string(&words, unmatched);
	}
	if (verdict == BUDGET_BROKEN)
		add_reason(&words, check);
	return xasprintf("budget %s:%s<%s%s is %s: %s", budget->name, budget->measure,
			 budget->allows_limit ? "=" : "",
			 words_add_duration(&limit, budget->limit_ns).text, verdicts[verdict],
			 words.bytes);
}
