/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/merge.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/map.h"
#include "common/memory.h"
#include "format/generated/events.h"
#include "reader/queue.h"

#define FOREVER UINT64_MAX
#define NOT_IN_HEAP SIZE_MAX
#define DAMAGE_REPORTS 10
#define LONGEST_PREVIEW (64 << 20)

struct stream {
	uint64_t due; /* when its next record, packet or gap comes up */
	uint32_t cpu;
	size_t heap_index;
	struct packet *current;
	const struct lket_record *record;
	struct packet_queue waiting;
	uint64_t next_sequence;
	uint64_t latest; /* time of its last record */
	uint64_t dropped;
	bool awaited; /* not seen since the last damage */
};

struct merge {
	VECTOR(struct stream *) heap;
	struct inputs *inputs;
	const struct outline *outline;
	struct map streams;
	struct packet_store store;
	struct stream *handed_out;
	uint64_t limit;	 /* records before this are safe to hand out */
	uint64_t latest; /* time of the last one */
	uint64_t highest_horizon;
	size_t awaited_streams;
	bool cut_is_pending;
	bool is_starting;
	uint64_t last_start, last_end; /* control packet numbers; the latter plus 1 */
	record_viewer *preview;
	void *preview_context;
	struct merge_totals totals;
	struct error *error;
};

/* The control stream wins ties, because its descriptions come before their use. */
static bool comes_before(const struct stream *a, const struct stream *b)
{
	return a->due < b->due || (a->due == b->due && a->cpu + 1 < b->cpu + 1);
}

static inline void place(struct merge *merge, struct stream *stream, size_t index)
{
	merge->heap.items[index] = stream;
	stream->heap_index = index;
}

static inline void restore_heap(struct merge *merge, struct stream *stream)
{
	struct stream **heap = merge->heap.items;
	size_t at = stream->heap_index, child;

	for (; at && comes_before(stream, heap[(at - 1) / 2]); at = (at - 1) / 2)
		place(merge, heap[(at - 1) / 2], at);
	for (; (child = 2 * at + 1) < merge->heap.count; at = child) {
		child +=
			child + 1 < merge->heap.count && comes_before(heap[child + 1], heap[child]);
		if (!comes_before(heap[child], stream))
			break;
		place(merge, heap[child], at);
	}
	place(merge, stream, at);
}

/* For a stream that is between packets. A gap is due when it began, not when it ended. */
static void schedule(struct merge *merge, struct stream *stream)
{
	const struct packet *next = stream->waiting.head;

	if (!next) {
		struct stream *last = merge->heap.items[--merge->heap.count];

		if (last != stream) {
			place(merge, last, stream->heap_index);
			restore_heap(merge, last);
		}
		stream->heap_index = NOT_IN_HEAP;
		return;
	}
	if (stream->heap_index == NOT_IN_HEAP) {
		stream->heap_index = merge->heap.count;
		vector_push(&merge->heap, stream);
	}
	stream->due = next->sequence == stream->next_sequence ? next->begin : stream->latest;
	restore_heap(merge, stream);
}

static struct stream *find_stream(struct merge *merge, uint32_t cpu)
{
	struct stream *stream = map_get(&merge->streams, cpu);

	if (stream)
		return stream;
	if (cpu >= LKET_MAX_CPUS && cpu != LKET_NO_CPU) {
		error_set(merge->error, "the trace has CPU %" PRIu32 ", above the limit of %d", cpu,
			  LKET_MAX_CPUS - 1);
		return NULL;
	}
	stream = NEW(struct stream);
	stream->cpu = cpu;
	stream->heap_index = NOT_IN_HEAP;
	stream->latest = merge->outline->earliest->first.begin;
	map_put(&merge->streams, cpu, stream);
	merge->totals.streams += cpu != LKET_NO_CPU;
	return stream;
}

