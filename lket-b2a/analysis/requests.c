/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/requests.h"

enum {
	BIO = IO_MORE,
	REMAINING,
	ERROR
};

static void destroy(struct open_request *open)
{
	vector_for_each(bio, &open->bios)
		bio_release(*bio);
	free(open->bios.items);
	transfer_release(&open->result.is);
	text_release(open->carriage.trouble);
	free(open);
}

/* It is reported with no end, if it reached the driver. */
static void abandon(struct analysis *analysis, struct open_request *open)
{
	if (!open)
		return;
	analysis->unpaired.block++;
	if (open->result.attempts)
		NOTIFY(&analysis->listener, request, &open->result);
	destroy(open);
}

static struct open_request *begin(struct analysis *analysis, struct fields fields)
{
	struct open_request *open = NEW(struct open_request);
	const struct event *event = fields.event;
	bool bios_are_known =
		field_value(fields, BIO)->kind && is_recorded(analysis, LKET_ID_BLOCK_QUEUE);
	const struct bio *bio =
		bios_are_known ? bios_find(analysis, field_number(fields, BIO)) : NULL;
	struct transfer *is = &open->result.is;

	open->result.id = field_number(fields, IO_ID);
	*is = transfer_of(fields);
	open->start_seen = bio || !bios_are_known;
	if (bio)
		transfer_inherit(is, &bio->is);
	else if (is->op == LKET_OP_FLUSH)
		is->submitter = disk_of(analysis, is->device)->flush_wanted_by;
	else if (event->context == LKET_IN_TASK &&
		 (!bios_are_known || is->op == LKET_OP_PASSTHROUGH))
		is->submitter = event->task->is; /* a request is first seen in its submitter */
	open->start_seen |= is->op == LKET_OP_PASSTHROUGH;
	abandon(analysis, map_put(&analysis->requests, open->result.id, open));
	return open;
}

/* A request that is at the driver cannot be queued or issued, so the id has been used again. */
static struct open_request *find_or_begin(struct analysis *analysis, struct fields fields)
{
	struct open_request *open = map_get(&analysis->requests, field_number(fields, IO_ID));

	return open && !open->at_driver ? open : begin(analysis, fields);
}

static void on_insert(struct analysis *analysis, struct fields fields)
{
	struct open_request *open = find_or_begin(analysis, fields);

	if (!open->result.attempts)
		open->result.inserted = fields.event->ts;
	note_owner(analysis, &open->result.is.submitter);
}

/* The request began with the earliest of its bios, and belongs to that one's submitter. */
static void carry(struct analysis *analysis, struct open_request *open, uint64_t id)
{
	struct bio *bio = bios_take(analysis, id);
	struct request *request = &open->result;

	if (!bio)
		return;
	if (!open->bios.count || (bio->queued && bio->queued < request->is.start)) {
		transfer_inherit(&request->is, &bio->is);
		request->is.partition = bio->is.partition;
		request->is.start = bio->queued ? bio->queued : request->is.start;
		request->allocated = bio->placed;
	}
	vector_push(&open->bios, bio);
	request->bios++;
}

static void on_issue(struct analysis *analysis, struct fields fields)
{
	struct open_request *open = find_or_begin(analysis, fields);
	struct request *request = &open->result;
	const struct disk *disk = disk_of(analysis, request->is.device);

	if (!request->attempts++) {
		/* It may have grown at either end while it waited. */
		request->is.sector = *field_value(fields, IO_SECTOR);
		request->is.bytes = (uint32_t)field_number(fields, IO_BYTES);
		request->first_issue = fields.event->ts;
		open->carriage.flush_issued = disk->flush_issued;
		open->carriage.flush_ended = disk->flush_ended;
		if (field_value(fields, BIO)->kind)
			carry(analysis, open, field_number(fields, BIO));
	}
	request->last_issue = fields.event->ts;
	open->at_driver = true;
	open->carriage.timed_out = false;
	note_owner(analysis, &request->is.submitter);
}

enum {
	MEMBER = 1
};

/* Its program may run before or after that of the issue. */
static void on_member(struct analysis *analysis, struct fields fields)
{
	struct open_request *open = map_get(&analysis->requests, field_number(fields, IO_ID));
	const struct bio *bio = bios_find(analysis, field_number(fields, MEMBER));

	if (!bio || !bio->placed)
		return;
	note_owner(analysis, &bio->is.submitter);
	if (!open) {
		open = NEW(struct open_request);
		open->result = (struct request){ .id = field_number(fields, IO_ID), .is = bio->is };
		open->result.is.path = open->result.is.cgroup = NULL;
		open->start_seen = true;
		map_put(&analysis->requests, open->result.id, open);
	}
	carry(analysis, open, field_number(fields, MEMBER));
}

