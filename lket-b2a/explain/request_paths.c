/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/request_paths.h"

#include "explain/request_stages.h"
#include "explain/socket_waits.h"

/* An event loop that keeps a request for this long with nothing to do is taken to wait for news. */
#define LONG_POLL_NS 1000000000

/* So is one that answers it on reading another, if it is so seldom awake that this is no chance. */
#define SHORTEST_POLL_NS 100000000
#define PARTS_FOR_AWAKE 50

/* A server that is idle for less than this before it answers may only be handing the answer on. */
#define SHORTEST_UNTIED_NS 1000000

/* On this machine, bytes that take less than this to arrive have not waited for the network. */
#define NOTICEABLE_FLIGHT_NS 1000000
#define MOST_NESTING 8

static const struct reason over_socket = {
	CAUSE_PEER,
	ACTIVITY_WAITING,
	"[%o|socket]",
	"[%t|the other end] over [the socket %o|a socket]",
	"Look at [%t|the other end]; if it is not traced, -a shows its own calls.",
	.is_for_server = true
};
static const struct reason on_other_host = { CAUSE_PEER,
					     ACTIVITY_WAITING,
					     "TCP socket[ to %o] on %w",
					     "[%t|the other end] on the host %w[, over TCP to %o]",
					     "Look at [%t|the other end] on the host %w.",
					     .is_for_server = true };
static const struct reason unnamed_peer = { CAUSE_NETWORK, ACTIVITY_WAITING, "TCP", "a TCP peer" };

static struct request_path *path_of(const struct turn *turn)
{
	return turn->explanation;
}

static struct turn *open_turn(const struct request_paths *paths, uint32_t id)
{
	return id ? map_get(&paths->open, id) : NULL;
}

static bool is_unanswered(const struct request_paths *paths, uint32_t id)
{
	const struct turn *turn = open_turn(paths, id);

	return turn && !turn->first_sent;
}

/* The turn that the connection's latest query has become, or NULL. */
static struct turn *turn_of_query(const struct connection *connection)
{
	const struct query *query = &connection->query;
	struct turn *turn = connection->next ?: connection->turn;

	return turn && query->asked.at && turn_is_timed(turn) &&
			       turn->position == query->position &&
			       (turn->start >= query->asked.at || turn->waited_for_accept)
		       ? turn
		       : NULL;
}

uint64_t request_stages_so_far(struct request_paths *paths, const struct turn *turn, uint64_t now,
			       uint64_t *idle_ns)
{
	struct task *reader = connection_likely_reader(paths->model->connections, turn->connection);
	struct stretch_of_request found = { 0 };

	if (turn->read.at)
		found = stages_of_unanswered(paths, turn, now);
	else if (reader)
		found.stages = stages_until_read(
			paths, turn,
			(struct thread_moment){
				now, (uint32_t)history_of(paths->histories, reader)->serial });
	*idle_ns = found.idle_ns;
	return found.stages;
}

struct query_edge query_edge_of(struct request_paths *paths, const struct connection *connection,
				uint64_t now)
{
	const struct query *query = &connection->query;
	const struct turn *turn = query->first_answered ? NULL : turn_of_query(connection);
	const struct task *server = connection_likely_reader(paths->model->connections, connection);
	const struct remote_request *far =
		connection->server.is_seen ? NULL : remote_request_of(paths->remote, connection);
	struct text *address = connection->server_address;
	struct blame_spec spec = { address && !connection->is_unix ? &over_tcp : &over_socket,
				   .object = address };
	struct blame_spec rest = { address ? &remote_peer : &unnamed_peer, .object = address };
	struct query_edge edge = { query->stages };

	if (turn && !turn->first_sent && paths->nesting < MOST_NESTING) {
		paths->nesting++;
		edge.stages = request_stages_so_far(paths, turn, now, &(uint64_t){ 0 });
		paths->nesting--;
	}
	if (far) {
		spec = (struct blame_spec){ &on_other_host, .object = address,
					    .detail = far->host };
		edge.stages = edge.stages ?: remote_stages(far, paths->histories, query);
	} else if (connection->is_unix ||
		   (connection->server.is_seen &&
		    (!query->served_ns || query->answered < query->asked.at + query->served_ns +
								    NOTICEABLE_FLIGHT_NS))) {
		rest = spec;
		rest.task = server ? &server->is : NULL;
		rest.is_culprit = true;
	}
	edge.blame = blames_get(paths->blames, &spec);
	edge.unfollowed = blames_get(paths->blames, &rest);
	return edge;
}

static void on_turn_began(void *context, struct turn *turn)
{
	struct request_paths *paths = context;

	turn->explanation = NEW(struct request_path);
	map_put(&paths->open, turn->id, turn);
}

