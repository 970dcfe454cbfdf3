/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/backlog.h"

#include <stdlib.h>
#include <string.h>

#include "bpf/shared.h"
#include "common/memory.h"

/* A task has a few events after its exit. */
#define EXIT_LINGERS_NS 1000000000

struct name {
	uint64_t time;
	struct lket_record record;
};

/* Each of these records begins with the number that it names. */
static uint64_t key_of(uint16_t id, const void *fields)
{
	uint64_t number = 0;

	memcpy(&number, fields,
	       id == LKET_ID_TASK || id == LKET_ID_DEVICE || id == LKET_ID_BINARY ? 4 : 8);
	if (id != LKET_ID_DEVICE)
		number %= id == LKET_ID_TASK   ? TASK_SLOTS
			  : id == LKET_ID_FILE ? FILE_SLOTS
					       : SMALL_SLOTS;
	return (uint64_t)id << 32 | number;
}

static bool would_lose_path(const struct lket_file *old, const struct lket_file *new)
{
	return old->file == new->file && old->header.total_size > sizeof(*old) + 2 &&
	       new->header.total_size == sizeof(*new) + 2;
}

static void keep(struct backlog *backlog, const struct lket_record *record, uint64_t time)
{
	uint16_t id = (uint16_t)record->stamp;
	struct name *old = map_get(&backlog->names, key_of(id, record + 1));

	if (old && (old->time > time ||
		    (id == LKET_ID_FILE && would_lose_path((void *)&old->record, (void *)record))))
		return;
	struct name *name = xcalloc(1, sizeof(*name) + record->total_size);

	name->time = time;
	memcpy((char *)name + offsetof(struct name, record), record, record->total_size);
	free(map_put(&backlog->names, key_of(id, record + 1), name));
}

/* Not at the exit itself, for the packet with the name may come later, from another CPU. */
static void forget_the_dead(struct backlog *backlog, uint64_t now)
{
	size_t lingering = 0;

	vector_for_each(exit, &backlog->exits) {
		uint64_t key = key_of(LKET_ID_TASK, &exit->tid);
		const struct name *name = map_get(&backlog->names, key);

		if (exit->time + EXIT_LINGERS_NS > now)
			backlog->exits.items[lingering++] = *exit;
		else if (name && ((const struct lket_task *)&name->record)->tid == exit->tid &&
			 name->time <= exit->time)
			free(map_remove(&backlog->names, key));
	}
	backlog->exits.count = lingering;
	backlog->forgot_at = now;
}

void backlog_absorb(struct backlog *backlog, const struct lket_packet *header, const void *payload)
{
	if (header->horizon > backlog->forgot_at + EXIT_LINGERS_NS)
		forget_the_dead(backlog, header->horizon);
	for (const char *at = payload, *end = at + header->payload_size; at < end;) {
		const struct lket_record *record = (const void *)at;

		at += record->total_size;
		switch ((uint16_t)record->stamp) {
		case LKET_ID_TASK:
		case LKET_ID_DEVICE:
		case LKET_ID_FILE:
		case LKET_ID_STACK:
		case LKET_ID_CGROUP:
		case LKET_ID_BINARY:
			keep(backlog, record, lket_record_time(record, header->begin));
			break;
		case LKET_ID_PROCESS_EXIT:
			vector_push(
				&backlog->exits,
				((struct task_exit){ record->task & LKET_TID_MASK,
						     lket_record_time(record, header->begin) }));
			break;
		case LKET_ID_LOSS:
			backlog->loss_until =
				MAX(backlog->loss_until, ((const struct lket_loss *)record)->until);
			break;
		default:
			break;
		}
	}
}

void backlog_write(struct backlog *backlog, struct sink *sink)
{
	forget_the_dead(backlog, sink->horizon);
	map_for_each(slot, &backlog->names) {
		const struct name *name = slot->value;

		memcpy((struct lket_record *)sink_record(sink, (uint16_t)name->record.stamp,
							 name->record.total_size, 0) +
			       1,
		       (const char *)name + offsetof(struct name, record) + sizeof(name->record),
		       name->record.total_size - sizeof(name->record));
	}
	if (backlog->loss_until <= sink->horizon)
		return;
	struct lket_loss *loss = sink_record(sink, LKET_ID_LOSS, sizeof(*loss), 0);

	fill_loss(loss, LKET_LOSS_REASON_BUFFER_FULL, 0, sink->own_latest, backlog->loss_until, 0);
	loss->present = LKET_LOSS_HAS_UNTIL; /* it was counted where it began */
}

void backlog_free(struct backlog *backlog)
{
	map_free(&backlog->names, free);
	free(backlog->exits.items);
}
