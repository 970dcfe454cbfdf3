/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/story.h"

/* Every thread may remember this much, whatever room is left. */
#define SMALL_HISTORY 16
#define LARGEST_HISTORY 8192

static void clear(share_list *list)
{
	vector_for_each(share, list)
		text_release(share->blame);
	list->count = 0;
}

static bool is_same(const struct share *a, const struct share *b)
{
	return a->cause == b->cause &&
	       (a->blame == b->blame || text_key(a->blame) == text_key(b->blame));
}

static void absorb(struct share *sum, const struct share *share)
{
	sum->ns += share->ns;
	sum->requests += share->requests;
}

void story_begin(struct story *story, uint64_t start, uint64_t end)
{
	clear(&story->stretches);
	story->start = story->at = start;
	story->end = MAX(start, end);
}

void story_free(struct story *story)
{
	clear(&story->stretches);
	free(story->stretches.items);
}

void story_tell(struct story *story, uint64_t until, struct share why)
{
	until = MIN(until, story->end);
	if (until <= story->at) {
		text_release(why.blame);
		return;
	}
	why.ns = until - story->at;
	story->at = until;
	vector_push(&story->stretches, why);
}

static size_t room_taken(uint32_t capacity)
{
	return capacity > SMALL_HISTORY ? capacity : 0;
}

void history_free(struct history *history, size_t *room)
{
	for (uint32_t age = 0; age < history->count; age++)
		text_release(history_at(history, age)->blame);
	*room += room_taken(history->capacity);
	free(history->stretches);
	*history = (struct history){ 0 };
}

static void grow(struct history *history, size_t *room)
{
	uint32_t capacity = MAX(4, 2 * history->capacity);
	size_t more = room_taken(capacity) - room_taken(history->capacity);

	if (capacity > LARGEST_HISTORY || more > *room)
		return;
	struct share *stretches = xcalloc(capacity, sizeof(*stretches));

	for (uint32_t age = 0; age < history->count; age++)
		stretches[history->count - 1 - age] = *history_at(history, age);
	free(history->stretches);
	*room -= more;
	history->stretches = stretches;
	history->capacity = capacity;
	history->next = history->count;
}

void history_add(struct history *history, const struct story *story, size_t *room)
{
	if (history->end != story->start)
		history_free(history, room);
	history->end = story->at;
	vector_for_each(stretch, &story->stretches) {
		if (history->count == history->capacity)
			grow(history, room);
		struct share *place =
			&history->stretches[history->next++ & (history->capacity - 1)];

		if (history->count == history->capacity)
			text_release(place->blame);
		else
			history->count++;
		*place = share_hold(*stretch);
	}
}

void tally_clear(struct tally *tally)
{
	clear(&tally->shares);
	clear(&tally->steps);
	*tally = (struct tally){ .shares = tally->shares, .steps = tally->steps };
}

void tally_free(struct tally *tally)
{
	tally_clear(tally);
	free(tally->shares.items);
	free(tally->steps.items);
	*tally = (struct tally){ 0 };
}

static void add_share(share_list *shares, struct share stretch)
{
	vector_for_each(share, shares) {
		if (is_same(share, &stretch)) {
			absorb(share, &stretch);
			return;
		}
	}
	/* With too many to blame, the rest keep only their cause. */
	if (stretch.blame && shares->count >= MAX_SHARES - CAUSE_COUNT)
		add_share(shares, (struct share){ .ns = stretch.ns, .cause = stretch.cause });
	else
		vector_push(shares, share_hold(stretch));
}

static void add_step(share_list *steps, struct share stretch)
{
	if (steps->count == MAX_STEPS)
		return;
	if (steps->count && is_same(&steps->items[steps->count - 1], &stretch))
		absorb(&steps->items[steps->count - 1], &stretch);
	else
		vector_push(steps, share_hold(stretch));
}

static void add(struct tally *tally, uint64_t until, struct share stretch)
{
	if (until <= tally->at)
		return;
	stretch.ns = until - tally->at;
	tally->at = until;
	add_share(&tally->shares, stretch);
	add_step(&tally->steps, stretch);
}

void tally_add(struct tally *tally, const struct story *story)
{
	uint64_t until = story->start;

	if (!tally->start)
		return;
	add(tally, until, because(CAUSE_UNKNOWN, NULL));
	vector_for_each(stretch, &story->stretches)
		add(tally, until += stretch->ns, *stretch);
}
