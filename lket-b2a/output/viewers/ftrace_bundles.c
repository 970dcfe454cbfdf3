/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/viewers/ftrace_bundles.h"

#define BUNDLE_SIZE (16 << 10)

/* Field numbers of Perfetto's messages. */
enum {
	PACKET_BUNDLE = 1,
	PACKET_INTERNED = 12
};
enum {
	INTERNED_KERNEL_SYMBOL = 26
};
enum {
	SYMBOL_ID = 1,
	SYMBOL_NAME
};
enum {
	REASON_PID = 1,
	REASON_CALLER,
	REASON_IO_WAIT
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
	EVENT_BLOCKED_REASON = 18,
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
	struct buffer *bundle = map_get(&bundles->by_cpu, cpu);

	if (!bundle) {
		bundle = NEW(struct buffer);
		map_put(&bundles->by_cpu, cpu, bundle);
	}
	return bundle;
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

/* An event that is being written. */
struct entry {
	uint32_t cpu;
	struct buffer *bundle;
	size_t outer, inner;
};

static struct entry begin_entry(struct bundles *bundles, uint32_t cpu, uint64_t ts, uint32_t tid,
				unsigned kind)
{
	struct entry entry = { cpu, bundle_of(bundles, cpu) };

	entry.outer = proto_begin(entry.bundle, BUNDLE_EVENT);
	proto_number(entry.bundle, EVENT_TIMESTAMP, ts);
	proto_number(entry.bundle, EVENT_PID, tid);
	entry.inner = proto_begin(entry.bundle, kind);
	return entry;
}

static void end_entry(struct tracks *tracks, struct entry entry)
{
	proto_end(entry.bundle, entry.inner);
	proto_end(entry.bundle, entry.outer);
	if (entry.bundle->size >= BUNDLE_SIZE)
		write_bundle(tracks, entry.cpu, entry.bundle);
}

static void add_switch(struct bundles *bundles, struct tracks *tracks, uint32_t cpu,
		       const struct task_switch *change, uint64_t state)
{
	struct entry entry =
		begin_entry(bundles, cpu, change->ts, change->previous.tid, EVENT_SWITCH);

	add_task(entry.bundle, PREV_COMM, &change->previous, change->previous_priority);
	proto_number(entry.bundle, PREV_STATE, reported_state(state));
	add_task(entry.bundle, NEXT_COMM, &change->next, change->next_priority);
	end_entry(tracks, entry);
}

void bundles_add_made_up(struct bundles *bundles, struct tracks *tracks, uint32_t cpu,
			 const struct task_switch *made_up)
{
	if (made_up->next.tid)
		track_of_thread(tracks, &made_up->next);
	add_switch(bundles, tracks, cpu, made_up,
		   made_up->previous.tid ? LKET_TASK_STATE_SLEEPING : LKET_TASK_STATE_RUNNABLE);
}

void bundles_add_switch(struct bundles *bundles, struct tracks *tracks, const struct event *event)
{
	struct task_switch change = { event->ts, event->task->is,
				      *task_in(tracks, event, "next_tid"),
				      number_of(event, "prev_prio"),
				      number_of(event, "next_prio") };

	if (number_of(event, "iowait"))
		map_put(&bundles->in_iowait, change.previous.tid, bundles);
	map_remove(&bundles->in_iowait, change.next.tid);
	add_switch(bundles, tracks, event->cpu, &change, number_of(event, "prev_state"));
}

/* The number by which events refer to a function. */
static uint64_t symbol_of(struct bundles *bundles, struct tracks *tracks, struct text *name)
{
	uintptr_t number = (uintptr_t)map_get(&bundles->symbols, text_key(name));

	if (number)
		return number;
	number = bundles->symbols.count + 1;
	map_put(&bundles->symbols, text_key(name), (void *)number);
	struct buffer *packet = tracks_begin_packet(tracks, PACKET_INTERNED, 0);
	size_t begun = proto_begin(packet, INTERNED_KERNEL_SYMBOL);

	proto_number(packet, SYMBOL_ID, number);
	proto_text(packet, SYMBOL_NAME, text_as_value(name));
	proto_end(packet, begun);
	tracks_end_packet(tracks);
	return number;
}

/* The viewer puts this on the sleep that the wake-up before it has ended. */
static void add_blocked_reason(struct bundles *bundles, struct tracks *tracks,
			       const struct event *event, uint32_t tid)
{
	bundles->stacks.trace = tracks->writer.output.trace;
	struct text *function =
		stacks_read(&bundles->stacks, number_of(event, "slept_in"))->function;
	bool in_iowait = map_remove(&bundles->in_iowait, tid);

	if (!function && !in_iowait)
		return;
	uint64_t symbol = function ? symbol_of(bundles, tracks, function) : 0;
	struct entry entry = begin_entry(bundles, event->cpu, event->ts, event->task->is.tid,
					 EVENT_BLOCKED_REASON);

	proto_number(entry.bundle, REASON_PID, tid);
	if (symbol)
		proto_number(entry.bundle, REASON_CALLER, symbol);
	proto_number(entry.bundle, REASON_IO_WAIT, in_iowait);
	end_entry(tracks, entry);
}

void bundles_add_wakeup(struct bundles *bundles, struct tracks *tracks, const struct event *event)
{
	const struct identity *woken = task_in(tracks, event, "target_tid");
	struct entry entry =
		begin_entry(bundles, event->cpu, event->ts, event->task->is.tid, EVENT_WAKING);

	add_task(entry.bundle, WAKING_COMM, woken, number_of(event, "target_prio"));
	proto_number(entry.bundle, WAKING_TARGET_CPU, number_of(event, "target_cpu"));
	end_entry(tracks, entry);
	add_blocked_reason(bundles, tracks, event, woken->tid);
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
	map_free(&bundles->in_iowait, NULL);
	map_free(&bundles->symbols, NULL);
	stacks_free(&bundles->stacks);
}
