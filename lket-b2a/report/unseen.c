/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/unseen.h"

#include <inttypes.h>

/* From this part of the events or the time on, the rest may well give another answer. */
#define MUCH 10

struct value loss_sentence(struct words *words, const struct summary *summary)
{
	uint64_t lost = summary->lost_events, events = lost + summary->trace->events;
	uint64_t ns = MIN(summary->lost_ns, summary->length);

	words->size = 0;
	if ((!lost || lost < events / MUCH) && (!ns || ns < summary->length / MUCH))
		return NULL_VALUE;
	words_add_string(words, "Much of the run is unseen: ");
	if (lost) {
		words_add_percent(words, lost, events);
		words_add_string(words, " of the ");
	}
	words_add_string(words, "events were lost");
	if (ns) {
		words_add_string(words, ", during ");
		words_add_duration(words, ns);
		words_add_string(words, " of its ");
		words_add_duration(words, summary->length);
	}
	return words_add_string(words, ". This report is of the rest.");
}

static struct value survivors_sentence(struct words *words, const struct stop *stop)
{
	AUTO_FREE char *others = xasprintf(" and %" PRIu32 " more", stop->survivors - 1);
	AUTO_FREE char *rest =
		xasprintf("[%" PRIu32 "]%s running, and what came later is unseen. To trace that: "
			  "lket why -p %" PRIu32,
			  stop->pid, stop->survivors > 1 ? others : "", stop->pid);

	words_add_string(words, "The command ended but left ");
	words_add(words, text_as_value(stop->comm));
	return words_add_string(words, rest);
}

struct value stop_sentence(struct words *words, const struct trace *trace)
{
	const struct stop *stop = &trace->stop;
	bool is_failure =
		stop->reason == LKET_STOP_REASON_DISK || stop->reason == LKET_STOP_REASON_ERROR;

	words->size = 0;
	if (!is_failure && !stop->command_runs)
		return stop->survivors ? survivors_sentence(words, stop) : NULL_VALUE;
	words_add_string(
		words,
		stop->reason == LKET_STOP_REASON_ERROR ? "The script stopped on an error after "
		: stop->reason == LKET_STOP_REASON_DURATION
			? "The command was still running when --duration ended it after "
		: is_failure ? "To leave room on its disk, the recording ended after "
			     : "The command was still running when the recording ended after ");
	words_add_duration(words, stop->time - MIN(trace->started, stop->time));
	return words_add_string(words, is_failure ? "; what came later is unseen." : ".");
}
