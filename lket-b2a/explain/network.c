/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/network.h"

#include <linux/magic.h>

#include "explain/dependency.h"
#include "explain/query_waits.h"

#define RPC(phase, more, advice)                                                                   \
	{                                                                                          \
		CAUSE_NETWORK, ACTIVITY_WAITING, "%w[ on %o], " phase, "%w[ on %o], " more, advice \
	}

static const struct reason queueing =
	RPC("queueing", "before it was sent",
	    "Look at the backlog and the connects in /proc/self/mountstats, and at the mount "
	    "option nconnect.");
static const struct reason retransmission =
	RPC("retransmission", "until it was sent again",
	    "Look for lost packets on the way to [%o|the server], and at the mount option timeo.");
static const struct reason round_trip =
	RPC("round trip", "[served by %t|its round trip]",
	    "Look at the server[ %o]; /proc/self/mountstats has the round trip of each request.");
static const struct reason some_rpc = { CAUSE_NETWORK, ACTIVITY_WAITING, "NFS", "NFS",
					"Look at /proc/self/mountstats." };

static const struct reason on_mount = {
	CAUSE_NETWORK, ACTIVITY_WAITING, "NFS on %o[, mounted on %w]",
	"the NFS server %o[, mounted on %w]",
	"Look at whether %o is up and can be reached. A hard mount waits for it without end[, so "
	"keep programs away from %w]."
};

static const struct reason lingering = {
	CAUSE_NETWORK, ACTIVITY_WAITING, "TCP[ %o], lingering close",
	"[the TCP peer %o|a TCP peer] to take the rest of its data, as SO_LINGER asks",
	"Look at why [%o|the peer] does not read, or turn off SO_LINGER."
};

/* Those with the reason some_rpc sleep for nothing but an RPC. */
static const struct stack_rule places[] = {
	{ "sk_stream_wait_close", &lingering, .only_innermost = true },
	{ "rpc_wait_", &some_rpc },
	{ "__rpc_execute", &some_rpc },
	{ "nfs_direct_wait", &some_rpc },
	{ "nfs_wait_on_request", &some_rpc },
	{ "nfs_file_direct_", &some_rpc, .only_innermost = true },
	{ "nfs_" },
	{ "nfs4_" },
	{ 0 },
};

static bool is_woken_by_socket(const struct wait *wait)
{
	return wait->wakeup && (wait->waker || wait->wakeup->context == LKET_IN_SOFTIRQ);
}

/* A send that does not block may be unseen. But one to a Unix socket wakes the server, if that is
 * idle. */
static bool has_woken_server(const struct wait *wait, const struct conversation *it)
{
	const struct model *model = wait->evidence->model;

	if (!wait->call->is_partial || it->remote || !wait->thread->last_woken)
		return false;
	const struct task *woken = tasks_find(&model->feed->trace->tasks, wait->thread->last_woken);
	const struct conversation *other = conversation_at_other_end(model->sockets, it);

	return woken && (wait->waker ? is_same_process(&woken->is, &wait->waker->is)
				     : other && other->reader == woken->is.tid);
}

/* An event loop's call names no socket. But it is an answer if a server that it has called sends.
 */
static const struct conversation *answered_conversation(const struct wait *wait)
{
	const struct model *model = wait->evidence->model;
	const struct conversation *its = conversation_of(wait, call_of(model->calls, wait->waker));
	const struct conversation *own =
		conversation_last_opened(model->sockets, wait->thread->task);

	if (its)
		return its->is_server ? conversation_at_other_end(model->sockets, its) : NULL;
	return own && own->listener && wait->wakeup->context == LKET_IN_SOFTIRQ &&
			       own->listener != wait->thread->task->is.pid &&
			       own->listener == wait->waker->is.pid
		       ? own
		       : NULL;
}

