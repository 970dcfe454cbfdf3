/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/backlog.h"

#include <stdlib.h>
#include <string.h>

#include "bpf/shared.h"
#include "common/memory.h"

/* A task has a few events after its exit. */
#define EXIT_LINGERS_NS 1000000000

/* Displaced names are pruned in batches, since that has to look at every thread. */
#define DISPLACED_BATCH 1024

#define MANY_NAMES 65536

struct kept_record {
	uint64_t time;
	size_t arrival; /* within its slice */
	struct lket_record record;
};

/* Names are copied as they were then: by the time of the write-back, the task may be gone. */
struct dirtied_file {
	uint64_t id;
	struct kept_record *task, *file; /* the latter may be NULL */
};

/* Each of these records begins with the number that it names. */
static uint64_t key_of(uint16_t id, const void *fields)
{
	bool is_of_task = id == LKET_ID_TASK || id == LKET_ID_MEMBERSHIP;
	bool is_of_device = id == LKET_ID_DEVICE || id == LKET_ID_ALIAS || id == LKET_ID_SUSPENDED;
	bool is_of_file = id == LKET_ID_FILE || id == LKET_ID_SOCKET;
	uint64_t number = 0;

	memcpy(&number, fields, is_of_task || is_of_device || id == LKET_ID_BINARY ? 4 : 8);
	if (!is_of_device && !is_of_task)
		number %= is_of_file ? LKET_FILE_SLOTS : SMALL_SLOTS;
	return (uint64_t)id << 32 | number;
}

static bool has_path(const struct lket_file *file)
{
	uint16_t length;

	memcpy(&length, file + 1, sizeof(length));
	return length && length != LKET_LENGTH_NULL;
}

static bool would_lose_path(const struct lket_file *old, const struct lket_file *new)
{
	return lket_file_itself(old->file) == lket_file_itself(new->file) && has_path(old) &&
	       !has_path(new);
}

static struct kept_record *copy_of(const struct lket_record *record, uint64_t time)
{
	struct kept_record *kept = xcalloc(1, sizeof(*kept) + record->total_size);

	kept->time = time;
	memcpy((char *)kept + offsetof(struct kept_record, record), record, record->total_size);
	return kept;
}

/* The record that names a task, or a file by any of its names; or NULL. */
static const void *find_name(const struct backlog *backlog, uint16_t id, uint64_t number)
{
	const struct kept_record *kept = map_get(&backlog->names, key_of(id, &number));
	uint64_t named = 0;

	if (!kept)
		return NULL;
	memcpy(&named, &kept->record + 1, id == LKET_ID_TASK ? 4 : 8);
	return lket_file_itself(named) == number ? &kept->record : NULL;
}

/* Takes over a name that has lost its slot. It may be NULL. */
static void displace(struct backlog *backlog, struct kept_record *name)
{
	uint16_t id = name ? (uint16_t)name->record.stamp : 0;
	uint64_t file;

	if (id != LKET_ID_FILE && id != LKET_ID_SOCKET) {
		free(name);
		return;
	}
	memcpy(&file, &name->record + 1, sizeof(file));
	free(map_put(id == LKET_ID_FILE ? &backlog->displaced_files : &backlog->displaced_sockets,
		     file, name));
}

static void keep_those_in_use(struct map *displaced, const file_id_list *in_use)
{
	struct map kept = { 0 };

	vector_for_each(file, in_use) {
		struct kept_record *name = map_remove(displaced, *file);

		if (name)
			map_put(&kept, *file, name);
	}
	map_free(displaced, free);
	*displaced = kept;
}

static size_t count_displaced(const struct backlog *backlog)
{
	return backlog->displaced_files.count + backlog->displaced_sockets.count;
}

static void forget_displaced(struct backlog *backlog)
{
	file_id_list in_use = { 0 };

	open_calls_list_files(&backlog->calls, &in_use);
	keep_those_in_use(&backlog->displaced_files, &in_use);
	keep_those_in_use(&backlog->displaced_sockets, &in_use);
	backlog->displaced_in_use = count_displaced(backlog);
	free(in_use.items);
}

static void keep_name(struct backlog *backlog, struct kept_record *name)
{
	uint16_t id = (uint16_t)name->record.stamp;
	uint64_t key = key_of(id, &name->record + 1);
	const struct kept_record *old = map_get(&backlog->names, key);

	/* The event that began a suspension names who did it, and a later note does not. */
	if (old &&
	    (id == LKET_ID_SUSPENDED ||
	     (id == LKET_ID_FILE && would_lose_path((void *)&old->record, (void *)&name->record))))
		free(name);
	else
		displace(backlog, map_put(&backlog->names, key, name));
}

static void dirtied_file_destroy(void *pointer)
{
	struct dirtied_file *dirtied = pointer;

	if (!dirtied)
		return;
	free(dirtied->task);
	free(dirtied->file);
	free(dirtied);
}

