/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/segment.h"

#include <string.h>

#include "format/generated/events.h"

static const struct lket_record *record_at(const struct source *source, size_t offset)
{
	return packet_record(source->payload, source->header.payload_size, offset);
}

static bool begins_file(const struct source *source)
{
	const struct lket_record *first = record_at(source, 0);

	return source->header.cpu == LKET_NO_CPU &&
	       (!source->header.sequence ||
		(first && (uint16_t)first->stamp == LKET_ID_STREAM_START));
}

static bool is_bpf_header(const struct lket_record *record)
{
	static const char recorder[] = "bpf";

	return (uint16_t)record->stamp == LKET_ID_BEGIN &&
	       record->system_size >= sizeof(struct lket_begin) + sizeof(recorder) &&
	       !memcmp((const struct lket_begin *)record + 1, recorder, sizeof(recorder));
}

void segment_describe(struct segment *segment, const struct source *source)
{
	const struct lket_packet *header = &source->header;
	const struct lket_record *record;

	segment->first = *header;
	segment->first.begin = MIN(header->begin, LATEST_TIME);
	segment->begins_file = begins_file(source);
	segment->recording = header->trace;
	segment->may_be_old_dump = false;
	segment->end = segment->horizon = 0;
	segment_pass(segment, header);
	for (size_t at = 0; (record = record_at(source, at)); at += record->total_size) {
		if ((uint16_t)record->stamp == LKET_ID_DUMP &&
		    record->system_size >= sizeof(struct lket_dump))
			segment->recording = ((const struct lket_dump *)record)->recording;
		segment->may_be_old_dump |=
			!header->minor && !header->sequence && is_bpf_header(record);
	}
}

/* `own_sequence` is the highest so far of the recorder's own stream. */
static bool goes_back(const struct segment *segment, uint64_t own_sequence,
		      const struct source *source)
{
	return source->header.begin < segment->horizon ||
	       (source->header.sequence < own_sequence && begins_file(source));
}

bool segments_find(struct source *source, struct input *input, segment_list *segments,
		   struct error *error)
{
	const struct lket_packet *header = &source->header;
	struct segment *segment = NULL, passed = { 0 };
	uint64_t offset = 0, own_sequence = 0;

	for (; source_peek(source); source_skip(source)) {
		const struct lket_record *first = record_at(source, 0);

		if (!segment || header->trace != segment->first.trace ||
		    goes_back(&passed, own_sequence, source)) {
			if (segment)
				segment->stop = offset;
			segment = NEW(struct segment);
			*segment = (struct segment){ .input = input,
						     .offset = offset,
						     .stop = UINT64_MAX };
			segment_describe(segment, source);
			vector_push(segments, segment);
			passed.horizon = own_sequence = 0;
		}
		segment_pass(&passed, header);
		if (header->cpu == LKET_NO_CPU)
			own_sequence = MAX(own_sequence, header->sequence);
		if (first)
			segment->end = MAX(segment->end, lket_record_time(first, header->begin));
		offset = source->payload_offset + header->payload_size;
		source->skims = true; /* every packet is checked when it is read again */
	}
	return !source->failure || fail(error, "cannot read %s: %s", source->name, source->failure);
}

/*
 * A dump begins at the horizon of its oldest packet. If the earlier dump has a packet with that
 * horizon, to the nanosecond, both are of one recording.
 */
bool segment_is_continued_by(const struct segment *earlier, const struct segment *later,
			     struct error *error)
{
	uint64_t start = later->first.begin;
	bool found = false;

	if (!earlier->may_be_old_dump || !later->may_be_old_dump || start < earlier->first.begin ||
	    start >= earlier->end)
		return false;
	struct source *source = input_open(earlier->input, earlier->offset, earlier->stop, error);

	if (!source)
		return false;
	for (; source_peek(source) && source->header.horizon <= start; source_skip(source))
		found |= source->header.horizon == start;
	source_close(source);
	return found;
}
