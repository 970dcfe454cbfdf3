/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The life of an event, from its alias to the end of its probe.
 *
 * An alias opens a record and fills in the event's own fields. The probe's body then prints into
 * SystemTap's print buffer. session.h diverts that buffer to lket_take_printed(), which appends it
 * to the record and patches the record's length. session.h also makes every probe end in
 * lket_probe_done(), so neither `next` nor a run-time error can leave a record open.
 */
#ifndef LKET_MODULE_OPEN_EVENT_H
#define LKET_MODULE_OPEN_EVENT_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "module/descriptions.h"
#include "module/filters.h"
#include "module/names.h"
#include "module/packets.h"
#include "module/records.h"
#include "module/stream.h"

/* Ends the open event. */
static __always_inline void lket_probe_done(struct lket_stream *stream)
{
	if (unlikely(stream->action)) {
		lket_end_filtered(stream);
	} else {
		stream->open = NULL;
		lket_commit(stream, 1);
	}
	arch_spin_unlock(&stream->lock);
}

static __always_inline void *lket_open(struct lket_stream *stream, u16 id, u16 size)
{
	lket_name_task(stream, current);
	stream->open = lket_append(stream, id, size);
	return stream->open;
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
	u32 capacity = LKET_MAX_PRINTED - (record->total_size - record->system_size);

	memcpy(stream->payload + stream->used, bytes, min(size, capacity));
	stream->used += min(size, capacity);
	record->total_size += min(size, capacity);
	/* A cut record must not match its registration by chance. No type ends like this. */
	if (size > capacity)
		memset(stream->payload + stream->used - 1024, 0xFF, 1024);
}

/* Opens the event `name` with `size` bytes of its fields, leaving the rest NULL. */
#define LKET_OPEN_SIZED(stream, name, size)                                                        \
	({                                                                                         \
		LKET_USES(LKET_ID_##name);                                                         \
		lket_open(stream, LKET_ID_##name, size);                                           \
	})

#define LKET_OPEN(stream, name, event) ((event) = LKET_OPEN_SIZED(stream, name, sizeof(*(event))))

#endif
