/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a tapset script has chosen: to leave events out, to stop recording, or to mark a moment. */
#ifndef LKET_CHOICES_H
#define LKET_CHOICES_H

#include "reader/event.h"
#include "reader/text.h"

struct choices {
	char left_out[256]; /* event types that were partly left out, comma-separated */
	bool has_stopped;
	struct text *mark; /* the latest, or NULL */
	uint64_t marked_at;
};

/* Updates `choices` from a note or a mark. `by_id` has the trace's types. */
void follow_choice(struct choices *choices, struct event_type *const by_id[], struct tasks *tasks,
		   const struct event *event);

#endif
