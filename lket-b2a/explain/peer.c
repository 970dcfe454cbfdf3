/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The wait for another task that works for the thread: a server, a FUSE daemon, a kernel worker. */
#include <linux/magic.h>

#include "explain/chain.h"
#include "explain/network.h"

#define LOOK_AT_PEER "Look at [%t|the other end]; if it is not traced, -a shows its own calls."

static const struct reason over_channel = { CAUSE_PEER, ACTIVITY_WAITING, "[%o|%w]",
					    "[%t|the other end][ over %o| in %w]", LOOK_AT_PEER };
static const struct reason over_tcp = { CAUSE_PEER, ACTIVITY_WAITING, "TCP socket to %o",
					"[%t|the other end] over TCP to %o", LOOK_AT_PEER };
static const struct reason over_fuse = { CAUSE_PEER, ACTIVITY_WAITING, "FUSE",
					 "[%t|its daemon] over FUSE", LOOK_AT_PEER };
static const struct reason for_child = { CAUSE_PEER, ACTIVITY_WAITING, "child", "its child %t",
					 LOOK_AT_PEER };

static const struct reason server_unseen = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
					     "what %t did before it answered is not in the trace" };

static const struct stack_rule places[] = { { "request_wait_answer" }, { 0 } };

static struct clue channel_of(const struct wait *wait, const struct conversation *awaited)
{
	const struct call *call = wait->call;
	const struct conversation *conversation =
		awaited || !call
			? awaited
			: conversation_on(wait->evidence->model->sockets, call_channel(call)->id);

	if (conversation)
		return conversation->remote
			       ? (struct clue){ &over_tcp, .object = conversation->remote }
			       : (struct clue){ &over_channel, .object = conversation->path };
	if (call && call_channel(call)->path &&
	    (call_channel(call)->type == LKET_FILE_TYPE_SOCKET ||
	     call_channel(call)->type == LKET_FILE_TYPE_PIPE))
		return (struct clue){ &over_channel, .object = call_channel(call)->path };
	return (struct clue){ &over_channel, .detail = wait->slept_in };
}

/* A server that is itself waiting for work has put the request aside, as with a long poll. */
static void tell_unanswered(const struct wait *wait, const struct conversation *awaited,
			    struct clue clue)
{
	const struct model *model = wait->evidence->model;
	const struct conversation *other = conversation_at_other_end(model->sockets, awaited);
	struct task *server = other ? tasks_find(&model->feed->trace->tasks, other->reader) : NULL;
	const struct call *call = server ? call_of(model->calls, server) : NULL;

	if (!server)
		story_tell(wait->story, wait->story->end, &clue);
	else if (!call || (call_class_of(call->syscall) != CALL_AWAITS_EVENTS &&
			   call_channel(call)->type != LKET_FILE_TYPE_SOCKET))
		chain_follow(wait, server, wait->story->end, clue, NULL);
}

static void explain(void *state, const struct wait *wait)
{
	const struct conversation *awaited = awaited_conversation(wait);
	const struct thread *thread = wait->thread;
	struct clue clue = channel_of(wait, awaited);
	struct story *story = wait->story;
	/* Either the kernel says that it has work, or its own I/O has ended and is being finished
	 * off. */
	bool is_at_work = (thread->is_uninterruptible && wait->class != CALL_AWAITS_CHILD) ||
			  (story->at > story->start && !awaited);

	bool is_for_daemon =
		wait->place || (thread->in_iowait && is_blocked_on(wait, FUSE_SUPER_MAGIC));

	if (is_for_daemon && wait->waker) {
		chain_tell(wait, (struct clue){ &over_fuse }, NULL);
	} else if (is_for_daemon) {
		TELL(story, story->end, &over_fuse);
	} else if (wait->class == CALL_AWAITS_CHILD) {
		/* As with flock(1), whose command is what takes the time. */
		struct task *child = wait->wakeup ? wait->wakeup->waker : NULL;

		if (child && child->is.ppid == thread->task->is.pid &&
		    holders_keeps_others_waiting(wait->evidence->holders, thread->task))
			chain_follow(wait, child, story->end, (struct clue){ &for_child }, NULL);
	} else if (is_at_work && wait->waker && chain_waker_waited(wait)) {
		struct clue meanwhile = plain_sleep(wait, ACTIVITY_WAITING);

		chain_tell(wait, clue, &meanwhile);
	} else if (awaited && !wait->waker) {
		tell_unanswered(wait, awaited, clue);
	} else if (!is_at_work && !thread->is_stopped &&
		   ((awaited && (chain_waker_was_busy(wait) || chain_waker_paused(wait))) ||
		    chain_counts(wait))) {
		chain_tell(wait, clue, NULL);
	} else if (awaited && chain_waker_was_unseen(wait)) {
		TELL(story, story->end, &server_unseen, .task = &wait->waker->is);
	}
}

const struct explainer peer_explainer = { .sleeps_in = places, .explain = explain };
