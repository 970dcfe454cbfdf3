/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/bios.h"

#include "analysis/async.h"
#include "analysis/journal.h"
#include "analysis/scheduling.h"
#include "reader/present.h"

#define SECTOR_SIZE 512
#define DEEPEST_STACK 32
#define LONGEST_SEARCH 8192

struct transfer transfer_of(struct fields fields)
{
	return (struct transfer){ .device = (uint32_t)field_number(fields, IO_DEVICE),
				  .op = (uint8_t)field_number(fields, IO_OP),
				  .sector = *field_value(fields, IO_SECTOR),
				  .bytes = (uint32_t)field_number(fields, IO_BYTES),
				  .cpu = fields.event->cpu,
				  .start = fields.event->ts };
}

void transfer_inherit(struct transfer *to, const struct transfer *from)
{
	to->submitter = from->submitter;
	to->cpu = from->cpu;
	text_replace(&to->path, text_hold(from->path));
	text_replace(&to->cgroup, text_hold(from->cgroup));
}

void bio_release(struct bio *bio)
{
	if (!bio || --bio->holders)
		return;
	transfer_release(&bio->is);
	text_release(bio->held.blame);
	text_release(bio->carriage.trouble);
	async_release(bio->async);
	bio_release(bio->parent);
	bio_release(bio->ends_with);
	free(bio);
}

static struct bio *create(struct transfer transfer)
{
	struct bio *bio = NEW(struct bio);

	bio->is = transfer;
	bio->holders = bio->unended = 1;
	bio->next_sector = transfer.sector.number;
	return bio;
}

struct bio *bio_stand_in(const struct transfer *request)
{
	struct bio *bio = create(*request);

	text_hold(bio->is.path);
	text_hold(bio->is.cgroup);
	bio->culprit = request->submitter;
	bio->queued = bio->placed = request->start;
	bio->is.start = 0;
	return bio;
}

static void link_layer(struct analysis *analysis, struct bio *bio)
{
	struct disk *disk = disk_of(analysis, bio->is.device);

	bio->is_layer = true;
	bio->older = disk->newest;
	*(disk->newest ? &disk->newest->newer : &disk->oldest) = bio;
	disk->newest = bio;
}

static void unlink_layer(struct analysis *analysis, struct bio *bio)
{
	struct disk *disk = disk_of(analysis, bio->is.device);

	*(bio->older ? &bio->older->newer : &disk->oldest) = bio->newer;
	*(bio->newer ? &bio->newer->older : &disk->newest) = bio->older;
	bio->older = bio->newer = NULL;
}

const struct bio *bios_find(const struct analysis *analysis, uint64_t id)
{
	return map_get(&analysis->bios, id);
}

struct bio *bios_take(struct analysis *analysis, uint64_t id)
{
	struct bio *bio = map_remove(&analysis->bios, id);

	if (bio && bio->is_layer)
		unlink_layer(analysis, bio);
	return bio;
}

static void abandon(struct analysis *analysis, struct bio *bio)
{
	analysis->unpaired.block += bio != NULL;
	bio_release(bio);
}

static struct bio *begin(struct analysis *analysis, struct fields fields)
{
	struct bio *bio = create(transfer_of(fields));

	bio->id = field_number(fields, IO_ID);
	bio->flags = (uint8_t)field_number(fields, IO_FLAGS);
	abandon(analysis, bios_take(analysis, bio->id));
	map_put(&analysis->bios, bio->id, bio);
	return bio;
}

static void adopt(struct bio *parent, struct bio *child)
{
	transfer_inherit(&child->is, &parent->is);
	child->culprit = parent->culprit;
	child->depth = parent->depth + 1;
	child->parent = bio_hold(parent);
}

static bool makes_requests(const struct analysis *analysis, uint32_t number)
{
	const struct device *device = objects_device(&analysis->trace->objects, number);

	return !device || device->depth;
}

static struct text *path_of(struct analysis *analysis, uint64_t id)
{
	const struct file *file = objects_file(&analysis->trace->objects, id);
	struct scratch scratch;

	return file && file->path
		       ? text_hold(file->path)
		       : blame_word(&analysis->blames, present_file(analysis->trace, id, &scratch));
}

enum {
	PARTITION = IO_MORE,
	FILE_ID,
	CGROUP
};

/* The page says which file cached I/O is for, and the operation says it for direct I/O. */
static void find_owner(struct analysis *analysis, struct bio *bio, struct fields fields)
{
	struct thread *thread = thread_of(fields.event->task);
	uint64_t cached = field_number(fields, FILE_ID);

	bio->culprit = bio->is.submitter = thread->task->is;
	bio->is.cgroup =
		text_hold(map_get(&analysis->trace->objects.cgroups, field_number(fields, CGROUP)));
	bio->async = async_hold(thread->submitting);
	bio->file = cached	      ? cached
		    : bio->async      ? bio->async->file
		    : thread->in_call ? thread->call.file_id
				      : 0;
	if (bio->file)
		bio->is.path = path_of(analysis, bio->file);
	const struct identity *dirtier = objects_dirtier(&analysis->trace->objects, cached);

	if (dirtier && bio->is.op == LKET_OP_WRITE && thread->task->is.ppid == LKET_KTHREADD)
		bio->culprit = *dirtier;
	if (thread->journal)
		journal_note_write(analysis, thread->journal, bio);
}

