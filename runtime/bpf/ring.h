/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes records into this CPU's ring. shared.h explains the protocol between writers and reader.
 *
 * A record of fixed size is written in place: reserve(), stamp(), fill it, commit(). One with texts
 * has no known size until they are read, so it is built in scratch space and then copied to the
 * ring.
 */
#ifndef LKET_RING_H
#define LKET_RING_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/shared.h"
#include "format/framing.h"
#include "kernel/values.h"

/* The recorder sets the size and the number of these. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, 8);
	__uint(max_entries, 1);
} rings SEC(".maps");

/* Carries no data: it only wakes the recorder, each time a ring has filled by a quarter. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} wakeups SEC(".maps");

#define RESERVE_TRIES 6

LKET_INLINE struct task_struct *current_task(void)
{
	return bpf_get_current_task_btf();
}

LKET_INLINE struct ring *this_ring(void)
{
	u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&rings, &cpu);
}

/* A record being written. */
struct slot {
	struct ring *ring;
	u64 time;
	u64 state; /* the ring's, from just before `time` */
};

LKET_INLINE bool is_full(struct ring *ring, u64 state, u64 next)
{
	return (u32)state || (s64)(READ_ONCE(ring->limit) - next) < 0;
}

LKET_INLINE bool swap_state(struct ring *ring, u64 state, u64 next)
{
	u64 found = __sync_val_compare_and_swap(&ring->state, state, next);

	barrier_var(found); /* or clang makes a flag of the comparison, and then tests that */
	return found == state;
}

/*
 * The slow path of reserving, as a function that is verified once. It retries after a race, and
 * counts a loss if the ring is full. Returns the state before the reservation, or a closed state if
 * it failed.
 */
__noinline u64 reserve_slowly(u32 size, u32 events, u64 *time)
{
	struct ring *ring = this_ring();

	if (!ring || !time)
		return RING_CLOSED;
#pragma nounroll
	for (int try = 0; try < RESERVE_TRIES; try++) {
		u64 state = READ_ONCE(ring->state),
		    next = state + ((u64)size << RING_POSITION_SHIFT);
		bool full = is_full(ring, state, next);

		*time = bpf_ktime_get_ns();
		if ((u32)state == ~0u)
			break;
		if (full)
			next = (state | RING_CLOSED) + events * RING_ONE_LOST;
		if (__sync_val_compare_and_swap(&ring->state, state, next) == state)
			return state | full;
	}
	__sync_fetch_and_add(&ring->abandoned, events);
	return RING_CLOSED;
}

/*
 * Frequent events reserve in two inlined steps, so that the time is known before the size has to
 * be. Other records may be written in between: the second step then takes the slow path, and a
 * new time.
 */
LKET_INLINE bool begin_record(struct slot *slot)
{
	if (!(slot->ring = this_ring()))
		return false;
	slot->state = READ_ONCE(slot->ring->state);
	slot->time = bpf_ktime_get_ns();
	return true;
}

/* The record that begins so far into a reservation. It may be at the start of the ring again. */
LKET_INLINE void *record_at(struct slot *slot, u32 offset)
{
	return slot->ring->data +
	       (((slot->state >> RING_POSITION_SHIFT) + offset) & settings.ring_mask);
}

LKET_INLINE void *reserve_again(struct slot *slot, u32 size, u32 events)
{
	u64 time = 0;

	slot->state = reserve_slowly(size, events, &time);
	slot->time = time;
	return slot->state & RING_CLOSED ? NULL : record_at(slot, 0);
}

/*
 * `events` is how many count as lost if the ring is full, which is 0 for a name. Returns NULL in
 * that case. One reservation may hold several records, which then have the same time.
 */
LKET_INLINE void *reserve_begun(struct slot *slot, u32 size, u32 events)
{
	u64 state = slot->state, next = state + ((u64)size << RING_POSITION_SHIFT);

	return unlikely(is_full(slot->ring, state, next) || !swap_state(slot->ring, state, next))
		       ? reserve_again(slot, size, events)
		       : record_at(slot, 0);
}

/* With `quickly` the first attempt is inlined, which gives the verifier more to do. */
LKET_INLINE void *reserve_record(struct slot *slot, u32 size, u32 events, bool quickly)
{
	if (quickly)
		return begin_record(slot) ? reserve_begun(slot, size, events) : NULL;
	return (slot->ring = this_ring()) ? reserve_again(slot, size, events) : NULL;
}

#define reserve(slot, size, events) reserve_record(slot, size, events, false)

LKET_INLINE void stamp(struct slot *slot, struct lket_record *record, u16 id, u32 size, u32 task)
{
	*(u32 *)record = size << 16 | size;
	LKET_UNPACKED(record->task) = task;
	*((u64 *)record + 1) = slot->time << 16 | id;
}