static void on_turn_freed(void *context, struct turn *turn)
{
	map_remove(&((struct request_paths *)context)->open, turn->id);
	free(turn->explanation);
}

static void remember_client(struct request_paths *paths, const struct turn *turn)
{
	const struct query *query = &turn->connection->query;
	const struct first_client *earlier = &paths->clients[query->parent % CLIENTS_KEPT];
	struct first_client *place = &paths->clients[turn->id % CLIENTS_KEPT];
	struct first_client client = { .host = turn->connection->client_host };

	memcpy(client.comm, turn->client.comm, COMM_SIZE);
	if (query->is_parent_sure && earlier->turn == query->parent)
		client = *earlier;
	text_hold(client.host);
	text_release(place->host);
	*place = client;
	place->turn = turn->id;
	place->answered = 0;
}

static void note_connection(struct server_thread *thread, const struct connection *connection)
{
	thread->first_connection = thread->first_connection ?: connection->id;
	thread->has_many_connections |= thread->first_connection != connection->id;
}

static void begin_path(struct request_paths *paths, struct turn *turn, struct thread_moment here)
{
	remember_client(paths, turn);
	path_of(turn)->anchor = here;
	if (turn_is_timed(turn))
		path_of(turn)->stages = stages_until_read(paths, turn, here);
}

static void read_request(struct request_paths *paths, const struct socket_step *step,
			 struct server_thread *thread, struct thread_moment here)
{
	struct turn *turn = step->connection->turn;
	const struct server_step *last = server_last_step(thread);

	note_connection(thread, step->connection);
	if (step->is_first) {
		begin_path(paths, turn, here);
	} else if (turn->more_at && turn->may_begin_later && !path_of(turn)->open_query && last &&
		   last->woke_at > turn->read.at) {
		turn->start = turn->more_at;
		turn->read = here;
		begin_path(paths, turn, here);
	} else if (last && last->kind == STEP_READ && last->turn == turn->id) {
		return;
	} else if (turn_is_timed(turn)) {
		path_of(turn)->stages = stages_until_step(paths, turn, here, turn->more_at).stages;
		path_of(turn)->anchor = here;
	}
	server_steps_add(paths->steps, thread,
			 (struct server_step){ here.at, .turn = turn->id, .kind = STEP_READ });
}

static bool was_kept_for_news(const struct stretch_of_request *found,
			      const struct server_thread *thread, uint64_t ns)
{
	if (found->idle_ns < ns - ns / PARTS_FOR_IDLE)
		return false;
	return (ns >= LONG_POLL_NS && thread->has_many_connections) ||
	       (ns >= SHORTEST_POLL_NS && found->follows_other_request &&
		found->loop_idle_ns >= ns - ns / PARTS_FOR_AWAKE);
}

/*
 * A client that keeps several requests open, and asks again after each answer, alternates with its
 * server as if it had only one. What has set the answer off may still tell: it is a query that was
 * made for an earlier turn. After one overlap, it is enough that nothing ties it to this turn.
 */
static bool may_answer_earlier_turn(const struct request_paths *paths, const struct turn *turn,
				    const struct server_step *last)
{
	const struct answer *answer =
		last && last->kind == STEP_ANSWER ? answer_numbered(paths, last->other) : NULL;

	return (answer && answer->parents_connection == turn->connection->id &&
		answer->asked.at < turn->start && last->woke_at > turn->read.at) ||
	       (turn->series->overlaps && turn->is_untied);
}

static void send_answer(struct request_paths *paths, const struct socket_step *step,
			struct server_thread *thread, struct thread_moment here)
{
	struct turn *turn = step->connection->turn;
	struct request_path *path = path_of(turn);

	if (!path->anchor.at)
		begin_path(paths, turn, here);
	if (!step->is_first && !turn->was_full &&
	    (here.thread != path->anchor.thread ||
	     history_of(paths->histories, step->task)->slept_until > turn->last_sent))
		turn_note_pause(turn, here.at - turn->last_sent);
	if (turn_is_timed(turn)) {
		struct stretch_of_request found = stages_until_step(paths, turn, here, 0);

		uint64_t ns = here.at - (turn->last_sent ?: turn->start);

		path->stages = found.stages;
		*(step->is_first ? &turn->is_untied : &turn->has_untied_part) |=
			found.idle_ns > MAX(ns / 2, SHORTEST_UNTIED_NS);
		if (step->is_first &&
		    may_answer_earlier_turn(paths, turn, server_last_step(thread)))
			turn_note_overlap(turn, TURN_MULTIPLEXED);
		else if (was_kept_for_news(&found, thread, ns))
			turn->kind = step->is_first ? TURN_LONG_POLL : TURN_STREAM;
	}
	path->anchor = here;
	step->query->stages = turn_of_query(step->connection) == turn ? path->stages : 0;
	step->query->served_ns = step->query->stages ? here.at - turn->start : 0;
	if (paths->clients[turn->id % CLIENTS_KEPT].turn == turn->id)
		paths->clients[turn->id % CLIENTS_KEPT].answered = here.at;
	server_steps_add(paths->steps, thread,
			 (struct server_step){ here.at, .turn = turn->id, .kind = STEP_SEND });
}

