/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/story.h"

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

/* The list has as many blames as it may, and not this one. */
static void add_in_place_of_smallest(share_list *shares, struct share share)
{
	struct share *smallest = &share;

	vector_for_each(other, shares)
		if (other->ns < smallest->ns && other->blame != bare_of(other->blame))
			smallest = other;
	struct share demoted = { smallest->ns, bare_of(smallest->blame) };

	if (smallest != &share) {
		blame_release(smallest->blame);
		*smallest = (struct share){ share.ns, blame_hold(share.blame), share.requests };
	}
	shares_add(shares, demoted);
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

static void drop_edges(struct story *story)
{
	while (story->edges.count)
		blame_release(story->edges.items[--story->edges.count].blame);
}

void story_begin(struct story *story, uint64_t start, uint64_t end)
{
	shares_clear(&story->stretches);
	drop_edges(story);
	story->start = story->at = start;
	story->end = MAX(start, end);
	story->device = 0;
	story->has_sums = false;
}

void story_free(struct story *story)
{
	shares_free(&story->stretches);
	drop_edges(story);
	free(story->edges.items);
	*story = (struct story){ story->blames };
}

void story_add_edge(struct story *story, struct edge edge)
{
	vector_push(&story->edges, edge);
	story->stretches.items[story->stretches.count - 1].edge = (uint32_t)story->edges.count;
}

/* Takes over the hold on the blame. */
static void add(struct story *story, uint64_t until, struct blame *blame, uint32_t requests)
{
	until = MIN(until, story->end);
	vector_push(&story->stretches, (struct share){ until - story->at, blame, requests });
	story->at = until;
}

void story_tell(struct story *story, uint64_t until, const struct clue *clue)
{
	if (story_lacks(story, until))
		add(story, until, blames_get(story->blames, clue), clue->requests);
}

void story_retell(struct story *story, uint64_t until, struct blame *blame, uint32_t requests)
{
	if (story_lacks(story, until))
		add(story, until, blame_hold(blame), requests);
}

void share_wrap(struct share *share, struct blames *blames, struct clue clue)
{
	struct blame *inner = share->blame;
	enum cause cause = blame_cause(inner);

	if (cause == CAUSE_MEMORY && clue.reason->cause == CAUSE_MEMORY)
		return;
	if (cause != CAUSE_SLEEP && cause != CAUSE_RUNNING && cause != CAUSE_UNKNOWN)
		clue.task_did = inner;
	share->blame = blames_get(blames, &clue);
	share->edge = 0;
	blame_release(inner);
}

void story_wrap(struct story *story, size_t first, struct clue clue)
{
	for (size_t i = first; i < story->stretches.count; i++)
		share_wrap(&story->stretches.items[i], story->blames, clue);
}

const struct reason *reason_for_holes(const struct losses *losses, bool waits)
{
	if (losses->has_lost)
		return waits ? &lost_in_wait : &lost_events;
	return waits ? &left_out_in_wait : &left_out;
}

static void keep_stretch(struct story *story, uint64_t until, struct share stretch)
{
	if (!story_lacks(story, until))
		return;
	story_retell(story, until, stretch.blame, stretch.requests);
	story->stretches.items[story->stretches.count - 1].edge = stretch.edge;
}

void story_blot_out(struct story *story, const struct losses *losses, uint64_t since,
		    uint64_t until)
{
	share_list told = story->stretches;
	uint64_t end = story->at = story->start;

	story->stretches = (share_list){ 0 };
	vector_for_each(stretch, &told) {
		bool waits = blame_activity(stretch->blame) == ACTIVITY_WAITING;
		struct share after = *stretch;

		after.requests *= !story_lacks(story, since);
		end += stretch->ns;
		keep_stretch(story, MIN(since, end), *stretch);
		TELL(story, MIN(until, end), reason_for_holes(losses, waits));
		keep_stretch(story, end, after);
	}
	shares_free(&told);
}
