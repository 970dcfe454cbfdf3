/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/verdict.h"

#include <inttypes.h>

/* "Time went to ...", and what joins the blame on. */
static const struct {
	const char *activity, *link;
} phrases[CAUSE_COUNT] = {
	[CAUSE_RUNNING] = { "running on a CPU, not waiting", "" },
	[CAUSE_RUNQUEUE] = { "waiting for a CPU", ": " },
	[CAUSE_THROTTLE] = { "throttling", ": " },
	[CAUSE_TAG] = { "waiting for a free request", ", " },
	[CAUSE_QUEUE] = { "waiting in the I/O queue", ", " },
	[CAUSE_STACKED] = { "the stacked device", " " },
	[CAUSE_DEVICE] = { "the device", " " },
	[CAUSE_RETRY] = { "failed attempts", " on " },
	[CAUSE_JOURNAL] = { "waiting for the journal", ": " },
	[CAUSE_SLEEP] = { "sleeping", " " },
	[CAUSE_UNKNOWN] = { "something that this trace cannot show", ": " },
};

static char *spell_blame(const char *name, bool is_ahead)
{
	return xasprintf("%s%s", is_ahead ? "behind requests of " : "", name);
}

char *verdict_blame(const struct group *blame)
{
	return spell_blame(blame->name->bytes, blame->tag & BLAME_IS_AHEAD);
}

static char *went_to(const char *subject, enum cause cause, uint64_t ns, uint64_t whole,
		     const char *blame)
{
	return xasprintf("%.0f%% of %s went to %s%s%s.", 100.0 * (double)ns / (double)MAX(whole, 1),
			 subject, phrases[cause].activity, blame ? phrases[cause].link : "",
			 blame ? blame : "");
}

static char *main_finding(const struct summary *summary, enum cause cause)
{
	group_list blames = groups_sorted(&summary->blames);
	const struct group *top = NULL;

	vector_for_each(blame, &blames)
		if (!top && *blame != summary->blames.pool &&
		    ((*blame)->tag & ~BLAME_IS_AHEAD) == cause)
			top = *blame;
	free(blames.items);
	/* The figure is the blamed one's own, if it is worth naming. */
	if (top && 2 * top->weight < summary->causes[cause])
		top = NULL;
	AUTO_FREE char *blame = top ? verdict_blame(top) : NULL;

	return went_to("the time in I/O", cause, top ? top->weight : summary->causes[cause],
		       summary->operations.total, blame);
}

static char *largest_share(const char *subject, const struct operation *operation)
{
	const struct share *share = operation->shares;
	AUTO_FREE char *blame =
		share->blame ? spell_blame(share->blame->bytes, share->requests) : NULL;

	return went_to(subject, share->cause, share->ns, operation->end - operation->start, blame);
}

static void add_io_findings(const struct summary *summary, string_list *sentences)
{
	enum cause cause = 0;

	if (summary->emptying_filter) {
		vector_push(sentences,
			    xasprintf("There is no I/O that passes %s, though the trace has some.",
				      summary->emptying_filter));
		return;
	}
	if (!summary->slowest.count && summary->trace->repeated_events) {
		vector_push(sentences,
			    xstrdup("There is no I/O here that an earlier trace has not shown."));
		return;
	}
	if (!summary->slowest.count) {
		vector_push(sentences,
			    xstrdup(summary->trace->by_id[LKET_ID_SYSCALL_ENTRY]
					    ? "There is no I/O of a traced process to explain."
					    : "No syscalls were recorded, so there is no "
					      "operation to explain."));
		return;
	}
	for (enum cause other = 0; other < CAUSE_COUNT; other++)
		cause = summary->causes[other] > summary->causes[cause] ? other : cause;
	vector_push(sentences, main_finding(summary, cause));
	const struct operation *slowest = &summary->slowest.items[0]->is;

	if (slowest->share_count && slowest->shares->cause != cause)
		vector_push(sentences, largest_share("the slowest operation, though,", slowest));
}

void verdict_findings(const struct summary *summary, string_list *sentences)
{
	const struct kept_operation *span =
		summary->slowest_spans.count ? *summary->slowest_spans.items : NULL;

	if (span && span->is.share_count) {
		AUTO_FREE char *subject = xasprintf("the slowest span, %s,", span->is.name);

		vector_push(sentences, largest_share(subject, &span->is));
	}
	if (summary->slowest.count || !sentences->count)
		add_io_findings(summary, sentences);
}

static void add_blind_spots(const struct trace *trace, string_list *sentences)
{
	static const struct {
		uint16_t event;
		const char *consequence;
	} needs[] = {
		{ LKET_ID_TSKDISPATCH_CTXSWITCH,
		  "tskdispatch.ctxswitch: running cannot be told from waiting" },
		{ LKET_ID_TSKDISPATCH_WAKEUP, "tskdispatch.wakeup: no sleep can be explained" },
		{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST,
		  "ioscheduler: no time on a device can be seen" },
		{ LKET_ID_BLOCK_QUEUE, "block: submitters and stacked devices cannot be seen" },
		{ LKET_ID_BLOCK_THROTTLE,
		  "block.throttle: time at a cgroup's limit cannot be seen" },
		{ LKET_ID_PAGEFAULT_END, "pagefault_end: major faults cannot be seen" },
		{ LKET_ID_ASYNC_SUBMIT, "async: io_uring and aio cannot be seen" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		if (!trace->by_id[needs[i].event])
			vector_push(sentences,
				    xasprintf("Not recorded: %s.", needs[i].consequence));
	vector_for_each(missing, &trace->missing)
		if (!strcmp(missing->name, "async.submit") && trace->by_id[LKET_ID_ASYNC_SUBMIT])
			vector_push(sentences,
				    xasprintf("Some asynchronous I/O cannot be seen: %s.",
					      missing->reason));
}

void verdict_caveats(const struct summary *summary, string_list *sentences)
{
	const struct trace *trace = summary->trace;
	const struct unpaired *unpaired = &summary->unpaired;
	uint64_t lost = trace->dropped + trace->skipped;

	if (lost)
		vector_push(sentences,
			    xasprintf("%" PRIu64
				      " event%s lost. Time near a loss is `unknown`, and "
				      "operations that it cut through are left out.",
				      lost, lost == 1 ? " was" : "s were"));
	if (!trace_is_whole(trace))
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
	if (summary->other_waits)
		vector_push(sentences,
			    xasprintf("Left out as not I/O: %" PRIu64
				      " wait%s in poll, sleep and the "
				      "like. The SQL table `operations` has them.",
				      summary->other_waits, PLURAL(summary->other_waits)));
}