static void on_requeue(struct analysis *analysis, struct fields fields)
{
	struct open_request *open = map_get(&analysis->requests, field_number(fields, IO_ID));

	if (!open)
		return;
	open->at_driver = false;
	note_owner(analysis, &open->result.is.submitter);
}

static void on_absorb(struct analysis *analysis, struct fields fields)
{
	struct open_request *open = map_remove(&analysis->requests, field_number(fields, IO_ID));

	if (!open)
		return;
	note_owner(analysis, &open->result.is.submitter);
	destroy(open);
}

static void end_bios(struct analysis *analysis, struct open_request *open,
		     const struct event *event)
{
	struct request *request = &open->result;

	open->carriage.first_issue = request->first_issue;
	open->carriage.last_issue = request->last_issue;
	open->carriage.end = event->ts;
	if (!open->bios.count && analysis->explains)
		vector_push(&open->bios, bio_stand_in(&request->is));
	if (open->bios.count)
		disk_note_ending(analysis, request->is.device, event->ts,
				 &open->bios.items[0]->culprit);
	vector_for_each(bio, &open->bios) {
		(*bio)->carriage = open->carriage;
		text_hold(open->carriage.trouble);
		bio_end(analysis, *bio, event, request->is.error);
	}
}

/* A bio that only asks for a cache flush is never issued. The disk's flush request does its work.
 */
static void end_unissued(struct analysis *analysis, struct fields fields)
{
	struct bio *bio = field_value(fields, BIO)->kind
				  ? bios_take(analysis, field_number(fields, BIO))
				  : NULL;
	const struct disk *disk = disk_of(analysis, (uint32_t)field_number(fields, IO_DEVICE));
	bool is_flush =
		!field_number(fields, IO_BYTES) && field_number(fields, IO_OP) == LKET_OP_WRITE;

	if (!bio) {
		analysis->unpaired.block += !is_flush;
		return;
	}
	uint64_t issued = is_flush ? disk->flush_issued : fields.event->ts;

	bio->carriage = (struct carriage){ issued, issued, fields.event->ts };
	note_owner(analysis, &bio->is.submitter);
	bio_end(analysis, bio, fields.event, (int)field_number(fields, ERROR));
	bio_release(bio);
}

static void on_complete(struct analysis *analysis, struct fields fields)
{
	struct open_request *open = map_get(&analysis->requests, field_number(fields, IO_ID));
	const struct event *event = fields.event;

	if (!open || (!open->result.attempts && !open->bios.count)) {
		on_absorb(analysis, fields);
		end_unissued(analysis, fields);
		return;
	}
	struct transfer *is = &open->result.is;

	note_owner(analysis, &is->submitter);
	is->error = is->error ? is->error : (int)field_number(fields, ERROR);
	/* A write in a flush sequence completes once more, when the whole sequence has. */
	if (field_number(fields, REMAINING) ||
	    (field_number(fields, IO_FLAGS) & LKET_IO_SEQUENCED && is->op != LKET_OP_FLUSH))
		return;
	map_remove(&analysis->requests, open->result.id);
	analysis->last_request = open->result.id;
	analysis->last_submitter = is->submitter;
	is->end = event->ts;
	is->timed = open->start_seen && is->end >= is->start &&
		    !losses_since(&analysis->losses, SUBJECT_BLOCK, is->start);
	if (is->op == LKET_OP_FLUSH) {
		disk_of(analysis, is->device)->flush_issued = open->result.first_issue;
		disk_of(analysis, is->device)->flush_ended = event->ts;
	}
	analysis->notes.duration = number_if(is->timed, is->end - is->start);
	NOTIFY(&analysis->listener, request, &open->result);
	end_bios(analysis, open, event);
	destroy(open);
}

static int by_start(const void *a, const void *b)
{
	return (*(struct open_request *const *)a)->result.is.start <
			       (*(struct open_request *const *)b)->result.is.start
		       ? -1
		       : 1;
}

void requests_finish(struct analysis *analysis)
{
	VECTOR(struct open_request *) all = { 0 };

	map_for_each(slot, &analysis->requests)
		vector_push(&all, slot->value);
	map_free(&analysis->requests, NULL);
	vector_sort(&all, by_start);
	vector_for_each(open, &all)
		abandon(analysis, *open);
	free(all.items);
}

const struct handler request_handlers[] = {
	{ "ioscheduler.elv_add_request", on_insert, { "request", TRANSFER_FIELDS, "bio" } },
	{ "ioscheduler.elv_next_request", on_issue, { "request", TRANSFER_FIELDS, "bio" } },
	{ "ioscheduler.elv_completed_request",
	  on_complete,
	  { "request", TRANSFER_FIELDS, "bio", "remaining", "error" } },
	{ "block.member", on_member, { "request", "bio" } },
	{ "block.requeue", on_requeue, { "request" } },
	{ "block.absorb", on_absorb, { "request" } },
	{ 0 },
};
