/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/viewers/tracks.h"

/* Field numbers of Perfetto's messages. */
enum {
	TRACE_PACKET = 1
};
enum {
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_DESCRIPTOR = 60
};
enum {
	TRACK_UUID = 1,
	TRACK_NAME,
	TRACK_PROCESS,
	TRACK_THREAD,
	TRACK_PARENT,
	TRACK_COUNTER = 8
};
enum {
	TASK_PID = 1,
	TASK_TID,
	THREAD_NAME = 5,
	PROCESS_NAME
};
enum {
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_TRACK = 11,
	EVENT_NAME = 23,
	EVENT_COUNT = 30,
	EVENT_FLOW = 47,
	EVENT_LAST_FLOW
};
enum {
	ANNOTATION_UNSIGNED = 3,
	ANNOTATION_SIGNED,
	ANNOTATION_TEXT = 6,
	ANNOTATION_NAME = 10
};

/* A slice tries this many of the first lanes, and as many of the others in turn. */
#define LANES_TRIED 32

struct lane {
	uint64_t uuid, free_from;
};

struct track {
	uint64_t uuid;
	bool described;
	char comm[COMM_SIZE + 1];
	VECTOR(struct lane) lanes;
	size_t next_lane;
};

static void track_destroy(void *track)
{
	free(((struct track *)track)->lanes.items);
	free(track);
}

struct buffer *tracks_begin_packet(struct tracks *tracks, unsigned field, uint64_t ts)
{
	struct buffer *packet = &tracks->packet;

	tracks->packet_begun = proto_begin(packet, TRACE_PACKET);
	if (ts)
		proto_number(packet, PACKET_TIMESTAMP, ts);
	proto_number(packet, PACKET_SEQUENCE, 1);
	/* The first says that the sequence begins, or the viewer drops the names that it interns.
	 */
	if (!tracks->packets++)
		proto_number(packet, PACKET_SEQUENCE_FLAGS, 1);
	tracks->message_begun = proto_begin(packet, field);
	return packet;
}

void tracks_end_packet(struct tracks *tracks)
{
	proto_end(&tracks->packet, tracks->message_begun);
	proto_end(&tracks->packet, tracks->packet_begun);
	writer_bytes(&tracks->writer, tracks->packet.bytes, tracks->packet.size);
	tracks->packet.size = 0;
}

static struct track *find(struct tracks *tracks, uint64_t key)
{
	struct track *track = map_get(&tracks->known, key);

	if (!track) {
		track = NEW(struct track);
		track->uuid = ++tracks->count;
		map_put(&tracks->known, key, track);
	}
	return track;
}

static struct buffer *begin_descriptor(struct tracks *tracks, uint64_t uuid, uint64_t parent)
{
	struct buffer *packet = tracks_begin_packet(tracks, PACKET_DESCRIPTOR, 0);

	proto_number(packet, TRACK_UUID, uuid);
	if (parent)
		proto_number(packet, TRACK_PARENT, parent);
	return packet;
}

static void describe_task(struct tracks *tracks, uint64_t uuid, const struct identity *task,
			  bool is_thread)
{
	struct buffer *packet = begin_descriptor(tracks, uuid, 0);
	size_t begun = proto_begin(packet, is_thread ? TRACK_THREAD : TRACK_PROCESS);

	proto_number(packet, TASK_PID, task->pid ? task->pid : task->tid);
	if (is_thread)
		proto_number(packet, TASK_TID, task->tid);
	if (task->comm_size)
		proto_text(packet, is_thread ? THREAD_NAME : PROCESS_NAME, identity_comm(task));
	proto_end(packet, begun);
	tracks_end_packet(tracks);
}

/* A call has the name that its thread had at the entry, and the track is to have the latest. */
static const struct identity *as_it_is_now(const struct tracks *tracks, const struct identity *task,
					   uint32_t tid)
{
	const struct task *now = tasks_find(&tracks->writer.output.trace->tasks, tid);

	return now && now->is.known && now->is.pid == task->pid ? &now->is : NULL;
}

static void remember_process(struct tracks *tracks, const struct identity *leader)
{
	struct identity *kept = map_get(&tracks->processes, leader->pid);

	if (!kept)
		map_put(&tracks->processes, leader->pid, kept = NEW(struct identity));
	*kept = *leader;
}

