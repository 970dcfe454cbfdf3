/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/losses.h"

#define COUNTLESS UINT32_MAX

static enum subject subjects_of(const struct event_type *type)
{
	const struct catalog_event *event =
		type ? catalog_find_described(type->id, type->name) : NULL;

	return event ? catalog_traits(event)->subject : type ? SUBJECT_NONE : SUBJECT_ANY;
}

static void remember(struct losses *losses, const struct loss *loss, enum subject subjects)
{
	if (!subjects)
		return;
	for (unsigned set = 0; set <= SUBJECT_ANY; set++)
		if (set & subjects)
			losses->until[set] = MAX(losses->until[set], loss->until);
	struct remembered_loss *place = &losses->latest[losses->count++ % LOSSES_REMEMBERED];
	struct remembered_loss *oldest = &losses->latest[losses->count % LOSSES_REMEMBERED];

	/* The oldest stands for all that are forgotten, and the time between them. */
	if (losses->count > LOSSES_REMEMBERED)
		*oldest = (struct remembered_loss){ place->since, MAX(place->until, oldest->until),
						    COUNTLESS, place->subjects | oldest->subjects };
	*place = (struct remembered_loss){ loss->since, loss->until,
					   loss->count.kind ? MIN(loss->count.number, COUNTLESS)
							    : COUNTLESS,
					   subjects };
}

static void on_loss(void *context, const struct loss *loss)
{
	struct losses *losses = context;
	enum subject subjects = subjects_of(loss->type);

	losses->has_lost |= !loss->is_pause;
	if (subjects & SUBJECT_BLOCK)
		losses->block_lost_until = MAX(losses->block_lost_until, loss->until);
	remember(losses, loss, subjects);
}

/* The recorder says so only once, so it holds to the end. Calls and faults it tells by thread. */
static void on_omitted(void *context, struct fields fields)
{
	struct losses *losses = context;
	uint16_t id = (uint16_t)NUMBER(fields, event);
	const struct event_type *type = losses->feed->trace->by_id[id];
	enum subject subjects = type ? subjects_of(type) : SUBJECT_NONE;

	if (subjects == SUBJECT_SYSCALLS)
		subjects = LKET_ID_GROUP(id) == LKET_ID_GROUP(LKET_ID_ASYNC_SUBMIT) ? SUBJECT_BLOCK
										    : SUBJECT_NONE;
	if (!(losses->filtered & subjects))
		remember(losses, &(struct loss){ .since = fields.event->ts, .until = UINT64_MAX },
			 subjects);
	losses->filtered |= subjects;
}

struct losses *losses_create(struct feed *feed)
{
	static const struct subscription events[] = { { LKET_ID_OMITTED, on_omitted }, { 0 } };
	struct losses *losses = NEW(struct losses);

	losses->feed = feed;
	feed_subscribe(feed, events, losses);
	hook_add(&feed->lost, on_loss, losses);
	return losses;
}

struct holes losses_between(const struct losses *losses, enum subject subjects, uint64_t since,
			    uint64_t until)
{
	struct holes holes = { 0 };

	if (!losses_since(losses, subjects, since))
		return holes;
	for (uint64_t i = losses->count - MIN(losses->count, LOSSES_REMEMBERED); i < losses->count;
	     i++) {
		const struct remembered_loss *loss = &losses->latest[i % LOSSES_REMEMBERED];
		uint64_t from = MAX(loss->since, since), to = MIN(loss->until, until);

		if (!(loss->subjects & subjects) || from > to)
			continue;
		holes.since = holes.events ? MIN(holes.since, from) : from;
		holes.ns += to - MIN(to, MAX(from, holes.until));
		holes.until = MAX(holes.until, to);
		holes.events += MAX(loss->count, 1);
	}
	return holes;
}
