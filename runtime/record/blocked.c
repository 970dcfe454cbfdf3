/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/blocked.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/devices.h"

static void note_suspended_devices(struct sink *sink)
{
	block_device_list devices = { 0 };

	block_devices_list(&devices);
	vector_for_each(device, &devices) {
		if (!block_device_is_suspended(device->number))
			continue;
		struct lket_suspended *note =
			sink_record(sink, LKET_ID_SUSPENDED, sizeof(*note), 0);

		note->device = device->number;
	}
	free(devices.items);
	if (sink->own_used)
		sink_send_own(sink);
}

static void walk(struct drain *drain, const char *program)
{
	struct error error = { 0 };
	int fd = programs_walk_tasks(drain->programs, program, &error);
	ssize_t got;
	char noted;

	if (fd < 0) {
		say("warning: %s; less will be known of blocked threads", error.text);
		return;
	}
	/* One thread at a time, so that thousands of notes cannot overrun a small ring. */
	while ((got = read(fd, &noted, sizeof(noted))) > 0 || (got < 0 && errno == EAGAIN))
		if (drain_is_due(drain))
			drain_rings(drain, false);
	close(fd);
}

void note_what_is_blocked(struct drain *drain)
{
	note_suspended_devices(drain->sink);
	walk(drain, "note_thread_states");
	walk(drain, "note_holders");
	if (drain->programs->samples)
		walk(drain, "stack_of_sleepers");
}

void note_what_is_blocked_at_start(struct drain *drain)
{
	drain->programs->tables->is_starting = true;
	note_what_is_blocked(drain);
	drain->programs->tables->is_starting = false;
}

void write_checkpoint(struct drain *drain)
{
	note_what_is_blocked(drain);
	drain_rings(drain, true);
	sink_record(drain->sink, LKET_ID_CHECKPOINT, sizeof(struct lket_checkpoint), 0);
	sink_send_own(drain->sink);
}