LKET_INLINE void wake_recorder(void)
{
	u64 nothing = 0;

	bpf_ringbuf_output(&wakeups, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
}

/*
 * An atomic add waits until the record has reached the cache, which is much of an event's cost. But
 * a program never interrupts itself, so it needs none for a count that only it writes, where stores
 * stay in order as on x86. A fallback copy would be a second writer.
 */
#if defined(__TARGET_ARCH_x86) && !defined(HAS_FALLBACKS)
#define IS_SOLE_WRITER(writer) ((writer) != ANY_WRITER)
#else
#define IS_SOLE_WRITER(writer) false
#endif

LKET_INLINE void commit_as(struct slot *slot, u32 size, enum writer writer)
{
	u32 *count = &slot->ring->committed[writer];

	if (IS_SOLE_WRITER(writer)) {
		barrier();
		READ_ONCE(*count) += size;
	} else {
		/* An atomic add orders memory on every architecture only if its result is used. */
		u32 before = __sync_fetch_and_add(count, size);

		barrier_var(before);
	}
	if (unlikely((((slot->state >> RING_POSITION_SHIFT) + size) & settings.quarter_mask) <
		     size))
		wake_recorder();
}

#define commit(slot, size) commit_as(slot, size, ANY_WRITER)

/* Space in which to build a record whose size is not known beforehand. */
#define SCRATCH_SIZE (3 * LKET_MAX_PATH)
#define SCRATCH_LEVELS 4

struct scratch {
	u64 taken;
	u64 work[LKET_KERNEL_STACK_DEPTH];
	u8 record[SCRATCH_SIZE];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__type(key, u32);
	__type(value, struct scratch);
	__uint(max_entries, SCRATCH_LEVELS);
} scratches SEC(".maps");

LKET_INLINE void count_as_lost(u32 events)
{
	struct ring *ring = this_ring();

	if (ring)
		__sync_fetch_and_add(&ring->abandoned, events);
}

/*
 * Returns the level of a free scratch space, or SCRATCH_LEVELS if there is none. Each CPU has
 * several, because interrupts and preemption can bring several writers to it at once.
 *
 * A name gets none while the ring is closed. Or else every event would build it again, and so cost
 * most just when the recorder cannot keep up.
 */
__noinline u32 claim_scratch(u32 events)
{
	struct ring *ring = this_ring();

	if (!ring || (!events && READ_ONCE(ring->state) & RING_CLOSED))
		return SCRATCH_LEVELS;
#pragma nounroll
	for (u32 level = 0; level < SCRATCH_LEVELS; level++) {
		u32 key = level;
		struct scratch *scratch = bpf_map_lookup_elem(&scratches, &key);

		if (scratch && !__sync_val_compare_and_swap(&scratch->taken, 0, 1))
			return level;
	}
	count_as_lost(events);
	return SCRATCH_LEVELS;
}

LKET_INLINE struct scratch *scratch_at(u32 level)
{
	return bpf_map_lookup_elem(&scratches, &level);
}

/* Copies the record to the ring and frees the scratch space. Returns whether there was room. */
__noinline int send_scratch(u32 level, u32 id, u64 size, u32 task, u32 events)
{
	struct scratch *scratch = scratch_at(level);
	struct slot slot = { 0 };

	if (!scratch || size > SCRATCH_SIZE)
		return false;
	/* All but the time is set now, so that less has to be kept on the stack. */
	stamp(&slot, (void *)scratch->record, id, size, task);
	void *record = reserve(&slot, size, events);

	if (record) {
		*((u64 *)scratch->record + 1) |= slot.time << 16;
		bpf_probe_read_kernel(record, size, scratch->record);
		commit(&slot, size);
	}
	READ_ONCE(scratch->taken) = 0;
	return record != NULL;
}

#define TEXT_FROM_USER 1
#define TEXT_UNREAD (1u << 31)

/*
 * Appends a TEXT field of at most `limit` bytes, which is NULL if the string cannot be read.
 * Returns the record's new size, with TEXT_UNREAD added if a string that was given was not read.
 */
__noinline u32 put_text(u32 level, u64 size, u64 address, u64 limit, u32 from_user)
{
	struct scratch *scratch = scratch_at(level);

	if (!scratch || size > SCRATCH_SIZE - LKET_MAX_PATH - 8 || limit > LKET_MAX_PATH)
		return size;
	u8 *field = scratch->record + size;

	if (!settings.copies_to_maps && from_user) {
		*(u16 *)field = LKET_LENGTH_NULL;
		return size + 2;
	}
	long read = !address	? -1
		    : from_user ? bpf_probe_read_user_str(field + 2, limit + 2, (void *)address)
				: bpf_probe_read_kernel_str(field + 2, limit + 2, (void *)address);

	if (read < 0) {
		*(u16 *)field = LKET_LENGTH_NULL;
		return (size + 2) | (address ? TEXT_UNREAD : 0);
	}
	/* The count takes in the NUL, except that some kernels give 0 for an empty string. */
	u32 length = !read ? 0 : (u64)read - 1 < limit ? read - 1 : limit;

	*(u16 *)field = length | (length == LKET_MAX_PATH ? LKET_LENGTH_CUT : 0);
	return size + 2 + length;
}

LKET_INLINE u32 put_kernel_text(u32 level, u32 size, u64 address, u32 limit)
{
	return put_text(level, size, address, limit, false) & ~TEXT_UNREAD;
}

#endif
