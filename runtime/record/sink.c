/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/sink.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "common/memory.h"

struct sink *sink_create(uint32_t cpus)
{
	struct sink *sink = NEW(struct sink);

	sink->cpus = cpus;
	sink->streams = xcalloc(cpus, sizeof(*sink->streams));
	if (getrandom(&sink->trace, sizeof(sink->trace), 0) < 0)
		error_set(&sink->error, "cannot get random numbers: %m");
	sink->trace >>= 11;
	return sink;
}

void sink_begin(struct sink *sink, uint64_t started)
{
	for (uint32_t cpu = 0; cpu < sink->cpus; cpu++)
		sink->streams[cpu] = (struct stream){ .cpu = cpu, .floor = started };
	sink->horizon = sink->own_latest = started;
	sink->own = (struct stream){ .cpu = LKET_NO_CPU, .floor = started };
}

void sink_destroy(struct sink *sink)
{
	if (!sink)
		return;
	trace_file_close(&sink->file, &sink->error);
	free(sink->streams);
	free(sink);
}

void sink_flush(struct sink *sink)
{
	trace_file_write(&sink->file, sink->pieces, 2 * sink->batched, &sink->error);
	sink->batched = 0;
}

bool sink_add_packet(struct sink *sink, struct stream *stream, const void *payload, size_t size)
{
	struct lket_packet *header = &sink->headers[sink->batched];

	*header = (struct lket_packet){ .trace = sink->trace,
					.cpu = stream->cpu,
					.sequence = stream->packets++,
					.begin = stream->floor,
					.horizon = sink->horizon,
					.dropped = stream->dropped };
	uint64_t lost = stream->dropped - stream->dropped_before;

	stream->dropped_before = stream->dropped;
	sink->bytes += sizeof(*header) + size;
	header->payload_size = (uint32_t)size;
	if (sink->tap.see)
		sink->tap.see(sink->tap.context, header, payload, lost);
	if (sink->tap.keeps)
		return false;
	lket_seal(header, payload, (uint32_t)size);
	sink->pieces[2 * sink->batched] = (struct iovec){ header, sizeof(*header) };
	sink->pieces[2 * sink->batched + 1] = (struct iovec){ (void *)payload, size };
	/* A file's queue copies the packet, so there a batch would save no call. */
	return ++sink->batched == PACKETS_IN_BATCH || sink->file.queue;
}

void sink_send_own(struct sink *sink)
{
	sink_add_packet(sink, &sink->own, sink->own_payload, sink->own_used);
	sink_flush(sink);
	sink->own_used = 0;
	sink->own.floor = sink->own_latest = MAX(sink->own_latest, sink->own.floor);
}

static void *grow(struct sink *sink, size_t size)
{
	sink->last->total_size = sink->last->system_size += (uint16_t)size;
	sink->own_used += size;
	return sink->own_payload + sink->own_used - size;
}

void *sink_record(struct sink *sink, uint16_t id, size_t size, uint64_t time)
{
	if (sink->own_used > PACKET_PAYLOAD)
		sink_send_own(sink);
	sink->own_latest = MAX(MAX(sink->own_latest, sink->own.floor), time);
	sink->last = memset(sink->own_payload + sink->own_used, 0, size);
	sink->last->task = LKET_NO_TID;
	sink->last->stamp = sink->own_latest << 16 | id;
	return grow(sink, size);
}

void sink_put_string(struct sink *sink, const char *text)
{
	size_t size = strnlen(text, LKET_MAX_PATH);

	*(char *)mempcpy(grow(sink, size + 1), text, size) = '\0';
}

void sink_put_text(struct sink *sink, const char *text)
{
	uint16_t size = (uint16_t)strnlen(text, LKET_MAX_PATH);

	memcpy(grow(sink, sizeof(size)), &size, sizeof(size));
	memcpy(grow(sink, size), text, size);
}

void fill_loss(struct lket_loss *loss, uint8_t reason, uint64_t count, uint64_t since,
	       uint64_t until, uint16_t event)
{
	*loss = (struct lket_loss){
		.header = { sizeof(*loss), sizeof(*loss), LKET_NO_TID, since << 16 | LKET_ID_LOSS },
		.present = LKET_LOSS_HAS_COUNT | LKET_LOSS_HAS_UNTIL |
			   (event ? LKET_LOSS_HAS_EVENT : 0),
		.reason = reason,
		.count = count,
		.until = until,
		.event = event,
	};
}

static void write_start(struct sink *sink, const struct stream *stream)
{
	struct lket_stream_start *start =
		sink_record(sink, LKET_ID_STREAM_START, sizeof(*start), 0);

	start->cpu = stream->cpu;
	start->packets = stream->packets;
	start->dropped = stream->dropped;
}

void sink_write_starts(struct sink *sink)
{
	write_start(sink, &sink->own);
	for (uint32_t cpu = 0; cpu < sink->cpus; cpu++)
		if (sink->streams[cpu].packets)
			write_start(sink, &sink->streams[cpu]);
}

void sink_write_ending(struct sink *sink, uint64_t time)
{
	uint32_t streams = 0;

	for (uint32_t cpu = 0; cpu < sink->cpus; cpu++) {
		if (!sink->streams[cpu].packets)
			continue;
		struct lket_stream_count *count =
			sink_record(sink, LKET_ID_STREAM_COUNT, sizeof(*count), time);

		count->cpu = cpu;
		count->packets = sink->streams[cpu].packets;
		streams++;
	}
	((struct lket_end *)sink_record(sink, LKET_ID_END, sizeof(struct lket_end), time))
		->streams = streams;
	sink_send_own(sink);
}