/* An earlier event may have begun it: a remap, or the check against a limit. */
static struct bio *submit(struct analysis *analysis, struct fields fields)
{
	struct bio *bio = map_get(&analysis->bios, field_number(fields, IO_ID));

	if (!bio || bio->queued || bio->is.device != field_number(fields, IO_DEVICE)) {
		bio = begin(analysis, fields);
		find_owner(analysis, bio, fields);
	}
	bio->is.partition = (uint32_t)field_number(fields, PARTITION);
	note_owner(analysis, &bio->is.submitter);
	return bio;
}

static void on_throttle(struct analysis *analysis, struct fields fields)
{
	struct bio *bio = map_get(&analysis->bios, field_number(fields, IO_ID));

	/* What is left after a split is checked again. */
	if (bio && bio->queued && !bio->placed && bio->has_children)
		bio->throttled_again = true;
	else
		(bio = submit(analysis, fields))->throttled = true;
	bio->submitted_by = fields.event->task->is.tid;
	note_owner(analysis, &bio->is.submitter);
}

static void on_queue(struct analysis *analysis, struct fields fields)
{
	struct bio *bio = submit(analysis, fields);
	struct task *task = fields.event->task;

	/* A bio that is within the limit goes on in the same task. */
	bio->throttled &= bio->submitted_by != task->is.tid;
	bio->queued = fields.event->ts;
	thread_of(task)->submits_to = bio->is.device;
	if (bio->flags & (LKET_IO_PREFLUSH | LKET_IO_FUA))
		disk_of(analysis, bio->is.device)->flush_wanted_by = bio->is.submitter;
	if (!makes_requests(analysis, bio->is.device))
		link_layer(analysis, bio);
}

static void on_placed(struct analysis *analysis, struct fields fields)
{
	struct bio *bio = map_get(&analysis->bios, field_number(fields, IO_ID));
	const struct thread *thread = thread_of(fields.event->task);

	if (!bio || bio->placed)
		return;
	bio->placed = fields.event->ts;
	bio->throttled_again &= bio->submitted_by != thread->task->is.tid;
	if (thread->held_until > bio->queued) {
		bio->held = share_hold(thread->held);
		bio->held_until = thread->held_until;
	}
	note_owner(analysis, &bio->is.submitter);
}

enum {
	PARENT = IO_MORE
};

static void on_split(struct analysis *analysis, struct fields fields)
{
	struct bio *parent = map_get(&analysis->bios, field_number(fields, PARENT));

	/* A layer's children are found by sector, however it is cut up. */
	if (!parent || parent->is_layer || parent->id == field_number(fields, IO_ID) ||
	    parent->depth == DEEPEST_STACK ||
	    !makes_requests(analysis, (uint32_t)field_number(fields, IO_DEVICE)))
		return;
	struct bio *piece = begin(analysis, fields);

	adopt(parent, piece);
	piece->is_piece = true;
	piece->is.start = parent->is.start;
	piece->is.partition = parent->is.partition;
	piece->queued = parent->queued;
	piece->throttled = parent->throttled;
	piece->throttled_again = parent->throttled_again;
	piece->submitted_by = parent->submitted_by;
	parent->has_children = true;
	parent->unended++;
	note_owner(analysis, &piece->is.submitter);
}

static bool covers(const struct bio *upper, const struct transfer *lower, uint64_t sector)
{
	if (!lower->bytes)
		return upper->flags & LKET_IO_PREFLUSH;
	return upper->is.sector.kind && upper->is.op == lower->op &&
	       sector >= upper->is.sector.number &&
	       sector - upper->is.sector.number < upper->is.bytes / SECTOR_SIZE;
}

/* Prefers one that has been passed down just as far as this. Most are the oldest or the newest. */
static struct bio *find_upper(const struct disk *disk, const struct transfer *lower,
			      uint64_t sector)
{
	struct bio *ends[] = { disk->oldest, disk->newest }, *fallback = NULL;

	for (int step = 0; ends[step % 2] && step < LONGEST_SEARCH; step++) {
		struct bio *upper = ends[step % 2];

		if (covers(upper, lower, sector)) {
			if (lower->bytes ? upper->next_sector == sector : !upper->has_children)
				return upper;
			fallback = fallback ? fallback : upper;
		}
		ends[step % 2] = step % 2 ? upper->older : upper->newer;
	}
	return fallback;
}

