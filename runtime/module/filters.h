/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Leaves events out: those that a body discards, and all of them while recording is stopped.
 *
 * The names that were written before such an event stay, since later events rely on them. An
 * lket.omitted note tells the reader what is missing. Without it, a call whose return was left out
 * would look like one that hangs.
 */
#ifndef LKET_MODULE_FILTERS_H
#define LKET_MODULE_FILTERS_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "module/access.h"
#include "module/descriptions.h"
#include "module/names.h"
#include "module/packets.h"
#include "module/records.h"
#include "module/stream.h"

#define LKET_OMISSION_SLOTS 16384

static inline atomic_t *skipped_count(void);
static inline atomic_t *error_count(void);

static bool lket_is_stopped;
static u64
	lket_last_pause_change; /* twice its time, plus lket_is_stopped; 0 if there has been none */
static u8 lket_default_action;

/*
 * By thread. The low 4 bits are the events whose omission has been noted, and the rest is a
 * signature of the thread.
 */
static u32 lket_thread_omissions[LKET_OMISSION_SLOTS];
static u64 lket_type_omissions[256];

/* 0 for an event that does not tell what its own thread is doing. */
static u32 lket_omission_bit(u16 id)
{
	return id == LKET_ID_SYSCALL_ENTRY    ? 1
	       : id == LKET_ID_SYSCALL_RETURN ? 2
	       : id == LKET_ID_PAGEFAULT      ? 4
	       : id == LKET_ID_PAGEFAULT_END  ? 8
					      : 0;
}

/*
 * An omission is noted once for a type. For a thread's calls and faults, it is noted again after
 * each one that is kept.
 */
static bool lket_should_note_omission(u16 id)
{
	u32 *slot = &lket_thread_omissions[current->pid % LKET_OMISSION_SLOTS];
	u32 thread = (u32)lket_mix(READ_ONCE(lket_salt) + current->start_time, current->pid) << 4;
	u32 bit = lket_omission_bit(id), said = READ_ONCE(*slot);

	if (!bit) {
		u64 signature = lket_mix(READ_ONCE(lket_salt), id);
		u64 *type = &lket_type_omissions[(u8)(LKET_ID_GROUP(id) * 13 + LKET_ID_HOOK(id))];

		return READ_ONCE(*type) != signature && xchg(type, signature) != signature;
	}
	said = said >> 4 == thread >> 4 ? said : thread;
	if (said & bit)
		return false;
	/* Another probe may yet keep this return. Only the next entry ends the call. */
	if (id == LKET_ID_SYSCALL_RETURN)
		said &= ~lket_omission_bit(LKET_ID_SYSCALL_ENTRY);
	WRITE_ONCE(*slot, said | bit);
	return true;
}

static void lket_write_omission(struct lket_stream *stream, u16 id)
{
	struct lket_omitted *note = lket_append(stream, LKET_ID_OMITTED, sizeof(*note));

	note->event = id;
	note->tid = current->pid;
}

/* For an event that was never opened. */
static void lket_omit(u16 id)
{
	if (READ_ONCE(lket_is_stopped) || !lket_should_note_omission(id))
		return;
	struct lket_stream *stream = lket_enter();

	lket_name_task(stream, current);
	lket_write_omission(stream, id);
	lket_commit(stream, 0);
	arch_spin_unlock(&stream->lock);
}

/*
 * Removes the record. What the body has printed is dropped too if it was meant as fields, and
 * otherwise becomes an lket.print event. Returns whether it did.
 */
static bool lket_leave_out(struct lket_stream *stream, struct lket_record *record)
{
	u16 printed = record->total_size - record->system_size;
	const struct lket_registration *added =
		printed ? lket_find_registration((u16)record->stamp) : NULL;
	char *text = (char *)record + sizeof(struct lket_print) + sizeof(u16);

	stream->used = (char *)record - stream->payload;
	if (!printed || (added && *added->types))
		return false;
	memmove(text, (char *)record + record->system_size, printed);
	lket_append(stream, LKET_ID_PRINT, sizeof(struct lket_print));
	lket_put_bytes(stream, record, text, printed);
	return true;
}

