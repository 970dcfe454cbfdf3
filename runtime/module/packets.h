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

#include "module/kernel.h"
#include "module/transport.h"

#define LKET_PACKET_PAYLOAD (4096 - sizeof(struct _stp_trace) - sizeof(struct lket_packet))
#define LKET_MAX_PRINTED 16384

#define LKET_MAX_UNPRINTED (20 * 1024) /* an event with two paths, and the names of two files */

/* Two of the largest events. */
#define LKET_STREAM_SIZE (2 * (LKET_MAX_UNPRINTED + LKET_MAX_PRINTED))

/* What becomes of the open event when its probe ends. Only the first is on the fast path. */
enum lket_fate {
	LKET_RECORDED,	/* the script has no way to leave events out */
	LKET_FILTERED,	/* it has, and recording may be stopped */
	LKET_STOPS,	/* its body has stopped the recording, of which it is the last event */
	LKET_DISCARDED, /* by its body */
	LKET_UNWANTED,	/* its alias has not accepted it */
};

struct lket_stream {
	arch_spinlock_t lock;	  /* against the tick, which empties every CPU's stream */
	u32 used;		  /* bytes of `payload` */
	u32 committed;		  /* of those, the bytes of finished events */
	u32 events;		  /* events in the committed bytes */
	struct lket_record *open; /* the event that collects what the probe's body prints */
	u64 latest;		  /* time of the latest record */
	u64 latest_committed;
	u64 floor; /* nothing unsent, now or later, is older */
	u64 lost;  /* events counted by the loss record that heads the payload */
	bool owes_preamble;
	u8 fate;
	u8 marks; /* events that lket_mark() has put before the open one */
	char printed[sizeof(struct _stp_trace) + STP_BUFFER_SIZE];
#ifdef ASCII_TRACE
	char text[LKET_STREAM_SIZE / 2];
#endif
	struct lket_packet packet;
	char payload[LKET_STREAM_SIZE];
};

static DEFINE_PER_CPU(struct lket_stream *, lket_cpu_stream);
static struct lket_stream *lket_control;
static u64 lket_started, lket_horizon;

/* Part of every signature of a name. Changing it has all names announced again. */
static u64 lket_salt;

/* SystemTap may rotate its files or overwrite its buffer anywhere, so descriptions are repeated. */
#define LKET_PACKETS_BETWEEN_PREAMBLES 128

static bool lket_has_repeated_preamble;

/* The trace's disk is at its reserve, so nothing more is sent but the ending. */
static bool lket_is_out_of_room;

static void lket_repeat_preamble(struct lket_stream *stream);
static void lket_write_loss(struct lket_stream *stream, u8 reason, u64 count, u64 since, u64 until);

static bool lket_make_room(size_t frame)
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

	if (READ_ONCE(lket_is_out_of_room) || !lket_make_room(sizeof(frame) + frame.pdu_len))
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

	stream->owes_preamble |= ++stream->packet.sequence % LKET_PACKETS_BETWEEN_PREAMBLES == 0;
	stream->used -= stream->committed;
	memmove(stream->payload, stream->payload + stream->committed, stream->used);
	stream->committed = stream->events = 0;
	stream->lost = 0;
	smp_store_release(&stream->floor, stream->latest_committed);
	return true;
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

#ifdef ASCII_TRACE
static void lket_turn_into_text(struct lket_stream *stream);
#else
#define lket_turn_into_text(stream) ((void)0)
#endif

static inline void lket_keep(struct lket_stream *stream, u32 events)
{
	stream->committed = stream->used;
	stream->latest_committed = stream->latest;
	stream->events += events;
}

static noinline void lket_commit_into_next_packet(struct lket_stream *stream, u32 events)
{
	if (stream->committed && !lket_send(stream)) {
		lket_drop(stream, events);
		return;
	}
	lket_keep(stream, events);
	if (stream->owes_preamble && events)
		lket_repeat_preamble(stream);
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
