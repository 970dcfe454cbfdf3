/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/requests.h"

/* A disk's cache flushes, which are requests with no bio. */
struct flushes {
	uint64_t issued, ended;	  /* of the latest that has ended */
	uint64_t at_driver_since; /* of one that has not, or 0 */
	struct identity wanted_by;
};

static struct flushes *flushes_of(struct requests *requests, uint32_t disk)
{
	struct flushes *flushes = map_get(&requests->flushes, disk);

	if (!flushes)
		map_put(&requests->flushes, disk, flushes = NEW(struct flushes));
	return flushes;
}

static void on_bio_queued(void *context, const struct bio_change *change)
{
	const struct bio *bio = change->bio;

	if (bio->flags & (LKET_IO_PREFLUSH | LKET_IO_FUA))
		flushes_of(context, bio->transfer.device)->wanted_by = bio->transfer.submitter;
}

static void destroy(struct open_request *open)
{
	vector_for_each(bio, &open->bios)
		bio_release(*bio);
	free(open->bios.items);
	transfer_release(&open->result.transfer);
	text_release(open->service.trouble);
	free(open);
}

static void report(struct requests *requests, struct open_request *open)
{
	open->result.owner =
		open->bios.count ? open->bios.items[0]->culprit : open->result.transfer.submitter;
	hook_run(&requests->ended, open);
}

/* It is reported with no end, if it reached the driver. */
static void abandon(struct requests *requests, struct open_request *open)
{
	if (!open)
		return;
	requests->feed->unpaired.block++;
	if (open->result.attempts)
		report(requests, open);
	destroy(open);
}

static struct open_request *begin(struct requests *requests, struct fields fields)
{
	struct open_request *open = NEW(struct open_request);
	const struct event *event = fields.event;
	bool bios_are_known =
		VALUE(fields, bio).kind && is_recorded(requests->feed, LKET_ID_BLOCK_QUEUE);
	const struct bio *bio =
		bios_are_known ? bios_find(requests->bios, NUMBER(fields, bio)) : NULL;
	struct transfer *transfer = &open->result.transfer;

	open->result.id = NUMBER(fields, request);
	transfer_begin(transfer, fields);
	open->start_seen = bio || !bios_are_known;
	if (bio)
		transfer_inherit(transfer, &bio->transfer);
	else if (transfer->op == LKET_OP_FLUSH)
		transfer->submitter = flushes_of(requests, transfer->device)->wanted_by;
	else if (event->context == LKET_IN_TASK &&
		 (!bios_are_known || transfer->op == LKET_OP_PASSTHROUGH))
		transfer->submitter =
			event->task->is; /* a request is first seen in its submitter */
	open->start_seen |= transfer->op == LKET_OP_PASSTHROUGH;
	abandon(requests, map_put(&requests->in_flight, open->result.id, open));
	return open;
}

/* A request that is at the driver cannot be queued or issued, so the id has been used again. */
static struct open_request *find_or_begin(struct requests *requests, struct fields fields)
{
	struct open_request *open = map_get(&requests->in_flight, NUMBER(fields, request));

	return open && !open->at_driver ? open : begin(requests, fields);
}

static void on_insert(void *context, struct fields fields)
{
	struct requests *requests = context;
	struct open_request *open = find_or_begin(requests, fields);

	if (!open->result.attempts)
		open->result.inserted = fields.event->ts;
	note_owner(requests->feed, &open->result.transfer.submitter);
}

/* The request began with the earliest of its bios, and belongs to that one's submitter. */
static void carry(struct requests *requests, struct open_request *open, uint64_t id)
{
	struct bio *bio = bios_take(requests->bios, id);
	struct request *request = &open->result;

	if (!bio)
		return;
	if (!open->bios.count || (bio->queued && bio->queued < request->transfer.start)) {
		transfer_inherit(&request->transfer, &bio->transfer);
		request->transfer.partition = bio->transfer.partition;
		request->transfer.start = bio->queued ? bio->queued : request->transfer.start;
		request->allocated = bio->placed;
	}
	if (open->bios.count &&
	    lket_file_itself(bio->file) != lket_file_itself(open->bios.items[0]->file))
		open->has_several_files = true;
	if (open->has_several_files)
		text_replace(&request->transfer.path, NULL);
	vector_push(&open->bios, bio);
	request->bios++;
}

