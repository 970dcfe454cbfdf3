/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/viewers/ftrace_bundles.h"

#define BUNDLE_SIZE (16 << 10)

/* Field numbers of Perfetto's messages. */
enum {
	PACKET_BUNDLE = 1
};
enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT,
	BUNDLE_LOST
};
enum {
	EVENT_TIMESTAMP = 1,
	EVENT_PID,
	EVENT_SWITCH = 4,
	EVENT_WAKING = 20
};
enum {
	PREV_COMM = 1,
	PREV_STATE = 4,
	NEXT_COMM
};
enum {
	WAKING_COMM = 1,
	WAKING_TARGET_CPU = 5
};

static struct buffer *bundle_of(struct bundles *bundles, uint32_t cpu)
{
	if (!map_get(&bundles->by_cpu, cpu))
		map_put(&bundles->by_cpu, cpu, NEW(struct buffer));
	return map_get(&bundles->by_cpu, cpu);
}

static void write_bundle(struct tracks *tracks, uint32_t cpu, struct buffer *bundle)
{
	if (!bundle->size)
		return;
	struct buffer *packet = tracks_begin_packet(tracks, PACKET_BUNDLE, 0);

	proto_number(packet, BUNDLE_CPU, cpu);
	buffer_add(packet, bundle->bytes, bundle->size);
	tracks_end_packet(tracks);
	bundle->size = 0;
}

static uint64_t number_of(const struct event *event, const char *field)
{
	return event->values[event_type_number(event->type, field)].number;
}

static const struct identity *task_in(struct tracks *tracks, const struct event *event,
				      const char *field)
{
	const struct identity *task = &tasks_get(&tracks->writer.output.trace->tasks,
						 (uint32_t)number_of(event, field), event->cpu)
					       ->is;

	if (task->tid)
		track_of_thread(tracks, task);
	return task;
}

/* A name, a tid and a priority always have consecutive numbers. */
static void add_task(struct buffer *bundle, unsigned first_field, const struct identity *task,
		     uint64_t priority)
{
	proto_text(bundle, first_field, text_value(task->comm, task->comm_size));
	proto_number(bundle, first_field + 1, task->tid);
	proto_number(bundle, first_field + 2, priority);
}

static uint64_t reported_state(uint64_t state)
{
	static const uint8_t states[] = { [LKET_TASK_STATE_SLEEPING] = 0x01,
					  [LKET_TASK_STATE_UNINTERRUPTIBLE] = 0x02,
					  [LKET_TASK_STATE_STOPPED] = 0x04,
					  [LKET_TASK_STATE_DEAD] = 0x10,
					  [LKET_TASK_STATE_IDLE] = 0x80 };

	return state < ARRAY_SIZE(states) ? states[state] : 0;
}

static void add_event(struct bundles *bundles, struct tracks *tracks, const struct event *event,
		      bool is_switch)
{
	const struct identity *other =
		task_in(tracks, event, is_switch ? "next_tid" : "target_tid");
	struct buffer *bundle = bundle_of(bundles, event->cpu);
	size_t outer = proto_begin(bundle, BUNDLE_EVENT);

	proto_number(bundle, EVENT_TIMESTAMP, event->ts);
	proto_number(bundle, EVENT_PID, event->task->is.tid);
	size_t inner = proto_begin(bundle, is_switch ? EVENT_SWITCH : EVENT_WAKING);

	if (is_switch) {
		add_task(bundle, PREV_COMM, &event->task->is, number_of(event, "prev_prio"));
		proto_number(bundle, PREV_STATE, reported_state(number_of(event, "prev_state")));
		add_task(bundle, NEXT_COMM, other, number_of(event, "next_prio"));
	} else {
		add_task(bundle, WAKING_COMM, other, number_of(event, "target_prio"));
		proto_number(bundle, WAKING_TARGET_CPU, number_of(event, "target_cpu"));
	}
	proto_end(bundle, inner);
	proto_end(bundle, outer);
	if (bundle->size >= BUNDLE_SIZE)
		write_bundle(tracks, event->cpu, bundle);
}

void bundles_add_switch(struct bundles *bundles, struct tracks *tracks, const struct event *event)
{
	add_event(bundles, tracks, event, true);
}

void bundles_add_wakeup(struct bundles *bundles, struct tracks *tracks, const struct event *event)
{
	add_event(bundles, tracks, event, false);
}

/* The flag says that events are missing before the bundle. */
void bundles_add_loss(struct bundles *bundles, struct tracks *tracks, uint32_t cpu)
{
	write_bundle(tracks, cpu, bundle_of(bundles, cpu));
	proto_number(bundle_of(bundles, cpu), BUNDLE_LOST, true);
}

void bundles_finish(struct bundles *bundles, struct tracks *tracks)
{
	map_for_each(slot, &bundles->by_cpu) {
		write_bundle(tracks, (uint32_t)slot->key, slot->value);
		buffer_free(slot->value);
	}
	map_free(&bundles->by_cpu, free);
}
