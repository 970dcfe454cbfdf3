/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Spares a loop of reads and writes the signatures of its files, on a kernel that cannot cast.
 * There a signature takes five helper calls, and thirteen on an overlay.
 *
 * A descriptor keeps the id that it was just found to have, as long as its file has the same
 * address, and its thread has stayed on the CPU and made no other kind of call. So only a thread
 * on another CPU can have renamed the file meanwhile, and the time limit bounds how late that is
 * seen. These kernels free a file through RCU, so its address is not another's that soon.
 */
#ifndef LKET_BPF_RECENT_FILES_H
#define LKET_BPF_RECENT_FILES_H

#include "bpf/kernel_types.h"
#include "bpf/open_files.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "format/framing.h"
#include "kernel/values.h"

#define RECENT_NS 100000

LKET_INLINE void forget_recent_files(void)
{
	struct ring *ring = settings.reads_files_in_blocks ? this_ring() : NULL;

	if (ring)
		ring->other_calls++;
}

/* Returns whether the slot has been begun. That has to follow the naming, to get a later time. */
LKET_INLINE bool name_recent_file(struct slot *slot, struct task_struct *task, u32 tid, u32 fd,
				  u64 address, u64 *id)
{
	if (!begin_record(slot))
		return false;
	struct recent_file *recent = &slot->ring->recent_files[fd % RECENT_FILES];
	u32 changes = task->nvcsw + task->nivcsw + slot->ring->other_calls;
	u64 key = address + ((u64)tid << 32 | changes) * 0x9E3779B97F4A7C15ull;

	*id = READ_ONCE(recent->id);
	if (recent->key == key + *id && slot->time - recent->checked_at < RECENT_NS &&
	    has_signature(*id, recent->signature))
		return true;
	*id = name_by_signature(address, signature_by_block_reads((void *)address));
	struct file_slot *named = &FILE_SLOT(*id);

	/* A socket that has yet to connect is not remembered, and nor is a name that was lost. */
	bool is_named = named->signature && named->id == lket_file_itself(*id);

	*recent = (struct recent_file){ is_named ? key + *id : 0, *id, named->signature - *id,
					slot->time };
	return begin_record(slot);
}

/* Sets `id` as name_descriptor() would, and begins the slot. `task` is the current one. */
LKET_INLINE bool begin_transfer(struct slot *slot, struct task_struct *task, u32 tid, u32 fd,
				u64 *id)
{
	if (!settings.reads_files_in_blocks) {
		*id = name_descriptor(task, fd);
		return begin_record(slot);
	}
	struct fdtable *table = task->files->fdt;
	u32 size = table->max_fds;
	u64 address;

	*id = size == FIRST_DESCRIPTORS ? named_among_first(fd) : 0;
	if (*id || fd >= size || bpf_probe_read_kernel(&address, sizeof(address), table->fd + fd) ||
	    !address)
		return begin_record(slot);
	return name_recent_file(slot, task, tid, fd, address, id);
}

#endif
