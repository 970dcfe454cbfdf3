/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The samples that the programs fill in; see samples.h. */
#ifndef LKET_BPF_SAMPLE_MAP_H
#define LKET_BPF_SAMPLE_MAP_H

#include "bpf/kernel_types.h"
#include "bpf/other_tasks.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/samples.h"
#include "kernel/values.h"

/* The recorder sets the number of these. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct stack_sample));
	__uint(max_entries, 1);
} samples SEC(".maps");

LKET_INLINE struct stack_sample *sample_at(u32 number)
{
	return bpf_map_lookup_elem(&samples, &number);
}

/*
 * This is often called where nothing may sleep. Under PREEMPT_RT, older kernels have a sleeping
 * lock in the ring buffer, so there the recorder comes at its next tick.
 */
LKET_INLINE void wake_for_sample(void)
{
	tables.woke_for_sample_at = bpf_ktime_get_ns();
	if (!settings.has_fallbacks)
		wake_recorder();
}

/* Both count from the stack pointer. */
LKET_INLINE u64 word_of_stack(struct stack_sample *sample, u64 index)
{
	return sample
		->words[(sample->registers[SAMPLED_SP] % SAMPLE_CHUNK / 8 + index) % SAMPLE_WORDS];
}

LKET_INLINE u32 words_in_stack(struct stack_sample *sample)
{
	return (sample->size + sample->second_size - sample->registers[SAMPLED_SP] % SAMPLE_CHUNK) /
	       8;
}

/*
 * A copy that is being taken. `other` is the task if that is not the current one, and only a
 * program that may sleep can read its memory. So each function with `is_other` is compiled for both
 * cases.
 */
struct copying {
	struct task_struct *other;
	u32 number;
};

static long note_if_safe(struct task_struct *task, struct vm_area_struct *area,
			 struct address_range *safe)
{
	bool is_safe;

	check_area(task, area, &is_safe);
	if (is_safe)
		*safe = (struct address_range){ area->vm_start, area->vm_end };
	return 0;
}

/* A pointer may lead anywhere, so each read has to be within a mapping that cannot hang. */
static __noinline bool is_safe_to_read(struct copying *copying, u64 from, u64 size)
{
	struct stack_sample *sample = sample_at(copying->number);

	if (!sample)
		return false;
	struct address_range safe = sample->safe;

	if (from < safe.first || from >= safe.last)
		bpf_find_vma(copying->other, from, note_if_safe, &safe, 0);
	sample->safe = safe;
	return from >= safe.first && from < safe.last && size <= safe.last - from;
}

/* Returns 0 if it has copied. */
LKET_INLINE long copy_user(struct copying *copying, bool is_other, void *to, u32 size, u64 from)
{
	if (!is_other)
		return bpf_probe_read_user(to, size, (void *)from);
	return !is_safe_to_read(copying, from, size) ||
	       bpf_copy_from_user_task(to, size, (void *)from, copying->other, 0);
}

/* 0 if it cannot be read. */
LKET_INLINE u64 user_word(struct copying *copying, bool is_other, u64 address)
{
	u64 word = 0;

	copy_user(copying, is_other, &word, sizeof(word), address);
	return word;
}

/* Defines the body of a loop over a copy. It returns whether the loop has to end. */
#define COPYING_STEP(name)                                                                         \
	LKET_INLINE long name(u64 index, struct stack_sample *sample, struct copying *copying,     \
			      bool is_other);                                                      \
	static long name##_of_own(u32 index, struct copying *copying)                              \
	{                                                                                          \
		struct stack_sample *sample = sample_at(copying->number);                          \
		return !sample || name(index, sample, copying, false);                             \
	}                                                                                          \
	static long name##_of_other(u32 index, struct copying *copying)                            \
	{                                                                                          \
		struct stack_sample *sample = sample_at(copying->number);                          \
		return !sample || name(index, sample, copying, true);                              \
	}                                                                                          \
	LKET_INLINE long name(u64 index, struct stack_sample *sample, struct copying *copying,     \
			      bool is_other)

#define COPYING_LOOP(count, name, copying, is_other)                                               \
	bpf_loop(count, (is_other) ? name##_of_other : name##_of_own, copying, 0)

#endif
