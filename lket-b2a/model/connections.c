/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/connections.h"

#include "model/addresses.h"
#include "model/threads.h"

/* A trace does not show every close, so from this many on, those that are long idle are forgotten.
 */
#define MANY_CONNECTIONS 8192
#define IDLE_LIFE_NS 60000000000
#define MOST_LISTENERS 65536

/* A longer piece of a request is likely to have the rest behind it. */
#define FULL_SEGMENT 1000

/* Even with TLS, a message that only acknowledges something is shorter than this. */
#define LONGEST_ACKNOWLEDGEMENT 64
#define SHORTEST_SILENCE_NS 1000000

#define HAS(fields, flag) (!!(NUMBER(fields, flags) & LKET_END_FLAG_##flag))

static void tell(struct connections *connections, const struct event *event,
		 struct socket_step step)
{
	step.task = step.task ?: event->task;
	step.at = event->ts;
	step.cpu = event->cpu;
	step.query = step.query ?: &step.connection->query;
	hook_run(&connections->stepped, &step);
}

static struct thread_moment moment_of(const struct task *task, const struct event *event)
{
	return (struct thread_moment){ event->ts, (uint32_t)task->serial };
}

/*
 * Many clients follow an answer with a short message that gets none, as to close a statement or to
 * open a window. That is likely if it was closer to that answer than to the next message.
 */
static bool may_only_acknowledge(uint64_t answered, uint64_t at, uint64_t bytes, uint64_t next_at)
{
	return answered && bytes < LONGEST_ACKNOWLEDGEMENT &&
	       next_at - at > MAX(at - MIN(answered, at), SHORTEST_SILENCE_NS);
}

static void end_turn(struct connections *connections, struct turn **place)
{
	struct turn *turn = *place;

	if (!turn)
		return;
	uint64_t end = turn->last_sent ?: turn->closed ?: connections->feed->now;

	turn_conclude(
		turn,
		losses_since(connections->losses, SUBJECT_ANY, turn->start) &&
			losses_between(connections->losses, SUBJECT_ANY, turn->start, end).events);
	hook_run(&connections->turn_ended, turn);
	hook_run(&connections->turn_freed, turn);
	free(turn);
	*place = NULL;
}

static void end_query(struct connections *connections, struct connection *connection)
{
	if (connection->query.asked.at) {
		hook_run(&connections->query_ended, connection);
		connection->query = (struct query){ .index = connection->query.index + 1,
						    .last_answered = connection->query.answered };
	}
}

static void connection_destroy(void *pointer)
{
	struct connection *connection = pointer;

	text_release(connection->service);
	text_release(connection->server_address);
	text_release(connection->client_address);
	text_release(connection->client_host);
	free(connection);
}

static void end_turns(struct connections *connections, struct connection *connection)
{
	end_turn(connections, &connection->turn);
	end_turn(connections, &connection->next);
}

static void forget(struct connections *connections, struct connection *connection)
{
	end_turns(connections, connection);
	end_query(connections, connection);
	connection_destroy(map_remove(&connections->by_id, connection->id));
}

static int by_age(const void *a, const void *b)
{
	const struct connection *first = *(struct connection *const *)a,
				*second = *(struct connection *const *)b;

	if (first->seen_at != second->seen_at)
		return first->seen_at < second->seen_at ? -1 : 1;
	return first->id < second->id ? -1 : 1;
}

static bool is_over(const struct connection *it, uint64_t now)
{
	bool is_awaited = it->next || (it->turn && !it->turn->first_sent);

	return ((it->client.is_closed || !it->client.is_seen) &&
		(it->server.is_closed || !it->server.is_seen)) ||
	       (!is_awaited && it->seen_at + IDLE_LIFE_NS < now);
}

static void forget_many(struct connections *connections, bool all)
{
	VECTOR(struct connection *) old = { 0 };

	map_for_each(slot, &connections->by_id)
		if (all || is_over(slot->value, connections->feed->now))
			vector_push(&old, slot->value);
	vector_sort(&old, by_age);
	vector_for_each(connection, &old)
		forget(connections, *connection);
	free(old.items);
	connections->kept = connections->by_id.count;
}

