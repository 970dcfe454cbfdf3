/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/caveats.h"

#include <inttypes.h>

#include "format/catalog.h"
#include "report/change_words.h"
#include "report/unseen.h"

const char *verdict_no_errors(const struct summary *summary)
{
	return trace_is_light(summary->trace)
		       ? "No errors of devices. Those of calls are not recorded."
		       : "No errors.";
}

static void add_blind_spots(const struct trace *trace, string_list *sentences)
{
	for (const struct catalog_event *event = catalog; event < catalog + CATALOG_SIZE; event++)
		if (catalog_traits(event)->hides && !trace->by_id[event->id])
			vector_push(sentences, xasprintf("Not recorded: %s: %s.", event->name,
							 catalog_traits(event)->hides));
	vector_for_each(missing, &trace->missing)
		if (!strcmp(missing->name, "async.submit") && trace->by_id[LKET_ID_ASYNC_SUBMIT])
			vector_push(sentences,
				    xasprintf("Some asynchronous I/O cannot be seen: %s.",
					      missing->reason));
		else if (!strcmp(missing->name, "process.snapshot") && !trace->target)
			vector_push(sentences,
				    xasprintf("Some tasks cannot be seen: %s.", missing->reason));
}

static struct value stacks_gap(struct words *words, const struct summary *summary)
{
	uint64_t whole = summary->breakdown.total, without = whole - summary->ns_with_stacks;
	AUTO_FREE char *missed =
		xasprintf(", and %" PRIu64 " could not be taken", summary->trace->missed_stacks);

	words->size = 0;
	if (!summary->trace->stacks_from ||
	    (without < whole / 100 && !summary->trace->missed_stacks) || !whole)
		return NULL_VALUE;
	words_add_string(words, "the call sites of ");
	words_add_percent(words, without, whole);
	words_add_string(words, " of the time, as stacks are for calls of ");
	words_add_duration(words, summary->trace->stacks_from);
	words_add_string(words, " or more");
	return words_add_string(words, summary->trace->missed_stacks ? missed : "");
}

void verdict_caveats(const struct summary *summary, string_list *sentences)
{
	const struct trace *trace = summary->trace;
	const struct unpaired *unpaired = &summary->unpaired;
	uint64_t lost = trace->dropped + trace->skipped;
	struct words words;

	if (trace_is_light(trace))
		vector_push(sentences,
			    xasprintf("Recorded with --light: counts and percentiles are only of "
				      "the calls that "
				      "waited, each from its first wait to the end of its last. "
				      "Calls that "
				      "never waited, and the results and errors of all, cannot be "
				      "known.%s",
				      trace_type(trace, "socket.send")
					      ? " Requests are all seen."
					      : " A wait for a remote peer in epoll, select or a "
						"poll of several descriptors looks idle."));
	if (*trace->choices.left_out)
		vector_push(
			sentences,
			xasprintf("The trace is filtered: its script left out some events of %s. "
				  "Figures cover only what was kept, and time that needs the rest "
				  "is `unknown`.",
				  trace->choices.left_out));
	if (trace->choices.has_stopped)
		vector_push(sentences,
			    xstrdup("The trace is filtered: its script stopped the recording for "
				    "some of the time, of which nothing is known."));
	if (lost)
		vector_push(sentences,
			    xasprintf("%" PRIu64
				      " event%s lost. Time near a loss is `unknown`, and "
				      "an operation that lies mostly within one is left out.",
				      lost, lost == 1 ? " was" : "s were"));
	if (!trace_is_whole(trace) && trace->stop.reason != LKET_STOP_REASON_ERROR)
		vector_push(sentences, xstrdup("The trace is cut or damaged."));
	if (trace->repeated_events)
		vector_push(sentences,
			    xasprintf("%" PRIu64
				      " event%s in an earlier trace too, and counted there.",
				      trace->repeated_events,
				      trace->repeated_events == 1 ? " is" : "s are"));
	if (unpaired->syscalls + unpaired->block + unpaired->scsi + unpaired->async)
		vector_push(sentences, xasprintf("Unpaired, and so not timed: %" PRIu64
						 " syscall, %" PRIu64 " block, %" PRIu64
						 " SCSI and %" PRIu64 " asynchronous events.",
						 unpaired->syscalls, unpaired->block,
						 unpaired->scsi, unpaired->async));
	if (unpaired->spans)
		vector_push(sentences,
			    xasprintf("%" PRIu64 " span%s only one end in the trace.",
				      unpaired->spans, unpaired->spans == 1 ? " has" : "s have"));
	add_blind_spots(trace, sentences);
	if (stacks_gap(&words, summary).kind)
		vector_push(sentences, xasprintf("Not known: %s.", words.bytes));
	vector_for_each(remark, &trace->code.remarks)
		vector_push(sentences, xasprintf("Not known: %s.", *remark));
	if (summary->change)
		change_caveats(summary->change, sentences);
	if (summary->operations.count > summary->io_operations)
		vector_push(sentences,
			    xstrdup("In the tables, an operation that is not I/O counts only "
				    "if it was held up, and only for that time."));
	if (summary->thread_time[ACTIVITY_IDLE]) {
		words.size = 0;
		words_add_string(&words, "Set aside as idle: ");
		words_add_duration(&words, summary->thread_time[ACTIVITY_IDLE]);
		words_add_string(&words, " of waiting for work, a timer or a child");
		say_words(sentences, &words);
	}
}

