/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The operations that kernel/access.h lists, for BPF. reading.h has LKET_PEEK(). */
#ifndef LKET_BPF_ACCESS_H
#define LKET_BPF_ACCESS_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/shared.h"
#include "format/framing.h"
#include "kernel/values.h"

#define LKET_READ LKET_PEEK
#define LKET_MEMBER(is_typed, structure, address, member)                                          \
	((is_typed) ? ((struct structure *)(address))->member                                      \
		    : LKET_PEEK((struct structure *)(address), member))
#define LKET_PEEK_AT(type, address) ((type)peek(address, sizeof(type)))
#define LKET_BITFIELD BPF_CORE_READ_BITFIELD
#define LKET_READ_BITFIELD BPF_CORE_READ_BITFIELD_PROBED
#define LKET_IS_ENUMERATOR(number, type, name)                                                     \
	(bpf_core_enum_value_exists(type, name) && (number) == bpf_core_enum_value(type, name))
#define LKET_OFFSET_OF bpf_core_field_offset
#define LKET_SIZE_OF bpf_core_type_size
#define LKET_MAY_HAVE(option) 1
#define LKET_MAY_LACK(option) 1
#define LKET_HAS bpf_core_field_exists
#define LKET_HAS_TYPE bpf_core_type_exists
#define LKET_LOOP(count, step, state) bpf_loop(count, step, state, 0)
#define LKET_OUTLINE __noinline
#define LKET_IS_SET is_set
#define LKET_BOUNDED(index, count) (index)

/*
 * A program fails to load if it can reach the offset of a member that the kernel lacks. The barrier
 * keeps the compiler from moving this out of the branch that has tested for the member.
 */
#define PINNED_OFFSET(structure, member, tag)                                                      \
	({                                                                                         \
		u64 pinned = bpf_core_field_offset(struct structure, member);                      \
                                                                                                   \
		asm volatile("" : "+r"(pinned) : "i"(tag));                                        \
		pinned;                                                                            \
	})

#define LKET_HAS_PRIVATE(structure, member) bpf_core_field_exists(struct structure, member)
#define LKET_PRIVATE_OFFSET(structure, member) PINNED_OFFSET(structure, member, __LINE__)
#define LKET_PRIVATE(type, address, structure, member)                                             \
	LKET_PEEK_AT(type, (u64)(address) + LKET_PRIVATE_OFFSET(structure, member))

/* In newer kernels, what locks and leases have in common is in a structure at their start. */
#define LKET_FILE_LOCK_OFFSET(member)                                                              \
	(bpf_core_type_exists(struct file_lock_core)                                               \
		 ? PINNED_OFFSET(file_lock_core, flc_##member, 1)                                  \
		 : PINNED_OFFSET(file_lock, fl_##member, 2))

LKET_INLINE u64 lket_now(void)
{
	return bpf_ktime_get_ns();
}

LKET_INLINE u32 lket_this_cpu(void)
{
	return bpf_get_smp_processor_id();
}

LKET_INLINE bool lket_read_user(void *to, u64 size, u64 address)
{
	return !bpf_probe_read_user(to, size, (void *)address);
}

LKET_INLINE u64 lket_untyped(u64 pointer, bool is_typed)
{
	return is_typed ? lket_address_of((void *)pointer) : pointer;
}

/* Without a cast, helpers give these two types. They read the socket, which must be of that kind.
 */
LKET_INLINE bool lket_cast_to_tcp(u64 *socket, bool is_typed)
{
	if (is_typed && settings.can_cast)
		*socket = (u64)CAST(tcp_sock, *socket);
	else if (is_typed)
		return (*socket = (u64)bpf_skc_to_tcp_sock((void *)*socket));
	return true;
}

LKET_INLINE bool lket_cast_to_unix(u64 *socket, bool is_typed)
{
	if (is_typed && settings.can_cast)
		*socket = (u64)CAST(unix_sock, *socket);
	else if (is_typed)
		return (*socket = (u64)bpf_skc_to_unix_sock((void *)*socket));
	return true;
}

LKET_INLINE u8 *scope_byte(u32 tid)
{
	u64 index = tid & (LKET_MAX_TIDS - 1);

	return &TABLE(scopes)[index];
}

LKET_INLINE u8 lket_scope_of(u32 tid)
{
	return *scope_byte(tid) & ~SCOPE_IS_NAMED;
}

/* If Btrfs was loaded after the programs, the inode's address tells a snapshot's copies apart. */
LKET_INLINE u64 lket_subvolume_of(struct inode *inode)
{
	if (!bpf_core_type_exists(struct btrfs_inode))
		return (u64)inode;
	struct btrfs_inode *own =
		(void *)((u64)inode - bpf_core_field_offset(struct btrfs_inode, vfs_inode));

	return LKET_PEEK(own, root, root_key.objectid);
}

/* Where the user's path would be if this were a backing file. False if the kernel keeps none. */
LKET_INLINE bool lket_path_after(struct file *file, struct path **path)
{
	struct backing_file *backing = (void *)file;

	if (!bpf_core_field_exists(backing->user_path))
		return false;
	*path = &backing->user_path;
	return true;
}

LKET_INLINE u32 lket_partition_number(struct block_device *device)
{
	if (bpf_core_field_exists(device->bd_partno))
		return LKET_PEEK(device, bd_partno);
	return LKET_PEEK((struct block_device___flags *)device, __bd_flags.counter) & 0xFF;
}

/* The task is typed. */
LKET_INLINE u32 lket_cpu_of(struct task_struct *task)
{
	return task->thread_info.cpu;
}

LKET_INLINE bool lket_is_throttled(struct cfs_rq *queue)
{
	return BPF_CORE_READ_BITFIELD_PROBED(queue, throttled);
}

/* The address of one of a process's counts of pages. Newer kernels keep a part of each on every
 * CPU. */
LKET_INLINE u64 lket_page_counter_of(struct mm_struct *memory, int counter)
{
	struct mm_struct___atomic *older = (void *)memory;

	if (bpf_core_field_exists(older->rss_stat))
		return (u64)memory + PINNED_OFFSET(mm_struct___atomic, rss_stat, 1) +
		       counter * sizeof(u64);
	return (u64)memory + PINNED_OFFSET(mm_struct, rss_stat, 2) +
	       counter * bpf_core_type_size(struct percpu_counter) +
	       PINNED_OFFSET(percpu_counter, count, 3);
}

/* The address of the head of its mounts. That is a list, or in newer kernels a pointer. */
LKET_INLINE u64 lket_mounts_of(struct super_block *system)
{
	return (u64)system + (bpf_core_field_exists(system->s_mounts)
				      ? PINNED_OFFSET(super_block, s_mounts, 1)
				      : PINNED_OFFSET(super_block___unlisted, s_mounts, 2));
}

LKET_INLINE struct mem_cgroup *lket_memory_cgroup_of(struct task_struct *task)
{
	u64 states = (u64)LKET_PEEK(task, cgroups) + bpf_core_field_offset(struct css_set, subsys);

	return (void *)LKET_PEEK_AT(
		u64,
		states + bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id) * sizeof(u64));
}

#endif
