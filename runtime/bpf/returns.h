/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kretprobe is not given its function's arguments, so the kprobe at the entry leaves them here.
 */
#ifndef LKET_BPF_RETURNS_H
#define LKET_BPF_RETURNS_H

#include "bpf/kernel_types.h"
#include "bpf/ring.h"
#include "kernel/values.h"

enum awaited_return {
	OF_FAULT,
	OF_AIO,
};

struct kept_arguments {
	u64 address, file;
};

#ifdef __TARGET_ARCH_arm64
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, u32);
	__type(value, struct kept_arguments);
	__uint(max_entries, 8192);
} kept_arguments SEC(".maps");

/* Returns false if there is no room, or the thread's last return was missed: the kernel follows
 * only so many at once. */
LKET_INLINE bool keep_for_return(u32 function, struct kept_arguments kept)
{
	u32 key = function << 31 | current_task()->pid;
	bool was_missed = bpf_map_lookup_elem(&kept_arguments, &key);

	return !bpf_map_update_elem(&kept_arguments, &key, &kept, BPF_ANY) && !was_missed;
}

LKET_INLINE bool take_kept(u32 function, struct kept_arguments *kept)
{
	u32 key = function << 31 | current_task()->pid;
	struct kept_arguments *found = bpf_map_lookup_elem(&kept_arguments, &key);

	if (!found)
		return false;
	*kept = *found;
	return !bpf_map_delete_elem(&kept_arguments, &key);
}
#else
#define keep_for_return(...) true
#endif

#endif
