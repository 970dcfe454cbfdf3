/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/request_stages.h"

/* These bound the work for one step. */
#define MOST_HAND_OVERS 16
#define MOST_QUERIES_SKIPPED 256

/* A query accounts for a wait if it has begun within such a part of that, and has ended likewise.
 */
#define PARTS_FOR_QUERY 4

#define BACKLOG(where, how, advice)                                                                \
	{                                                                                          \
		CAUSE_BACKLOG, ACTIVITY_WAITING, where "[ of %w][, behind a request of %o]",       \
			"a request waited " how "[, behind a request of %o,] for %t", advice,      \
			.as_hop = "had the request wait " how "[, behind a request of %o,] for %t" \
	}
#define MORE_WORKERS                                                                               \
	"No worker was free[, as one was serving %o]. Give the server[ at %w] more workers, or "   \
	"make the requests that keep them busy quicker."

static const struct reason in_accept_queue =
	BACKLOG("accept queue", "in the accept queue", MORE_WORKERS);
static const struct reason accepted_unseen =
	BACKLOG("accept queue or socket", "to be accepted and read", MORE_WORKERS);
static const struct reason unread =
	BACKLOG("socket", "unread",
		"The thread that reads the requests was busy[ for %o]. Move long work off it, or "
		"give the server[ at %w] more such threads.");
static const struct reason put_off =
	BACKLOG("thread", "its turn",
		"The thread that serves the request was busy[ for %o]. Move long work off it, or "
		"give the server[ at %w] more such threads.");
static const struct reason in_pool =
	BACKLOG("thread pool", "in the queue of a busy thread pool",
		"The pool had no free thread[, as one was working for %o]. Make it larger, or give "
		"the long jobs a pool of their own.");
static const struct reason shared = {
	CAUSE_BACKLOG, ACTIVITY_WAITING, "thread[ of %w], shared with other requests",
	"%t worked on this request or on another",
	.as_hop = "had this request or another, which the trace cannot tell, served by %t"
};

static const struct reason one_of_queries = {
	CAUSE_PEER,
	ACTIVITY_WAITING,
	"socket[ to %o], one of several queries",
	"[%t|the other end][ on the host %w][ at %o], for one of several queries that the trace "
	"cannot tell apart",
	"Look at [%t|the other end][ at %o].",
	.is_for_server = true
};
static const struct reason kept = {
	CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
	"the server kept the request, as for a timer or in a queue of its own",
	.on_path = "kept the request while it was idle or served others, as for a timer or in a "
		   "queue of its own"
};
static const struct reason rest_of_request = {
	CAUSE_NETWORK, ACTIVITY_WAITING, "client[ %o], upload",
	"its client[ at %o] to send the rest of the request",
	"The server is not at fault. Look at the client[ at %o], and at the link from there."
};
static const struct reason rest_of_answer = {
	CAUSE_NETWORK, ACTIVITY_WAITING, "client[ %o], download",
	"its client[ at %o] to take the rest of the answer",
	"The server is not at fault. Look at the client[ at %o], and at the link to there."
};

static void add_shared(struct builder *builder, uint32_t thread, uint64_t since)
{
	add_behind_one(builder, (struct behind){ &shared, thread, thread }, since, NULL);
}

uint64_t stages_until_read(struct request_paths *paths, const struct turn *turn,
			   struct thread_moment read)
{
	struct builder builder =
		builder_begin(paths, turn, (struct thread_moment){ turn->start }, read.at);
	struct thread_moment accepted = turn->connection->accepted;
	bool has_accept = turn->waited_for_accept && accepted.at >= turn->start;

	builder.found.stages =
		stages_add(paths->histories, 0, &(struct stage){ .end = turn->start });
	add_behind(&builder,
		   (struct behind){ turn->waited_for_accept && !has_accept ? &accepted_unseen
									   : &unread,
				    read.thread, read.thread },
		   has_accept ? accepted.at : turn->start);
	add_behind(&builder, (struct behind){ &in_accept_queue, accepted.thread, accepted.thread },
		   turn->start);
	return builder_finish(&builder).stages;
}