static void enqueue(struct merge *merge, struct stream *stream, struct packet *packet)
{
	struct packet *replaced = packet_queue_insert(&stream->waiting, packet);

	if (replaced)
		packet_release(&merge->store, replaced);
	if (!stream->current)
		schedule(merge, stream);
}

/* The first file that we are given may be a later part, and then nothing before it is missing. */
static void note_start(struct merge *merge, const struct lket_stream_start *start,
		       const struct lket_packet *header)
{
	struct stream *stream = find_stream(merge, start->cpu);

	merge->last_start = MAX(merge->last_start, header->sequence);
	if (stream && merge->is_starting && !stream->next_sequence && !stream->waiting.head) {
		stream->next_sequence = start->packets;
		stream->dropped = start->dropped;
	}
}

/*
 * Handles the records that begin and end a file. Each stream's final packet count is queued as a
 * placeholder, so that missing last packets show as a gap like any other.
 */
static void note_bounds(struct merge *merge, const struct source *source)
{
	const struct lket_packet *header = &source->header;
	const struct segment *beginning = merge->outline->beginning;
	const struct lket_record *record;

	merge->is_starting |= beginning && header->sequence == beginning->first.sequence;
	for (size_t at = 0; (record = packet_record(source->payload, header->payload_size, at));
	     at += record->total_size) {
		const struct lket_stream_count *count = (const void *)record;
		uint16_t id = (uint16_t)record->stamp;
		struct stream *stream;

		if (id == LKET_ID_STREAM_START &&
		    record->system_size >= sizeof(struct lket_stream_start))
			note_start(merge, (const void *)record, header);
		else
			merge->is_starting = false;
		if (id == LKET_ID_END)
			merge->last_end = MAX(merge->last_end, header->sequence + 1);
		if (id == LKET_ID_STREAM_COUNT && record->system_size >= sizeof(*count) &&
		    (stream = find_stream(merge, count->cpu)) &&
		    count->packets >= stream->next_sequence)
			enqueue(merge, stream,
				packet_placeholder(&merge->store, count->packets,
						   lket_record_time(record, header->begin)));
	}
	merge->totals.ended = merge->last_end > merge->last_start;
}

static void show_records(struct merge *merge, const struct source *source)
{
	const struct lket_record *record;

	for (size_t at = 0;
	     merge->preview &&
	     (record = packet_record(source->payload, source->header.payload_size, at));
	     at += record->total_size)
		if (!merge->preview(merge->preview_context, record))
			merge->preview = NULL;
}

static void note_damage(struct merge *merge, const char *where, uint64_t bytes)
{
	merge->totals.damaged_bytes += bytes;
	if (++merge->totals.damaged_places <= DAMAGE_REPORTS)
		warn(inputs_warnings(merge->inputs),
		     "%s: %" PRIu64 " byte%s cut short or damaged, and skipped", where, bytes,
		     bytes == 1 ? " is" : "s are");
}

/* Any stream may have lost packets. The merge waits until each shows whether it did. */
static void skip_damage(struct merge *merge, struct source *source)
{
	AUTO_FREE char *where =
		xasprintf("%s, offset %" PRIu64, source->name, source->damaged_offset);

	note_damage(merge, where, source->damaged_bytes);
	source->damaged_bytes = 0;
	map_for_each(slot, &merge->streams)
		((struct stream *)slot->value)->awaited = true;
	merge->awaited_streams = merge->streams.count;
}

static bool keep_packet(struct merge *merge, struct stream *stream, struct segment *segment)
{
	const struct source *source = segment->source;
	const struct lket_packet *header = &source->header;
	const struct lket_record *first = packet_record(source->payload, header->payload_size, 0);

	if (header->cpu == LKET_NO_CPU)
		note_bounds(merge, source);
	show_records(merge, source);
	struct packet *packet = packet_keep(&merge->store, segment, merge->error);

	if (!packet)
		return false;
	enqueue(merge, stream, packet);
	if (header->dropped > stream->dropped) {
		merge->totals.dropped += header->dropped - stream->dropped;
		stream->dropped = header->dropped;
	}
	merge->totals.late_packets += header->begin < segment->horizon && first &&
				      lket_record_time(first, header->begin) < merge->latest;
	merge->totals.minor = MAX(merge->totals.minor, header->minor);
	merge->totals.packets++;
	merge->totals.bytes += packet_size(header);
	return true;
}

