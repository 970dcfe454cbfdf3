/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/open_calls.h"

#include <stdlib.h>
#include <string.h>

#include "bpf/shared.h"
#include "format/catalog.h"
#include "format/syscalls.h"

struct followed_thread {
	uint32_t tid;
	bool is_traced;
	uint64_t resumed; /* with --light: when it last got a CPU */
	uint64_t called;  /* when it last entered or left a call */
	uint64_t file;
	uint16_t syscall; /* 0 outside a call */
	uint8_t state, iowait;
	uint64_t switched; /* when that state began */
	uint64_t blocked;  /* with --light: when it last left a CPU in a call */
	uint64_t futex_time;
	struct lket_futex futex;
};

static struct followed_thread *find(const struct open_calls *calls, uint32_t tid)
{
	return map_get(&calls->threads, tid);
}

static struct followed_thread *find_or_add(struct open_calls *calls, uint32_t tid)
{
	struct followed_thread *thread = find(calls, tid);

	if (!thread) {
		map_put(&calls->threads, tid, thread = NEW(struct followed_thread));
		thread->tid = tid;
	}
	return thread;
}

static struct followed_thread *follow(struct open_calls *calls, uint32_t tid)
{
	struct followed_thread *thread = find_or_add(calls, tid);

	thread->is_traced = true;
	return thread;
}

static void set_call(struct followed_thread *thread, uint64_t time, uint16_t syscall, uint64_t file)
{
	if (time < thread->called)
		return;
	thread->called = time;
	if (!syscall && thread->futex_time <= time)
		thread->futex_time = 0;
	thread->syscall = syscall;
	thread->file = file;
}

static void set_state(struct followed_thread *thread, uint64_t time, uint8_t state, uint8_t iowait)
{
	if (!thread || time < thread->switched)
		return;
	thread->switched = time;
	thread->state = state;
	thread->iowait = iowait;
}

/* Kept for every thread, since another CPU's record of its call may be yet to come. */
static void set_resumed(struct open_calls *calls, uint32_t tid, uint64_t time)
{
	struct followed_thread *thread = find_or_add(calls, tid);

	thread->resumed = MAX(thread->resumed, time);
}

/*
 * The file that the call works on, or 0. A call without arguments has a short record. If it has a
 * path, its file is only the folder that the path is relative to.
 */
static uint64_t file_of(const struct lket_syscall_entry *entry)
{
	uint16_t path_length = LKET_LENGTH_NULL;

	if (entry->header.system_size < offsetof(struct lket_syscall_entry, size))
		return 0;
	if (entry->header.system_size > sizeof(*entry))
		memcpy(&path_length, entry + 1, sizeof(path_length));
	return path_length == LKET_LENGTH_NULL && entry->present & LKET_SYSCALL_ENTRY_HAS_FILE
		       ? entry->file
		       : 0;
}

/* Records come CPU by CPU, so one with `goes_on` may come before the one that began the call. */
static void take_blocked(struct open_calls *calls, const struct lket_syscall_blocked *event,
			 uint64_t time)
{
	struct followed_thread *thread = follow(calls, event->header.task & LKET_TID_MASK);
	bool has_path = event->header.system_size > sizeof(*event) + sizeof(uint16_t);

	thread->blocked = MAX(thread->blocked, time);
	if (!event->goes_on)
		set_call(thread, time, event->name, has_path ? 0 : event->file);
}

/*
 * A note does not say when its state began, so it is used only where the events have given no
 * state, or that is from before a loss.
 */
static void take_note(struct open_calls *calls, const struct lket_thread_state *note, uint64_t time)
{
	struct followed_thread *thread = follow(calls, note->tid);

	if (thread->called <= calls->lost_until) {
		set_call(thread, time, note->syscall, note->file);
		thread->blocked = MAX(thread->blocked, time);
	}
	if (thread->switched <= calls->lost_until)
		set_state(thread, time, note->state, note->iowait);
}

static void take_loss(struct open_calls *calls, const struct lket_loss *loss)
{
	const struct catalog_event *event = catalog_find(loss->event);

	if (!event || catalog_traits(event)->subject & (SUBJECT_SYSCALLS | SUBJECT_SCHEDULING))
		calls->lost_until = MAX(calls->lost_until, loss->until);
}