static const struct server_step *step_before(const struct builder *builder, uint32_t thread,
					     uint64_t time)
{
	return server_step_before(builder->steps, (struct thread_moment){ time - 1, thread });
}

/* A query that is nobody else's does not show that the thread has turned to another request. */
static bool is_own_ask(const struct builder *builder, const struct server_step *step)
{
	return step->kind == STEP_ASK && (!step->turn || step->turn == builder->turn->id);
}

/* With `is_marked`, it also passes over the sleeps in which the thread was given no work. */
static const struct server_step *telling_step_before(const struct builder *builder, uint32_t thread,
						     uint64_t time, bool is_marked)
{
	const struct server_step *step = NULL;

	for (int count = 0; count < MOST_QUERIES_SKIPPED; count++, time = step->at) {
		step = step_before(builder, thread, time);
		if (step && is_marked && step->marked_at < step->at)
			step = step_before(builder, thread, step->marked_at + 1);
		if (!step || !is_own_ask(builder, step) || step->at <= builder->anchor.at)
			break;
	}
	return step;
}

/* NULL unless the request has had an answer to a query since its anchor, and before that time. */
static const struct answer *own_answer(struct builder *builder, uint64_t time)
{
	const struct answer *answer = answer_numbered(builder->paths, builder->answer);

	while (answer && answer->read.at > builder->at)
		answer = answer_numbered(builder->paths, builder->answer = answer->previous);
	while (answer && answer->read.at > time)
		answer = answer_numbered(builder->paths, answer->previous);
	return answer && answer->read.at > builder->anchor.at ? answer : NULL;
}

static struct thread_moment last_own_moment(struct builder *builder, uint64_t time)
{
	const struct answer *answer = own_answer(builder, time);

	return answer ? answer->read : builder->anchor;
}

/*
 * The answer that the step has read, if that was for this request. One that is nobody's for sure
 * is, if the walk has come straight to it.
 */
static const struct answer *answer_at(struct builder *builder, const struct server_step *step)
{
	const struct answer *answer =
		step && step->kind == STEP_ANSWER && step->at > builder->anchor.at
			? answer_numbered(builder->paths, step->other)
			: NULL;

	if (!answer || answer->parent)
		return answer && answer->parent == builder->turn->id ? answer : NULL;
	const struct answer *sure = own_answer(builder, step->at);

	return step->is_only_input && answer->asked.at >= builder->turn->read.at &&
			       (!sure || sure->read.at <= answer->asked.at)
		       ? answer
		       : NULL;
}

static bool is_at(const struct server_step *step, uint32_t thread, struct thread_moment moment)
{
	return thread == moment.thread && step && step->at <= moment.at;
}

/* Whether the thread had been handed the request by then, through however many others. */
static bool leads_to_request(struct builder *builder, uint32_t thread, uint64_t time)
{
	for (int count = 0; count < MOST_HAND_OVERS; count++) {
		struct thread_moment own = last_own_moment(builder, time);
		const struct server_step *step = telling_step_before(builder, thread, time, false);

		if (is_at(step, thread, own) || answer_at(builder, step))
			return true;
		if (!step || step->kind != STEP_WAKE || !step->other || step->at < own.at)
			return false;
		thread = step->other;
		time = step->at;
	}
	return true;
}

static uint64_t loop_idle_between(const struct builder *builder, uint32_t thread, uint64_t since,
				  uint64_t until)
{
	const struct server_step *first = step_before(builder, thread, since + 1),
				 *last = step_before(builder, thread, until + 1);

	return first && last ? last->idle_ns - first->idle_ns : 0;
}

/* A thread that does nothing else and blocks for the answer has the whole wait in its own history.
 */
