/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies a thread's registers and user stack into a sample, for the recorder to unwind. */
#ifndef LKET_BPF_STACK_COPIES_H
#define LKET_BPF_STACK_COPIES_H

#include "bpf/code_areas.h"
#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/registers.h"
#include "bpf/runtime_layout.h"
#include "bpf/runtimes.h"
#include "bpf/sample_map.h"
#include "bpf/samples.h"
#include "format/framing.h"
#include "kernel/tasks.h"
#include "kernel/values.h"

/* A signal's frame and a call of C from Go both end within this many bytes of their first word. */
#define SWITCH_FRAME_SIZE 512
#define LARGEST_GOROUTINE_STACK (1 << 30)

__noinline int note_return_probes(u32 number, u64 task_address)
{
	struct task_struct *task = (void *)task_address;
	struct stack_sample *sample = sample_at(number);

	if (!sample || !bpf_core_field_exists(task->utask))
		return 0;
	struct return_instance *probe = BPF_CORE_READ(task, utask, return_instances);

	sample->trampoline = probe ? BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr) : 0;
	for (int i = 0; i < SAMPLE_DISPLACED && READ_ONCE(sample->trampoline); i++) {
		sample->displaced[i] = LKET_PEEK(probe, orig_ret_vaddr);
		probe = LKET_PEEK(probe, next);
	}
	return 0;
}

/* 0 unless the recorder's pid namespace has it. */
__noinline u32 visible_tid(u64 address)
{
	struct pid *ids = (void *)address;
	struct upid *number = lket_upid_at_level(ids, tables.pid_level);

	return LKET_PEEK(ids, level) >= tables.pid_level &&
			       (u64)LKET_PEEK(number, ns) == tables.pid_namespace
		       ? LKET_PEEK(number, nr)
		       : 0;
}

__noinline int describe_thread(u32 number, u64 task_address)
{
	struct task_struct *task = (void *)task_address, *leader = LKET_PEEK(task, group_leader);
	struct pid *ids = LKET_PEEK(task, thread_pid), *leaders_ids = LKET_PEEK(leader, thread_pid);
	struct stack_sample *sample = sample_at(number);
	u32 level = LKET_PEEK(ids, level);

	if (!sample)
		return 0;
	sample->process = (struct sampled_process){
		key_of_process(task_address),	       LKET_PEEK(leader, start_boottime),
		visible_tid((u64)leaders_ids),	       visible_tid((u64)ids),
		lket_tid_at_level(leaders_ids, level), LKET_PEEK(task, real_cred, fsuid.val)
	};
	GLOBAL_TID(LKET_PEEK(task, tgid), lket_tid_at_level(ids, level)) = LKET_PEEK(task, pid);
	sample->thread_pointer = LKET_PEEK(task, THREAD_POINTER);
	u64 start = LKET_PEEK(task, sas_ss_sp), size = LKET_PEEK(task, sas_ss_size);

	sample->alternate.first = sample->registers[SAMPLED_SP] - start < size ? start : 0;
	sample->alternate.last = start + size - 1;
	return 0;
}

/* Claims a sample, and fills in all but its words and areas. Returns SAMPLES if none is free. */
__noinline u32 begin_sample(u64 task_address, u64 registers)
{
	struct task_struct *task = (void *)task_address;
	u32 number = __sync_fetch_and_add(&tables.samples_begun, 1) % SAMPLES;
	struct stack_sample *sample = sample_at(number);

	if (!sample || __sync_val_compare_and_swap(&sample->is_taken, 0, 1))
		return SAMPLES;
	bpf_probe_read_kernel(sample->registers, SAMPLED_REGISTERS * sizeof(u64),
			      (void *)registers);
	u64 sp = sample->registers[SAMPLED_SP];

	sample->mm = (u64)LKET_PEEK(task, mm);
	describe_thread(number, task_address);
	sample->layout = lket_mix(lket_mix(sample->process.key, LKET_PEEK(task, mm, exec_vm)),
				  bpf_ktime_get_ns() >> 30);
	sample->site = lket_mix(lket_mix(sample->layout, sp), sample->registers[SAMPLED_PC]);
	sample->safe = (struct address_range){ 0 };
	sample->base = sp - sp % SAMPLE_CHUNK;
	sample->size = find_mapping(number, sp) ? sample->found.last + 1 - sample->base : 0;
	if (sample->size > sizeof(sample->words))
		sample->size = sizeof(sample->words);
	sample->area_count = sample->other_count = sample->lookups = sample->second_size = 0;
	sample->heap.first_frame = sample->heap.frame_record = sample->heap.count =
		sample->heap.used = 0;
	note_return_probes(number, task_address);
	return number;
}

