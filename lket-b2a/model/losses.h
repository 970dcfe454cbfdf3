/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Remembers where events are missing, so that nothing is taken for certain across a hole. A loss
 * of one type of event concerns only its subject in the catalogue.
 */
#ifndef LKET_MODEL_LOSSES_H
#define LKET_MODEL_LOSSES_H

#include "format/catalog.h"
#include "model/feed.h"

#define LOSSES_REMEMBERED 64

struct losses {
	uint64_t until[SUBJECT_ANY + 1]; /* for each set of subjects, the latest hole's end, or 0 */
	struct remembered_loss {
		uint64_t since, until, count;
		enum subject subjects;
	} latest[LOSSES_REMEMBERED];
	uint64_t count;
	const struct feed *feed;
	bool has_lost;		   /* some hole is not a script's doing */
	enum subject filtered;	   /* of which a script leaves events out: a hole to the end */
	uint64_t block_lost_until; /* like `until`, without those holes */
};

/* The holes within some period. */
struct holes {
	uint64_t events;       /* at most so many are missing */
	uint64_t since, until; /* from the first hole to the end of the last */
	uint64_t ns;	       /* that they cover */
};

struct losses *losses_create(struct feed *feed);

/* Whether events of the subjects may be missing between `since` and the present. */
static inline bool losses_since(const struct losses *losses, enum subject subjects, uint64_t since)
{
	return losses->until[subjects] && losses->until[subjects] >= since;
}

struct holes losses_between(const struct losses *losses, enum subject subjects, uint64_t since,
			    uint64_t until);

/* It takes two lost events for one thing to end and the next to begin unseen. */
static inline bool holes_can_hide_an_end(struct holes holes)
{
	return holes.events >= 2;
}

#endif
