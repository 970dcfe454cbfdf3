/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/io_story.h"

static const struct reason on_device = { CAUSE_DEVICE, ACTIVITY_WAITING, "%d", "%d" };
static const struct reason in_layer = { CAUSE_STACKED, ACTIVITY_WAITING, "%d", "%d" };
static const struct reason retried = { CAUSE_RETRY, ACTIVITY_WAITING, "%d", "%d[: %w]" };
static const struct reason queued = { CAUSE_QUEUE, ACTIVITY_WAITING, "%d",
				      "[behind %n of %t on ]%d[ (%s)]" };
static const struct reason at_limit = { CAUSE_THROTTLE, ACTIVITY_WAITING, "[cgroup %o on ]%d",
					"the limit of cgroup %o on %d" };
static const struct reason suspended = { CAUSE_LOCK, ACTIVITY_WAITING, "suspended device %d",
					 "the device %d, suspended[ by %t]" };
static const struct reason start_unseen = { CAUSE_UNKNOWN, ACTIVITY_WAITING, "%d",
					    "the start of its I/O is not in the trace" };
static const struct reason rest_unseen = { CAUSE_UNKNOWN, ACTIVITY_WAITING, "%d",
					   "the rest of its I/O is not in the trace" };

/* Why a bio had no request yet. */
struct hold_up {
	struct share why;
	uint64_t until;
};

struct telling {
	const struct evidence *evidence;
	struct story *story;
	const struct pending_io *pending; /* NULL if the I/O has ended */
};

static void free_hold_up(void *hold_up)
{
	blame_release(((struct hold_up *)hold_up)->why.blame);
	free(hold_up);
}

void io_story_note_placed(const struct evidence *evidence, struct bio *bio, struct task *task)
{
	uint64_t ended = 0;
	struct share why = history_last_wait(evidence->histories, task, bio->queued, &ended);

	if (!why.blame || !why.blame->reason->holds_bio)
		return;
	blame_hold(why.blame);
	bio->explanation = NEW(struct hold_up);
	*(struct hold_up *)bio->explanation = (struct hold_up){ why, ended };
	bio->free_explanation = free_hold_up;
}

struct clue behind_others(const struct evidence *evidence, const struct reason *reason,
			  uint32_t disk, const struct identity *waiter, uint64_t since,
			  uint64_t until)
{
	struct disk_use use = disk_main_user(evidence->model->disk_users, disk, since, until);
	bool is_own = use.process && is_same_process(use.process, waiter) &&
		      !strcmp(use.process->comm, waiter->comm);

	return (struct clue){ reason, disk, .task = use.process, .is_culprit = !is_own,
			      .requests = use.requests };
}

void tell_suspension(const struct evidence *evidence, struct story *story, uint32_t device,
		     uint64_t until, const struct clue *otherwise)
{
	const struct suspension *suspension = suspension_of(evidence->model->suspensions, device);

	if (!suspension || suspension->since >= until || !story_lacks(story, suspension->until))
		return;
	story_tell(story, suspension->since, otherwise);
	TELL(story, MIN(until, suspension->until), &suspended, device,
	     .task = suspension->by.has_tid ? &suspension->by : NULL, .is_culprit = true);
}

/* Finding the culprit takes time, so it is done only for a stretch that is still to be told. */
static void tell_queued(const struct telling *telling, const struct bio *bio, uint64_t until)
{
	struct story *story = telling->story;

	if (!story_lacks(story, until))
		return;
	struct clue clue = behind_others(telling->evidence, &queued, bio->transfer.device,
					 &bio->culprit, story->at, until);

	story_tell(story, until, &clue);
}

static void tell_limit(const struct telling *telling, const struct bio *bio, uint64_t until)
{
	TELL(telling->story, until, &at_limit, bio->transfer.device,
	     .object = bio->transfer.cgroup);
}