void connections_finish(struct connections *connections)
{
	forget_many(connections, true);
}

void connections_end_answered(struct connections *connections, uint64_t since)
{
	map_for_each(slot, &connections->by_id) {
		struct connection *it = slot->value;

		if (it->turn && it->turn->last_sent && it->turn->last_sent < since &&
		    !it->turn->was_full)
			end_turn(connections, &it->turn);
	}
}

static struct connection *connection_of(struct connections *connections, struct fields fields)
{
	uint64_t id = NUMBER(fields, connection);
	struct connection *connection = connections_find(connections, id);

	if (!connection) {
		if (connections->by_id.count >
		    connections->kept + MAX(connections->kept / 2, MANY_CONNECTIONS))
			forget_many(connections, false);
		map_put(&connections->by_id, id, connection = NEW(struct connection));
		*connection = (struct connection){ id, HAS(fields, UNIX) };
	}
	connection->seen_at = fields.event->ts;
	return connection;
}

static struct connection_end *end_of(struct connection *connection, struct fields fields)
{
	return HAS(fields, SERVER) ? &connection->server : &connection->client;
}

static void listening_destroy(void *listening)
{
	text_release(((struct listening *)listening)->address);
	free(listening);
}

static void find_listening(struct connections *connections, struct connection *connection,
			   uint64_t origin)
{
	connection->listening = map_get(&connections->by_origin, origin);
	if (!connection->listening && connections->by_origin.count < MOST_LISTENERS)
		map_put(&connections->by_origin, origin,
			connection->listening = NEW(struct listening));
}

static void set_user(struct connection *connection, struct connection_end *end,
		     const struct task *task)
{
	end->user = task->is.tid;
	if (end == &connection->server && connection->listening)
		connection->listening->user = task->is.tid;
}

struct task *connection_likely_reader(const struct connections *connections,
				      const struct connection *connection)
{
	return tasks_find(&connections->feed->trace->tasks,
			  connection->server.user
				  ?: (connection->listening ? connection->listening->user : 0));
}

static void name_unix(struct connection *connection, struct fields fields)
{
	struct value path = VALUE(fields, local_address);
	AUTO_FREE char *name =
		xasprintf("%s%.*s", HAS(fields, ABSTRACT) ? "@" : "",
			  path.kind ? (int)path.size : 0, path.kind ? path.text : "");

	text_replace(&connection->server_address, text_create(string_value(name)));
	text_replace(&connection->service, text_hold(connection->server_address));
}

static void name_tcp(struct connection *connection, struct fields fields)
{
	struct value own = VALUE(fields, local_address), other = VALUE(fields, address);
	uint16_t port = (uint16_t)NUMBER(fields, local_port);
	bool is_server = HAS(fields, SERVER);

	text_replace(is_server ? &connection->server_address : &connection->client_address,
		     address_with_port(own, port));
	text_replace(is_server ? &connection->client_address : &connection->server_address,
		     address_with_port(other, (uint16_t)NUMBER(fields, port)));
	if (!is_server)
		return;
	AUTO_FREE char *host = address_shortened(other);

	connection->client_host = text_create(string_value(host));
	text_replace(
		&connection->service,
		HAS(fields, WILDCARD) && own.kind
			? address_with_port(
				  string_value(memchr(own.text, ':', own.size) ? "::" : "0.0.0.0"),
				  port)
			: text_hold(connection->server_address));
}

static void learn_names(struct connections *connections, struct connection *connection,
			struct fields fields)
{
	struct connection_end *end = end_of(connection, fields);

	if (!VALUE(fields, origin).kind || end->is_traced)
		return;
	end->is_traced = true;
	(connection->is_unix ? name_unix : name_tcp)(connection, fields);
	if (!HAS(fields, SERVER))
		return;
	find_listening(connections, connection, NUMBER(fields, origin));
	if (connection->listening)
		text_replace(&connection->listening->address, text_hold(connection->service));
}

