/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is remembered of the requests and queries that are going on, for finding their stages. */
#ifndef LKET_EXPLAIN_REQUEST_STATE_H
#define LKET_EXPLAIN_REQUEST_STATE_H

#include "explain/remote_requests.h"
#include "explain/server_steps.h"
#include "explain/stages.h"

/* How many of the latest are remembered. */
#define ANSWERS_KEPT 16384
#define CLIENTS_KEPT 65536

/* What a turn has as its explanation. */
struct request_path {
	uint64_t stages;
	struct thread_moment anchor; /* its latest read or send, up to which those go */
	uint32_t last_answer;	     /* to a query that was surely for it, or 0 */
	uint64_t open_query;	     /* the connection of the latest such query, or 0 */
};

/* How a client's wait for a query is followed. It holds its blames. */
struct query_edge {
	uint64_t stages; /* 0 if the other side is not known */
	struct blame *blame, *unfollowed;
};

/* One part of a query's answer, which a server's thread has read. */
struct answer {
	uint32_t number, previous; /* the latter is of the same request */
	uint32_t parent;	   /* 0 unless it is sure */
	struct thread_moment connected, asked, read;
	uint64_t arrived;
	struct query_edge edge;
	uint64_t parents_connection; /* as its query has it */
};

/* For whom a request is, through any proxies. */
struct first_client {
	uint32_t turn;
	uint64_t answered;
	char comm[COMM_SIZE + 1]; /* empty if it is not on this machine */
	struct text *host;
};

struct request_paths {
	struct model *model;
	struct histories *histories;
	struct blames *blames;
	struct server_steps *steps;
	const struct remote_requests *remote; /* may be NULL */
	struct map open;		      /* turns, by id */
	struct answer *answers;
	uint32_t answer_count;
	struct first_client *clients;

	/* A request that is not answered yet may wait for a query that is not either, and so on. */
	struct query_edge (*edge_of_query)(struct request_paths *paths,
					   const struct connection *connection, uint64_t now);
	int nesting;
};

/* NULL if it is forgotten. */
static inline const struct answer *answer_numbered(const struct request_paths *paths,
						   uint32_t number)
{
	const struct answer *answer = &paths->answers[number % ANSWERS_KEPT];

	return number && answer->number == number ? answer : NULL;
}

static inline void query_edge_free(struct query_edge *edge)
{
	blame_release(edge->blame);
	blame_release(edge->unfollowed);
}

#endif
