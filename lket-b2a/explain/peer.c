/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The wait for another task that works for the thread: a server, a FUSE daemon, a kernel worker. */
#include "explain/chain.h"

static const struct reason over_channel = { CAUSE_PEER, ACTIVITY_WAITING, "[%o|%w]",
					    "%t[ over %o| in %w]" };
static const struct reason over_fuse = { CAUSE_PEER, ACTIVITY_WAITING, "FUSE",
					 "[%t|its daemon] over FUSE" };

static const struct stack_rule places[] = { { "request_wait_answer" }, { 0 } };

static struct text *channel_of(const struct call *call)
{
	return call && (call->file_type == LKET_FILE_TYPE_SOCKET ||
			call->file_type == LKET_FILE_TYPE_PIPE)
		       ? call->file
		       : NULL;
}

static void explain(void *state, const struct wait *wait)
{
	struct clue clue = { &over_channel, .object = channel_of(wait->call) };
	struct story *story = wait->story;
	/* Either the kernel says that it has work, or its own I/O has ended and is being finished
	 * off. */
	bool is_at_work = (wait->thread->is_uninterruptible && wait->class != CALL_AWAITS_CHILD) ||
			  story->at > story->start;

	clue.detail = clue.object ? NULL : wait->slept_in;
	if (wait->place && wait->waker) {
		chain_tell(wait, (struct clue){ &over_fuse }, NULL);
	} else if (wait->place) {
		TELL(story, story->end, &over_fuse);
	} else if (is_at_work && wait->waker && chain_waker_waited(wait)) {
		struct clue meanwhile = plain_sleep(wait, ACTIVITY_WAITING);

		chain_tell(wait, clue, &meanwhile);
	} else if (!is_at_work && !wait->thread->is_stopped && chain_counts(wait)) {
		chain_tell(wait, clue, NULL);
	}
}

const struct explainer peer_explainer = { .sleeps_in = places, .explain = explain };