/* A client that connects and then says nothing for a while has not been kept waiting by that. */
static struct turn *begin_turn(struct connections *connections, struct connection *connection,
			       uint64_t at, bool is_unaccepted)
{
	struct turn *turn = NEW(struct turn);

	connection->turns.is_whole = connection->opened;
	is_unaccepted &= connection->opened && !connection->turns.count;
	*turn = (struct turn){ connection,
			       &connection->turns,
			       ++connections->turns,
			       connection->turns.kind,
			       connection->turns.count++,
			       is_unaccepted ? connection->opened : at,
			       .waited_for_accept = is_unaccepted,
			       .position = connection->server.sent };
	hook_run(&connections->turn_began, turn);
	return turn;
}

static void note_reader(struct turn *turn, struct task *task, const struct event *event)
{
	struct connection *connection = turn->connection;

	turn->server = task->is;
	if (turn->read.at)
		return;
	turn->read = moment_of(task, event);
	if (turn->waited_for_accept && connection->accepted.at >= turn->start)
		turn->accepted = connection->accepted;
}

/* A send that blocks may be recorded only when it is over. */
static uint64_t start_of_send(const struct connections *connections, struct task *task,
			      const struct turn *turn, uint64_t now)
{
	const struct call *call = calls_latest(connections->calls, task);

	return call && !call->is_partial && call_traffic_of(call->syscall) == TRAFFIC_SENDS &&
			       call->known_since > turn->read.at && call->known_since < now
		       ? call->known_since
		       : now;
}

static void send_answer(struct connections *connections, struct connection *connection,
			struct task *task, const struct event *event)
{
	struct turn *turn = connection->turn;

	if (!turn)
		return;
	note_reader(turn, task, event);
	if (connection->next || turn->has_read_late)
		turn_note_overlap(turn, TURN_PIPELINED);
	tell(connections, event,
	     (struct socket_step){ SOCKET_ANSWER_SENT, task, .connection = connection,
				   .is_first = !turn->first_sent });
	turn->first_sent = turn->first_sent ?: start_of_send(connections, task, turn, event->ts);
	turn->last_sent = connection->last_answered = event->ts;
	turn->answer_bytes =
		number_if(!connection->is_unix, connection->server.sent - turn->position);
}

static void send_query(struct connections *connections, struct connection *connection,
		       struct task *task, const struct event *event, uint32_t sent_before)
{
	struct query *query = &connection->query;

	if (query->first_answered)
		end_query(connections, connection);
	bool is_first = !query->asked.at ||
			may_only_acknowledge(query->last_answered, query->asked.at,
					     sent_before - query->sent_before, event->ts);

	if (is_first) {
		query->sent_before = sent_before;
		query->asked = moment_of(task, event);
		query->client = task->is;
		query->position = connection->client.received;
	}
	tell(connections, event,
	     (struct socket_step){ SOCKET_QUERY_SENT, task, .connection = connection,
				   .is_first = is_first });
}

/* `sent` is the end's count after it. */
static void note_send(struct connections *connections, struct connection *connection,
		      struct connection_end *end, struct task *task, const struct event *event,
		      uint32_t sent)
{
	/* Some servers speak first. */
	if (end == &connection->server && !connection->turns.count && connection->opened)
		connection->turn = begin_turn(connections, connection, event->ts, true);
	uint32_t sent_before = end->sent;

	end->sent = sent;
	end->is_seen = true;
	set_user(connection, end, task);
	if (end == &connection->server)
		send_answer(connections, connection, task, event);
	else
		send_query(connections, connection, task, event, sent_before);
}

static bool is_later(uint32_t count, uint32_t known)
{
	return (int32_t)(count - known) > 0;
}

