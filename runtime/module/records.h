/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes records into a CPU's stream.
 *
 * An alias opens a record and fills in the event's own fields. The probe's body then prints into
 * SystemTap's print buffer. lket_session.stp diverts that buffer to lket_take_printed(), which
 * appends it and patches the record's length, and has every probe end in lket_probe_done(). So
 * neither `next` nor a run-time error can leave a record open.
 */
#ifndef LKET_MODULE_RECORDS_H
#define LKET_MODULE_RECORDS_H

#include "module/packets.h"

static u64 lket_key[2];

static inline u64 lket_id_of(const void *object)
{
	return lket_opaque_id((unsigned long)object, lket_key[0], lket_key[1]);
}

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
	/* This clock is safe in any context, at the price of an occasional small step back. */
	stream->latest = max(stream->latest, ktime_get_mono_fast_ns());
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

static void lket_put_string(struct lket_stream *stream, struct lket_record *record,
			    const char *text)
{
	size_t size = strlen(text) + 1;

	memcpy(lket_grow(stream, record, size), text, size);
}

static void lket_put_length(struct lket_stream *stream, struct lket_record *record, u16 word)
{
	memcpy(lket_grow(stream, record, sizeof(word)), &word, sizeof(word));
}

static void lket_put_bytes(struct lket_stream *stream, struct lket_record *record,
			   const void *bytes, u16 size)
{
	lket_put_length(stream, record, size);
	memmove(lket_grow(stream, record, size), bytes, size);
}

/* A TEXT field of at most `limit` bytes, or NULL. */
static void lket_put_text(struct lket_stream *stream, struct lket_record *record, const char *text,
			  u16 limit)
{
	if (text)
		lket_put_bytes(stream, record, text, strnlen(text, limit));
	else
		lket_put_length(stream, record, LKET_LENGTH_NULL);
}

/* Reads in pieces that end with a page, because the page after the path may be unmapped. */
static bool lket_put_user_path(struct lket_stream *stream, struct lket_record *record,
			       unsigned long address)
{
	char *text = stream->payload + stream->used + sizeof(u16);
	size_t length = 0, piece, found;

	do {
		piece = min3((size_t)256, (size_t)(PAGE_SIZE - offset_in_page(address + length)),
			     LKET_MAX_PATH - length);
		if (!lket_read_user_page(text + length, address + length, piece)) {
			lket_put_length(stream, record, LKET_LENGTH_NULL);
			return false;
		}
		found = strnlen(text + length, piece);
		length += found;
	} while (found == piece && length < LKET_MAX_PATH);
	lket_put_length(stream, record, length | (found == piece ? LKET_LENGTH_CUT : 0));
	lket_grow(stream, record, length);
	return true;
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

static void lket_end_filtered(struct lket_stream *stream);

/* Ends the open event. */
static __always_inline void lket_probe_done(struct lket_stream *stream)
{
	if (unlikely(stream->fate)) {
		lket_end_filtered(stream);
	} else {
		stream->open = NULL;
		lket_commit(stream, 1);
	}
	arch_spin_unlock(&stream->lock);
}

/* Takes this CPU's stream for one event. The caller announces names, then opens the event. */
static __always_inline struct lket_stream *lket_enter(void)
{
	struct lket_stream *stream = __this_cpu_read(lket_cpu_stream);

	arch_spin_lock(&stream->lock);
	return stream;
}

static __always_inline void lket_name_task(struct lket_stream *stream, struct task_struct *task);

static __always_inline void *lket_open(struct lket_stream *stream, u16 id, u16 size)
{
	lket_name_task(stream, current);
	stream->open = lket_append(stream, id, size);
	return stream->open;
}

static void lket_reverse(char *from, char *end)
{
	for (; from < --end; from++)
		swap(*from, *end);
}

/*
 * A body may need names too. They are appended, and this then moves them before the open event, to
 * its time. The event is the last record again, and can go on growing.
 */
static void lket_put_before_open(struct lket_stream *stream)
{
	char *open = (char *)stream->open, *added = open + stream->open->total_size;
	char *end = stream->payload + stream->used;

	if (added == end)
		return;
	for (char *at = added; at < end; at += ((struct lket_record *)at)->total_size) {
		struct lket_record *record = (void *)at;

		record->stamp = (stream->open->stamp & ~(u64)U16_MAX) | (u16)record->stamp;
	}
	lket_reverse(open, added);
	lket_reverse(added, end);
	lket_reverse(open, end);
	stream->open = (void *)(open + (end - added));
}

/* Whether records of `size` bytes can still go before the open event. */
static bool lket_has_room_before_open(const struct lket_stream *stream, u32 size)
{
	u32 printed = stream->open->total_size - stream->open->system_size;

	return stream->used - stream->committed - printed + size <= LKET_MAX_UNPRINTED;
}

/* Printed bytes belong to the open event. With none, they become an event of their own. */
static void lket_take_printed(struct lket_stream *stream, const char *bytes, u32 size)
{
	struct lket_record *record = stream->open;

	if (!record) {
		record = lket_open(lket_enter(), LKET_ID_PRINT, sizeof(struct lket_print));
		lket_put_bytes(stream, record, bytes, min_t(u32, size, LKET_LENGTH_MASK));
		lket_probe_done(stream);
		return;
	}
	u32 room = LKET_MAX_PRINTED - (record->total_size - record->system_size);

	memcpy(stream->payload + stream->used, bytes, min(size, room));
	stream->used += min(size, room);
	record->total_size += min(size, room);
	/* A cut record must not match its registration by chance. No type ends like this. */
	if (size > room)
		memset(stream->payload + stream->used - 1024, 0xFF, 1024);
}

/*
 * stap compiles only the functions that a script reaches. Each lists its event in a section, so
 * the trace can describe exactly the events that are recorded. Subsections order the list.
 */
asm(".pushsection .rodata.lket_used, \"a\"; .balign 2; lket_used_first:;"
    ".subsection 2; lket_used_end:; .popsection");
extern const u16 lket_used_first[], lket_used_end[];

#define LKET_USES(id)                                                                              \
	asm volatile(".pushsection .rodata.lket_used, 1, \"a\"; .short %c0; .popsection"           \
		     :                                                                             \
		     : "i"(id))

/* Group 0 has no events. Its ids list the features that a script uses, and so pays for. */
#define LKET_FEATURE_FILTERS LKET_ID(0, 1)
#define LKET_FEATURE_TEXTS LKET_ID(0, 2)
#define LKET_FEATURE_USER_STACKS LKET_ID(0, 3)

/* Opens the event `name` with `size` bytes of its fields, leaving the rest NULL. */
#define LKET_OPEN_SIZED(stream, name, size)                                                        \
	({                                                                                         \
		LKET_USES(LKET_ID_##name);                                                         \
		lket_open(stream, LKET_ID_##name, size);                                           \
	})

#define LKET_OPEN(stream, name, event) ((event) = LKET_OPEN_SIZED(stream, name, sizeof(*(event))))

#endif