static bool take_packet(struct merge *merge, struct segment *segment)
{
	struct source *source = segment->source;
	const struct lket_packet *header = &source->header;
	struct stream *stream = find_stream(merge, header->cpu);

	if (!stream)
		return false;
	if (header->begin > LATEST_TIME)
		return fail(merge->error, "%s: a packet has an impossible time", source->name);
	if (!inputs_was_converted(merge->inputs, header) &&
	    !packet_queue_has(&stream->waiting, header)) {
		if (header->sequence < stream->next_sequence)
			merge->totals.left_out_packets++;
		else if (!keep_packet(merge, stream, segment))
			return false;
	}
	merge->awaited_streams -= stream->awaited;
	stream->awaited = false;
	segment_pass(segment, header);
	merge->highest_horizon = MAX(merge->highest_horizon, segment->horizon);
	source_skip(source);
	return !error_is_set(merge->error);
}

/* `lket record --keep` removes old files, also while they wait for their turn here. */
static bool has_vanished(const struct segment *segment)
{
	return !segment->source && segment->input->fd < 0 && access(segment->input->name, F_OK);
}

static bool read_from(struct merge *merge, struct segment *segment)
{
	if (has_vanished(segment)) {
		warn(inputs_warnings(merge->inputs), "%s was removed before it could be read",
		     segment->input->name);
		merge->totals.unfinished_inputs++;
		inputs_finish(merge->inputs, segment);
		return true;
	}
	struct source *source = inputs_peek(merge->inputs, segment, merge->error);

	if (!source)
		return false;
	if (source->damaged_bytes)
		skip_damage(merge, source);
	if (source->peeked && source->salvaged)
		warn(inputs_warnings(merge->inputs), "%s ends inside the packet at offset %" PRIu64,
		     source->name, source_position(source));
	if (source->peeked && source->header.trace == merge->outline->trace)
		return take_packet(merge, segment);
	merge->totals.unfinished_inputs +=
		source_tell_fault(source, inputs_warnings(merge->inputs));
	inputs_finish(merge->inputs, segment);
	return true;
}

static bool read_packet(struct merge *merge)
{
	if (!read_from(merge, inputs_lowest(merge->inputs)))
		return false;
	const struct segment *lowest = inputs_lowest(merge->inputs);

	if (!lowest) {
		merge->cut_is_pending = !merge->totals.ended;
		merge->limit = FOREVER;
	} else if (!merge->awaited_streams) {
		merge->limit = MAX(merge->limit, lowest->horizon);
	}
	return true;
}

/* Moves the stream to the record at `offset` of its packet, or past the packet. */
static inline void advance(struct merge *merge, struct stream *stream, size_t offset)
{
	struct packet *packet = stream->current;

	stream->record =
		packet->payload ? packet_record(packet->payload, packet->size, offset) : NULL;
	if (stream->record) {
		stream->due = lket_record_time(stream->record, packet->begin);
		restore_heap(merge, stream);
		return;
	}
	if (offset < packet->size) {
		AUTO_FREE char *where = xasprintf("packet %" PRIu64 " of CPU %" PRId32,
						  packet->sequence, (int32_t)stream->cpu);

		note_damage(merge, where, packet->size - offset);
	}
	packet_release(&merge->store, packet);
	stream->current = NULL;
	schedule(merge, stream);
}