static noinline void lket_end_filtered(struct lket_stream *stream)
{
	struct lket_record *record = stream->open;
	u16 id = (u16)record->stamp;
	bool is_stopped = READ_ONCE(lket_is_stopped), is_text = id == LKET_ID_PRINT;
	bool is_kept = stream->action == LKET_STOPS ||
		       (stream->action == LKET_FILTERED && (!is_stopped || is_text));
	u32 events = stream->marks + (is_kept || lket_leave_out(stream, record));

	if (is_kept && lket_omission_bit(id))
		WRITE_ONCE(lket_thread_omissions[current->pid % LKET_OMISSION_SLOTS], 0);
	if (stream->action == LKET_DISCARDED && !is_stopped && lket_should_note_omission(id))
		lket_write_omission(stream, id);
	/* An NMI's probe has come between the event and its body. */
	if (stream->action == LKET_NOT_ACCEPTED && in_nmi())
		atomic_inc(skipped_count());
	stream->open = NULL;
	stream->action = lket_default_action;
	stream->marks = 0;
	lket_commit(stream, events);
}

/*
 * For a record that a script asks for, such as a mark. It goes before the open event, if there is
 * one. Returns NULL if it does not fit there.
 */
static struct lket_stream *lket_begin_script_record(u32 size)
{
	struct lket_stream *stream = __this_cpu_read(lket_cpu_stream);

	if (!stream->open)
		return lket_enter();
	return stream->marks < U8_MAX && lket_fits_before_open(stream, size) ? stream : NULL;
}

static void lket_end_script_record(struct lket_stream *stream, u32 events)
{
	if (stream->open) {
		lket_put_before_open(stream);
		stream->marks += events;
	} else {
		lket_commit(stream, events);
		arch_spin_unlock(&stream->lock);
	}
}

static bool lket_write_mark(const char *label)
{
	struct lket_stream *stream = lket_begin_script_record(128 + strnlen(label, LKET_MAX_PATH));

	if (!stream)
		return false;
	lket_name_task(stream, current);
	lket_put_text(stream, lket_append(stream, LKET_ID_MARK, sizeof(struct lket_mark)), label,
		      LKET_MAX_PATH);
	lket_end_script_record(stream, 1);
	return true;
}

static void lket_write_pause_state(struct lket_stream *stream)
{
	struct lket_paused *note = lket_append(stream, LKET_ID_PAUSED, sizeof(*note));
	u64 last = READ_ONCE(lket_last_pause_change);

	note->stopped = last % 2;
	note->at = last / 2;
}

/*
 * Like a name, the state is written again when the first record may have been dropped or rotated
 * away.
 */
static void lket_repeat_pause_state(struct lket_stream *stream)
{
	static u64 said_with;

	if (!READ_ONCE(lket_last_pause_change) || said_with == READ_ONCE(lket_salt) ||
	    stream->used > LKET_PACKET_PAYLOAD / 2)
		return;
	said_with = READ_ONCE(lket_salt);
	lket_write_pause_state(stream);
	lket_commit(stream, 0);
}

/* The events whose bodies start and stop the recording are both part of it. */
static bool lket_set_stopped(bool is_stopped)
{
	static arch_spinlock_t switching = __ARCH_SPIN_LOCK_UNLOCKED;

	if (READ_ONCE(lket_is_stopped) == is_stopped)
		return true;
	struct lket_stream *stream = lket_begin_script_record(sizeof(struct lket_paused));

	if (!stream)
		return false;
	/*
	 * The lock keeps the notes in the order of the changes. It is safe in an NMI, since probes
	 * do not nest.
	 */
	arch_spin_lock(&switching);
	if (lket_is_stopped != is_stopped) {
		u64 now = max(lket_now(), lket_last_pause_change / 2 + 1);

		WRITE_ONCE(lket_last_pause_change, 2 * now + is_stopped);
		lket_write_pause_state(stream);
		WRITE_ONCE(lket_is_stopped, is_stopped);
		/* Notes of omissions are written only once, and have to be repeated now. */
		if (!is_stopped)
			WRITE_ONCE(lket_salt, lket_salt + 1);
		if (stream->open && stream->action == LKET_FILTERED && is_stopped)
			stream->action = LKET_STOPS;
	}
	arch_spin_unlock(&switching);
	lket_end_script_record(stream, 0);
	return true;
}

#endif