void open_calls_update(struct open_calls *calls, const struct lket_record *record, uint64_t time)
{
	const struct lket_tskdispatch_ctxswitch *change = (const void *)record;
	const struct lket_tskdispatch_wakeup *wakeup = (const void *)record;
	const struct lket_syscall_entry *entry = (const void *)record;
	const struct lket_thread_state *note = (const void *)record;
	const struct lket_futex *futex = (const void *)record;
	const struct lket_process_execve *exec = (const void *)record;
	struct followed_thread *thread;

	switch ((uint16_t)record->stamp) {
	case LKET_ID_SYSCALL_ENTRY:
		set_call(follow(calls, record->task & LKET_TID_MASK), time, entry->name,
			 file_of(entry));
		break;
	case LKET_ID_SYSCALL_RETURN:
		set_call(follow(calls, record->task & LKET_TID_MASK), time, 0, 0);
		break;
	case LKET_ID_SYSCALL_BLOCKED:
		take_blocked(calls, (const void *)record, time);
		break;
	case LKET_ID_TSKDISPATCH_CTXSWITCH:
		if (calls->is_light)
			set_resumed(calls, change->next_tid, time);
		set_state(find(calls, change->prev_tid), time, change->prev_state, change->iowait);
		set_state(find(calls, change->next_tid), time, LKET_TASK_STATE_RUNNABLE, 0);
		break;
	case LKET_ID_TSKDISPATCH_WAKEUP:
		/* The flight memory may show a thread's latest wake-up before its first call. */
		set_state(calls->is_light ? find_or_add(calls, wakeup->target_tid)
					  : find(calls, wakeup->target_tid),
			  time, LKET_TASK_STATE_RUNNABLE, 0);
		break;
	case LKET_ID_PROCESS_EXECVE: /* the caller goes on under its leader's tid */
		if (exec->old_tid != (record->task & LKET_TID_MASK))
			set_state(find(calls, exec->old_tid), time, LKET_TASK_STATE_DEAD, 0);
		break;
	case LKET_ID_FUTEX:
		if ((thread = follow(calls, futex->tid))->futex_time <= time) {
			thread->futex = *futex;
			thread->futex_time = time;
		}
		break;
	case LKET_ID_THREAD_STATE:
		if (note->traced)
			take_note(calls, note, time);
		break;
	case LKET_ID_LOSS:
		take_loss(calls, (const void *)record);
		break;
	default:
		break;
	}
}

void open_calls_forget(struct open_calls *calls, uint32_t tid, uint64_t exited)
{
	const struct followed_thread *thread = find(calls, tid);

	if (thread && thread->called <= exited)
		free(map_remove(&calls->threads, tid));
}

void open_calls_list_files(const struct open_calls *calls, file_id_list *files)
{
	map_for_each(slot, &calls->threads) {
		const struct followed_thread *thread = slot->value;

		if (thread->file)
			vector_push(files, thread->file);
	}
}

static void write_thread(const struct open_calls *calls, struct sink *sink,
			 const struct followed_thread *thread)
{
	uint64_t resumed = thread->resumed;
	bool in_call =
		thread->syscall && thread->called > calls->lost_until && thread->blocked >= resumed;
	bool sleeps = thread->state && thread->switched > calls->lost_until &&
		      thread->switched >= thread->called;

	if (in_call && sleeps && thread->futex_time && thread->futex_time >= resumed) {
		struct lket_futex *futex = sink_record(sink, LKET_ID_FUTEX, sizeof(*futex), 0);
		struct lket_record header = futex->header;

		*futex = thread->futex;
		futex->header = header;
	}
	struct lket_thread_state *note = sink_record(sink, LKET_ID_THREAD_STATE, sizeof(*note), 0);

	note->tid = thread->tid;
	note->traced = true;
	if (sleeps) {
		note->present |= LKET_THREAD_STATE_HAS_SINCE;
		note->state = thread->state;
		note->iowait = thread->iowait;
		note->since = thread->switched;
	}
	if (in_call) {
		note->present |= LKET_THREAD_STATE_HAS_SYSCALL | LKET_THREAD_STATE_HAS_ENTERED |
				 (thread->file ? LKET_THREAD_STATE_HAS_FILE : 0);
		note->syscall = thread->syscall;
		note->entered = thread->called;
		note->file = thread->file;
	}
}

static bool is_gone(const struct followed_thread *thread)
{
	const char *call = syscall_name(thread->syscall);

	return (thread->state == LKET_TASK_STATE_DEAD && thread->switched >= thread->called) ||
	       (call && !strncmp(call, "exit", 4));
}

void open_calls_write(const struct open_calls *calls, struct sink *sink)
{
	map_for_each(slot, &calls->threads)
		if (((struct followed_thread *)slot->value)->is_traced && !is_gone(slot->value))
			write_thread(calls, sink, slot->value);
}

void open_calls_free(struct open_calls *calls)
{
	map_free(&calls->threads, free);
}