/* As in the converter, only a process counts as a dirtier. */
static void keep_dirtier(struct backlog *backlog, const struct lket_writeback_dirty *event)
{
	const struct lket_task *task =
		find_name(backlog, LKET_ID_TASK, event->header.task & LKET_TID_MASK);
	const struct lket_record *file = find_name(backlog, LKET_ID_FILE, event->file);

	if (event->header.task >> LKET_CONTEXT_SHIFT != LKET_IN_TASK ||
	    (task && task->ppid == LKET_KTHREADD))
		return;
	dirtied_file_destroy(map_remove(&backlog->dirtied, event->file % LKET_FILE_SLOTS));
	if (!task)
		return;
	struct dirtied_file *dirtied = NEW(struct dirtied_file);

	*dirtied = (struct dirtied_file){ event->file, copy_of(&task->header, 0),
					  file ? copy_of(file, 0) : NULL };
	map_put(&backlog->dirtied, event->file % LKET_FILE_SLOTS, dirtied);
}

static void keep_suspension(struct backlog *backlog, const struct lket_block_suspend *event)
{
	const struct lket_task *task =
		find_name(backlog, LKET_ID_TASK, event->header.task & LKET_TID_MASK);
	size_t comm_size = task ? task->header.total_size - sizeof(*task) : 0;
	struct lket_suspended note = { .header.stamp = LKET_ID_SUSPENDED, .device = event->device };
	struct kept_record *kept = xcalloc(1, sizeof(*kept) + sizeof(note) + comm_size);
	char *record = (char *)kept + offsetof(struct kept_record, record);

	if (task) {
		note.tid = task->tid;
		note.pid = task->pid;
		note.ppid = task->ppid;
		memcpy(record + sizeof(note), task + 1, comm_size);
	}
	note.header.total_size = (uint16_t)(sizeof(note) + comm_size);
	memcpy(record, &note, sizeof(note));
	free(map_put(&backlog->names, key_of(LKET_ID_SUSPENDED, &event->header + 1), kept));
}

static int by_time(const void *a, const void *b)
{
	const struct kept_record *x = *(void *const *)a, *y = *(void *const *)b;

	return x->time < y->time || (x->time == y->time && x->arrival < y->arrival) ? -1 : 1;
}

static void end_slice(struct backlog *backlog)
{
	vector_sort(&backlog->slice, by_time);
	vector_for_each(kept, &backlog->slice) {
		const struct lket_record *record = &(*kept)->record;

		switch ((uint16_t)record->stamp) {
		case LKET_ID_WRITEBACK_DIRTY:
			keep_dirtier(backlog, (const void *)record);
			break;
		case LKET_ID_BLOCK_SUSPEND:
			keep_suspension(backlog, (const void *)record);
			break;
		case LKET_ID_BLOCK_RESUME:
			free(map_remove(&backlog->names, key_of(LKET_ID_SUSPENDED, record + 1)));
			break;
		default:
			keep_name(backlog, *kept);
			continue;
		}
		free(*kept);
	}
	backlog->slice.count = 0;
	if (count_displaced(backlog) > backlog->displaced_in_use + DISPLACED_BATCH)
		forget_displaced(backlog);
}

static void forget_exited_tasks(struct backlog *backlog, uint64_t now)
{
	size_t lingering = 0;

	vector_for_each(exit, &backlog->exits) {
		uint64_t key = key_of(LKET_ID_TASK, &exit->tid);
		const struct kept_record *name = map_get(&backlog->names, key);

		if (exit->time + EXIT_LINGERS_NS > now) {
			backlog->exits.items[lingering++] = *exit;
			continue;
		}
		open_calls_forget(&backlog->calls, exit->tid, exit->time);
		if (!name || name->time <= exit->time) {
			free(map_remove(&backlog->names, key));
			free(map_remove(&backlog->names, key_of(LKET_ID_MEMBERSHIP, &exit->tid)));
		}
	}
	backlog->exits.count = lingering;
	backlog->forgot_at = now;
}

/* Each thread counts twice, for its name and its cgroup. Those that have exited are left out. */
static size_t count_names(const struct backlog *backlog)
{
	size_t count = MAX(backlog->names.count, 2 * backlog->calls.threads.count);

	return count - MIN(count, 2 * backlog->exits.count);
}

bool backlog_needs_pruning(const struct backlog *backlog)
{
	return count_names(backlog) > 2 * backlog->names_of_living + MANY_NAMES;
}

void backlog_note_exits(struct backlog *backlog, const struct map *living, uint64_t now)
{
	struct map dead = { 0 };

	map_for_each(slot, &backlog->names)
		if (slot->key >> 32 == LKET_ID_TASK)
			map_put(&dead, (uint32_t)slot->key, backlog);
	map_for_each(slot, &backlog->calls.threads)
		map_put(&dead, slot->key, backlog);
	vector_for_each(exit, &backlog->exits)
		map_remove(&dead, exit->tid);
	map_for_each(slot, &dead)
		if (!map_get(living, slot->key))
			vector_push(&backlog->exits,
				    ((struct task_exit){ (uint32_t)slot->key, now }));
	map_free(&dead, NULL);
	backlog->names_of_living = count_names(backlog);
}

