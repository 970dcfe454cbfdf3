/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows both ends of each connection through the socket events, and cuts its traffic into turns.
 *
 * A send may be recorded as it returns, which is after its data has arrived, and can be after the
 * peer has replied. But each event of TCP has its end's counts of bytes. So a send is taken from
 * whichever event first shows it.
 */
#ifndef LKET_MODEL_CONNECTIONS_H
#define LKET_MODEL_CONNECTIONS_H

#include "model/calls.h"
#include "model/turns.h"

struct connection_end {
	bool is_seen, is_closed, has_unread;
	bool is_traced; /* so its addresses are known */
	uint32_t received, sent;
	uint32_t user; /* the tid that has last read, sent or accepted, or 0 */
};

/* What a listening address has been seen to be. */
struct listening {
	struct text *address; /* NULL until a traced task has served it */
	uint32_t user;
};

struct connection {
	uint64_t id;
	bool is_unix;
	struct connection_end client, server;
	uint64_t seen_at;

	/* Each is NULL until a traced task has used it. The host has no port. */
	struct text *service, *server_address, *client_address, *client_host;
	struct listening *listening; /* NULL if it was opened before the trace */

	uint64_t opened; /* at the server, or 0 */
	struct thread_moment accepted;

	struct turn_series turns;
	uint64_t last_answered; /* when the server last sent, or 0 */
	uint32_t last_piece;	/* the size of the latest arrival at the server */

	struct turn *turn, *next; /* the latter has arrived, and is not read yet */
	struct query query;	  /* the latest; its `asked` is 0 before the first */
};

enum socket_action {
	SOCKET_ACCEPTED,
	SOCKET_REQUEST_READ,
	SOCKET_ANSWER_SENT, /* the turn's `last_sent` is still that of the part before */
	SOCKET_CONNECTING,  /* it has a query, but no connection yet */
	SOCKET_QUERY_SENT,
	SOCKET_ANSWER_ARRIVED, /* the task is whichever ran then */
	SOCKET_ANSWER_READ,
};

struct socket_step {
	enum socket_action action;
	struct task *task;
	uint64_t at;
	uint32_t cpu;
	struct connection *connection;
	struct query *query;
	bool is_first; /* of its kind in the turn or the query */
};

struct connections {
	HOOK(const struct socket_step) stepped;
	HOOK(struct turn) turn_began, turn_ended, turn_freed;
	HOOK(const struct connection) query_ended;

	struct feed *feed;
	const struct losses *losses;
	struct calls *calls;
	struct map by_id, by_origin; /* the latter has what listens */
	struct map connecting;	     /* queries, by the origin of their sockets */
	size_t kept;		     /* when the idle ones were last forgotten */
	uint32_t turns;
};

struct connections *connections_create(struct calls *calls);
void connections_destroy(struct connections *connections);

static inline struct connection *connections_find(const struct connections *connections,
						  uint64_t id)
{
	return map_get(&connections->by_id, id);
}

/* The address on which its server listens. NULL unless a traced task serves there. */
static inline struct text *connection_service(const struct connection *connection)
{
	return connection->service
		       ?: (connection->listening ? connection->listening->address : NULL);
}

/* Ends the turns whose answers have had no further part since then. */
void connections_end_answered(struct connections *connections, uint64_t since);

/* Ends every turn and every query, from the connection that has been quiet for longest. */
void connections_finish(struct connections *connections);

/* The thread that would read what arrives at the server, or NULL. */
struct task *connection_likely_reader(const struct connections *connections,
				      const struct connection *connection);

#endif
