/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CPU's stream: the buffer in which its records are built, until they are sent as a packet. */
#ifndef LKET_MODULE_STREAM_H
#define LKET_MODULE_STREAM_H

#include "format/framing.h"
#include "module/access.h"
#include "module/linux.h"
#include "module/transport.h"

#define LKET_PACKET_PAYLOAD (4096 - sizeof(struct _stp_trace) - sizeof(struct lket_packet))
#define LKET_MAX_PRINTED 16384

#define LKET_MAX_UNPRINTED (20 * 1024) /* an event with two paths, and the names of two files */

/* Two of the largest events. */
#define LKET_STREAM_SIZE (2 * (LKET_MAX_UNPRINTED + LKET_MAX_PRINTED))

/* What happens to the open event when its probe ends. Only the first is on the fast path. */
enum lket_action {
	LKET_RECORDED,	   /* the script has no way to leave events out */
	LKET_FILTERED,	   /* it has, and recording may be stopped */
	LKET_STOPS,	   /* its body has stopped the recording, of which it is the last event */
	LKET_DISCARDED,	   /* by its body */
	LKET_NOT_ACCEPTED, /* its alias has not accepted it */
};

struct lket_stream {
	arch_spinlock_t lock;	  /* against the tick, which empties every stream */
	u32 used;		  /* bytes of `payload` */
	u32 committed;		  /* of those, the bytes of finished events */
	u32 events;		  /* events in the committed bytes */
	struct lket_record *open; /* the event that collects what the probe's body prints */
	u64 latest;		  /* time of the latest record */
	u64 latest_committed;
	u64 floor; /* nothing unsent, now or later, is older */
	u64 lost;  /* events counted by the loss record that heads the payload */
	bool needs_preamble;
	u8 action;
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

static inline u32 lket_current_context(void)
{
	if (likely(in_task()))
		return LKET_IN_TASK;
	return in_nmi() || hardirq_count() ? LKET_IN_HARDIRQ : LKET_IN_SOFTIRQ;
}

/* Starts a record of `size` bytes, header included. */
static __always_inline void *lket_append_at(struct lket_stream *stream, u16 id, u16 size, u64 time,
					    u32 task)
{
	struct lket_record *record = (void *)(stream->payload + stream->used);

	record->total_size = record->system_size = size;
	record->task = task;
	record->stamp = time << 16 | id;
	stream->used += size;
	return record;
}

static __always_inline void *lket_append(struct lket_stream *stream, u16 id, u16 size)
{
	stream->latest = max(stream->latest, lket_now());
	return lket_append_at(stream, id, size, stream->latest,
			      lket_current_context() << LKET_CONTEXT_SHIFT | current->pid);
}

/* Lengthens `record`, the stream's last, and returns the new bytes. */
static inline void *lket_grow(struct lket_stream *stream, struct lket_record *record, u16 size)
{
	record->total_size = record->system_size = record->system_size + size;
	stream->used += size;
	return stream->payload + stream->used - size;
}

/* Takes this CPU's stream for one event. The caller announces names, then opens the event. */
static __always_inline struct lket_stream *lket_enter(void)
{
	struct lket_stream *stream = __this_cpu_read(lket_cpu_stream);

	arch_spin_lock(&stream->lock);
	return stream;
}

#endif