static uint32_t add_query(struct builder *builder, const struct answer *answer, struct blame *blame)
{
	struct thread_moment begun =
		answer->connected.at >= builder->anchor.at ? answer->connected : answer->asked;
	uint32_t reader = answer->read.thread;
	const struct server_step *marked =
		telling_step_before(builder, reader, answer->read.at, true);

	if (reader == begun.thread && marked && marked->at <= begun.at &&
	    !loop_idle_between(builder, reader, begun.at, answer->read.at)) {
		add_own(builder, reader, begun.at);
		return reader;
	}
	if (marked && marked->at > answer->arrived)
		add_behind(builder, (struct behind){ &put_off, reader, reader }, answer->arrived);
	add_own(builder, reader, answer->arrived);
	add_stage(builder,
		  answer->edge.stages
			  ? (struct stage){ STAGE_QUERY, begun.at, 0, begun.thread,
					    answer->edge.stages, blame ?: answer->edge.blame,
					    answer->edge.unfollowed }
			  : (struct stage){ STAGE_WAIT, begun.at, 0, begun.thread,
					    .blame = answer->edge.unfollowed });
	return begun.thread;
}

/* A proxy answers with an error when it gives a query up. Returns whether there is such a query. */
static bool add_open_query(struct builder *builder, uint64_t since)
{
	const struct request_path *path = builder->turn->explanation;
	const struct connection *it =
		connections_find(builder->paths->model->connections, path->open_query);

	if (!it || it->query.parent != builder->turn->id || it->query.first_answered ||
	    !it->query.asked.at || !builder_lacks(builder, MAX(since, it->query.asked.at)))
		return false;
	struct query_edge edge = builder->paths->edge_of_query(builder->paths, it, builder->at);

	add_stage(builder,
		  (struct stage){ edge.stages ? STAGE_QUERY : STAGE_WAIT,
				  MAX(since, it->query.asked.at), 0, it->query.asked.thread,
				  edge.stages, edge.stages ? edge.blame : edge.unfollowed,
				  edge.unfollowed });
	query_edge_free(&edge);
	return true;
}

/* After one of the request's own steps, its thread goes on with it up to its next. */
static const struct server_step *end_of_head(const struct builder *builder,
					     struct thread_moment own)
{
	const struct server_step *step = server_step_before(builder->steps, own);

	for (int count = 0; step && count < MOST_QUERIES_SKIPPED; count++) {
		step = server_step_after(builder->steps,
					 (struct thread_moment){ step->at, own.thread });
		if (!step || !is_own_ask(builder, step))
			break;
	}
	return step;
}

static uint64_t end_of_own_work(const struct builder *builder, struct thread_moment own)
{
	const struct server_step *next = end_of_head(builder, own);

	if (!server_step_before(builder->steps, own))
		return own.at;
	return next ? MIN(next->at, builder->at) : builder->at;
}

/* Work that ends in another request's answer or query may have been for that one. */
static void add_head(struct builder *builder, struct thread_moment own)
{
	const struct server_step *next = end_of_head(builder, own);

	if (next && (next->kind == STEP_SEND || next->kind == STEP_ASK) &&
	    server_step_before(builder->steps, own)->kind != STEP_SEND)
		add_shared(builder, own.thread, own.at);
	add_own(builder, own.thread, own.at);
}

static void add_kept(struct builder *builder, uint32_t thread, uint64_t since)
{
	add_open_query(builder, since);
	if (builder_lacks(builder, since))
		builder->found.idle_ns += builder->at - since;
	add_blamed(builder, (struct stage){ STAGE_WAIT, since, 0, thread },
		   (struct blame_spec){ &kept });
}

/*
 * Some event loops read all that is ready before they act on any of it, so nothing shows whose each
 * answer is. Returns one of those whose queries account for the wait, if all went to one server.
 */