/* On one machine, a packet usually arrives while its sender is still in the call. */
static void infer_peers_send(struct connections *connections, struct connection *connection,
			     struct fields fields)
{
	struct connection_end *peer =
		HAS(fields, SERVER) ? &connection->client : &connection->server;
	struct task *task = fields.event->task;
	const struct task *user = tasks_find(&connections->feed->trace->tasks, peer->user);

	if (peer->is_seen && is_later(NUMBER32(fields, received), peer->sent) && task->is.tid &&
	    fields.event->context == LKET_IN_SOFTIRQ &&
	    (user ? user->is.pid == task->is.pid : !is_kernel_thread(&task->is)))
		note_send(connections, connection, peer, task, fields.event,
			  NUMBER32(fields, received));
}

/* Takes over the counts of an event that is no send. Returns how many bytes are new. */
static uint32_t catch_up(struct connections *connections, struct connection *connection,
			 struct fields fields)
{
	struct connection_end *end = end_of(connection, fields);
	struct task *user = tasks_find(&connections->feed->trace->tasks, end->user);
	uint32_t received = NUMBER32(fields, received), sent = NUMBER32(fields, sent);
	uint32_t news = !end->is_seen			    ? FULL_SEGMENT * HAS(fields, UNREAD)
			: is_later(received, end->received) ? received - end->received
							    : 0;

	/* TCP may hold a small further part back, with no event. That was sent long before now. */
	bool has_begun =
		HAS(fields, SERVER)
			? connection->turn && connection->turn->first_sent && !connection->next
			: connection->query.asked.at && !connection->query.first_answered;

	if (user && is_later(sent, end->sent) && !has_begun && !end->is_closed)
		note_send(connections, connection, end, user, fields.event, sent);
	if (news || !end->is_seen)
		end->received = received;
	if (is_later(sent, end->sent) || !end->is_seen)
		end->sent = sent;
	end->is_seen = true;
	return news;
}

static void arrive_at_server(struct connections *connections, struct connection *connection,
			     struct fields fields, uint32_t bytes, bool is_counted)
{
	struct turn *turn = connection->next ?: connection->turn;

	if (!turn || turn->first_sent) {
		turn = connection->next = begin_turn(connections, connection, fields.event->ts,
						     HAS(fields, UNACCEPTED));
		if (connection->turn && connection->server.has_unread && !connection->is_unix)
			turn_note_overlap(turn, TURN_PIPELINED);
		turn->client = connection->query.client;
		turn->request_bytes = number_if(is_counted, 0);
	} else if (turn->read.at && !turn->more_at) {
		turn->more_at = fields.event->ts;
		turn->may_begin_later =
			may_only_acknowledge(connection->last_answered, turn->start,
					     turn->request_bytes.number, turn->more_at);
	}
	turn->messages += !turn->messages || connection->last_piece < FULL_SEGMENT;
	turn->request_bytes.number += turn->request_bytes.kind ? bytes : 0;
	connection->last_piece = bytes;
	connection->server.has_unread = true;
}

static void arrive_at_client(struct connections *connections, struct connection *connection,
			     const struct event *event)
{
	struct query *query = &connection->query;
	bool is_first = !query->first_answered;

	if (!query->asked.at)
		return;
	query->first_answered = query->first_answered ?: event->ts;
	query->unread_since = query->unread_since ?: event->ts;
	query->answered = event->ts;
	tell(connections, event,
	     (struct socket_step){ SOCKET_ANSWER_ARRIVED, .connection = connection,
				   .is_first = is_first });
}

/* A Unix connection has the id of one that has been closed before it. */
static struct connection *open_unix(struct connections *connections, struct fields fields)
{
	struct connection *old = connections_find(connections, NUMBER(fields, connection));

	if (old)
		forget(connections, old);
	struct connection *connection = connection_of(connections, fields);

	connection->opened = fields.event->ts;
	connection->client.is_seen = connection->server.is_seen = true;
	find_listening(connections, connection, NUMBER(fields, origin));
	return connection;
}

