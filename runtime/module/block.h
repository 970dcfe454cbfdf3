/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records bios, and the suspension of device-mapper devices. */
#ifndef LKET_MODULE_BLOCK_H
#define LKET_MODULE_BLOCK_H

#include "format/generated/events.h"
#include "kernel/io_uring.h"
#include "kernel/values.h"
#include "module/access.h"
#include "module/bodies.h"
#include "module/function_probes.h"
#include "module/kernel.h"
#include "module/names.h"
#include "module/open_event.h"
#include "module/requests.h"
#include "module/stream.h"

#define LKET_FILL_BIO(event, the_bio, disk)                                                        \
	do {                                                                                       \
		(event)->bio = lket_id_of(the_bio);                                                \
		(event)->device = (disk);                                                          \
		LKET_FILL_EXTENT(event, (the_bio)->bi_opf, (the_bio)->bi_iter.bi_sector,           \
				 (the_bio)->bi_iter.bi_size);                                      \
	} while (0)

#define LKET_OPEN_BIO(name, event, the_bio)                                                        \
	do {                                                                                       \
		struct lket_stream *stream = lket_enter();                                         \
		u32 disk = lket_name_disk(stream, (the_bio)->bi_bdev->bd_disk);                    \
                                                                                                   \
		LKET_OPEN(stream, name, event);                                                    \
		LKET_FILL_BIO(event, the_bio, disk);                                               \
	} while (0)

/* block.queue and block.throttle have the same fields. */
static void lket_open_submission(struct bio *bio, u16 id)
{
	struct lket_stream *stream = lket_enter();
	struct inode *inode = lket_inode_under_io(bio);
	u32 disk = lket_name_disk(stream, bio->bi_bdev->bd_disk);
	u32 partition = bio->bi_bdev->bd_dev != disk ? lket_name_device(stream, bio->bi_bdev) : 0;
	u64 file = inode ? lket_name_inode(stream, inode) : 0;
	u64 cgroup = lket_name_cgroup(stream, lket_cgroup_of(bio));
	u64 request = lket_uses_io_uring(current) ? lket_io_uring_request_of(current, bio) : 0;
	struct lket_block_queue *event =
		lket_open(stream, id, request ? sizeof(*event) : LKET_SHORT_SUBMISSION);

	LKET_FILL_BIO(event, bio, disk);
	event->partition = partition;
	event->file = file;
	event->cgroup = cgroup;
	event->present |=
		!!partition * LKET_BLOCK_QUEUE_HAS_PARTITION | !!file * LKET_BLOCK_QUEUE_HAS_FILE |
		!!cgroup * LKET_BLOCK_QUEUE_HAS_CGROUP | !!request * LKET_BLOCK_QUEUE_HAS_IO;
	if (request)
		event->io = lket_id_of_address(request);
}

static void lket_on_throttle(unsigned long bio, unsigned long unused)
{
	lket_open_submission((void *)bio, LKET_ID_BLOCK_THROTTLE);
}

static struct lket_function_probe lket_throttle_probe = {
	.event = LKET_ID_BLOCK_THROTTLE,
	.function = "__blk_throtl_bio",
	.on_entry = lket_on_throttle,
};

static void lket_open_member(struct request *rq, struct bio *bio)
{
	struct lket_block_member *event =
		lket_open(lket_enter(), LKET_ID_BLOCK_MEMBER, sizeof(*event));

	event->request = lket_id_of(rq);
	event->bio = lket_id_of(bio);
}

static void lket_on_issue(void *unused, struct request *rq)
{
	struct bio *bio = rq->bio;

	for (int i = 0; bio && (bio = bio->bi_next) && i < LKET_MAX_MEMBERS; i++)
		LKET_RECORD(LKET_ID_BLOCK_MEMBER, lket_open_member(rq, bio));
}

static int lket_find_issue(void);

/*
 * One hit of the tracepoint makes an event for each further bio. They must follow the request's own
 * event, so this probe is registered after stap's.
 */
static struct lket_function_probe lket_member_probe = {
	.event = LKET_ID_BLOCK_MEMBER,
	.function = "block_rq_issue",
	.prepare = lket_find_issue,
	.on_tracepoint = lket_on_issue,
};

static void lket_consider_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, lket_member_probe.function))
		lket_member_probe.after_stap = tracepoint;
}

static int lket_find_issue(void)
{
	for_each_kernel_tracepoint(lket_consider_tracepoint, NULL);
	return lket_member_probe.after_stap ? 0 : -ENOENT;
}

/* Both are dm_mod's. Linking to them would keep this module from loading without it. */
static struct mapped_device *(*lket_device_of_table)(void *table);
static struct gendisk *(*lket_disk_of_mapped)(struct mapped_device *device);

static int lket_find_mapper(void)
{
	lket_device_of_table = (void *)kallsyms_lookup_name("dm_table_get_md");
	lket_disk_of_mapped = (void *)kallsyms_lookup_name("dm_disk");
	return 0;
}

/* block.suspend and block.resume have the same fields. */
static void lket_open_suspension(u16 id, unsigned long table)
{
	/* A device that is being created has no table yet. */
	if (!table || !lket_device_of_table || !lket_disk_of_mapped)
		return;
	struct lket_stream *stream = lket_enter();
	u32 disk = lket_name_disk(stream, lket_disk_of_mapped(lket_device_of_table((void *)table)));
	struct lket_block_suspend *event = lket_open(stream, id, sizeof(*event));

	event->device = disk;
}

#define LKET_TABLE_PROBE(name, id, hooked)                                                         \
	static void lket_on_##name(unsigned long table, unsigned long unused)                      \
	{                                                                                          \
		lket_open_suspension(id, table);                                                   \
	}                                                                                          \
	static struct lket_function_probe lket_##name##_probe = { .event = id,                     \
								  .function = hooked,              \
								  .beside = "dm_disk",             \
								  .prepare = lket_find_mapper,     \
								  .on_entry = lket_on_##name }

LKET_TABLE_PROBE(suspend, LKET_ID_BLOCK_SUSPEND, "dm_table_postsuspend_targets");
LKET_TABLE_PROBE(resume, LKET_ID_BLOCK_RESUME, "dm_table_resume_targets");

#endif