enum {
	FROM_DEVICE = IO_MORE,
	FROM_SECTOR
};

static void on_remap(struct analysis *analysis, struct fields fields)
{
	uint32_t from = (uint32_t)field_number(fields, FROM_DEVICE);
	uint64_t sector = field_number(fields, FROM_SECTOR);
	struct bio *bio = map_get(&analysis->bios, field_number(fields, IO_ID));
	struct transfer lower = transfer_of(fields);

	/* Some layers send the very same bio on. */
	if (bio && bio->is_layer && bio->is.device == from) {
		unlink_layer(analysis, bio);
		bio->is_layer = false;
		bio->is.device = lower.device;
		bio->is.sector = lower.sector;
		bio->next_sector = lower.sector.number;
		if (!makes_requests(analysis, lower.device))
			link_layer(analysis, bio);
		note_owner(analysis, &bio->is.submitter);
		return;
	}
	abandon(analysis, bios_take(analysis, field_number(fields, IO_ID)));
	struct bio *upper = find_upper(disk_of(analysis, from), &lower, sector);

	if (!upper || upper->depth == DEEPEST_STACK) {
		analysis->unpaired.block++;
		return;
	}
	adopt(upper, begin(analysis, fields));
	upper->has_children = true;
	if (lower.bytes)
		upper->next_sector = sector + lower.bytes / SECTOR_SIZE;
	note_owner(analysis, &upper->is.submitter);
}

/* Leaves the bio where a sleeper who waited for it will find it. */
static void announce_end(struct analysis *analysis, struct bio *bio, const struct event *event)
{
	struct cpu *cpu = cpu_of(analysis, event->cpu);
	struct task *submitter = map_get(&analysis->trace->tasks.by_tid, bio->is.submitter.tid);
	struct file_memory *file = remember_file(analysis, bio->file);

	if (cpu) {
		bio_replace(&cpu->last_ended, bio);
		cpu->ended_in = event->context;
	}
	if (submitter)
		bio_replace(&thread_of(submitter)->last_ended, bio);
	if (bio->file) {
		file->id = bio->file;
		bio_replace(&file->last_ended, bio);
	}
	if (bio->async)
		async_note_end(bio->async, bio);
}

void bio_end(struct analysis *analysis, struct bio *bio, const struct event *event, int error)
{
	struct bio *parent = bio->parent;

	bio->is.error = bio->is.error ? bio->is.error : error;
	if (--bio->unended)
		return;
	bio->is.end = event->ts;
	bio->is.timed = !losses_since(&analysis->losses, SUBJECT_BLOCK,
				      bio->is.start ? bio->is.start : bio->queued);
	bio->parent = NULL;
	if (!parent && analysis->explains)
		announce_end(analysis, bio, event);
	async_release(bio->async);
	bio->async = NULL;
	if (parent && (!bio->is_piece || parent->unended == 1) && !parent->is.end)
		bio_replace(&parent->ends_with, bio);
	if (parent && bio->is_piece)
		bio_end(analysis, parent, event, error);
	bio_release(parent);
}

enum {
	COMPLETED_DEVICE = 1,
	ERROR
};

static void on_complete(struct analysis *analysis, struct fields fields)
{
	struct bio *bio = bios_take(analysis, field_number(fields, IO_ID));

	if (!bio) {
		analysis->unpaired.block++;
		return;
	}
	bio_end(analysis, bio, fields.event, (int)field_number(fields, ERROR));
	note_owner(analysis, &bio->is.submitter);
	if (bio->is_layer) {
		struct layer layer = { bio->is, bio->ends_with ? bio->ends_with->is.device : 0 };

		analysis->notes.duration = number_if(bio->is.timed, bio->is.end - bio->is.start);
		disk_note_ending(analysis, bio->is.device, fields.event->ts, &bio->culprit);
		NOTIFY(&analysis->listener, layer, &layer);
	}
	bio_release(bio);
}

void bios_finish(struct analysis *analysis)
{
	map_for_each(slot, &analysis->bios)
		abandon(analysis, slot->value);
	map_free(&analysis->bios, NULL);
}

const struct handler bio_handlers[] = {
	{ "block.throttle",
	  on_throttle,
	  { "bio", TRANSFER_FIELDS, "partition", "file", "cgroup" } },
	{ "block.queue", on_queue, { "bio", TRANSFER_FIELDS, "partition", "file", "cgroup" } },
	{ "block.getrq", on_placed, { "bio" } },
	{ "block.merge", on_placed, { "bio" } },
	{ "block.split", on_split, { "bio", TRANSFER_FIELDS, "parent" } },
	{ "block.remap", on_remap, { "bio", TRANSFER_FIELDS, "from_device", "from_sector" } },
	{ "block.complete", on_complete, { "bio", "device", "error" } },
	{ 0 },
};
