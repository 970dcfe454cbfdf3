/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stacks that a body adds to its event.
 *
 * A body may run anywhere, even under a run queue's lock. So nothing here waits for a lock or takes
 * one whose release could wake a task.
 */
#ifndef LKET_MODULE_STACKS_H
#define LKET_MODULE_STACKS_H

#include <linux/irq_work.h>
#include <linux/mount.h>

#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/files.h"
#include "kernel/values.h"
#include "module/access.h"
#include "module/descriptions.h"
#include "module/kernel.h"
#include "module/linux.h"
#include "module/names.h"
#include "module/offsets.h"
#include "module/open_event.h"
#include "module/records.h"
#include "module/stream.h"
#include "module/texts.h"

#define LKET_LONGEST_BINARY_PATH 1024

static DEFINE_PER_CPU(unsigned long[LKET_USER_STACK_DEPTH + 1], lket_frames);

/* Returns its id, or 0. With a kprobe's registers, it begins at the function that was probed. */
static u64 lket_take_kernel_stack(struct lket_stream *stream, struct pt_regs *registers)
{
	unsigned long *frames = *this_cpu_ptr(&lket_frames);
	u32 first = 0, depth;

	if (registers && lket_register_stack_saver) {
		depth = LKET_CALL_UNEXPORTED(
			u32,
			lket_register_stack_saver(registers, frames, LKET_KERNEL_STACK_DEPTH, 0));
	} else {
		depth = stack_trace_save(frames, LKET_KERNEL_STACK_DEPTH, 0);
		while (first < depth && within_module(frames[first], THIS_MODULE))
			first++;
	}
	if (!lket_fits_before_open(stream,
				   sizeof(struct lket_stack) + 2 + depth * LKET_LONGEST_FUNCTION))
		return 0;
	u64 id = lket_name_marked_stack(stream, frames + first, depth - first, LKET_WHOLE_STACK);

	lket_put_before_open(stream);
	return id;
}

/*
 * Releasing mmap_lock may have to wake a writer, which is not safe in a probe. That release is put
 * off until interrupts are on again.
 */
static DEFINE_PER_CPU(
	struct lket_locked_mm {
		struct irq_work release;
		struct mm_struct *memory;
	},
	lket_locked_mm);

static u64 lket_named_binaries[LKET_STACK_SLOTS];
static int (*lket_build_id_parser)(struct vm_area_struct *area, unsigned char *id, u32 *size);

static void lket_unlock_mm_later(struct irq_work *work)
{
	struct lket_locked_mm *held = container_of(work, struct lket_locked_mm, release);

	up_read_non_owner(&xchg(&held->memory, NULL)->mmap_lock);
}

static void lket_prepare_user_stacks(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(lket_locked_mm, cpu).release = IRQ_WORK_INIT(lket_unlock_mm_later);
	if (!lket_is_used(LKET_FEATURE_USER_STACKS))
		return;
	/* Where there are two, the plain one may sleep. */
	lket_build_id_parser = (void *)(kallsyms_lookup_name("build_id_parse_nofault")
						?: kallsyms_lookup_name("build_id_parse"));
	LKET_FIND_OFFSETS(LKET_MOUNT_MEMBERS);
}

static void lket_end_user_stacks(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(lket_locked_mm, cpu).release);
}

static bool lket_try_lock_mm(struct mm_struct *memory)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || this_cpu_ptr(&lket_locked_mm)->memory ||
	    !down_read_trylock(&memory->mmap_lock))
		return false;
	rwsem_release(&memory->mmap_lock.dep_map, _RET_IP_);
	return true;
}

static void lket_unlock_mm(struct mm_struct *memory)
{
	struct lket_locked_mm *held = this_cpu_ptr(&lket_locked_mm);

	if (lket_up_read_unless_awaited(&memory->mmap_lock))
		return;
	held->memory = memory;
	irq_work_queue(&held->release);
}

/*
 * Builds a path backwards from `at`, and returns its start. d_path() cannot be used here, because
 * it may wait for a rename. Without BTF, the path ends at the root of its mount.
 */
static char *lket_peek_path(const struct path *path, const char *limit, char *at)
{
	u64 node = lket_address_of(path->dentry), mount = lket_address_of(path->mnt);

	*--at = '\0';
	for (int step = 0; node && step < LKET_LONGEST_BINARY_PATH; step++) {
		struct dentry *entry = (void *)node, *parent = LKET_PEEK(entry, d_parent);
		u32 size = LKET_PEEK(entry, d_name.len);

		if (entry == LKET_PEEK((struct vfsmount *)mount, mnt_root)) {
			if (!lket_leave_mount(&node, &mount))
				break;
			continue;
		}
		if (entry == parent || size >= at - limit ||
		    copy_from_kernel_nofault(at - size, LKET_PEEK(entry, d_name.name), size))
			break;
		at -= size;
		*--at = '/';
		node = lket_address_of(parent);
	}
	return at;
}