uint64_t track_of_thread(struct tracks *tracks, const struct identity *task)
{
	struct track *track = find(tracks, (uint64_t)task->pid << 32 | task->tid);

	if (track->described && !strcmp(track->comm, task->comm))
		return track->uuid;
	const struct identity *now = as_it_is_now(tracks, task, task->tid);
	const struct identity *leader = as_it_is_now(tracks, task, task->pid);

	task = now ? now : task;
	if (leader || task->pid == task->tid)
		remember_process(tracks, leader ? leader : task);
	describe_task(tracks, track->uuid, task, true);
	memcpy(track->comm, task->comm, sizeof(track->comm));
	track->described = true;
	return track->uuid;
}

void tracks_finish(struct tracks *tracks)
{
	map_for_each(slot, &tracks->processes)
		describe_task(tracks, ++tracks->count, slot->value, false);
	map_free(&tracks->processes, free);
	map_free(&tracks->known, track_destroy);
	buffer_free(&tracks->packet);
}

static uint64_t describe_named(struct tracks *tracks, struct track *track, uint64_t parent,
			       struct value name, bool is_counter)
{
	if (track->described)
		return track->uuid;
	struct buffer *packet = begin_descriptor(tracks, track->uuid, parent);

	proto_text(packet, TRACK_NAME, name);
	if (is_counter)
		proto_end(packet, proto_begin(packet, TRACK_COUNTER));
	tracks_end_packet(tracks);
	track->described = true;
	return track->uuid;
}

static struct track *find_named(struct tracks *tracks, uint64_t parent, struct value name)
{
	return find(tracks, map_text_key(parent, name.text, name.size) | 1ull << 63);
}

uint64_t track_named(struct tracks *tracks, uint64_t parent, struct value name)
{
	return describe_named(tracks, find_named(tracks, parent, name), parent, name, false);
}

uint64_t track_counter(struct tracks *tracks, uint64_t parent, const char *name)
{
	return describe_named(tracks, find_named(tracks, parent, string_value(name)), parent,
			      string_value(name), true);
}

uint64_t track_lane(struct tracks *tracks, uint64_t parent, const char *name, uint64_t start,
		    uint64_t end)
{
	struct track *group = find_named(tracks, parent, string_value(name));

	for (size_t i = 0; i < MIN(group->lanes.count, 2 * LANES_TRIED); i++) {
		struct lane *lane =
			&group->lanes
				 .items[i < LANES_TRIED ? i
							: group->next_lane++ % group->lanes.count];

		if (lane->free_from < start) {
			lane->free_from = end;
			return lane->uuid;
		}
	}
	vector_push(&group->lanes, (struct lane){ ++tracks->count, end });
	return describe_named(tracks, &(struct track){ .uuid = tracks->count }, parent,
			      string_value(name), false);
}

void track_event(struct tracks *tracks, enum track_event_type type, uint64_t track, uint64_t ts,
		 struct value name)
{
	struct buffer *packet = tracks_begin_packet(tracks, PACKET_TRACK_EVENT, MAX(ts, 1));

	proto_number(packet, EVENT_TYPE, type);
	proto_number(packet, EVENT_TRACK, track);
	if (name.kind)
		proto_text(packet, EVENT_NAME, name);
}

void track_annotate(struct tracks *tracks, const char *name, struct value value)
{
	struct buffer *packet = &tracks->packet;

	if (!value.kind)
		return;
	size_t begun = proto_begin(packet, EVENT_ANNOTATION);

	proto_text(packet, ANNOTATION_NAME, string_value(name));
	if (value_is_number(&value))
		proto_number(packet,
			     value.kind == VALUE_SIGNED ? ANNOTATION_SIGNED : ANNOTATION_UNSIGNED,
			     value.number);
	else
		proto_text(packet, ANNOTATION_TEXT, value);
	proto_end(packet, begun);
}

void track_flow_out(struct tracks *tracks, uint64_t flow)
{
	proto_fixed64(&tracks->packet, EVENT_FLOW, flow);
}

void track_flow_in(struct tracks *tracks, uint64_t flow)
{
	proto_fixed64(&tracks->packet, EVENT_LAST_FLOW, flow);
}

void track_end_slice(struct tracks *tracks, uint64_t track, uint64_t ts)
{
	track_event(tracks, SLICE_END, track, ts, NULL_VALUE);
	tracks_end_packet(tracks);
}

void track_count(struct tracks *tracks, uint64_t track, uint64_t ts, uint64_t count)
{
	track_event(tracks, COUNTER, track, ts, NULL_VALUE);
	proto_number(&tracks->packet, EVENT_COUNT, count);
	tracks_end_packet(tracks);
}
