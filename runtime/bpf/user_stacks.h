/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows frame pointers, and records each frame as a binary and an offset in it. */
#ifndef LKET_USER_STACKS_H
#define LKET_USER_STACKS_H

#include "bpf/inodes.h"
#include "bpf/kernel_types.h"
#include "bpf/paths.h"
#include "bpf/reading.h"
#include "bpf/registers.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/values.h"

#define USER_STACK_SIZE (2 + 8 * (LKET_USER_STACK_DEPTH + 1))
#define VM_EXEC 4
#define EBUSY 16

LKET_INLINE u32 binary_of(struct file *file)
{
	return id_of_inode(LKET_PEEK(file, f_inode)) >> 32;
}

/* The recorder fills in the build id. */
__noinline int announce_binary(u32 binary, u64 address, u32 pid)
{
	struct file *file = (void *)address;
	u32 level = claim_scratch(0);
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return 0;
	struct lket_binary *record = (void *)scratch->record;
	u32 size = put_kernel_text(level, sizeof(*record) + 2 + LKET_BUILD_ID_SIZE,
				   build_path(level, address), LKET_MAX_PATH);

	record->binary = binary;
	record->pid = pid;
	record->inode = LKET_PEEK(file, f_inode, i_ino);
	*(u16 *)(record + 1) = LKET_BUILD_ID_SIZE;
	__builtin_memset((u8 *)(record + 1) + 2, 0, LKET_BUILD_ID_SIZE);
	if (send_scratch(level, LKET_ID_BINARY, size, LKET_NO_TID, 0))
		TABLE(named_binaries)[(u64)binary % SMALL_SLOTS] = binary;
	return 0;
}

/* Linux 6.1 has no stack left for a third member in the calls that lead to frame_of(). */
struct area {
	u64 file; /* 0 unless it is code, and LKET_FRAME_ANONYMOUS if that has no file */
	u64 bias; /* an address plus the bias is its offset in the file */
};

static long note_area(struct task_struct *task, struct vm_area_struct *found, struct area *area)
{
	if (BPF_CORE_READ(found, vm_flags) & VM_EXEC)
		area->file = (u64)BPF_CORE_READ(found, vm_file) ?: LKET_FRAME_ANONYMOUS;
	area->bias = (BPF_CORE_READ(found, vm_pgoff) << settings.page_shift) -
		     BPF_CORE_READ(found, vm_start);
	return 0;
}

LKET_INLINE u64 frame_of_page(struct area *area, u64 page_start)
{
	if (area->file <= LKET_FRAME_ANONYMOUS)
		return area->file;
	struct file *file = (void *)area->file;
	u32 binary = binary_of(file);

	if (TABLE(named_binaries)[(u64)binary % SMALL_SLOTS] != binary)
		announce_binary(binary, area->file, current_task()->tgid);
	return LKET_FRAME(binary, page_start + area->bias);
}

LKET_INLINE u64 *unknown_address(struct task_struct *task)
{
	return &TABLE(unknown_addresses)[(u64)(u32)task->tgid % SMALL_SLOTS];
}

/* Returns 0 for an address that is not code. */
__noinline u64 frame_of(u64 address)
{
	struct task_struct *task = current_task();
	struct area area = { 0 };
	u64 page = lket_mix(lket_mix(0, task->self_exec_id << 32 | (u32)task->tgid), address >> 12);
	typeof(*tables.code_pages) *known = &TABLE(code_pages)[page % SMALL_SLOTS];
	u64 frame;

	/*
	 * bpf_find_vma() fails while another thread changes the mappings, and works only once while
	 * interrupts are off. The cache then gives what the page was last time.
	 */
	if (bpf_find_vma(task, address, note_area, &area, 0) != -EBUSY) {
		known->frame = frame = frame_of_page(&area, address & ~0xFFFull);
		known->check = page ^ frame;
	} else {
		frame = READ_ONCE(known->frame);
		if ((known->check ^ frame) != page) {
			*unknown_address(current_task()) = address;
			return LKET_FRAME_UNKNOWN;
		}
	}
	return frame > LKET_FRAME_ANONYMOUS ? frame | (address & 0xFFF) : frame;
}

/* If only one lookup is going to work, it is best spent on a page that was unknown last time. */
LKET_INLINE void learn_unknown_page(struct task_struct *task)
{
	u64 address = *unknown_address(task);

	if (!address)
		return;
	*unknown_address(task) = 0;
	frame_of(address);
}

struct stack_walk {
	u64 level, size;
	u64 start[3]; /* as read_frame() gives it; the last moves on */
	u64 trampoline, displaced;
};

/* A return probe has put the address of its trampoline in place of the real one. */
LKET_INLINE u64 real_return_address(struct stack_walk *walk, u64 address, bool moves_on)
{
	struct return_instance *displaced = (void *)walk->displaced;

	if (address != walk->trampoline || !displaced)
		return address;
	if (moves_on)
		walk->displaced = (u64)LKET_PEEK(displaced, next);
	return LKET_PEEK(displaced, orig_ret_vaddr);
}

static long add_frame(u32 index, struct stack_walk *walk)
{
	u64 link[2] = { 0, index ? walk->start[1]
				 : walk->start[0] }; /* frame pointer, return address */

	if (index > 1) {
		if (!walk->start[2] ||
		    bpf_probe_read_user(link, sizeof(link), (void *)walk->start[2]))
			return true;
		walk->start[2] = link[0] > walk->start[2] ? link[0] : 0;
	}
	u64 frame = index == LKET_USER_STACK_DEPTH
			    ? LKET_FRAME_TOO_DEEP
			    : frame_of(real_return_address(walk, link[1], index > 1));
	struct scratch *scratch = scratch_at(walk->level);
	u64 size = walk->size;

	barrier_var(size);
	if (!scratch || size > SCRATCH_SIZE - 8 || (!frame && index > 1))
		return true;
	*(u64 *)(scratch->record + size) = frame;
	walk->size = size + 8;
	return false;
}

/* Appends a STACK field, and returns the record's new size. `registers` may be 0, for NULL. */
__noinline u32 put_user_stack(u32 level, u64 size, u64 registers)
{
	struct task_struct *task = current_task();
	struct scratch *scratch = scratch_at(level);
	struct stack_walk walk = { .level = level, .size = size + 2 };

	if (!scratch || size > SCRATCH_SIZE - USER_STACK_SIZE)
		return size;
	if (registers) {
		if (bpf_core_field_exists(task->utask)) {
			walk.trampoline = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
			walk.displaced = (u64)BPF_CORE_READ(task, utask, return_instances);
		}
		learn_unknown_page(task);
		read_frame((void *)registers, walk.start);
		bpf_loop(LKET_USER_STACK_DEPTH + 1, add_frame, &walk, 0);
	}
	*(u16 *)(scratch->record + size) = registers ? walk.size - size - 2 : LKET_LENGTH_NULL;
	return walk.size;
}

#endif
