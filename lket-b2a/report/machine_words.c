/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/machine_words.h"

#include "report/headline.h"

#define NAMES_GIVEN 4

static size_t count_of(const waiter_list *ranked, enum standing least, enum standing most)
{
	size_t count = 0;

	vector_for_each(waiter, ranked)
		count += (*waiter)->standing >= least && (*waiter)->standing <= most;
	return count;
}

static void add_names(struct words *words, struct waiter *const *waiters, size_t count)
{
	for (size_t i = 0; i < MIN(count, NAMES_GIVEN); i++) {
		struct words name;

		words_add_string(words, !i ? "" : i + 1 == count ? " and " : ", ");
		words_add(words, waiter_name(&name, waiters[i]));
	}
	words_add_string(words, count > NAMES_GIVEN ? " and others" : "");
}

void machine_findings(const struct summary *summary, string_list *sentences)
{
	const waiter_list *ranked = &summary->ranked[GROUPED_BY_PROCESS];
	const struct waiter *worst = summary_worst(summary);
	size_t count = count_of(ranked, STANDS_OUT_BY_OTHERS, STANDS_OUT);
	string_list cause = { 0 };
	struct words words = { 0 };

	if (!worst) {
		words_add_string(&words, summary->stuck.count || summary_slow_service(summary) ||
							 (summary->failures.groups.count &&
							  summary->failures.groups.items->leads)
						 ? "Nothing else stands out"
						 : "Nothing stands out");
		words_add_string(&words, ": in ");
		words_add_time(&words, summary->length);
		words_add_string(&words, ", no process was held up for much of its own time");
		say_words(sentences, &words);
		return;
	}
	verdict_say(verdict_of(&summary->parts_of_worst), "that", summary->parts_of_worst.ns,
		    &cause);
	waiter_name(&words, worst);
	words_add_string(&words, " was held up for ");
	words_add_time(&words, worst->stalls.ns);
	words_add_string(&words, ", ");
	words_add_percent(&words, worst->stalls.ns, worst->clock_ns);
	vector_push(sentences, xasprintf("%s of its own time. %s", words.bytes, *cause.items));
	string_list_free(&cause);
	if (count < 2)
		return;
	struct words shared;

	words.size = 0;
	words_add_format(&words, "%zu processes stand out", count);
	if (waiters_shared_culprit(&shared, ranked).kind) {
		vector_push(sentences, xasprintf("%s, and %s", words.bytes, shared.bytes));
		return;
	}
	words_add_string(&words, ": ");
	add_names(&words, ranked->items, count);
	say_words(sentences, &words);
}

void machine_say_set_aside(const struct summary *summary, string_list *sentences)
{
	const waiter_list *ranked = &summary->ranked[GROUPED_BY_PROCESS];
	size_t count = count_of(ranked, STANDS_SET_ASIDE, STANDS_SET_ASIDE);
	struct words words = { 0 };

	if (!count)
		return;
	add_names(&words, ranked->items + ranked->count - count, count);
	words_add_format(&words, " %s been stopped since before the trace",
			 count > 1 ? "have" : "has");
	say_words(sentences, &words);
}

/* A single service is the whole machine. */
size_t machine_rows_shown(const struct summary *summary, enum grouping grouping)
{
	if (grouping == GROUPED_BY_CONTAINER && summary->by[BY_CGROUP].by_key.count < 2)
		return 0;
	return count_of(&summary->ranked[grouping], STANDS_OUT_BY_OTHERS, STANDS_OUT);
}

struct value machine_row_words(struct words *words, const struct waiter *waiter)
{
	struct part parts = breakdown_parts(&waiter->stalls.breakdown);
	struct words cause;

	waiter_name(words, waiter);
	words_add_string(words, ": ");
	struct value all = words_add(words, verdict_in_brief(&cause, &parts));

	part_free(&parts);
	return all;
}
