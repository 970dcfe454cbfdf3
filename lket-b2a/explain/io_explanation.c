/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/io_explanation.h"

#include "explain/path_shares.h"

/* Less time than this in a layer is what passing a bio on takes. */
#define SHORTEST_FOLLOWED_NS 100000

static const struct reason on_device = { CAUSE_DEVICE, ACTIVITY_WAITING, "%d", "%d",
					 "Compare the times of %d under \"Device and phase\" with "
					 "what it should do, and see who else used it." };
static const struct reason crowded = {
	CAUSE_DEVICE, ACTIVITY_WAITING, "%d", "%d, slowed by %t (an estimate)",
	"[Limit %t on %d with io.max, or move it to another device|Look at what the kernel reads "
	"or writes on %d, and for whom]."
};
static const struct reason in_layer = { CAUSE_STACKED, ACTIVITY_WAITING, "%d",
					"%d[, behind %n of %t]",
					"Look at how %d is set up, with dmsetup table or in "
					"/proc/mdstat[, and limit %t with io.max]." };
static const struct reason retried = { CAUSE_RETRY, ACTIVITY_WAITING, "%d", "%d[: %w]",
				       "Look for errors of %v in the kernel's log." };
static const struct reason queued = {
	CAUSE_QUEUE, ACTIVITY_WAITING, "%d", "[behind %n of %t on ]%d[ (%s)]",
	"Look at /sys/block/%v/queue/scheduler[, which is %s][, and limit %t with io.max]."
};
#define AT_LIMIT(file)                                                                             \
	{                                                                                          \
		CAUSE_THROTTLE, ACTIVITY_WAITING, "[cgroup %o on ]%d",                             \
			"the limit of cgroup %o on %d", "Look at /sys/fs/cgroup" file "."          \
	}
/* By whether the cgroup is of version 1. */
static const struct reason at_limit[] = { AT_LIMIT("%o/io.max"),
					  AT_LIMIT("/blkio%o/blkio.throttle.*") };
static const struct reason suspended = { CAUSE_LOCK, ACTIVITY_WAITING, "suspended device %d",
					 "the device %d, suspended[ by %t]",
					 "Look at dmsetup info %d[, and at why %t suspended it]." };
static const struct reason start_unseen = { CAUSE_UNKNOWN, ACTIVITY_WAITING, "%d",
					    "the start of its I/O is not in the trace" };
static const struct reason rest_unseen = { CAUSE_UNKNOWN, ACTIVITY_WAITING, "%d",
					   "the rest of its I/O is not in the trace" };

/* What only its submitter's events have shown of a bio. */
struct bio_notes {
	struct share hold_up; /* why it had no request yet; may have no blame */
	uint64_t held_until;
	struct blame *purpose; /* what all of its time is for, or NULL */
};

struct io_context {
	const struct evidence *evidence;
	struct explanation *explanation;
	const struct pending_io *pending; /* NULL if the I/O has ended */
};

static void free_notes(void *pointer)
{
	struct bio_notes *notes = pointer;

	blame_release(notes->hold_up.blame);
	blame_release(notes->purpose);
	free(notes);
}

static struct bio_notes *notes_of(struct bio *bio)
{
	if (!bio->explanation)
		bio->explanation = NEW(struct bio_notes);
	bio->free_explanation = free_notes;
	return bio->explanation;
}

void io_explanation_note_purpose(struct bio *bio, struct blame *purpose)
{
	blame_release(notes_of(bio)->purpose);
	notes_of(bio)->purpose = purpose;
}

void io_explanation_note_placed(const struct evidence *evidence, struct bio *bio, struct task *task)
{
	uint64_t ended = 0;
	struct share why = history_last_wait(evidence->histories, task, bio->queued, &ended);

	if (!why.blame || !why.blame->reason->holds_bio)
		return;
	blame_hold(why.blame);
	blame_release(notes_of(bio)->hold_up.blame);
	notes_of(bio)->hold_up = why;
	notes_of(bio)->held_until = ended;
}

struct blame_spec behind_others(const struct evidence *evidence, const struct reason *reason,
				uint32_t disk, const struct identity *waiter, uint64_t since,
				uint64_t until)
{
	struct disk_use use = disk_main_user(evidence->model->disk_users, disk, since, until);

	return (struct blame_spec){ reason, disk, .task = use.process,
				    .is_culprit = !is_own_io(use.process, waiter),
				    .requests = use.requests };
}

void explain_suspension(const struct evidence *evidence, struct explanation *explanation,
			uint32_t device, uint64_t until, const struct blame_spec *otherwise)
{
	const struct suspension *suspension = suspension_of(evidence->model->suspensions, device);

	if (!suspension || suspension->since >= until ||
	    !explanation_lacks(explanation, suspension->until))
		return;
	explanation_add(explanation, suspension->since, otherwise);
	EXPLAIN(explanation, MIN(until, suspension->until), &suspended, device,
		.task = suspension->by.has_tid ? &suspension->by : NULL, .is_culprit = true);
}