static bool open_packet(struct merge *merge, struct stream *stream)
{
	stream->current = packet_queue_pop(&stream->waiting);
	if (!stream->current->is_placeholder)
		inputs_note_converted(merge->inputs, stream->cpu, stream->next_sequence);
	/* The rest of a packet that was cut is a gap, if its stream goes on. */
	stream->next_sequence += !stream->current->is_placeholder && !stream->current->is_cut;
	stream->latest = MAX(stream->latest, stream->current->begin);
	if (!packet_load(&merge->store, stream->current, merge->error))
		return false;
	advance(merge, stream, 0);
	return true;
}

static bool hand_out_gap(struct merge *merge, uint32_t cpu, struct gap gap, struct merged *merged)
{
	merge->latest = MAX(merge->latest, gap.since);
	*merged = (struct merged){ .time = merge->latest, .cpu = cpu, .gap = gap };
	return true;
}

static bool skip_gap(struct merge *merge, struct stream *stream, struct merged *merged)
{
	const struct packet *next = stream->waiting.head;
	struct gap gap = { .packets = next->sequence - stream->next_sequence,
			   .since = stream->latest,
			   .until = MAX(stream->latest, next->begin) };

	stream->next_sequence = next->sequence;
	schedule(merge, stream);
	return hand_out_gap(merge, stream->cpu, gap, merged);
}

static inline bool hand_out_record(struct merge *merge, struct stream *stream,
				   struct merged *merged)
{
	if (stream->due < merge->latest)
		merge->totals.late_records++;
	else
		merge->latest = stream->due;
	merged->time = stream->latest = stream->due;
	merged->cpu = stream->cpu;
	merged->record = stream->record;
	merge->handed_out = stream;
	return true;
}

bool merge_next(struct merge *merge, struct merged *merged)
{
	struct stream *stream = merge->handed_out;

	if (stream)
		advance(merge, stream,
			(size_t)((const char *)stream->record - stream->current->payload) +
				stream->record->total_size);
	merge->handed_out = NULL;
	while (!error_is_set(merge->error)) {
		stream = merge->heap.count ? merge->heap.items[0] : NULL;
		if (merge->cut_is_pending && (!stream || stream->due > merge->highest_horizon)) {
			merge->cut_is_pending = false;
			return hand_out_gap(
				merge, LKET_NO_CPU,
				(struct gap){ .is_cut = true, .since = merge->highest_horizon },
				merged);
		}
		if (stream && stream->current && stream->due < merge->limit)
			return hand_out_record(merge, stream, merged);
		if (stream && !stream->current && stream->waiting.head->begin < merge->limit) {
			if (stream->waiting.head->sequence != stream->next_sequence)
				return skip_gap(merge, stream, merged);
			if (!open_packet(merge, stream))
				return false;
		} else if (merge->limit == FOREVER || !read_packet(merge)) {
			return false;
		}
	}
	return false;
}

struct merge *merge_create(struct inputs *inputs, const struct outline *outline,
			   struct error *error)
{
	struct merge *merge = NEW(struct merge);

	merge->inputs = inputs;
	merge->outline = outline;
	merge->error = error;
	return merge;
}

void merge_find_beginning(struct merge *merge, record_viewer *preview, void *context)
{
	if (merge->outline->beginning)
		return;
	merge->preview = preview;
	merge->preview_context = context;
	while (merge->preview && merge->totals.bytes < LONGEST_PREVIEW && merge->limit != FOREVER &&
	       read_packet(merge))
		;
	merge->preview = NULL;
}

void merge_destroy(struct merge *merge)
{
	map_for_each(slot, &merge->streams) {
		struct stream *stream = slot->value;

		if (stream->current)
			packet_release(&merge->store, stream->current);
		while (stream->waiting.head)
			packet_release(&merge->store, packet_queue_pop(&stream->waiting));
	}
	map_free(&merge->streams, free);
	packet_store_free(&merge->store);
	free(merge->heap.items);
	free(merge);
}

const struct merge_totals *merge_totals(const struct merge *merge)
{
	return &merge->totals;
}
