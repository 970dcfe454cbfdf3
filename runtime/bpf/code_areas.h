/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the mappings of code that the words of a copied stack point into. They go with the copy,
 * because the process may be gone before the recorder looks.
 */
#ifndef LKET_BPF_CODE_AREAS_H
#define LKET_BPF_CODE_AREAS_H

#include "bpf/kernel.h"
#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/runtimes.h"
#include "bpf/sample_map.h"
#include "bpf/samples.h"
#include "bpf/shared.h"
#include "bpf/user_stacks.h"

/* This bounds the time that a scan takes, which may be with interrupts off. */
#define MOST_LOOKUPS 128
#define DEEPEST_TREE 8
#define LOWEST_CODE 0x10000

/* Returns the child of the node that covers the address, and narrows `found` to its range. */
__noinline u64 step_down(u32 number, u64 node, u64 address)
{
	struct stack_sample *sample = sample_at(number);
	u32 pivots = maple_pivot_count(node), at;

	if (!sample || bpf_probe_read_kernel(sample->node, sizeof(sample->node), MAPLE_NODE(node)))
		return 0;
	/* A node is its parent, the last address of each child but the last, and the children. */
	for (at = 0; at < pivots; at++) {
		if (address <= sample->node[1 + at]) {
			sample->found.last = sample->node[1 + at];
			break;
		}
		sample->found.first = sample->node[1 + at] + 1;
	}
	return sample->node[1 + pivots + at];
}

/*
 * bpf_find_vma() takes a lock, which is often held, and answers once while interrupts are off. This
 * takes none. The tree may change meanwhile, so the answer is checked. Returns 0 for no mapping.
 */
__noinline u64 find_mapping(u32 number, u64 address)
{
	struct stack_sample *sample = sample_at(number);

	if (!sample)
		return 0;
	u64 node = (u64)LKET_PEEK((struct mm_struct *)sample->mm, mm_mt.ma_root);

	sample->found = (struct address_range){ 0, ~0ull };
	for (int depth = 0; node && depth < DEEPEST_TREE; depth++) {
		bool is_leaf = maple_is_leaf(node);
		struct vm_area_struct *area = (void *)(node = step_down(number, node, address));

		if (is_leaf)
			return node && (u64)LKET_PEEK(area, vm_mm) == sample->mm &&
					       LKET_PEEK(area, vm_start) == sample->found.first
				       ? node
				       : 0;
	}
	return 0;
}

__noinline int is_known_address(u32 number, u64 address)
{
	struct stack_sample *sample = sample_at(number);

	for (u32 i = 0; sample && i < SAMPLE_AREAS && i < READ_ONCE(sample->area_count); i++)
		if (address - sample->areas[i].start <
		    sample->areas[i].end - sample->areas[i].start)
			return true;
	for (u32 i = 0; sample && i < SAMPLE_OTHER_AREAS && i < READ_ONCE(sample->other_count); i++)
		if (address - sample->others[i].first <=
		    sample->others[i].last - sample->others[i].first)
			return true;
	return false;
}

/* A program may have moved its code to other memory, as for huge pages. */
__noinline int add_area(u32 number, u64 address)
{
	struct vm_area_struct *area = (void *)address;
	struct stack_sample *sample = sample_at(number);

	if (!sample)
		return 0;
	struct mm_struct *mm = (void *)sample->mm;
	u64 count = sample->area_count, start = sample->found.first;
	u64 file = (u64)LKET_PEEK(area, vm_file);
	u64 code_start = LKET_PEEK(mm, start_code);
	struct code_area found = { start, sample->found.last + 1,
				   (LKET_PEEK(area, vm_pgoff) << settings.page_shift) - start };

	if (start == (u64)LKET_PEEK(mm, context.vdso)) {
		found.kind = AREA_VDSO;
	} else if (found.end > code_start && start < LKET_PEEK(mm, end_code) &&
		   (!file ||
		    LKET_PEEK((struct file *)file, f_inode, i_sb, s_magic) == HUGETLBFS_MAGIC)) {
		found.kind = AREA_MOVED;
		found.bias = -code_start;
		file = (u64)LKET_PEEK(mm, exe_file);
	}
	barrier_var(count);
	if (count >= SAMPLE_AREAS)
		return 0;
	sample->files[count] = file;
	sample->areas[count] = found;
	sample->area_count++;
	return 0;
}

/* Returns whether the scan has to end. */
__noinline int learn_address(u32 number, u64 word)
{
	struct stack_sample *sample = sample_at(number);
	u64 address = CODE_ADDRESS(word);

	if (!sample || address < LOWEST_CODE || address >> 56 || is_known_address(number, address))
		return false;
	struct vm_area_struct *area = (void *)find_mapping(number, address);

	if (area && LKET_PEEK(area, vm_flags) & VM_EXEC)
		add_area(number, (u64)area);
	else
		sample->others[sample->other_count++ % SAMPLE_OTHER_AREAS] = sample->found;
	return ++sample->lookups >= MOST_LOOKUPS;
}

static long scan_word(u32 index, u32 *number)
{
	struct stack_sample *sample = sample_at(*number);

	if (!sample)
		return true;
	u64 word = word_of_stack(sample, index), address = CODE_ADDRESS(word);

	/* Most words are small numbers, text, or addresses in the stack itself. */
	if (address < LOWEST_CODE || address >> 56 || address - sample->base < sample->size)
		return false;
	return is_set(learn_address(*number, word)) & 1;
}

__noinline int name_area(u32 number, u64 index, u32 pid)
{
	struct stack_sample *sample = sample_at(number);

	if (!sample || index >= SAMPLE_AREAS || !sample->files[index])
		return 0;
	u64 file = sample->files[index];
	u32 binary = sample->areas[index].binary = binary_of((void *)file);

	if (TABLE(named_binaries)[(u64)binary % SMALL_SLOTS] != binary) {
		announce_binary(binary, file, pid);
		wake_for_sample(); /* the recorder says whether it holds a language runtime */
	}
	note_runtime(number, index, pid);
	return 0;
}

__noinline int find_areas(u32 number, u32 pid)
{
	struct stack_sample *sample = sample_at(number);
	u32 argument = number;

	if (!sample)
		return 0;
	learn_address(number, sample->registers[SAMPLED_PC]);
	learn_address(number, sample->registers[SAMPLED_LINK]);
	for (u32 i = 0; i < SAMPLE_DISPLACED && READ_ONCE(sample->trampoline); i++)
		learn_address(number, sample->displaced[i]);
	struct learnt_site *learnt = &TABLE(learnt_sites)[sample->site % SMALL_SLOTS];

	/* Those are looked up again, because a library may have taken the place of another. */
	sample->is_scanned = learnt->site != sample->site;
	for (u32 i = 0; i < LEARNT_AREAS && !READ_ONCE(sample->is_scanned); i++)
		learn_address(number, learnt->addresses[i]);
	if (sample->size && sample->is_scanned)
		bpf_loop(words_in_stack(sample), scan_word, &argument, 0);
	for (u32 i = 0; i < SAMPLE_AREAS && i < READ_ONCE(sample->area_count); i++)
		name_area(number, i, pid);
	return 0;
}

#endif