static void tell_service(const struct telling *telling, const struct bio *bio,
			 const struct service *service, uint64_t until)
{
	const struct hold_up *hold_up = bio->explanation;
	struct story *story = telling->story;
	uint32_t disk = bio->transfer.device;

	if (bio->throttled_again)
		tell_limit(telling, bio, bio->placed ? bio->placed : until);
	if (hold_up)
		story_retell(story, hold_up->until, hold_up->why.blame, hold_up->why.requests);
	if (bio->flags & LKET_IO_PREFLUSH && service->flush_issued >= bio->queued) {
		tell_queued(telling, bio, service->flush_issued);
		TELL(story, MIN(service->flush_ended, until), &on_device, disk);
	}
	tell_queued(telling, bio,
		    service->first_issue || service->end ? service->first_issue : until);
	if (service->timed_out || service->last_issue > service->first_issue)
		TELL(story, service->timed_out ? until : service->last_issue, &retried, disk,
		     .detail = service->trouble);
	TELL(story, until, &on_device, disk);
}

static void tell_layer(const struct telling *telling, const struct bio *bio,
		       const struct reason *reason, uint64_t until)
{
	struct clue clue = { reason, bio->transfer.device };

	tell_suspension(telling->evidence, telling->story, clue.device, until, &clue);
	story_tell(telling->story, until, &clue);
}

static const struct bio *child_of(const struct telling *telling, const struct bio *bio)
{
	for (const struct bio *below = telling->pending ? telling->pending->leaf : NULL; below;
	     below = below->parent)
		if (below->parent == bio)
			return below;
	return bio->ends_with;
}

/* A RAM disk does the work itself. Device-mapper and md have only not passed it on yet. */
static bool passes_io_down(const struct feed *feed, uint32_t number)
{
	const struct device *device = objects_device(&feed->trace->objects, number);

	return device && device->name &&
	       (!strncmp(device->name->bytes, "dm-", 3) || !strncmp(device->name->bytes, "md", 2));
}

static void tell(const struct telling *telling, const struct bio *bio, uint64_t until)
{
	const struct model *model = telling->evidence->model;
	const struct transfer *transfer = &bio->transfer;
	const struct bio *child = child_of(telling, bio);
	bool is_pending = telling->pending && bio == telling->pending->leaf;
	struct story *story = telling->story;

	story->device = transfer->partition ? transfer->partition : transfer->device;
	if (holes_can_hide_an_end(losses_between(model->losses, SUBJECT_BLOCK,
						 transfer->start ? transfer->start : bio->queued,
						 transfer->end ? transfer->end : until))) {
		TELL(story, until, &lost_in_wait);
		return;
	}
	if (child && child->is_piece) {
		tell(telling, child, until);
		return;
	}
	if (!transfer->start)
		TELL(story, bio->queued, &start_unseen, transfer->device);
	if (bio->throttled)
		tell_limit(telling, bio, bio->queued || !is_pending ? bio->queued : until);
	if (child) {
		tell_layer(telling, bio, &in_layer, child->transfer.start);
		tell(telling, child, child->transfer.end ? child->transfer.end : until);
		TELL(story, until, &in_layer, transfer->device);
	} else if (bio->service.end) {
		tell_service(telling, bio, &bio->service, until);
	} else if (bio->is_layer && !bio->has_children &&
		   is_recorded(model->feed, LKET_ID_BLOCK_REMAP)) {
		tell_layer(telling, bio,
			   is_pending && passes_io_down(model->feed, transfer->device) ? &in_layer
										       : &on_device,
			   until);
	} else if (is_pending && !bio->is_layer &&
		   is_recorded(model->feed, LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST)) {
		tell_service(telling, bio, &telling->pending->service, until);
	} else {
		TELL(story, until, &rest_unseen, transfer->device);
	}
}

void io_story_tell(const struct evidence *evidence, struct story *story, const struct bio *bio,
		   uint64_t until)
{
	tell(&(struct telling){ evidence, story }, bio, until);
}

void io_story_tell_pending(const struct evidence *evidence, struct story *story,
			   const struct pending_io *io)
{
	tell(&(struct telling){ evidence, story, io }, io->top, story->end);
}
