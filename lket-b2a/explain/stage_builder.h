/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collects a request's stages as a walk back in time finds them, and says whom it waited behind. */
#ifndef LKET_EXPLAIN_STAGE_BUILDER_H
#define LKET_EXPLAIN_STAGE_BUILDER_H

#include "explain/request_state.h"

struct stretch_of_request {
	uint64_t stages;	    /* the request's whole list */
	uint64_t idle_ns;	    /* in the new ones, while no thread worked or waited for it */
	uint64_t loop_idle_ns;	    /* while the thread that ends them had nothing at all to do */
	bool follows_other_request; /* that thread woke to read another request */
};

struct builder {
	struct request_paths *paths;
	const struct server_steps *steps;
	const struct turn *turn;
	struct thread_moment anchor;   /* where the walk ends */
	uint64_t at;		       /* everything after this is done */
	uint32_t answer;	       /* the latest of the request's own that may be before that */
	VECTOR(struct stage) reversed; /* it holds their blames */
	struct stretch_of_request found;
};

/* The request is in `keeper`, and waits for `busy`. */
struct behind {
	const struct reason *reason;
	uint32_t keeper, busy;
};

struct builder builder_begin(struct request_paths *paths, const struct turn *turn,
			     struct thread_moment anchor, uint64_t until);

/* Appends the stages to the request's list, and frees the builder. */
struct stretch_of_request builder_finish(struct builder *builder);

/* Whether any time after `since` has no stage yet. */
static inline bool builder_lacks(const struct builder *builder, uint64_t since)
{
	return MAX(since, builder->anchor.at) < builder->at;
}

/* Each of these adds the time from its start to where the walk is, if there is any. */
void add_stage(struct builder *builder, struct stage stage);
void add_own(struct builder *builder, uint32_t thread, uint64_t since);
void add_blamed(struct builder *builder, struct stage stage, struct blame_spec spec);

/* With the name of that client, which may be NULL. */
void add_behind_one(struct builder *builder, struct behind behind, uint64_t since,
		    struct text *client);

/* With the names of the clients whose requests took much of that time. */
void add_behind(struct builder *builder, struct behind behind, uint64_t since);

#endif