static void arrive_on_unix(struct connections *connections, struct fields fields)
{
	struct connection *connection = connection_of(connections, fields);
	struct connection_end *sender =
		HAS(fields, SERVER) ? &connection->client : &connection->server;

	sender->has_unread = HAS(fields, UNREAD);
	note_send(connections, connection, sender, fields.event->task, fields.event, 0);
	end_of(connection, fields)->is_seen = true;
	if (!HAS(fields, SERVER) && connection->turn)
		connection->turn->was_full = HAS(fields, FULL);
	if (!HAS(fields, SERVER))
		arrive_at_client(connections, connection, fields.event);
	else if (!HAS(fields, TAKEN))
		arrive_at_server(connections, connection, fields, HAS(fields, FULL) * FULL_SEGMENT,
				 false);
}

static void note_hang_up(struct connection *connection, uint64_t at)
{
	struct turn *turns[] = { connection->turn, connection->next };

	for (size_t i = 0; i < ARRAY_SIZE(turns); i++)
		if (turns[i] && !turns[i]->closed)
			turns[i]->closed = at;
}

static void on_arrival(void *context, struct fields fields)
{
	struct connections *connections = context;

	if (HAS(fields, OPENED)) {
		open_unix(connections, fields);
		return;
	}
	if (HAS(fields, UNIX)) {
		arrive_on_unix(connections, fields);
		return;
	}
	struct connection *connection = connection_of(connections, fields);

	infer_peers_send(connections, connection, fields);
	bool was_seen = end_of(connection, fields)->is_seen;
	uint32_t bytes = catch_up(connections, connection, fields);

	if (bytes && !HAS(fields, SERVER))
		arrive_at_client(connections, connection, fields.event);
	else if (bytes && !connection->server.is_closed)
		arrive_at_server(connections, connection, fields, bytes, was_seen);
	if (HAS(fields, SERVER) && HAS(fields, FINISHED))
		note_hang_up(connection, fields.event->ts);
}

/*
 * Data that is read after the answer, but came before it, may be a part of the request that the
 * server had no use for. It was another request only if the server then sends again.
 */
static void read_request(struct connections *connections, struct connection *connection,
			 struct fields fields)
{
	const struct event *event = fields.event;
	bool is_answered = connection->turn && connection->turn->first_sent;

	if (!connection->next && is_answered && connection->server.has_unread) {
		connection->turn->has_read_late = true;
		return;
	}
	/* Its arrival was before the trace, or it was taken before that could be recorded. */
	if (!connection->next && (is_answered || !connection->turn)) {
		connection->next = begin_turn(connections, connection, event->ts, false);
		if (!connection->next->index && !connection->opened)
			connection->next->kind = TURN_PARTIAL;
	}
	bool is_first = connection->next;

	if (is_first) {
		bool overlaps = connection->turn && connection->turn->kind == TURN_PIPELINED;

		end_turn(connections, &connection->turn);
		connection->turn = connection->next;
		connection->next = NULL;
		if (overlaps && connection->turn->kind == TURN_REQUEST)
			connection->turn->kind = TURN_PIPELINED;
	}
	note_reader(connection->turn, event->task, event);
	tell(connections, event,
	     (struct socket_step){ SOCKET_REQUEST_READ, .connection = connection,
				   .is_first = is_first });
	connection->turn->more_at = 0;
}

static void on_read(void *context, struct fields fields)
{
	struct connections *connections = context;
	struct connection *connection = connection_of(connections, fields);
	struct connection_end *end = end_of(connection, fields);

	learn_names(connections, connection, fields);
	catch_up(connections, connection, fields);
	set_user(connection, end, fields.event->task);
	if (HAS(fields, SERVER) && !end->is_closed) {
		read_request(connections, connection, fields);
	} else if (!HAS(fields, SERVER) && connection->query.unread_since) {
		tell(connections, fields.event,
		     (struct socket_step){ SOCKET_ANSWER_READ, .connection = connection });
		connection->query.unread_since = 0;
		connection->query.read_at = fields.event->ts;
	}
	/* On a Unix socket, only a send says what is left. */
	end->has_unread = HAS(fields, UNREAD) || (end->has_unread && connection->is_unix &&
						  connection->turn && connection->turn->first_sent);
}