/* Finding the culprit takes time, so it is done only for a stretch that is still unexplained. */
static void explain_queued(const struct io_context *io, const struct bio *bio, uint64_t until)
{
	struct explanation *explanation = io->explanation;

	if (!explanation_lacks(explanation, until))
		return;
	struct blame_spec spec = behind_others(io->evidence, &queued, bio->transfer.device,
					       &bio->culprit, explanation->at, until);

	explanation_add(explanation, until, &spec);
}

static void explain_limit(const struct io_context *io, const struct bio *bio, uint64_t until)
{
	EXPLAIN(io->explanation, until, &at_limit[bio->transfer.is_cgroup_v1], bio->transfer.device,
		.object = bio->transfer.cgroup);
}

static void explain_io(const struct io_context *io, const struct bio *bio, uint64_t until);

/* Tells the line of I/O that ends with `last`, and the gaps in it as `gap`, if that is given. */
static void explain_precedents(const struct io_context *io, const struct bio *last, uint64_t until,
			       const struct blame_spec *gap)
{
	if (!last || !explanation_lacks(io->explanation, MIN(last->transfer.end, until)))
		return;
	explain_precedents(io, last->started_after, until, gap);
	explanation_add(io->explanation, MIN(last->transfer.start, until), gap);
	explain_io(&(struct io_context){ io->evidence, io->explanation }, last,
		   MIN(last->transfer.end, until));
}

/* The time that a neighbour has added is taken to come first, as in a queue. */
static void explain_device(const struct io_context *io, const struct bio *bio, uint64_t issued,
			   uint64_t until)
{
	struct blame_spec spec = { &on_device, bio->transfer.device };
	struct explanation *explanation = io->explanation;

	if (bio->crowding.ns)
		EXPLAIN(explanation, MIN(issued + bio->crowding.ns, until), &crowded, spec.device,
			.task = &bio->crowding.neighbour, .is_culprit = true);
	size_t first = explanation->stretches.count;

	if (is_loop_device(spec.device) && !bio->is_layer)
		explain_precedents(io, bio->ended_after, until, &spec);
	for (size_t i = first; i < explanation->stretches.count; i++)
		if (explanation->stretches.items[i].blame->device_number != spec.device)
			share_wrap(&explanation->stretches.items[i], explanation->blames, spec);
	explanation_add(explanation, until, &spec);
}

static void explain_service(const struct io_context *io, const struct bio *bio,
			    const struct device_service *service, uint64_t until)
{
	const struct bio_notes *notes = bio->explanation;
	struct explanation *explanation = io->explanation;
	uint32_t disk = bio->transfer.device;

	if (bio->throttled_again)
		explain_limit(io, bio, bio->placed ? bio->placed : until);
	if (notes && notes->hold_up.blame)
		explanation_add_blame(explanation, notes->held_until, notes->hold_up.blame,
				      notes->hold_up.requests);
	if (bio->flags & LKET_IO_PREFLUSH && service->flush_issued >= bio->queued) {
		explain_queued(io, bio, service->flush_issued);
		EXPLAIN(explanation, MIN(service->flush_ended, until), &on_device, disk);
	}
	explain_queued(io, bio,
		       service->first_issue || service->end ? service->first_issue : until);
	if (service->timed_out || service->last_issue > service->first_issue)
		EXPLAIN(explanation, service->timed_out ? until : service->last_issue, &retried,
			disk, .detail = service->trouble);
	explain_device(io, bio, service->last_issue, until);
}

/* Whether its time went to the layer's work, or to waiting for a CPU to do that on. */
static bool is_working(const struct blame *blame)
{
	return blame_activity(blame) == ACTIVITY_RUNNING ||
	       blame_activity(blame) == ACTIVITY_WAITING;
}

/* A worker runs only while it has work. A layer's own thread may be polling, as dm-delay's does. */
static bool works_for_neighbour(const struct task *task, const share_list *shares,
				const struct crowding *crowding)
{
	uint64_t all = 0, working = 0;

	vector_for_each(share, shares) {
		all += share->ns;
		working += is_working(share->blame) ? share->ns : 0;
	}
	return working > all / 2 && is_kernel_thread(&task->is) && crowding->neighbour.known &&
	       (crowding->slowed_layer || !strncmp(task->is.comm, "kworker/", 8));
}

/*
 * A bio waits in a layer for the thread that then passes it on or ends it. If that was held back
 * on its way down, so was the bio. If it was mostly busy, the bio was behind the layer's other I/O.
 * A layer that only delays each bio has an idle thread, and its users are not in each other's way.
 */
