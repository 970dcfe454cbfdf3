/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/suspensions.h"

struct mapped_device {
	struct suspension latest; /* its `until` is 0 if there has been none */
	uint64_t worked_at;	  /* when it was last seen not to be suspended */
};

struct suspensions {
	struct feed *feed;
	struct map devices;
};

static struct mapped_device *device_of(struct suspensions *suspensions, uint32_t number)
{
	struct mapped_device *device = map_get(&suspensions->devices, number);

	if (!device)
		map_put(&suspensions->devices, number, device = NEW(struct mapped_device));
	return device;
}

static void on_suspend(void *context, struct fields fields)
{
	device_of(context, NUMBER32(fields, device))->latest =
		(struct suspension){ fields.event->ts, UINT64_MAX, fields.event->task->is };
}

static void saw_working(struct mapped_device *device, uint64_t time)
{
	device->latest.until = MIN(device->latest.until, time);
	device->worked_at = time;
}

static void on_resume(void *context, struct fields fields)
{
	saw_working(device_of(context, NUMBER32(fields, device)), fields.event->ts);
}

/* This tells too, where resuming cannot be recorded. */
static void on_remap(void *context, struct fields fields)
{
	saw_working(device_of(context, NUMBER32(fields, from_device)), fields.event->ts);
}

static void on_note(void *context, struct fields fields)
{
	struct suspensions *suspensions = context;
	struct mapped_device *device = device_of(suspensions, NUMBER32(fields, device));
	struct task by = { .is = { .tid = NUMBER32(fields, tid),
				   .pid = NUMBER32(fields, pid),
				   .ppid = NUMBER32(fields, ppid),
				   .has_tid = NUMBER(fields, tid),
				   .known = VALUE(fields, comm).kind } };

	/* Where there are events, they outrank a note, which may be out of date when it is written.
	 */
	if (device->latest.until == UINT64_MAX ||
	    (device->worked_at && is_recorded(suspensions->feed, LKET_ID_BLOCK_SUSPEND)))
		return;
	task_rename(&by, VALUE(fields, comm));
	device->latest = (struct suspension){ MAX(device->worked_at, suspensions->feed->since),
					      UINT64_MAX, by.is };
}

struct suspensions *suspensions_create(struct feed *feed)
{
	static const struct subscription events[] = {
		{ LKET_ID_BLOCK_SUSPEND, on_suspend },
		{ LKET_ID_BLOCK_RESUME, on_resume },
		{ LKET_ID_BLOCK_REMAP, on_remap },
		{ LKET_ID_SUSPENDED, on_note },
		{ 0 },
	};
	struct suspensions *suspensions = NEW(struct suspensions);

	suspensions->feed = feed;
	feed_subscribe(feed, events, suspensions);
	return suspensions;
}

void suspensions_destroy(struct suspensions *suspensions)
{
	map_free(&suspensions->devices, free);
	free(suspensions);
}

const struct suspension *suspension_of(const struct suspensions *suspensions, uint32_t number)
{
	const struct mapped_device *device = map_get(&suspensions->devices, number);

	return device && device->latest.until ? &device->latest : NULL;
}