static void on_send(void *context, struct fields fields)
{
	struct connections *connections = context;
	struct connection *connection = connection_of(connections, fields);
	struct connection_end *end = end_of(connection, fields);

	learn_names(connections, connection, fields);
	if (!end->is_seen)
		end->received = NUMBER32(fields, received);
	if (!end->is_seen || is_later(NUMBER32(fields, sent), end->sent))
		note_send(connections, connection, end, fields.event->task, fields.event,
			  NUMBER32(fields, sent));
	if (HAS(fields, SERVER) && connection->turn)
		connection->turn->was_full = HAS(fields, FULL);
}

static void on_connecting(struct connections *connections, struct fields fields)
{
	struct query *query = NEW(struct query);

	/* An attempt that fails has no further event. */
	if (connections->connecting.count == MOST_LISTENERS)
		map_free(&connections->connecting, free);
	query->connected = moment_of(fields.event->task, fields.event);
	free(map_put(&connections->connecting, NUMBER(fields, origin), query));
	tell(connections, fields.event, (struct socket_step){ SOCKET_CONNECTING, .query = query });
}

static void on_opened(struct connections *connections, struct connection *connection,
		      struct fields fields)
{
	if (HAS(fields, SERVER)) {
		connection->opened = fields.event->ts;
		find_listening(connections, connection, NUMBER(fields, origin));
		return;
	}
	AUTO_FREE struct query *begun =
		map_remove(&connections->connecting, NUMBER(fields, origin));

	if (begun)
		connection->query = *begun;
}

static void on_state(void *context, struct fields fields)
{
	struct connections *connections = context;

	if (HAS(fields, CONNECTING)) {
		on_connecting(connections, fields);
		return;
	}
	struct connection *connection = connection_of(connections, fields);

	/* The server was so quick that the connection's arrival has no event. */
	if (HAS(fields, UNIX) && (connection->accepted.at || connection->turn))
		connection = open_unix(connections, fields);
	catch_up(connections, connection, fields);
	if (HAS(fields, OPENED)) {
		on_opened(connections, connection, fields);
	} else if (HAS(fields, ACCEPTED)) {
		connection->accepted = moment_of(fields.event->task, fields.event);
		set_user(connection, &connection->server, fields.event->task);
		tell(connections, fields.event,
		     (struct socket_step){ SOCKET_ACCEPTED, .connection = connection });
	} else if (HAS(fields, CLOSED)) {
		end_of(connection, fields)->is_closed = true;
		if (HAS(fields, SERVER)) {
			note_hang_up(connection, fields.event->ts);
			end_turns(connections, connection);
		}
	}
}

struct connections *connections_create(struct calls *calls)
{
	static const struct subscription events[] = { { LKET_ID_SOCKET_STATE, on_state },
						      { LKET_ID_SOCKET_ARRIVE, on_arrival },
						      { LKET_ID_SOCKET_READ, on_read },
						      { LKET_ID_SOCKET_SEND, on_send },
						      { 0 } };
	struct connections *connections = NEW(struct connections);

	*connections = (struct connections){ .feed = calls->feed,
					     .losses = calls->losses,
					     .calls = calls };
	feed_subscribe(calls->feed, events, connections);
	return connections;
}

void connections_destroy(struct connections *connections)
{
	map_free(&connections->by_id, connection_destroy);
	map_free(&connections->by_origin, listening_destroy);
	map_free(&connections->connecting, free);
	free(connections->stepped.items);
	free(connections->turn_began.items);
	free(connections->turn_ended.items);
	free(connections->turn_freed.items);
	free(connections->query_ended.items);
	free(connections);
}
