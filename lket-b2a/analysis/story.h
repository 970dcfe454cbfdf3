/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Explained time, in three shapes. A story explains one interval, stretch after stretch with no
 * hole, which is why causes add up exactly. A history keeps a thread's latest stretches, for those
 * who waited for it. A tally sums up the stretches of one operation.
 */
#ifndef LKET_STORY_H
#define LKET_STORY_H

#include "analysis/results.h"

typedef VECTOR(struct share) share_list;

struct story {
	share_list stretches;
	uint64_t start, at, end; /* told up to `at` */
};

void story_begin(struct story *story, uint64_t start, uint64_t end);
void story_free(struct story *story);

/* Explains what is still untold before `until`, if anything is. Takes over the hold on the blame.
 */
void story_tell(struct story *story, uint64_t until, struct share why);

static inline struct share because(enum cause cause, struct text *blame)
{
	return (struct share){ .cause = cause, .blame = blame };
}

static inline struct share share_hold(struct share share)
{
	text_hold(share.blame);
	return share;
}

/* A ring of stretches with no hole between them. */
struct history {
	struct share *stretches;
	uint32_t capacity, count, next;
	uint64_t end;
};

/* `room` is how many more stretches all histories together may take. */
void history_add(struct history *history, const struct story *story, size_t *room);
void history_free(struct history *history, size_t *room);

/* The stretch `age` back from the newest, which is 0. */
static inline const struct share *history_at(const struct history *history, uint32_t age)
{
	return &history->stretches[(history->next - 1 - age) & (history->capacity - 1)];
}

struct tally {
	uint64_t start; /* 0 if no operation is open */
	uint64_t at;	/* summed up to here */
	bool slept_uninterruptibly;
	uint32_t device; /* of the last I/O that it waited for */
	share_list shares, steps;
};

void tally_clear(struct tally *tally);
void tally_free(struct tally *tally);

/* Adds the part of the story that the tally does not have yet. */
void tally_add(struct tally *tally, const struct story *story);

#endif