static void list_unrecorded(const struct trace *trace, string_list *phrases)
{
	struct words names = { 0 };

	for (const struct catalog_event *event = catalog; event < catalog + CATALOG_SIZE; event++) {
		if (!catalog_traits(event)->hides || trace->by_id[event->id])
			continue;
		words_add_string(&names, names.size ? ", " : "");
		words_add_string(&names, event->name);
	}
	if (names.size)
		vector_push(phrases, xasprintf("what needs the events %s", names.bytes));
	vector_for_each(missing, &trace->missing)
		if (!strcmp(missing->name, "async.submit") && trace->by_id[LKET_ID_ASYNC_SUBMIT])
			vector_push(phrases, xstrdup("some asynchronous I/O"));
		else if (!strcmp(missing->name, "process.snapshot") && !trace->target)
			vector_push(phrases, xstrdup("tasks outside the recorder's pid namespace"));
}

void caveats_in_brief(const struct summary *summary, string_list *phrases)
{
	const struct trace *trace = summary->trace;
	uint64_t lost = trace->dropped + trace->skipped,
		 unknown = summary->breakdown.by_cause[CAUSE_UNKNOWN];
	struct words words = { 0 };

	if (lost)
		vector_push(phrases, xasprintf("%" PRIu64 " lost event%s", lost, PLURAL(lost)));
	if (stop_sentence(&words, trace).kind)
		vector_push(phrases, xstrdup("what came after the recording"));
	words.size = 0;
	if (!trace_is_whole(trace) && trace->stop.reason != LKET_STOP_REASON_ERROR)
		vector_push(phrases, xstrdup("a part of the trace, which is cut or damaged"));
	if (*trace->choices.left_out || trace->choices.has_stopped)
		vector_push(phrases, xstrdup("what the script left out"));
	if (unknown && unknown >= summary->breakdown.total / 100)
		vector_push(
			phrases,
			xasprintf(
				"the cause of %s of the time",
				words_add_percent(&words, unknown, summary->breakdown.total).text));
	if (summary->change && summary->baseline->lost)
		vector_push(phrases, xstrdup("events that the baseline has lost"));
	if (summary->change && summary->baseline->left_out + summary->classes->left_out)
		vector_push(
			phrases,
			xstrdup("the change in some kinds of operation, as there are too many"));
	if (trace_is_light(trace))
		vector_push(phrases, xstrdup("calls that never waited (--light)"));
	/* On a critical path, samples stand for the shorter calls. */
	if ((trace->missed_stacks || !summary_leading_path(summary)) &&
	    stacks_gap(&words, summary).kind)
		vector_push(phrases, xstrdup(words.bytes));
	vector_for_each(remark, &trace->code.remarks)
		vector_push(phrases, xstrdup(*remark));
	list_unrecorded(trace, phrases);
}
