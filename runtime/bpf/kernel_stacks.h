/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes kernel stacks, and names each before its first use. */
#ifndef LKET_BPF_KERNEL_STACKS_H
#define LKET_BPF_KERNEL_STACKS_H

#include "bpf/kernel_types.h"
#include "bpf/paths.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/shared.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/values.h"

#define LONGEST_FUNCTION 96

enum stack_kind {
	OF_SLEEPER,
	OF_WAKER, /* ends where an interrupt entered */
	ASKED_FOR,
};

#define IS_ENTRY(prefix) || !bpf_strncmp((char *)scratch->record + at, sizeof(prefix) - 1, prefix)

LKET_INLINE u64 *interrupt_entry(u64 address)
{
	return &TABLE(interrupt_entries)[address % SMALL_SLOTS];
}

static long append_function(u32 index, struct walk *walk)
{
	static const char format[] = "%ps;";
	struct scratch *scratch = scratch_at(walk->level);
	u64 at = walk->start, frame = index;

	barrier_var(frame);
	if (!scratch || frame >= LKET_KERNEL_STACK_DEPTH || at > LKET_MAX_PATH)
		return true;
	long size = bpf_snprintf((char *)scratch->record + at, LONGEST_FUNCTION, format,
				 &scratch->work[frame], sizeof(u64));

	/* A name that is too long is left out, and so is an address that has none. */
	if (size > 1 && size <= LONGEST_FUNCTION && scratch->record[at] != '0')
		walk->start = at + size - 1;
	if (false LKET_INTERRUPT_ENTRIES(IS_ENTRY))
		*interrupt_entry(scratch->work[frame]) = scratch->work[frame];
	return false;
}

/* The functions are in the scratch's record, which has that size. Returns `id`. */
LKET_INLINE u64 send_stack_name(struct scratch *scratch, u32 level, u64 id, u64 size)
{
	struct lket_stack *record = (void *)scratch->record;

	LKET_UNPACKED(record->stack) = id;
	*(u16 *)(record + 1) = size - sizeof(*record) - 2;
	if (send_scratch(level, LKET_ID_STACK, size, LKET_NO_TID, 0))
		TABLE(named_stacks)[id % SMALL_SLOTS] = id;
	return id;
}

/* Names the `bytes` of addresses in the scratch's `work`, and frees it. Returns 0 if it cannot. */
__noinline u64 name_stack(u32 level, long bytes, u32 kind)
{
	bool is_whole = kind == ASKED_FOR;
	struct scratch *scratch = scratch_at(level);
	struct walk walk = { .level = level, .start = sizeof(struct lket_stack) + 2 };
	u64 id = settings.key[0];

	if (!scratch)
		return 0;
	/* The helpers that take a stack fill the rest with zeros. */
	for (int i = 0; i < LKET_STACK_DEPTH; i++) {
		id = lket_mix(id, scratch->work[i]);
		/* An interrupt lands anywhere, so that nearly every such stack would be new. */
		if (kind == OF_WAKER && *interrupt_entry(scratch->work[i]) == scratch->work[i]) {
			bytes = bytes > (i + 1) * 8 ? (i + 1) * 8 : bytes;
			break;
		}
	}
	for (int i = LKET_STACK_DEPTH; is_whole && i < LKET_KERNEL_STACK_DEPTH; i++)
		id = lket_mix(id, scratch->work[i]);
	id = bytes > 0 ? lket_id_of_address(id) | (is_whole ? LKET_WHOLE_STACK : 0) : 0;
	if (!id || TABLE(named_stacks)[id % SMALL_SLOTS] == id) {
		READ_ONCE(scratch->taken) = 0;
		return id;
	}
	bpf_loop(bytes / sizeof(u64), append_function, &walk, 0);
	return send_stack_name(scratch, level, id, walk.start);
}

#define SAMPLED_DEPTH 24
#define HASHED_WORDS 64

/* A timer lands at any address, so such a stack is known by its names, which recur. */
LKET_INLINE u64 name_sampled_stack(void *context)
{
	struct walk walk = { .level = claim_scratch(0), .start = sizeof(struct lket_stack) + 2 };
	struct scratch *scratch = scratch_at(walk.level);
	u64 id = 0;

	if (!scratch)
		return 0;
	struct lket_stack *record = (void *)scratch->record;
	long bytes = bpf_get_stack(context, scratch->work, SAMPLED_DEPTH * sizeof(u64), 0);

	if (bytes > 0) {
		for (int i = 0; i < HASHED_WORDS; i++)
			READ_ONCE(((u64 *)record)[i]) = 0;
		bpf_loop(bytes / sizeof(u64), append_function, &walk, 0);
		for (int i = 0; i < HASHED_WORDS; i++)
			id = lket_mix(id, ((u64 *)record)[i]);
		id = lket_id_of_address(id + walk.start);
	}
	if (!id || TABLE(named_stacks)[id % SMALL_SLOTS] == id) {
		READ_ONCE(scratch->taken) = 0;
		return id;
	}
	return send_stack_name(scratch, walk.level, id, walk.start);
}

#define NAME_STACK(take, from, kind)                                                               \
	({                                                                                         \
		u32 own_level = claim_scratch(0);                                                  \
		u32 depth = (kind) == ASKED_FOR ? LKET_KERNEL_STACK_DEPTH : LKET_STACK_DEPTH;      \
		struct scratch *space = scratch_at(own_level);                                     \
                                                                                                   \
		space ? name_stack(own_level, take(from, space->work, depth * sizeof(u64), 0),     \
				   kind)                                                           \
		      : 0;                                                                         \
	})

#endif
