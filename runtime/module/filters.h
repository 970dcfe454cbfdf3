/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Leaves events out: those that a body discards, and all while recording is stopped.
 *
 * The names before such an event stay, since later events rely on them. The reader is told what is
 * missing, or it would take a call whose return was left out for one that hangs.
 */
#ifndef LKET_MODULE_FILTERS_H
#define LKET_MODULE_FILTERS_H

#include "module/descriptions.h"

#define LKET_OMISSION_SLOTS 16384

static inline atomic_t *skipped_count(void);
static inline atomic_t *error_count(void);

static bool lket_is_stopped;
static u64 lket_last_switch; /* twice its time, plus lket_is_stopped; 0 if there has been none */
static u8 lket_usual_fate;

/* By thread: a signature above the low 4 bits, which are the events said to be left out. */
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

/* Said once for a type, but for a thread's own events after each that is kept. */
static bool lket_omission_is_news(u16 id)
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
	if (READ_ONCE(lket_is_stopped) || !lket_omission_is_news(id))
		return;
	struct lket_stream *stream = lket_enter();

	lket_name_task(stream, current);
	lket_write_omission(stream, id);
	lket_commit(stream, 0);
	arch_spin_unlock(&stream->lock);
}

/* What a body printed goes with its event, unless that has no fields for it: then it is text. */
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
	bool is_kept = stream->fate == LKET_STOPS ||
		       (stream->fate == LKET_FILTERED && (!is_stopped || is_text));
	u32 events = stream->marks + (is_kept || lket_leave_out(stream, record));

	if (is_kept && lket_omission_bit(id))
		WRITE_ONCE(lket_thread_omissions[current->pid % LKET_OMISSION_SLOTS], 0);
	if (stream->fate == LKET_DISCARDED && !is_stopped && lket_omission_is_news(id))
		lket_write_omission(stream, id);
	/* An NMI's probe has come between the event and its body. */
	if (stream->fate == LKET_UNWANTED && in_nmi())
		atomic_inc(skipped_count());
	stream->open = NULL;
	stream->fate = lket_usual_fate;
	stream->marks = 0;
	lket_commit(stream, events);
}

/* For a record that a script causes, in any probe. NULL if there is no room for it. */
static struct lket_stream *lket_begin_aside(u32 size)
{
	struct lket_stream *stream = __this_cpu_read(lket_cpu_stream);

	if (!stream->open)
		return lket_enter();
	return stream->marks < U8_MAX && lket_has_room_before_open(stream, size) ? stream : NULL;
}

static void lket_end_aside(struct lket_stream *stream, u32 events)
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
	struct lket_stream *stream = lket_begin_aside(128 + strnlen(label, LKET_MAX_PATH));

	if (!stream)
		return false;
	lket_name_task(stream, current);
	lket_put_text(stream, lket_append(stream, LKET_ID_MARK, sizeof(struct lket_mark)), label,
		      LKET_MAX_PATH);
	lket_end_aside(stream, 1);
	return true;
}

static void lket_write_switch(struct lket_stream *stream)
{
	struct lket_paused *note = lket_append(stream, LKET_ID_PAUSED, sizeof(*note));
	u64 last = READ_ONCE(lket_last_switch);

	note->stopped = last % 2;
	note->at = last / 2;
}

/* Like a name, it is said again when the first may have been dropped or rotated away. */
static void lket_repeat_switch(struct lket_stream *stream)
{
	static u64 said_with;

	if (!READ_ONCE(lket_last_switch) || said_with == READ_ONCE(lket_salt) ||
	    stream->used > LKET_PACKET_PAYLOAD / 2)
		return;
	said_with = READ_ONCE(lket_salt);
	lket_write_switch(stream);
	lket_commit(stream, 0);
}

/* The events whose bodies start and stop the recording are both part of it. */
static bool lket_set_stopped(bool is_stopped)
{
	static arch_spinlock_t switching = __ARCH_SPIN_LOCK_UNLOCKED;

	if (READ_ONCE(lket_is_stopped) == is_stopped)
		return true;
	struct lket_stream *stream = lket_begin_aside(sizeof(struct lket_paused));

	if (!stream)
		return false;
	/* So that the notes are in the order of the changes. An NMI's probe cannot come inside. */
	arch_spin_lock(&switching);
	if (lket_is_stopped != is_stopped) {
		u64 now = max(ktime_get_mono_fast_ns(), lket_last_switch / 2 + 1);

		WRITE_ONCE(lket_last_switch, 2 * now + is_stopped);
		lket_write_switch(stream);
		WRITE_ONCE(lket_is_stopped, is_stopped);
		/* What is said only once has to be said again. */
		if (!is_stopped)
			WRITE_ONCE(lket_salt, lket_salt + 1);
		if (stream->open && stream->fate == LKET_FILTERED && is_stopped)
			stream->fate = LKET_STOPS;
	}
	arch_spin_unlock(&switching);
	lket_end_aside(stream, 0);
	return true;
}

#endif