/* A page that is not in memory reads as zeros, and the others still serve. */
COPYING_STEP(copy_chunk)
{
	u64 at = index * SAMPLE_CHUNK;

	barrier_var(at);
	if (at > sizeof(sample->words) - SAMPLE_CHUNK || at >= sample->size + sample->second_size)
		return true;
	if (at >= sample->size || !sample->second_size)
		copy_user(copying, is_other, (u8 *)sample->words + at, SAMPLE_CHUNK,
			  at < sample->size ? sample->base + at
					    : sample->second_base + at - sample->size);
	return false;
}

/* The word at `index` shows that the thread came from `sp`. The rest of the copy is for that. */
__noinline int use_second_stack(u32 number, u64 index, u64 sp)
{
	struct stack_sample *sample = sample_at(number);

	if (!sample || !find_mapping(number, sp))
		return true;
	u64 at = sample->registers[SAMPLED_SP] + 8 * index;
	u64 needed = (at + SWITCH_FRAME_SIZE - sample->base) / SAMPLE_CHUNK * SAMPLE_CHUNK +
		     SAMPLE_CHUNK;

	sample->size = needed < sample->size ? needed : sample->size;
	sample->switched_at = at;
	sample->second_sp = sp;
	sample->second_base = sp - sp % SAMPLE_CHUNK;
	sample->second_size = sample->found.last + 1 - sample->second_base;
	if (sample->second_size > sizeof(sample->words) - sample->size)
		sample->second_size = sizeof(sample->words) - sample->size;
	return true;
}

/* The frame of a signal describes the alternate stack, and has the registers that were interrupted.
 */
static long find_signal_frame(u32 index, struct copying *copying)
{
	struct stack_sample *sample = sample_at(copying->number);

	if (!sample)
		return true;
	u64 sp = word_of_stack(sample, index + INTERRUPTED_SP), start = sample->alternate.first;

	return word_of_stack(sample, index) == start &&
	       word_of_stack(sample, index + 2) == sample->alternate.last + 1 - start &&
	       (sp < start || sp > sample->alternate.last) &&
	       use_second_stack(copying->number, index, sp);
}

COPYING_STEP(find_goroutine)
{
	u64 goroutine = word_of_stack(sample, index);
	u64 depth = word_of_stack(sample, index + DEPTH_BESIDE_GOROUTINE);
	u64 words[GOROUTINE_SAVED_SP / 8 + 1];

	if (!depth || depth >= LARGEST_GOROUTINE_STACK || (depth | goroutine) % 8 ||
	    goroutine < LARGEST_GOROUTINE_STACK || goroutine >> 56 ||
	    copy_user(copying, is_other, words, sizeof(words), goroutine))
		return false;
	u64 start = words[GOROUTINE_STACK_START / 8], end = words[GOROUTINE_STACK_END / 8];

	return end - start <= LARGEST_GOROUTINE_STACK && depth < end - start &&
	       sample->registers[SAMPLED_SP] - start >= end - start &&
	       end - depth - words[GOROUTINE_SAVED_SP / 8] + 64 <= 128 &&
	       use_second_stack(copying->number, index, end - depth);
}

LKET_INLINE void fill_sample(struct copying *copying, bool is_other, u32 pid)
{
	struct stack_sample *sample = sample_at(copying->number);

	if (!sample)
		return;
	struct runtime_layout *layout = find_runtime(sample, pid);

	COPYING_LOOP(SAMPLE_CHUNKS, copy_chunk, copying, is_other);
	if (sample->size && sample->alternate.first)
		bpf_loop(words_in_stack(sample), find_signal_frame, copying, 0);
	else if (sample->size && layout && layout->has_goroutines)
		COPYING_LOOP(words_in_stack(sample), find_goroutine, copying, is_other);
	if (sample->second_size)
		COPYING_LOOP(SAMPLE_CHUNKS, copy_chunk, copying, is_other);
	find_areas(copying->number, pid);
	layout = find_runtime(sample, pid);
	if (layout && layout->heap.first_interpreter)
		copy_heap_frames(sample, &layout->heap, copying, is_other);
}

/* For the current task. Returns the sample's number, or SAMPLES if none is free. */
__noinline u32 take_sample(u64 task, u64 registers)
{
	struct copying copying = { NULL, begin_sample(task, registers) };

	fill_sample(&copying, false, LKET_PEEK((struct task_struct *)task, tgid));
	return copying.number;
}

LKET_INLINE void release_sample(u32 number)
{
	struct stack_sample *sample = sample_at(number);

	if (sample)
		READ_ONCE(sample->is_taken) = 0;
}

#endif