static void add_to_slice(struct backlog *backlog, const struct lket_record *record, uint64_t time)
{
	struct kept_record *kept = copy_of(record, time);

	kept->arrival = backlog->slice.count;
	vector_push(&backlog->slice, kept);
}

static void see_packet(void *context, const struct lket_packet *header, const void *payload,
		       uint64_t lost)
{
	struct backlog *backlog = context;

	if (header->horizon != backlog->slice_horizon)
		end_slice(backlog);
	backlog->slice_horizon = header->horizon;
	if (header->horizon > backlog->forgot_at + EXIT_LINGERS_NS)
		forget_exited_tasks(backlog, header->horizon);
	for (const char *at = payload, *end = at + header->payload_size; at < end;) {
		const struct lket_record *record = (const void *)at;

		at += record->total_size;
		open_calls_update(&backlog->calls, record, lket_record_time(record, header->begin));
		switch ((uint16_t)record->stamp) {
		case LKET_ID_TASK:
		case LKET_ID_DEVICE:
		case LKET_ID_FILE:
		case LKET_ID_SOCKET:
		case LKET_ID_STACK:
		case LKET_ID_CALL_STACK:
		case LKET_ID_FRAME:
		case LKET_ID_CGROUP:
		case LKET_ID_BINARY:
		case LKET_ID_MEMBERSHIP:
		case LKET_ID_ALIAS:
		case LKET_ID_SUSPENDED:
		case LKET_ID_BLOCK_SUSPEND:
		case LKET_ID_BLOCK_RESUME:
		case LKET_ID_WRITEBACK_DIRTY:
			add_to_slice(backlog, record, lket_record_time(record, header->begin));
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

struct packet_tap backlog_tap(struct backlog *backlog)
{
	return (struct packet_tap){ see_packet, backlog };
}

static void write_again(struct sink *sink, const struct lket_record *record)
{
	struct lket_record *copy =
		sink_record(sink, (uint16_t)record->stamp, record->total_size, 0);

	memcpy(copy + 1, record + 1, record->total_size - sizeof(*record));
}

static void write_dirtier(const struct backlog *backlog, struct sink *sink,
			  const struct dirtied_file *dirtied)
{
	const struct lket_task *task = (const void *)&dirtied->task->record;
	const struct lket_file *named = find_name(backlog, LKET_ID_FILE, dirtied->id);
	size_t comm_size = task->header.total_size - sizeof(*task);

	/* Write-back names a file again only by its inode, if another has taken its slot. */
	if (dirtied->file &&
	    (!named || would_lose_path((const void *)&dirtied->file->record, named)))
		write_again(sink, &dirtied->file->record);
	struct lket_dirtier *record =
		sink_record(sink, LKET_ID_DIRTIER, sizeof(*record) + comm_size, 0);

	record->file = dirtied->id;
	record->tid = task->tid;
	record->pid = task->pid;
	record->ppid = task->ppid;
	memcpy(record + 1, task + 1, comm_size);
}

static void write_displaced(const struct map *displaced, struct sink *sink)
{
	map_for_each(slot, displaced)
		write_again(sink, &((const struct kept_record *)slot->value)->record);
}

void backlog_write(struct backlog *backlog, struct sink *sink)
{
	end_slice(backlog);
	forget_exited_tasks(backlog, sink->horizon);
	forget_displaced(backlog);
	/* These come first, so that a newer name of the same file overrides them. */
	write_displaced(&backlog->displaced_files, sink);
	write_displaced(&backlog->displaced_sockets, sink);
	map_for_each(slot, &backlog->dirtied)
		write_dirtier(backlog, sink, slot->value);
	/* A membership refers to a task and a cgroup, and a socket to a file. Those come first. */
	for (int is_late = 0; is_late <= 1; is_late++)
		map_for_each(slot, &backlog->names)
			if ((slot->key >> 32 == LKET_ID_MEMBERSHIP ||
			     slot->key >> 32 == LKET_ID_SOCKET) == is_late)
				write_again(sink,
					    &((const struct kept_record *)slot->value)->record);
	open_calls_write(&backlog->calls, sink);
	if (backlog->loss_until <= sink->horizon)
		return;
	struct lket_loss *loss = sink_record(sink, LKET_ID_LOSS, sizeof(*loss), 0);

	fill_loss(loss, LKET_LOSS_REASON_BUFFER_FULL, 0, sink->own_latest, backlog->loss_until, 0);
	loss->present = LKET_LOSS_HAS_UNTIL; /* it was counted where it began */
}

void backlog_free(struct backlog *backlog)
{
	end_slice(backlog);
	map_free(&backlog->names, free);
	map_free(&backlog->displaced_files, free);
	map_free(&backlog->displaced_sockets, free);
	map_free(&backlog->dirtied, dirtied_file_destroy);
	open_calls_free(&backlog->calls);
	free(backlog->slice.items);
	free(backlog->exits.items);
}
