/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The critical paths of the requests that came from other machines, kept beyond their traces.
 *
 * A query finds its request by the connection's id and the position in its stream. No clocks are
 * compared: the request's path is laid into the middle of the client's wait, and what is left on
 * both sides is the network's.
 */
#ifndef LKET_EXPLAIN_REMOTE_REQUESTS_H
#define LKET_EXPLAIN_REMOTE_REQUESTS_H

#include "explain/walk.h"
#include "model/connections.h"

struct remote_request {
	struct text *host;
	uint64_t first_byte_ns;
	size_t count;
	struct remote_part {
		uint32_t leaf; /* its id in the tree */
		uint64_t ns;
	} parts[]; /* from the latest to the earliest */
};

/* A zeroed one is empty. */
struct remote_requests {
	struct path_tree tree; /* whose actors and calls are these copies */
	struct map actors, calls, hosts;
	struct map by_query;
	VECTOR(struct remote_part) walked;
};

void remote_requests_free(struct remote_requests *remote);

/* Walks the turn's path, and keeps it. `question` lacks only its `take` and its `context`. */
void remote_requests_add(struct remote_requests *remote, struct walker *walker,
			 struct question question, const struct turn *turn, const char *host);

/* For the connection's latest query. NULL if there is none, or `remote` is NULL. */
const struct remote_request *remote_request_of(const struct remote_requests *remote,
					       const struct connection *connection);

uint64_t remote_stages(const struct remote_request *request, struct histories *histories,
		       const struct query *query);

#endif