static void lket_announce_binary(struct lket_stream *stream, u32 number,
				 struct vm_area_struct *area)
{
	struct inode *inode = file_inode(area->vm_file);
	struct lket_binary *record = lket_append(stream, LKET_ID_BINARY, sizeof(*record));
	u64 id[DIV_ROUND_UP(LKET_BUILD_ID_SIZE, 8)] = { 0 };

	if (lket_build_id_parser &&
	    LKET_CALL_UNEXPORTED(int, lket_build_id_parser(area, (u8 *)id, NULL)))
		memset(id, 0, sizeof(id));
	record->binary = number;
	record->pid = current->tgid;
	record->inode = inode->i_ino;
	lket_put_bytes(stream, &record->header, id, LKET_BUILD_ID_SIZE);
	char *buffer = stream->payload + stream->used + sizeof(u16);

	lket_put_text(stream, &record->header,
		      lket_peek_path(lket_user_path(area->vm_file), buffer,
				     buffer + LKET_LONGEST_BINARY_PATH),
		      LKET_LONGEST_BINARY_PATH);
}

/* 0 for an address that is not code. The address space is held. */
static u64 lket_frame_of(struct lket_stream *stream, unsigned long address)
{
	struct vm_area_struct *area = vma_lookup(current->mm, address);

	if (!area || !(area->vm_flags & VM_EXEC))
		return 0;
	if (!area->vm_file)
		return LKET_FRAME_ANONYMOUS;
	u32 binary = lket_id_of_inode(file_inode(area->vm_file)) >> 32;
	/* Each CPU names it for itself, as with a stack. */
	u64 key = lket_mix(binary, (u64)stream->packet.cpu << 32);
	u64 *slot = &lket_named_binaries[key % LKET_STACK_SLOTS],
	    signature = key + READ_ONCE(lket_salt);

	if (READ_ONCE(*slot) != signature) {
		if (!lket_fits_before_open(stream, 2 * LKET_LONGEST_BINARY_PATH))
			return LKET_FRAME_UNKNOWN;
		lket_announce_binary(stream, binary, area);
		lket_put_before_open(stream);
		smp_store_release(slot, signature);
	}
	return LKET_FRAME(binary, address - area->vm_start + (area->vm_pgoff << PAGE_SHIFT));
}

/* Follows frame pointers, into the layout that docs/format.md gives. Returns how many frames. */
static u32 lket_walk_user_stack(struct lket_stream *stream, unsigned long *frames)
{
	struct pt_regs *registers = task_pt_regs(current);
	unsigned long link[2]; /* the next frame, and the return address */
	u32 depth = 2;

	frames[0] = lket_frame_of(stream, instruction_pointer(registers)) ?: LKET_FRAME_UNKNOWN;
	frames[1] = 0;
	if (!lket_has_native_frames(registers))
		return depth;
	frames[1] = lket_frame_of(stream, lket_top_of_user_stack(registers));
	for (unsigned long frame = frame_pointer(registers);
	     frame && depth <= LKET_USER_STACK_DEPTH; depth++) {
		if (!lket_read_user(link, sizeof(*link), frame) ||
		    !lket_read_user(link + 1, sizeof(*link), frame + sizeof(*link)) ||
		    !(frames[depth] = lket_frame_of(stream, link[1])))
			break;
		if (depth == LKET_USER_STACK_DEPTH)
			frames[depth] = LKET_FRAME_TOO_DEEP;
		frame = link[0] > frame ? link[0] : 0;
	}
	return depth;
}

/* Appends a STACK field to what the body has printed. A thread with no user half gets NULL. */
static void lket_add_user_stack(struct lket_stream *stream)
{
	unsigned long *frames = *this_cpu_ptr(&lket_frames);
	bool has_one = current->mm && !in_nmi() &&
		       !(current->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)) &&
		       !current->in_execve;
	u16 size = has_one ? sizeof(*frames) : 0;

	frames[0] = LKET_FRAME_UNKNOWN;
	if (has_one && lket_try_lock_mm(current->mm)) {
		size *= lket_walk_user_stack(stream, frames);
		lket_unlock_mm(current->mm);
	}
	u16 word = has_one ? size : LKET_LENGTH_NULL;

	lket_take_printed(stream, (char *)&word, sizeof(word));
	lket_take_printed(stream, (char *)frames, size);
}

#endif