static void on_issue(void *context, struct fields fields)
{
	struct requests *requests = context;
	struct open_request *open = find_or_begin(requests, fields);
	struct request *request = &open->result;
	struct flushes *flushes = flushes_of(requests, request->transfer.device);

	if (request->transfer.op == LKET_OP_FLUSH)
		flushes->at_driver_since = fields.event->ts;
	if (!request->attempts++) {
		/* It may have grown at either end while it waited. */
		request->transfer.sector = VALUE(fields, sector);
		request->transfer.bytes = NUMBER32(fields, bytes);
		open->service.first_issue = request->first_issue = fields.event->ts;
		open->service.flush_issued = flushes->issued;
		open->service.flush_ended = flushes->ended;
		if (VALUE(fields, bio).kind)
			carry(requests, open, NUMBER(fields, bio));
		hook_run(&requests->issued, open);
	}
	open->service.last_issue = request->last_issue = fields.event->ts;
	open->at_driver = true;
	open->service.timed_out = false;
	note_owner(requests->feed, &request->transfer.submitter);
}

/* Its program may run before or after that of the issue. */
static void on_member(void *context, struct fields fields)
{
	struct requests *requests = context;
	struct open_request *open = map_get(&requests->in_flight, NUMBER(fields, request));
	const struct bio *bio = bios_find(requests->bios, NUMBER(fields, bio));

	if (!bio || !bio->placed)
		return;
	note_owner(requests->feed, &bio->transfer.submitter);
	if (!open) {
		open = NEW(struct open_request);
		open->result = (struct request){ .id = NUMBER(fields, request),
						 .transfer = bio->transfer };
		open->result.transfer.path = open->result.transfer.cgroup = NULL;
		open->start_seen = true;
		map_put(&requests->in_flight, open->result.id, open);
	}
	carry(requests, open, NUMBER(fields, bio));
}

static void on_requeue(void *context, struct fields fields)
{
	struct requests *requests = context;
	struct open_request *open = map_get(&requests->in_flight, NUMBER(fields, request));

	if (!open)
		return;
	open->at_driver = false;
	note_owner(requests->feed, &open->result.transfer.submitter);
}

static void on_absorb(void *context, struct fields fields)
{
	struct requests *requests = context;
	struct open_request *open = map_remove(&requests->in_flight, NUMBER(fields, request));

	if (!open)
		return;
	note_owner(requests->feed, &open->result.transfer.submitter);
	destroy(open);
}

static void end_bios(struct requests *requests, struct open_request *open,
		     const struct event *event)
{
	struct request *request = &open->result;

	open->service.end = event->ts;
	if (!open->bios.count && requests->bios->ended.count)
		vector_push(&open->bios, bio_stand_in(&request->transfer));
	vector_for_each(bio, &open->bios) {
		(*bio)->service = open->service;
		text_hold(open->service.trouble);
		bio_end(requests->bios, *bio, event, request->transfer.error);
	}
}

/* With no issue in the trace, it has been at the driver since before. A sleeper may wait for it. */
static void end_older_than_trace(struct requests *requests, struct fields fields)
{
	struct transfer transfer = transfer_of(fields);
	uint64_t since = transfer.start = requests->feed->since;

	if (NUMBER(fields, remaining) || NUMBER(fields, error) ||
	    NUMBER(fields, flags) & LKET_IO_SEQUENCED ||
	    !is_recorded(requests->feed, LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST))
		return;
	struct bio *bio = bio_stand_in(&transfer);

	bio->service = (struct device_service){ since, since, fields.event->ts };
	bio->is_older_than_trace = true;
	bio_end(requests->bios, bio, fields.event, 0);
	bio_release(bio);
}

/* A bio that only asks for a cache flush is never issued. The disk's flush request does its work.
 */
static void end_unissued(struct requests *requests, struct fields fields)
{
	struct bio *bio =
		VALUE(fields, bio).kind ? bios_take(requests->bios, NUMBER(fields, bio)) : NULL;
	const struct flushes *flushes = flushes_of(requests, NUMBER32(fields, device));
	bool is_flush = !NUMBER(fields, bytes) && NUMBER(fields, op) == LKET_OP_WRITE;

	if (!bio) {
		requests->feed->unpaired.block += !is_flush;
		if (!is_flush)
			end_older_than_trace(requests, fields);
		return;
	}
	uint64_t issued = is_flush ? flushes->issued : fields.event->ts;

	bio->service = (struct device_service){ issued, issued, fields.event->ts };
	note_owner(requests->feed, &bio->transfer.submitter);
	bio_end(requests->bios, bio, fields.event, (int)NUMBER(fields, error));
	bio_release(bio);
}

/* Where a script has only left events out, the sector shows that the end is this request's. */
static bool is_surely_its_end(const struct requests *requests, const struct transfer *transfer,
			      struct fields fields)
{
	uint64_t lost_until = requests->losses->block_lost_until;

	if (!losses_since(requests->losses, SUBJECT_BLOCK, transfer->start))
		return true;
	return (!lost_until || lost_until < transfer->start) && transfer->sector.kind &&
	       VALUE(fields, sector).kind &&
	       NUMBER(fields, sector) * 512 + NUMBER(fields, bytes) ==
		       transfer->sector.number * 512 + transfer->bytes;
}