static const struct answer *fitting_answer(const struct builder *builder, uint32_t thread)
{
	uint64_t margin = (builder->at - builder->anchor.at) / PARTS_FOR_QUERY;
	const struct server_step *step = step_before(builder, thread, builder->at + 1);
	const struct answer *found = NULL;

	for (int count = 0; count < MOST_QUERIES_SKIPPED && step && step->at + margin > builder->at;
	     count++, step = step_before(builder, thread, step->at)) {
		const struct answer *it = step->kind == STEP_ANSWER
						  ? answer_numbered(builder->paths, step->other)
						  : NULL;

		if (!it || it->parent || it->asked.at < builder->anchor.at ||
		    it->asked.at > builder->anchor.at + margin)
			continue;
		if (found && found->edge.blame->key != it->edge.blame->key)
			return NULL;
		found = found ?: it;
	}
	return found;
}

static uint32_t add_fitting_query(struct builder *builder, const struct answer *answer)
{
	struct blame *blame = blames_get(
		builder->paths->blames,
		&(struct blame_spec){ &one_of_queries, .object = answer->edge.blame->object,
				      .detail = answer->edge.blame->detail });

	add_behind(builder, (struct behind){ &put_off, answer->read.thread, answer->read.thread },
		   answer->read.at);
	uint32_t asker = add_query(builder, answer, blame);

	blame_release(blame);
	return asker;
}

/*
 * The thread has been busy with others. That can have held the request up only since it last had
 * nothing to do. Returns the thread in which the walk goes on.
 */
static uint32_t pass_over_others(struct builder *builder, uint32_t thread)
{
	struct thread_moment own = last_own_moment(builder, builder->at);
	uint64_t left = end_of_own_work(builder, own);
	struct behind behind = { &put_off, thread, thread };
	uint64_t half = builder->anchor.at + (builder->at - builder->anchor.at) / 2;
	const struct answer *fitting = left < half ? fitting_answer(builder, thread) : NULL;

	if (fitting)
		return add_fitting_query(builder, fitting);
	for (int count = 0; count < MOST_HAND_OVERS && builder_lacks(builder, left); count++) {
		const struct server_step *step = step_before(builder, behind.busy, builder->at + 1);
		uint64_t woke = step ? step->woke_at : 0;

		if (count && woke > left)
			add_behind_one(builder, (struct behind){ &shared, thread, behind.busy },
				       woke, NULL);
		add_behind(builder, behind, MAX(woke, left));
		step = step_before(builder, behind.busy, woke + 1);
		if (woke <= left || !step)
			break;
		if (step->kind != STEP_WAKE || !step->other) {
			step = server_step_after(builder->steps,
						 (struct thread_moment){ woke, thread });
			builder->found.follows_other_request = step && step->kind == STEP_READ;
			builder->found.loop_idle_ns +=
				loop_idle_between(builder, thread, left, woke);
			break;
		}
		if (leads_to_request(builder, step->other, woke))
			return step->other;
		behind = (struct behind){ &in_pool, thread, step->other };
	}
	add_kept(builder, thread, left);
	add_head(builder, own);
	return own.thread;
}

/* The thread has done nothing else since, so its own history has all that it waited for. */
static void add_undisturbed(struct builder *builder, uint32_t thread, uint64_t since)
{
	uint64_t idle_ns = loop_idle_between(builder, thread, since, builder->at);

	if (!idle_ns || !add_open_query(builder, since))
		builder->found.idle_ns += idle_ns;
	add_own(builder, thread, since);
}

/* One step of the walk. Returns the thread in which it goes on. */
static uint32_t step_back(struct builder *builder, uint32_t thread)
{
	struct thread_moment own = last_own_moment(builder, builder->at);
	const struct answer *answer = own_answer(builder, builder->at);
	const struct server_step *marked = telling_step_before(builder, thread, builder->at, true);
	const struct server_step *step = telling_step_before(builder, thread, builder->at, false);

	if (thread == own.thread && (own.at == builder->at || is_at(marked, thread, own))) {
		add_undisturbed(builder, thread, own.at);
		return answer ? add_query(builder, answer, NULL) : thread;
	}
	if (!step || step->at < own.at) {
		add_shared(builder, thread,
			   end_of_head(builder, own) ? end_of_own_work(builder, own) : own.at);
		return pass_over_others(builder, thread);
	}
	answer = answer_at(builder, step);
	if (!answer && (step->kind == STEP_READ || step->kind == STEP_ANSWER))
		add_shared(builder, thread, step->at);
	add_own(builder, thread, step->at);
	if (answer)
		return add_query(builder, answer, NULL);
	if (step->kind == STEP_WAKE && step->other &&
	    leads_to_request(builder, step->other, step->at))
		return step->other;
	return pass_over_others(builder, thread);
}