/* A connection is opened for the request at hand. By the time it is open, the thread has gone on.
 */
static void ask(struct request_paths *paths, const struct socket_step *step,
		struct server_thread *thread)
{
	struct query *query = step->query;

	if (step->action == SOCKET_CONNECTING ||
	    (step->is_first && !(query->is_parent_sure && is_unanswered(paths, query->parent)))) {
		query->parent = thread->sure_turn;
		query->is_parent_sure = open_turn(paths, query->parent);
	}
	struct turn *parent = query->is_parent_sure ? open_turn(paths, query->parent) : NULL;

	if (parent)
		query->parents_connection = parent->connection->id;
	if (parent && step->connection)
		path_of(parent)->open_query = step->connection->id;
	server_steps_add(paths->steps, thread,
			 (struct server_step){ step->at, .turn = parent ? parent->id : 0,
					       .kind = STEP_ASK });
}

/* A request that was answered before its query was, has not waited for that. */
static void read_answer(struct request_paths *paths, const struct socket_step *step,
			struct server_thread *thread, struct thread_moment here)
{
	struct query *query = step->query;
	struct turn *parent = query->is_parent_sure ? open_turn(paths, query->parent) : NULL;
	struct answer *answer = &paths->answers[++paths->answer_count % ANSWERS_KEPT];

	if (parent && parent->first_sent > query->asked.at &&
	    parent->first_sent < query->first_answered)
		parent = NULL;
	query_edge_free(&answer->edge);
	*answer = (struct answer){ paths->answer_count,
				   parent ? path_of(parent)->last_answer : 0,
				   parent ? parent->id : 0,
				   query->connected,
				   query->asked,
				   here,
				   query->unread_since,
				   query_edge_of(paths, step->connection, here.at),
				   query->parents_connection };
	if (parent)
		path_of(parent)->last_answer = answer->number;
	server_steps_add(paths->steps, thread,
			 (struct server_step){ here.at, .turn = answer->parent,
					       .other = answer->number, .kind = STEP_ANSWER });
}

static void on_step(void *context, const struct socket_step *step)
{
	struct request_paths *paths = context;
	struct server_thread *thread =
		step->action == SOCKET_ANSWER_ARRIVED
			? NULL
			: server_thread_for(paths->steps, step->task,
					    step->action <= SOCKET_ANSWER_SENT);

	if (!thread)
		return;
	struct thread_moment here = { step->at,
				      (uint32_t)history_of(paths->histories, step->task)->serial };

	if (step->action == SOCKET_ACCEPTED)
		thread->has_many_connections = true;
	else if (step->action == SOCKET_REQUEST_READ)
		read_request(paths, step, thread, here);
	else if (step->action == SOCKET_ANSWER_SENT)
		send_answer(paths, step, thread, here);
	else if (step->action == SOCKET_ANSWER_READ)
		read_answer(paths, step, thread, here);
	else
		ask(paths, step, thread);
}

struct request_paths *request_paths_create(struct model *model, struct histories *histories,
					   struct blames *blames,
					   const struct remote_requests *remote)
{
	struct request_paths *paths = NEW(struct request_paths);

	*paths = (struct request_paths){
		model,
		histories,
		blames,
		server_steps_create(model),
		remote,
		.answers = xcalloc(ANSWERS_KEPT, sizeof(*paths->answers)),
		.clients = xcalloc(CLIENTS_KEPT, sizeof(*paths->clients)),
		.edge_of_query = query_edge_of,
	};
	hook_add(&model->connections->turn_began, on_turn_began, paths);
	hook_add(&model->connections->turn_freed, on_turn_freed, paths);
	hook_add(&model->connections->stepped, on_step, paths);
	return paths;
}

void request_paths_destroy(struct request_paths *paths)
{
	for (size_t i = 0; i < MIN(paths->answer_count + 1ull, ANSWERS_KEPT); i++)
		query_edge_free(&paths->answers[i].edge);
	for (size_t i = 0; i < MIN(paths->model->connections->turns + 1ull, CLIENTS_KEPT); i++)
		text_release(paths->clients[i].host);
	server_steps_destroy(paths->steps);
	map_free(&paths->open, NULL);
	free(paths->answers);
	free(paths->clients);
	free(paths);
}