/* A thread that polls may be waiting for anything, unless it has had answers that way before. */
const struct conversation *awaited_conversation(const struct wait *wait)
{
	const struct sockets *sockets = wait->evidence->model->sockets;
	const struct call *call = wait->call;

	if (!call || wait->thread->is_uninterruptible || wait->thread->is_stopped)
		return NULL;
	enum call_traffic traffic = call_traffic_of(call->syscall);
	const struct conversation *answered =
		traffic >= TRAFFIC_POLLS && wait->waker ? answered_conversation(wait) : NULL;

	if (answered)
		return answered;
	const struct conversation *it =
		traffic >= TRAFFIC_POLLS ? conversation_left_open(sockets, wait->thread->task)
					 : conversation_on(sockets, call_channel(call)->id);

	if (!it || traffic == TRAFFIC_NONE || traffic == TRAFFIC_ACCEPTS)
		return NULL;
	if (traffic == TRAFFIC_CONNECTS || traffic == TRAFFIC_SENDS || it->is_connecting)
		return it;
	if (traffic == TRAFFIC_RECEIVES && it->remote && !wait->waker && is_woken_by_socket(wait) &&
	    it->is_client && answer_goes_on(it, wait->explanation->end))
		return it;
	return it->is_client && (it->asked_at || has_woken_server(wait, it)) &&
			       (traffic == TRAFFIC_RECEIVES || it->answered_at ||
				call->is_partial ||
				(traffic == TRAFFIC_POLLS && is_woken_by_socket(wait)))
		       ? it
		       : NULL;
}

static bool is_remote(const struct wait *wait, const struct conversation *it)
{
	return is_woken_by_socket(wait) ||
	       (!it->is_loopback && !conversation_at_other_end(wait->evidence->model->sockets, it));
}

static void explain_retransmissions(const struct wait *wait, const struct conversation *it)
{
	const struct conversation *other =
		conversation_at_other_end(wait->evidence->model->sockets, it);
	uint64_t last = MAX(it->retransmitted_at, other ? other->retransmitted_at : 0);

	/* While it has no answer, it is waiting for the next. */
	if (last > wait->explanation->start)
		EXPLAIN(wait->explanation, is_woken_by_socket(wait) ? last : wait->explanation->end,
			&retransmitting, .object = it->remote, .requests = it->retransmissions);
}

static void explain_tcp(const struct wait *wait, const struct conversation *it)
{
	const struct conversation *other =
		conversation_at_other_end(wait->evidence->model->sockets, it);
	struct explanation *explanation = wait->explanation;
	struct blame_spec far = { &remote_peer, .object = it->remote };

	/* A local task may stand for a remote one, as in a container that only passes packets on.
	 */
	if (wait->waker && !it->is_loopback && !other)
		depend_on(wait, explanation->end,
			  &(struct dependency){ EDGE_RELAY, WAIT_HELD_UP, wait->waker,
						.spec = { &over_tcp, .object = it->remote },
						.unfollowed = &far });
	else if (!wait->waker && is_remote(wait, it))
		explanation_add(explanation, explanation->end, &far);
}

/* Whether it is plain, without any RPC, that the sleep is for one. */
static bool sleeps_for_nfs(const struct wait *wait)
{
	const struct thread *thread = wait->thread;

	if (wait->place)
		return thread->is_uninterruptible && (wait->place->reason || thread->in_iowait);
	return thread->in_iowait && is_blocked_on(wait, NFS_SUPER_MAGIC);
}

static const struct rpc *awaited_rpc(const struct wait *wait)
{
	const struct rpcs *rpcs = wait->evidence->model->rpcs;
	const struct thread *thread = wait->thread;
	uint64_t file = wait->call ? call_file(wait->call)->id : 0;
	bool is_sure = sleeps_for_nfs(wait);

	/* A page that NFS has filled or written is let go by one of its workers. */
	if (!thread->is_uninterruptible || (!wait->place && !thread->in_iowait) ||
	    (!is_sure && wait->wakeup && (!wait->waker || !is_kernel_thread(&wait->waker->is))))
		return NULL;
	const struct rpc *ended = wait->wakeup ? rpcs_last_ended(rpcs, thread->task, file) : NULL;

	if (ended && ended->end >= thread->since)
		return ended;
	return is_sure || (wait->place && !wait->wakeup) ? rpcs_open(rpcs, thread->task, file)
							 : NULL;
}

