/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps the stages of every request on the machine up to its latest read or send, and gives each
 * query those of the request that it has become, here or in another machine's trace.
 */
#ifndef LKET_EXPLAIN_REQUEST_PATHS_H
#define LKET_EXPLAIN_REQUEST_PATHS_H

#include "explain/request_state.h"

struct request_paths *request_paths_create(struct model *model, struct histories *histories,
					   struct blames *blames,
					   const struct remote_requests *remote);
void request_paths_destroy(struct request_paths *paths);

/* For the connection's latest query, up to `now` if that has no answer yet. */
struct query_edge query_edge_of(struct request_paths *paths, const struct connection *connection,
				uint64_t now);

/*
 * The stages of a turn that has no answer yet, or 0 if nobody is known to serve it. Sets for how
 * much of the time the server has kept it with nothing to do.
 */
uint64_t request_stages_so_far(struct request_paths *paths, const struct turn *turn, uint64_t now,
			       uint64_t *idle_ns);

/* A server that is idle for all but such a part of a request's time is only keeping it. */
#define PARTS_FOR_IDLE 10

#endif