static void on_complete(void *context, struct fields fields)
{
	struct requests *requests = context;
	struct open_request *open = map_get(&requests->in_flight, NUMBER(fields, request));
	const struct event *event = fields.event;

	if (!open || (!open->result.attempts && !open->bios.count)) {
		on_absorb(requests, fields);
		end_unissued(requests, fields);
		return;
	}
	struct transfer *transfer = &open->result.transfer;

	note_owner(requests->feed, &transfer->submitter);
	transfer->error = transfer->error ? transfer->error : (int)NUMBER(fields, error);
	/* A write in a flush sequence completes once more, when the whole sequence has. */
	if (NUMBER(fields, remaining) ||
	    (NUMBER(fields, flags) & LKET_IO_SEQUENCED && transfer->op != LKET_OP_FLUSH))
		return;
	map_remove(&requests->in_flight, open->result.id);
	requests->last_id = open->result.id;
	requests->last_submitter = transfer->submitter;
	transfer->end = event->ts;
	transfer->timed = open->start_seen && transfer->end >= transfer->start &&
			  is_surely_its_end(requests, transfer, fields);
	if (transfer->op == LKET_OP_FLUSH) {
		struct flushes *flushes = flushes_of(requests, transfer->device);

		flushes->issued = open->result.first_issue;
		flushes->ended = event->ts;
		flushes->at_driver_since = 0;
	}
	requests->feed->notes.duration =
		number_if(transfer->timed, transfer->end - transfer->start);
	report(requests, open);
	end_bios(requests, open, event);
	destroy(open);
}

static int by_start(const void *a, const void *b)
{
	return (*(struct open_request *const *)a)->result.transfer.start <
			       (*(struct open_request *const *)b)->result.transfer.start
		       ? -1
		       : 1;
}

void requests_finish(struct requests *requests)
{
	VECTOR(struct open_request *) all = { 0 };

	map_for_each(slot, &requests->in_flight)
		vector_push(&all, slot->value);
	map_free(&requests->in_flight, NULL);
	vector_sort(&all, by_start);
	vector_for_each(open, &all)
		abandon(requests, *open);
	free(all.items);
}

const struct open_request *requests_find(const struct requests *requests, uint64_t id)
{
	return map_get(&requests->in_flight, id);
}

const struct identity *requests_submitter(const struct requests *requests, uint64_t id)
{
	const struct open_request *open = requests_find(requests, id);

	return open			 ? &open->result.transfer.submitter
	       : id == requests->last_id ? &requests->last_submitter
					 : NULL;
}

void requests_note_trouble(struct requests *requests, uint64_t id, struct value trouble,
			   bool is_timeout)
{
	struct open_request *open = map_get(&requests->in_flight, id);

	if (!open || !trouble.kind || open->service.timed_out)
		return;
	text_replace(&open->service.trouble, text_create(trouble));
	open->service.timed_out = is_timeout;
}

void requests_list_bios(const struct requests *requests,
			void (*visit)(void *context, struct bio *bio,
				      const struct device_service *service),
			void *context)
{
	map_for_each(slot, &requests->bios->in_flight) {
		struct bio *bio = slot->value;
		const struct flushes *flushes = map_get(&requests->flushes, bio->transfer.device);

		visit(context, bio,
		      &(struct device_service){ .flush_issued =
							flushes ? flushes->at_driver_since : 0,
						.flush_ended = UINT64_MAX });
	}
	map_for_each(slot, &requests->in_flight) {
		const struct open_request *open = slot->value;

		vector_for_each(bio, &open->bios)
			visit(context, *bio, &open->service);
	}
}

struct requests *requests_create(struct feed *feed, const struct losses *losses, struct bios *bios)
{
	static const struct subscription events[] = {
		{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, on_insert },
		{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, on_issue },
		{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, on_complete },
		{ LKET_ID_BLOCK_MEMBER, on_member },
		{ LKET_ID_BLOCK_REQUEUE, on_requeue },
		{ LKET_ID_BLOCK_ABSORB, on_absorb },
		{ 0 },
	};
	struct requests *requests = NEW(struct requests);

	*requests = (struct requests){ .feed = feed, .losses = losses, .bios = bios };
	feed_subscribe(feed, events, requests);
	hook_add(&bios->queued, on_bio_queued, requests);
	/* One that is sent on to an NVMe path is not queued again. */
	hook_add(&bios->placed, on_bio_queued, requests);
	return requests;
}

void requests_destroy(struct requests *requests)
{
	map_free(&requests->flushes, free);
	free(requests->issued.items);
	free(requests->ended.items);
	free(requests);
}
