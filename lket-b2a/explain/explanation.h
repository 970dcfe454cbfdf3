/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An explanation covers one period of a thread's time, stretch after stretch. It can only be added
 * to at its end, so it has no gap and no overlap, and causes add up to a duration exactly.
 */
#ifndef LKET_EXPLAIN_EXPLANATION_H
#define LKET_EXPLAIN_EXPLANATION_H

#include "explain/edge.h"
#include "model/losses.h"

/* A stretch of time, or a sum of stretches, with one blame. */
struct share {
	uint64_t ns;
	struct blame *blame;
	uint32_t requests; /* how many it waited behind, if that is the cause */
	uint32_t edge;	   /* from 1, among those of its explanation; or 0 */
};

/* It holds its blames. */
typedef VECTOR(struct share) share_list;

void shares_clear(share_list *shares);
void shares_free(share_list *shares);

/* Beyond this many blames in a sum, the smallest keep only their cause. */
#define MOST_BLAMES 24

void shares_add_new(share_list *shares, uint64_t ns, struct blame *blame, uint32_t requests);

/* Adds to the share with the same blame, if there is one. */
static inline void shares_add(share_list *shares, struct share share)
{
	vector_for_each(sum, shares) {
		if (sum->blame->key == share.blame->key) {
			sum->ns += share.ns;
			sum->requests += share.requests;
			return;
		}
	}
	shares_add_new(shares, share.ns, share.blame, share.requests);
}

struct explanation {
	struct blames *blames;
	share_list stretches;
	uint64_t start, at, end;   /* it reaches up to `at` */
	uint32_t device;	   /* at the bottom of the last I/O in it, or 0 */
	VECTOR(struct edge) edges; /* it holds their blames */
	bool has_sums;		   /* some stretches are sums, in no order of time */
};

void explanation_begin(struct explanation *explanation, uint64_t start, uint64_t end);
void explanation_free(struct explanation *explanation);

/* Gives the edge to the last stretch, and takes over the hold on its blame. */
void explanation_add_edge(struct explanation *explanation, struct edge edge);

static inline const struct edge *explanation_edge(const struct explanation *explanation,
						  const struct share *share)
{
	return &explanation->edges.items[share->edge - 1];
}

/* Whether any time before `until` is still unexplained. */
static inline bool explanation_lacks(const struct explanation *explanation, uint64_t until)
{
	return MIN(until, explanation->end) > explanation->at;
}

/* Both explain what is still unexplained before `until`, if anything is. */
void explanation_add(struct explanation *explanation, uint64_t until,
		     const struct blame_spec *spec);
void explanation_add_blame(struct explanation *explanation, uint64_t until, struct blame *blame,
			   uint32_t requests);

#define EXPLAIN(explanation, until, ...)                                                           \
	explanation_add(explanation, until, &(struct blame_spec){ __VA_ARGS__ })

/* Puts the time down to `spec`. Its blame so far becomes the root, if that says anything. */
void share_wrap(struct share *share, struct blames *blames, struct blame_spec spec);

/* The same for the stretches from that one on. */
void explanation_wrap(struct explanation *explanation, size_t first, struct blame_spec spec);

/* Takes back what it has said of the time between the two, where events were lost. */
void explanation_mark_lost(struct explanation *explanation, const struct losses *losses,
			   uint64_t since, uint64_t until);

/* That events were lost or, if none was, that a script left them out. */
const struct reason *reason_for_holes(const struct losses *losses, bool waits);

/* What no explainer can know: as a wait, and for when not even that is known. */
extern const struct reason before_trace, wait_before_trace;

#endif
