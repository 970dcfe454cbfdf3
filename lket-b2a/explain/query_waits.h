/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A client's wait for the answer to a query, which goes on in the request that this has become. */
#ifndef LKET_EXPLAIN_QUERY_WAITS_H
#define LKET_EXPLAIN_QUERY_WAITS_H

#include "explain/wait.h"

struct query_waits *query_waits_create(const struct evidence *evidence);
void query_waits_destroy(struct query_waits *waits);

/* `is_awaiting` says that its calls show the thread to wait for an answer, if none has woken it. */
void query_waits_explain(struct query_waits *waits, const struct wait *wait, bool is_awaiting);

/* For a wait on another machine that nothing else has explained. */
void query_waits_explain_rest(struct query_waits *waits, const struct wait *wait);

#endif
