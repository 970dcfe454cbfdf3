/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes waits for locks. lock.wait and the notes lket.lock and lket.refusal have one layout. */
#ifndef LKET_BPF_LOCKS_H
#define LKET_BPF_LOCKS_H

#include "bpf/kernel_types.h"
#include "bpf/names.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "bpf/tasks.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/file_locks.h"
#include "kernel/locks.h"
#include "kernel/tables.h"
#include "kernel/values.h"

LKET_INLINE struct lket_awaited_lock *awaited_by(u32 tid)
{
	return &TABLE(awaited_locks)[(u64)tid % TASK_SLOTS];
}

__noinline int emit_lock(struct lket_lock_wait *fields, u32 id)
{
	struct slot slot;

	if (!fields)
		return 0;
	bool is_event = id == LKET_ID_LOCK_WAIT;
	u32 task = is_event ? in_task(current_task()) : LKET_NO_TID;
	struct lket_lock_wait *record = reserve(&slot, sizeof(*record), is_event);

	if (!record)
		return 0;
	fields->present = lket_lock_present(fields);
	bpf_probe_read_kernel(record, sizeof(*record), fields);
	stamp(&slot, &record->header, id, sizeof(*record), task);
	commit(&slot, sizeof(*record));
	return 0;
}

__noinline int emit_kernel_lock(u64 task, u64 lock, u32 kind, u32 id)
{
	struct lket_lock_wait fields __attribute__((aligned(8))) = { 0 };

	fields.file = name_inode((u64)lket_read_kernel_lock(&fields, (void *)task, lock, kind));
	return emit_lock(&fields, id);
}

__noinline int emit_file_lock(u32 tid, u64 inode, u32 kind, int holder, u32 id)
{
	struct lket_lock_wait fields __attribute__((aligned(8))) = { .file = name_inode(inode) };

	lket_fill_file_lock(&fields, tid, inode, kind, holder);
	return emit_lock(&fields, id);
}

#endif
