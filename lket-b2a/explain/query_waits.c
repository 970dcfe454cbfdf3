/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/query_waits.h"

#include "explain/dependency.h"
#include "explain/request_paths.h"

/* A wake-up follows the arrival that causes it within this, even on a stalled virtual CPU. */
#define LONGEST_DELIVERY_NS 20000000

struct arrival {
	uint64_t at, connection;
	const struct task *task; /* that ran then; only for comparing */
};

/* The latest that a thread has sent. */
struct last_query {
	uint64_t connection;
	uint64_t after; /* the newest stretch of the thread's history then */
};

struct query_waits {
	const struct evidence *evidence;
	size_t task_offset;
	VECTOR(struct arrival) latest; /* by CPU */
};

static struct last_query *last_asked_by(const struct query_waits *waits, struct task *task)
{
	return task_data(waits->evidence->model->feed, task, waits->task_offset);
}

static void on_step(void *context, const struct socket_step *step)
{
	struct query_waits *waits = context;

	if (step->action == SOCKET_QUERY_SENT)
		*last_asked_by(waits, step->task) = (struct last_query){
			step->connection->id,
			history_of(waits->evidence->histories, step->task)->newest
		};
	if (step->action != SOCKET_ANSWER_ARRIVED || step->cpu >= LKET_MAX_CPUS)
		return;
	while (waits->latest.count <= step->cpu)
		vector_push(&waits->latest, (struct arrival){ 0 });
	waits->latest.items[step->cpu] =
		(struct arrival){ step->at, step->connection->id, step->task };
}

/* The connection whose answer has woken the thread, or NULL. */
static const struct connection *answered(const struct query_waits *waits, const struct wait *wait)
{
	const struct wakeup *wakeup = wait->wakeup;
	const struct arrival *arrival = wakeup && wakeup->cpu < waits->latest.count
						? &waits->latest.items[wakeup->cpu]
						: NULL;

	if (!arrival || arrival->at < wait->explanation->start ||
	    arrival->at + LONGEST_DELIVERY_NS < wait->explanation->end ||
	    wakeup->context == LKET_IN_HARDIRQ ||
	    (wakeup->waker && wakeup->waker != arrival->task) || wait->thread->is_uninterruptible ||
	    (wait->call && wait->class != CALL_AWAITS_ASYNC_IO &&
	     call_traffic_of(wait->call->syscall) < TRAFFIC_RECEIVES))
		return NULL;
	const struct connection *it =
		connections_find(wait->evidence->model->connections, arrival->connection);

	return it && it->query.unread_since && it->query.client.pid == wait->thread->task->is.pid
		       ? it
		       : NULL;
}

static uint64_t start_of(const struct query *query)
{
	return query->connected.at ?: query->asked.at;
}

/* A thread of an event loop may have slept since long before another thread asked. */
static void explain_as_query(const struct query_waits *waits, const struct wait *wait,
			     const struct connection *it, const struct query_edge *found)
{
	const struct last_query *last = last_asked_by(waits, wait->thread->task);
	struct edge edge = { EDGE_REQUEST, WAIT_HELD_UP, found->stages, found->blame };

	struct blame_spec idle = plain_sleep(wait, ACTIVITY_IDLE);

	explanation_add(wait->explanation, start_of(&it->query), &idle);
	explanation_add_blame(wait->explanation, wait->explanation->end, found->unfollowed, 0);
	if (found->stages) {
		blame_hold(edge.blame);
		explanation_add_edge(wait->explanation, edge);
	}
	if (last->connection == it->id && it->query.first_answered >= wait->explanation->start)
		extend_over_timeouts(wait, last->after, found->unfollowed,
				     found->stages ? &edge : NULL);
}

void query_waits_explain(struct query_waits *waits, const struct wait *wait, bool is_awaiting)
{
	const struct connection *it = answered(waits, wait);
	struct explanation *explanation = wait->explanation;

	if (!it && is_awaiting && !wait->waker) {
		it = connections_find(wait->evidence->model->connections,
				      last_asked_by(waits, wait->thread->task)->connection);
		it = it && it->query.asked.at && !it->query.first_answered && !it->client.is_closed
			     ? it
			     : NULL;
	}
	if (!it || !explanation_lacks(explanation, explanation->end))
		return;
	struct query_edge edge = query_edge_of(wait->evidence->requests, it, explanation->end);

	if (edge.stages && start_of(&it->query) < explanation->end)
		explain_as_query(waits, wait, it, &edge);
	query_edge_free(&edge);
}

/* An event loop may only have subscribed, unless it has had answers there before. */
void query_waits_explain_rest(struct query_waits *waits, const struct wait *wait)
{
	const struct connection *it = explanation_lacks(wait->explanation, wait->explanation->end)
					      ? answered(waits, wait)
					      : NULL;

	if (!it || it->server.is_seen || it->is_unix || wait->waker ||
	    it->query.first_answered < wait->explanation->start ||
	    (!it->query.index && kind_of_sleep(wait->call) != SLEEP_ON_SOCKET))
		return;
	struct query_edge edge =
		query_edge_of(wait->evidence->requests, it, wait->explanation->end);

	explain_as_query(waits, wait, it, &edge);
	query_edge_free(&edge);
}

struct query_waits *query_waits_create(const struct evidence *evidence)
{
	struct query_waits *waits = NEW(struct query_waits);

	*waits = (struct query_waits){ evidence, feed_reserve_in_tasks(evidence->model->feed,
								       sizeof(struct last_query)) };
	hook_add(&evidence->model->connections->stepped, on_step, waits);
	return waits;
}

void query_waits_destroy(struct query_waits *waits)
{
	free(waits->latest.items);
	free(waits);
}
