/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The operations that kernel/access.h lists, for the module. */
#ifndef LKET_MODULE_ACCESS_H
#define LKET_MODULE_ACCESS_H

#include <linux/exportfs.h>
#include <linux/memcontrol.h>

#include "format/framing.h"
#include "kernel/values.h"
#include "module/linux.h"
#include "module/offsets.h"

#define LKET_PEEK_PLACE(place)                                                                     \
	({                                                                                         \
		__unqual_scalar_typeof(place) peeked;                                              \
                                                                                                   \
		copy_from_kernel_nofault((void *)&peeked, (void *)&(place), sizeof(peeked))        \
			? 0                                                                        \
			: peeked;                                                                  \
	})
#define LKET_READ_PLACE(place) (place)

/* Follows up to three members, and reads each with `get`. */
#define LKET_FOLLOW(get, pointer, ...)                                                             \
	LKET_PICK(__VA_ARGS__, LKET_FOLLOW3, LKET_FOLLOW2, LKET_FOLLOW1, )                         \
	(get, pointer, __VA_ARGS__)
#define LKET_PICK(a, b, c, chosen, ...) chosen
#define LKET_FOLLOW1(get, pointer, a) get((pointer)->a)
#define LKET_FOLLOW2(get, pointer, a, b) get(LKET_FOLLOW1(get, pointer, a)->b)
#define LKET_FOLLOW3(get, pointer, a, b, c) get(LKET_FOLLOW2(get, pointer, a, b)->c)

#define LKET_READ(pointer, ...) LKET_FOLLOW(LKET_READ_PLACE, pointer, __VA_ARGS__)
#define LKET_MEMBER(is_typed, structure, address, member) (((struct structure *)(address))->member)
#define lket_untyped(pointer, is_typed) (pointer)
#define lket_cast_to_tcp(socket, is_typed) true
#define lket_cast_to_unix(socket, is_typed) true
#define LKET_PEEK(pointer, ...) LKET_FOLLOW(LKET_PEEK_PLACE, pointer, __VA_ARGS__)
#define LKET_PEEK_AT(type, address) LKET_PEEK_PLACE(*(type *)(address))
#define LKET_BITFIELD(typed, member) ((typed)->member)
#define LKET_READ_BITFIELD LKET_BITFIELD
#define LKET_IS_ENUMERATOR(number, type, name) ((number) == (name))
#define LKET_OFFSET_OF offsetof
#define LKET_SIZE_OF sizeof
#define LKET_MAY_HAVE(option) IS_ENABLED(option)
#define LKET_MAY_LACK(option) (!IS_ENABLED(option))
#define LKET_HAS(member) true
#define LKET_HAS_TYPE(type) true
#define LKET_OUTLINE static noinline
#define LKET_IS_SET(number) ((number) != 0)
#define LKET_BOUNDED array_index_nospec

#define LKET_LOOP(count, step, state)                                                              \
	({                                                                                         \
		u32 steps = 0, most = (count);                                                     \
                                                                                                   \
		while (steps < most && !step(steps++, state))                                      \
			;                                                                          \
		steps;                                                                             \
	})

#define LKET_PRIVATE_OFFSET(structure, member) lket_offset_##structure##_##member
#define LKET_HAS_PRIVATE(structure, member) (lket_offset_##structure##_##member >= 0)
#define LKET_PRIVATE(type, address, structure, member)                                             \
	(LKET_HAS_PRIVATE(structure, member)                                                       \
		 ? LKET_PEEK_AT(type, (u64)(address) + LKET_PRIVATE_OFFSET(structure, member))     \
		 : 0)

/* In newer kernels, what locks and leases have in common is in a structure at their start. */
#ifdef for_each_file_lock
#define LKET_FILE_LOCK_OFFSET(member) offsetof(struct file_lock_core, flc_##member)
#else
#define LKET_FILE_LOCK_OFFSET(member) offsetof(struct file_lock, fl_##member)
#endif

static u64 lket_key[2];
static u8 *lket_scopes; /* by process id */

static inline u64 lket_address_of(const void *pointer)
{
	return (unsigned long)pointer;
}

static inline u64 lket_id_of_address(u64 address)
{
	return lket_opaque_id(address, lket_key[0], lket_key[1]);
}

static inline u64 lket_id_of(const void *object)
{
	return lket_id_of_address(lket_address_of(object));
}

/* This clock is safe in any context, at the price of an occasional small step back. */
static __always_inline u64 lket_now(void)
{
	return ktime_get_mono_fast_ns();
}

static __always_inline u32 lket_this_cpu(void)
{
	return raw_smp_processor_id();
}

static inline u8 lket_scope_of(u32 pid)
{
	return lket_scopes[pid % LKET_MAX_TIDS];
}

/*
 * Reads within one page of the current task. The page is looked up first, because a fault here
 * would re-enter a page-fault probe, which SystemTap would skip and count as a loss.
 *
 * From Linux 5.19 until 6.1.36 and 6.3.10, copy_from_user_nofault() into memory from vmalloc() took
 * a lock, which in a probe can hang the machine. So this uses the raw copy. The lookup has checked
 * that the address is the user's.
 */
static bool lket_read_user(void *to, size_t size, unsigned long from)
{
	struct page *page;

	if (offset_in_page(from) + size > PAGE_SIZE)
		return false;
	pagefault_disable(); /* in an interrupt, a debugging kernel would otherwise warn */
	int found = get_user_pages_fast_only(from & PAGE_MASK, 1, 0, &page);
	bool read = found == 1 && !raw_copy_from_user(to, (const void __user *)from, size);

	pagefault_enable();
	if (found == 1)
		put_page(page);
	return read;
}

/* The structures of Btrfs are private, but its file handles have the subvolume. */
static noinline u64 lket_subvolume_of(struct inode *inode)
{
	u32 handle[10] = { 0 };
	int words = ARRAY_SIZE(handle);

	inode->i_sb->s_export_op->encode_fh(inode, handle, &words, NULL);
	return (u64)handle[3] << 32 | handle[2];
}

/* Where the user's path would be if this were a backing file. The headers do not say if there is
 * one. */
static inline bool lket_path_after(struct file *file, struct path **path)
{
	*path = (void *)(file + 1);
	return true;
}

static inline u32 lket_partition_number(struct block_device *device)
{
#ifdef BD_PARTNO
	return bdev_partno(device);
#else
	return device->bd_partno;
#endif
}

#define lket_cpu_of task_cpu

static inline bool lket_is_throttled(void *queue)
{
	return LKET_PRIVATE(u8, queue, cfs_rq, throttled);
}

/* The address of one of a process's counts of pages. Newer kernels keep a part of each on every
 * CPU. */
static inline u64 lket_page_counter_of(struct mm_struct *memory, int counter)
{
	size_t size = sizeof(memory->rss_stat) / NR_MM_COUNTERS;

	return (unsigned long)&memory->rss_stat + counter * size +
	       (size == sizeof(long) ? 0 : offsetof(struct percpu_counter, count));
}

static inline u64 lket_mounts_of(struct super_block *system)
{
	return (unsigned long)&system->s_mounts;
}

#ifdef CONFIG_MEMCG
#define lket_memory_cgroup_of mem_cgroup_from_task
#endif

#endif