static void explain_rpc(const struct wait *wait, const struct rpc *rpc)
{
	const struct model *model = wait->evidence->model;
	const struct serving *serving = rpcs_serving(model->rpcs, rpc);
	struct task *server = serving ? tasks_find(&model->feed->trace->tasks, serving->tid) : NULL;
	struct blame_spec spec = { &queueing, .object = rpc->server, .detail = rpc->what };
	struct explanation *explanation = wait->explanation;

	EXPLAIN(explanation, rpc->start, &some_rpc);
	explanation_add(explanation, rpc->first_sent ? rpc->first_sent : explanation->end, &spec);
	spec.reason = &retransmission;
	explanation_add(explanation, rpc->last_sent, &spec);
	spec.reason = &round_trip;
	if (server) {
		explanation_add(explanation, serving->since, &spec);
		held_up_by(wait, serving->until ? serving->until : explanation->end, server, spec);
	}
	explanation_add(explanation, rpc->replied ? rpc->replied : explanation->end, &spec);
}

/* Where the recorder has found a thread waiting for NFS. */
struct noted_mount {
	uint64_t at;
	struct text *server, *path;
};

struct network {
	struct feed *feed;
	size_t task_offset;
	struct socket_waits *sockets;
	struct query_waits *queries;
};

static struct noted_mount *mount_of(const struct network *network, struct task *task)
{
	return task_data(network->feed, task, network->task_offset);
}

static void on_mount_note(void *context, struct fields fields)
{
	struct network *network = context;
	struct noted_mount *mount =
		mount_of(network, feed_task(network->feed, fields, NUMBER(fields, tid)));

	mount->at = fields.event->ts;
	text_replace(&mount->server, text_create(VALUE(fields, server)));
	text_replace(&mount->path, text_create(VALUE(fields, path)));
}

/* A call that has not even been sent, or that is not in the trace, says less than its mount does.
 */
static void explain_nfs(const struct network *network, const struct wait *wait,
			const struct rpc *rpc)
{
	const struct noted_mount *mount = mount_of(network, wait->thread->task);
	bool has_mount = mount->server && mount->at >= wait->thread->since;

	if (rpc && (!has_mount || rpc->first_sent))
		explain_rpc(wait, rpc);
	if (has_mount)
		EXPLAIN(wait->explanation, wait->explanation->end, &on_mount,
			.object = mount->server, .detail = mount->path);
	EXPLAIN(wait->explanation, wait->explanation->end, &some_rpc);
}

static void explain_lingering(const struct wait *wait)
{
	const struct conversation *it = conversation_of(wait, wait->call);

	EXPLAIN(wait->explanation, wait->explanation->end, &lingering,
		.object = it ? it->remote : NULL);
}

static void explain(void *state, const struct wait *wait)
{
	struct network *network = state;

	if (wait->place && wait->place->reason == &lingering) {
		explain_lingering(wait);
		return;
	}
	const struct rpc *rpc = awaited_rpc(wait);

	if (rpc || sleeps_for_nfs(wait)) {
		explain_nfs(network, wait, rpc);
		return;
	}
	const struct conversation *awaited = awaited_conversation(wait);

	socket_waits_explain(network->sockets, wait);
	if (awaited && awaited->remote)
		explain_retransmissions(wait, awaited);
	query_waits_explain(network->queries, wait, awaited);
	if (awaited && awaited->remote)
		explain_tcp(wait, awaited);
	query_waits_explain_rest(network->queries, wait);
	socket_waits_explain_rest(network->sockets, wait);
}

static void conclude(void *network, const struct wait *wait)
{
	socket_waits_conclude(((struct network *)network)->sockets, wait);
}

static void on_task_freed(void *network, struct task *task)
{
	text_release(mount_of(network, task)->server);
	text_release(mount_of(network, task)->path);
}

static void *create(const struct evidence *evidence)
{
	struct network *network = NEW(struct network);
	struct feed *feed = evidence->model->feed;

	*network = (struct network){ feed, feed_reserve_in_tasks(feed, sizeof(struct noted_mount)),
				     socket_waits_create(evidence), query_waits_create(evidence) };
	hook_add(&feed->task_freed, on_task_freed, network);
	return network;
}

static void destroy(void *network)
{
	socket_waits_destroy(((struct network *)network)->sockets);
	query_waits_destroy(((struct network *)network)->queries);
	free(network);
}

static const struct subscription events[] = { { LKET_ID_NFS_MOUNT, on_mount_note }, { 0 } };

const struct explainer network_explainer = { .sleeps_in = places,
					     .events = events,
					     .create = create,
					     .destroy = destroy,
					     .explain = explain,
					     .conclude = conclude };