static void walk_back(struct builder *builder, uint32_t thread)
{
	for (int stalls = 0; builder_lacks(builder, 0) && stalls < MOST_HAND_OVERS;) {
		uint64_t before = builder->at;

		thread = step_back(builder, thread);
		stalls = builder->at == before ? stalls + 1 : 0;
	}
	add_kept(builder, thread, builder->anchor.at);
}

/* The client had yet to send or to take something, from the anchor until `ready`. */
static void wait_for_client(struct builder *builder, uint32_t thread, uint64_t ready,
			    const struct reason *reason)
{
	const struct server_step *marked = telling_step_before(builder, thread, builder->at, true);

	if (marked && marked->at > ready)
		add_behind(builder, (struct behind){ &put_off, thread, thread }, ready);
	add_own(builder, thread, ready);
	add_blamed(
		builder,
		(struct stage){ STAGE_WAIT, end_of_own_work(builder, builder->anchor), 0, thread },
		(struct blame_spec){ reason, .object = builder->turn->connection->client_host });
	add_own(builder, builder->anchor.thread, builder->anchor.at);
}

struct stretch_of_request stages_until_step(struct request_paths *paths, const struct turn *turn,
					    struct thread_moment step, uint64_t arrived)
{
	const struct request_path *path = turn->explanation;
	struct builder builder = builder_begin(paths, turn, path->anchor, step.at);
	const struct server_step *last = step_before(&builder, step.thread, step.at);
	bool has_slept = last && last->woke_at > path->anchor.at;

	if (has_slept && arrived > path->anchor.at)
		wait_for_client(&builder, step.thread, arrived, &rest_of_request);
	else if (has_slept && turn->was_full)
		wait_for_client(&builder, step.thread, last->woke_at, &rest_of_answer);
	else
		walk_back(&builder, step.thread);
	return builder_finish(&builder);
}

/* A sleep is a step only once it has ended. */
static uint64_t idle_since(const struct builder *builder, uint32_t serial)
{
	const struct model *model = builder->paths->model;
	const struct history *history = history_by_serial(builder->paths->histories, serial);
	struct task *task = history ? history->task : NULL;
	const struct thread *thread = task ? thread_of(model->threads, task) : NULL;
	int kind = thread && thread->state == THREAD_ASLEEP && !thread->is_uninterruptible &&
				   !thread->is_stopped
			   ? kind_of_sleep(call_of(model->calls, task))
			   : -1;

	return kind == SLEEP_IN_LOOP || kind == SLEEP_ON_SOCKET ? MIN(thread->since, builder->at)
								: builder->at;
}

struct stretch_of_request stages_of_unanswered(struct request_paths *paths, const struct turn *turn,
					       uint64_t now)
{
	const struct request_path *path = turn->explanation;
	struct builder builder = builder_begin(paths, turn, path->anchor, now);
	struct thread_moment own = last_own_moment(&builder, now);
	const struct server_step *marked = telling_step_before(&builder, own.thread, now, true);
	bool is_alone = is_at(marked, own.thread, own);
	uint64_t asleep = MAX(idle_since(&builder, own.thread), own.at);

	if (!is_alone) {
		add_kept(&builder, own.thread, end_of_own_work(&builder, own));
		add_head(&builder, own);
	} else if (asleep < now && !add_open_query(&builder, asleep)) {
		builder.found.idle_ns += now - asleep;
	}
	walk_back(&builder, own.thread);
	return builder_finish(&builder);
}
