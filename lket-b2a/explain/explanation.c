/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/explanation.h"

static const struct reason lost_events = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
					   "events were lost" };
static const struct reason lost_in_wait = { CAUSE_UNKNOWN, ACTIVITY_WAITING, NULL,
					    "events were lost" };
static const struct reason left_out = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
					"the script left events out" };
static const struct reason left_out_in_wait = { CAUSE_UNKNOWN, ACTIVITY_WAITING, NULL,
						"the script left events out" };
const struct reason before_trace = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
				     "it was before the trace began" };
const struct reason wait_before_trace = { CAUSE_UNKNOWN, ACTIVITY_WAITING, "%d",
					  "it waited for an I/O[ on %d] before the trace began" };

void shares_clear(share_list *shares)
{
	vector_for_each(share, shares)
		blame_release(share->blame);
	shares->count = 0;
}

void shares_free(share_list *shares)
{
	shares_clear(shares);
	free(shares->items);
	*shares = (share_list){ 0 };
}

static struct blame *bare_of(const struct blame *blame)
{
	return blame_bare(blame_cause(blame), blame_activity(blame));
}

/* What follows the first MOST_BLAMES are sums of the shares that had no room there. */
static void add_to_rest(share_list *shares, uint64_t ns, struct blame *blame)
{
	struct blame *less = blame->rootless && shares->count < 2 * MOST_BLAMES ? blame->rootless
										: bare_of(blame);

	vector_for_each(sum, shares) {
		if (sum->blame->key == less->key) {
			sum->ns += ns;
			return;
		}
	}
	vector_push(shares, (struct share){ ns, blame_hold(less) });
}

/* The list has as many blames as it may, and not this one. */
static void add_in_place_of_smallest(share_list *shares, struct share share)
{
	struct share *smallest = &share;

	for (struct share *other = shares->items; other < shares->items + MOST_BLAMES; other++)
		if (other->ns < smallest->ns && other->blame != bare_of(other->blame))
			smallest = other;
	struct share demoted = *smallest;

	blame_hold(share.blame);
	*smallest = share;
	add_to_rest(shares, demoted.ns, demoted.blame);
	blame_release(demoted.blame);
}

void shares_add_new(share_list *shares, uint64_t ns, struct blame *blame, uint32_t requests)
{
	struct share share = { ns, blame, requests };

	if (shares->count >= MOST_BLAMES && share.blame != bare_of(share.blame))
		add_in_place_of_smallest(shares, share);
	else
		vector_push(shares,
			    (struct share){ share.ns, blame_hold(share.blame), share.requests });
}

static void drop_edges(struct explanation *explanation)
{
	while (explanation->edges.count)
		blame_release(explanation->edges.items[--explanation->edges.count].blame);
}

void explanation_begin(struct explanation *explanation, uint64_t start, uint64_t end)
{
	shares_clear(&explanation->stretches);
	drop_edges(explanation);
	explanation->start = explanation->at = start;
	explanation->end = MAX(start, end);
	explanation->device = 0;
	explanation->has_sums = false;
}

void explanation_free(struct explanation *explanation)
{
	shares_free(&explanation->stretches);
	drop_edges(explanation);
	free(explanation->edges.items);
	*explanation = (struct explanation){ explanation->blames };
}

void explanation_add_edge(struct explanation *explanation, struct edge edge)
{
	vector_push(&explanation->edges, edge);
	explanation->stretches.items[explanation->stretches.count - 1].edge =
		(uint32_t)explanation->edges.count;
}

/* Takes over the hold on the blame. */
static void add(struct explanation *explanation, uint64_t until, struct blame *blame,
		uint32_t requests)
{
	until = MIN(until, explanation->end);
	vector_push(&explanation->stretches,
		    (struct share){ until - explanation->at, blame, requests });
	explanation->at = until;
}

void explanation_add(struct explanation *explanation, uint64_t until, const struct blame_spec *spec)
{
	if (explanation_lacks(explanation, until))
		add(explanation, until, blames_get(explanation->blames, spec), spec->requests);
}

void explanation_add_blame(struct explanation *explanation, uint64_t until, struct blame *blame,
			   uint32_t requests)
{
	if (explanation_lacks(explanation, until))
		add(explanation, until, blame_hold(blame), requests);
}

void share_wrap(struct share *share, struct blames *blames, struct blame_spec spec)
{
	struct blame *inner = share->blame;
	enum cause cause = blame_cause(inner);

	if (cause == CAUSE_MEMORY && spec.reason->cause == CAUSE_MEMORY)
		return;
	if (cause != CAUSE_SLEEP && cause != CAUSE_RUNNING && cause != CAUSE_UNKNOWN)
		spec.task_did = inner;
	share->blame = blames_get(blames, &spec);
	share->edge = 0;
	blame_release(inner);
}

void explanation_wrap(struct explanation *explanation, size_t first, struct blame_spec spec)
{
	for (size_t i = first; i < explanation->stretches.count; i++)
		share_wrap(&explanation->stretches.items[i], explanation->blames, spec);
}

const struct reason *reason_for_holes(const struct losses *losses, bool waits)
{
	if (losses->has_lost)
		return waits ? &lost_in_wait : &lost_events;
	return waits ? &left_out_in_wait : &left_out;
}

static void keep_stretch(struct explanation *explanation, uint64_t until, struct share stretch)
{
	if (!explanation_lacks(explanation, until))
		return;
	explanation_add_blame(explanation, until, stretch.blame, stretch.requests);
	explanation->stretches.items[explanation->stretches.count - 1].edge = stretch.edge;
}

void explanation_mark_lost(struct explanation *explanation, const struct losses *losses,
			   uint64_t since, uint64_t until)
{
	share_list explained = explanation->stretches;
	uint64_t end = explanation->at = explanation->start;

	explanation->stretches = (share_list){ 0 };
	vector_for_each(stretch, &explained) {
		bool waits = blame_activity(stretch->blame) == ACTIVITY_WAITING;
		struct share after = *stretch;

		after.requests *= !explanation_lacks(explanation, since);
		end += stretch->ns;
		keep_stretch(explanation, MIN(since, end), *stretch);
		EXPLAIN(explanation, MIN(until, end), reason_for_holes(losses, waits));
		keep_stretch(explanation, end, after);
	}
	shares_free(&explained);
}
