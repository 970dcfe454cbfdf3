/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The samples that the programs fill in; see samples.h. */
#ifndef LKET_BPF_SAMPLE_MAP_H
#define LKET_BPF_SAMPLE_MAP_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/samples.h"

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

LKET_INLINE long copy_user(struct copying *copying, bool is_other, void *to, u32 size, u64 from)
{
	return is_other ? bpf_copy_from_user_task(to, size, (void *)from, copying->other, 0)
			: bpf_probe_read_user(to, size, (void *)from);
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
