/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Batches each CPU's records into packets and hands them to SystemTap's transport.
 *
 * A packet and its frame fill at most one sub-buffer and are sent only if there is room, so the
 * transport never cuts or drops one itself. A packet that finds no room is dropped here, and
 * replaced by a loss record that counts its events.
 */
#ifndef LKET_MODULE_PACKETS_H
#define LKET_MODULE_PACKETS_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "module/ascii.h"
#include "module/stream.h"

/* SystemTap may rotate its files or overwrite its buffer anywhere, so descriptions are repeated. */
#define LKET_PACKETS_BETWEEN_PREAMBLES 128

static bool lket_has_repeated_preamble;

/* The trace's disk is at its reserve, so nothing more is sent but the ending. */
static bool lket_is_disk_full;

/* session.h sets this. The preamble is itself written through lket_commit(). */
static void (*lket_on_preamble_due)(struct lket_stream *stream);

static bool lket_reserve_frame(size_t frame)
{
	struct rchan_buf *buffer =
		_stp_get_rchan_subbuf(_stp_relay_data.rchan->buf, raw_smp_processor_id());

	if (!buffer)
		return false;
	size_t size = buffer->chan->subbuf_size;

	if (buffer->offset + frame <= size)
		return true;
	if (!_stp_relay_data.overwrite_flag &&
	    buffer->subbufs_produced - buffer->subbufs_consumed + DIV_ROUND_UP(frame, size) + 1 >=
		    buffer->chan->n_subbufs)
		return false;
	return __stp_relay_switch_subbuf(buffer, frame) != 0;
}

static void lket_transmit(const void *bytes, size_t size)
{
	size_t reserved;
	void *entry;

	for (; size && (reserved = _stp_data_write_reserve(size, &entry)); size -= reserved) {
		memcpy(_stp_data_entry_data(entry), bytes, reserved);
		_stp_data_write_commit(entry);
		bytes += reserved;
	}
}

/* Sends the committed bytes through this CPU's transport buffer. Interrupts must be off. */
static bool lket_send(struct lket_stream *stream)
{
#ifdef ASCII_TRACE
	const char *start = stream->payload;
#else
	const char *start = (const char *)&stream->packet;
#endif
	struct _stp_trace frame = { .pdu_len = stream->payload + stream->committed - start };

	if (READ_ONCE(lket_is_disk_full) || !lket_reserve_frame(sizeof(frame) + frame.pdu_len))
		return false;
#ifdef STAP_TRACE_MAGIC
	memcpy(frame.magic, STAP_TRACE_MAGIC, sizeof(frame.magic));
#endif
	stream->packet.begin = stream->floor;
	stream->packet.horizon = smp_load_acquire(&lket_horizon);
	stream->packet.dropped += stream->lost;
	lket_seal(&stream->packet, stream->payload, stream->committed);
	frame.sequence = _stp_seq_inc();
	lket_transmit(&frame, sizeof(frame));
	lket_transmit(start, frame.pdu_len);

	stream->needs_preamble |= ++stream->packet.sequence % LKET_PACKETS_BETWEEN_PREAMBLES == 0;
	stream->used -= stream->committed;
	memmove(stream->payload, stream->payload + stream->committed, stream->used);
	stream->committed = stream->events = 0;
	stream->lost = 0;
	smp_store_release(&stream->floor, stream->latest_committed);
	return true;
}

static inline void lket_keep(struct lket_stream *stream, u32 events)
{
	stream->committed = stream->used;
	stream->latest_committed = stream->latest;
	stream->events += events;
}

static void lket_write_loss(struct lket_stream *stream, u8 reason, u64 count, u64 since, u64 until)
{
	struct lket_loss *loss =
		lket_append_at(stream, LKET_ID_LOSS, sizeof(*loss), since, LKET_NO_TID);

	loss->present = LKET_LOSS_HAS_COUNT | LKET_LOSS_HAS_UNTIL;
	loss->reason = reason;
	loss->count = count;
	loss->until = until;
	loss->event = 0;
	lket_turn_into_text(stream);
	lket_keep(stream, 0);
}

/* The event being committed goes too, because it may rely on names in the dropped bytes. */
static noinline void lket_drop(struct lket_stream *stream, u32 uncommitted_events)
{
	stream->lost += stream->events + uncommitted_events;
	stream->used = stream->committed = stream->events = 0;
	WRITE_ONCE(lket_salt, lket_salt + 1);
	lket_write_loss(stream, LKET_LOSS_REASON_BUFFER_FULL, stream->lost, stream->floor,
			stream->latest);
}

static noinline void lket_commit_into_next_packet(struct lket_stream *stream, u32 events)
{
	if (stream->committed && !lket_send(stream)) {
		lket_drop(stream, events);
		return;
	}
	lket_keep(stream, events);
	if (stream->needs_preamble && events)
		lket_on_preamble_due(stream);
}

/* Finishes the records written since the last commit, of which `events` are events. */
static __always_inline void lket_commit(struct lket_stream *stream, u32 events)
{
	lket_turn_into_text(stream);
	if (unlikely(stream->used > LKET_PACKET_PAYLOAD))
		lket_commit_into_next_packet(stream, events);
	else
		lket_keep(stream, events);
}

/* Sends what `stream` holds, unless its CPU is writing. Returns whether it sent a packet. */
static bool lket_collect(struct lket_stream *stream, u64 now)
{
	if (!arch_spin_trylock(&stream->lock))
		return false;
	bool sent = stream->committed && lket_send(stream);

	if (!stream->committed) {
		stream->latest = stream->latest_committed = max(stream->latest, now);
		smp_store_release(&stream->floor, stream->latest);
	}
	arch_spin_unlock(&stream->lock);
	return sent;
}

#endif
