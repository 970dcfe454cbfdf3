/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/io_story.h"

static struct share on_device(struct analysis *analysis, enum cause cause, const struct bio *bio)
{
	return because(cause, blame_device(&analysis->blames, analysis->trace, bio->is.device));
}

static struct share at_limit(struct analysis *analysis, const struct bio *bio)
{
	struct blames *blames = &analysis->blames;

	return because(CAUSE_THROTTLE,
		       blame_join(blames, "the limit of cgroup % on %", text_hold(bio->is.cgroup),
				  blame_device(blames, analysis->trace, bio->is.device), NULL));
}

/* Finding the culprit takes time, so it is done only for a stretch that is still to be told. */
static void tell_queued(struct analysis *analysis, const struct bio *bio, uint64_t until)
{
	struct story *story = &analysis->story;

	if (MIN(until, story->end) > story->at)
		story_tell(
			story, until,
			disk_blame_wait(analysis, CAUSE_QUEUE, bio->is.device, story->at, until));
}

static void tell_retried(struct analysis *analysis, const struct bio *bio, uint64_t until)
{
	struct share why = on_device(analysis, CAUSE_RETRY, bio);

	if (bio->carriage.trouble)
		why.blame = blame_join(&analysis->blames, "%: %", why.blame,
				       text_hold(bio->carriage.trouble), NULL);
	story_tell(&analysis->story, until, why);
}

static void tell_carriage(struct analysis *analysis, const struct bio *bio, uint64_t until)
{
	const struct carriage *carriage = &bio->carriage;
	struct story *story = &analysis->story;

	if (bio->throttled_again)
		story_tell(story, bio->placed, at_limit(analysis, bio));
	story_tell(story, bio->held_until, share_hold(bio->held));
	if (bio->flags & LKET_IO_PREFLUSH && carriage->flush_issued >= bio->queued) {
		tell_queued(analysis, bio, carriage->flush_issued);
		story_tell(story, carriage->flush_ended, on_device(analysis, CAUSE_DEVICE, bio));
	}
	tell_queued(analysis, bio, carriage->first_issue);
	if (carriage->timed_out || carriage->last_issue > carriage->first_issue)
		tell_retried(analysis, bio, carriage->timed_out ? until : carriage->last_issue);
	story_tell(story, until, on_device(analysis, CAUSE_DEVICE, bio));
}

void io_story_tell(struct analysis *analysis, const struct bio *bio, uint64_t until)
{
	const struct bio *child = bio->ends_with;
	struct story *story = &analysis->story;

	if (!bio->is.timed) {
		story_tell(story, until, because_unknown(analysis, EVENTS_LOST));
		return;
	}
	if (child && child->is_piece) {
		io_story_tell(analysis, child, until);
		return;
	}
	if (!bio->is.start)
		story_tell(story, bio->queued,
			   because_unknown(analysis, "the start of its I/O is not in the trace"));
	if (bio->throttled)
		story_tell(story, bio->queued, at_limit(analysis, bio));
	if (child) {
		story_tell(story, child->is.start, on_device(analysis, CAUSE_STACKED, bio));
		io_story_tell(analysis, child, child->is.end);
		story_tell(story, until, on_device(analysis, CAUSE_STACKED, bio));
	} else if (bio->carriage.end) {
		tell_carriage(analysis, bio, until);
	} else if (bio->is_layer && !bio->has_children &&
		   is_recorded(analysis, LKET_ID_BLOCK_REMAP)) {
		/* It did the work itself, as a RAM disk does, or in ways that it does not report.
		 */
		story_tell(story, until, on_device(analysis, CAUSE_DEVICE, bio));
	} else {
		story_tell(story, until,
			   because_unknown(analysis, "the rest of its I/O is not in the trace"));
	}
}

uint32_t io_story_device(const struct bio *bio)
{
	while (bio->ends_with)
		bio = bio->ends_with;
	return bio->is.partition ? bio->is.partition : bio->is.device;
}