static void explain_wait_for_thread(const struct io_context *io, const struct bio *bio,
				    uint32_t tid, uint64_t until)
{
	const struct evidence *evidence = io->evidence;
	struct task *task = tasks_find(&evidence->model->feed->trace->tasks, tid);
	struct explanation *explanation = io->explanation;

	if (!task || !explanation_lacks(explanation, until - MIN(until, SHORTEST_FOLLOWED_NS)))
		return;
	struct blame_spec plain = { &in_layer, bio->transfer.device };
	struct blame_spec behind = { &in_layer, plain.device, .task = &bio->crowding.neighbour,
				     .is_culprit = true };
	struct explanation worker =
		explanation_of_other(explanation, evidence->walker, task, until);
	const share_list *shares = &worker.stretches;
	bool is_behind = works_for_neighbour(task, shares, &bio->crowding);

	vector_for_each(share, shares)
		if (share->blame->reason->holds_bio)
			explanation_add_blame(explanation, explanation->at + share->ns,
					      share->blame, share->requests);
		else
			explanation_add(explanation, explanation->at + share->ns,
					is_behind && is_working(share->blame) ? &behind : &plain);
	explanation_free(&worker);
}

/* `precedent` and `tid` are what the end of this stretch came after, and who ended it. */
static void explain_layer(const struct io_context *io, const struct bio *bio,
			  const struct bio *precedent, uint32_t tid, uint64_t until)
{
	struct blame_spec spec = { &in_layer, bio->transfer.device };

	explain_suspension(io->evidence, io->explanation, spec.device, until, &spec);
	explain_precedents(io, precedent, until, &spec);
	explain_wait_for_thread(io, bio, tid, until);
	explanation_add(io->explanation, until, &spec);
}

static const struct bio *child_of(const struct io_context *io, const struct bio *bio)
{
	for (const struct bio *below = io->pending ? io->pending->leaf : NULL; below;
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

static void explain_io(const struct io_context *io, const struct bio *bio, uint64_t until)
{
	const struct model *model = io->evidence->model;
	const struct transfer *transfer = &bio->transfer;
	const struct bio *child = child_of(io, bio);
	bool is_pending = io->pending && bio == io->pending->leaf;
	struct explanation *explanation = io->explanation;

	explanation->device = transfer->partition ? transfer->partition : transfer->device;
	if (holes_can_hide_an_end(losses_between(model->losses, SUBJECT_BLOCK,
						 transfer->start ? transfer->start : bio->queued,
						 transfer->end ? transfer->end : until))) {
		EXPLAIN(explanation, until, reason_for_holes(model->losses, true));
		return;
	}
	if (child && child->is_piece) {
		explain_io(io, child, until);
		return;
	}
	if (!transfer->start)
		EXPLAIN(explanation, bio->queued, &start_unseen, transfer->device);
	if (bio->throttled)
		explain_limit(io, bio, bio->queued || !is_pending ? bio->queued : until);
	if (child) {
		explain_layer(io, bio, child->started_after, child->passed_by,
			      child->transfer.start);
		explain_io(io, child,
			   child->transfer.end ? MIN(child->transfer.end, until) : until);
		explain_layer(io, bio, bio->ended_after, bio->finished_by, until);
	} else if (bio->service.end) {
		explain_service(io, bio, &bio->service, until);
	} else if (bio->is_layer && !bio->has_children &&
		   is_recorded(model->feed, LKET_ID_BLOCK_REMAP)) {
		struct blame_spec spec = { &on_device, transfer->device };

		if (passes_io_down(model->feed, transfer->device) &&
		    (is_pending || bio->finished_by))
			explain_layer(io, bio, bio->ended_after, bio->finished_by, until);
		explain_suspension(io->evidence, explanation, transfer->device, until, &spec);
		explain_precedents(io, bio->ended_after, until, &spec);
		explain_device(io, bio, bio->queued, until);
	} else if (is_pending && !bio->is_layer &&
		   is_recorded(model->feed, LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST)) {
		explain_service(io, bio, &io->pending->service, until);
	} else {
		EXPLAIN(explanation, until, &rest_unseen, transfer->device);
	}
}

static void explain_with_purpose(const struct io_context *io, const struct bio *bio, uint64_t until)
{
	const struct bio_notes *notes = bio->explanation;
	const struct blame *purpose = notes ? notes->purpose : NULL;
	size_t first = io->explanation->stretches.count;

	explain_io(io, bio, until);
	if (purpose)
		explanation_wrap(
			io->explanation, first,
			(struct blame_spec){ purpose->reason, .number = purpose->number,
					     .object = purpose->object,
					     .task = purpose->has_task ? &purpose->task : NULL,
					     .is_culprit = purpose->is_culprit });
}

void io_explanation_add(const struct evidence *evidence, struct explanation *explanation,
			const struct bio *bio, uint64_t until)
{
	explain_with_purpose(&(struct io_context){ evidence, explanation }, bio, until);
}

void io_explanation_add_pending(const struct evidence *evidence, struct explanation *explanation,
				const struct pending_io *io)
{
	explain_with_purpose(&(struct io_context){ evidence, explanation, io }, io->top,
			     explanation->end);
}
