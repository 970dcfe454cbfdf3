/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tables of fixed size in which a recorder remembers things between events. Each recorder owns
 * their memory, and this file has their logic. They take no locks, so each must stay correct when
 * two keys share a slot.
 */
#ifndef LKET_KERNEL_TABLES_H
#define LKET_KERNEL_TABLES_H

#include "format/framing.h"
#include "kernel/values.h"

/* Whether a task's calls, faults and paths are recorded. */
enum lket_scope {
	LKET_SCOPE_UNDECIDED,
	LKET_SCOPE_TRACED,
	LKET_SCOPE_UNTRACED,
	LKET_SCOPE_TRACER,
	LKET_SCOPE_TRACED_FROM_EXEC, /* the command, while it still runs the recorder's code */
};

/* The kernel lock that a thread waits for. */
struct lket_awaited_lock {
	__u64 address; /* 0 for none */
	__u32 tid;
	__u16 kind;
	__u16 has_collided; /* two threads have needed this slot at once */
};

LKET_INLINE void lket_await_lock(struct lket_awaited_lock *slot, __u32 tid, __u64 lock, __u8 kind)
{
	*slot = (struct lket_awaited_lock){
		lock, tid, kind, slot->has_collided || (slot->address && slot->tid != tid)
	};
}

/*
 * Returns whether the end of a contention is to be recorded, which is so if its beginning was.
 * After a collision that is not known. The end is then recorded, since readers ignore a spare one.
 */
LKET_INLINE int lket_stop_awaiting(struct lket_awaited_lock *slot, __u32 tid, __u64 lock)
{
	if (slot->address != lock || slot->tid != tid)
		return slot->has_collided;
	slot->address = 0;
	return 1;
}

/*
 * A table by tid keeps the time at which each thread left its CPU. Several tids share a slot, so
 * the high bits of the tid replace the low bits of the time.
 */
#define LKET_SLEEPER_SLOTS 65536
#define LKET_SLEEPER_BITS (LKET_MAX_TIDS / LKET_SLEEPER_SLOTS - 1ull)

LKET_INLINE __u64 lket_sleep_stamp(__u32 tid, __u64 time)
{
	return (time & ~LKET_SLEEPER_BITS) | tid / LKET_SLEEPER_SLOTS;
}

/* 0 if another thread has taken the slot. */
LKET_INLINE __u64 lket_slept_at(__u32 tid, __u64 stamp)
{
	return (stamp & LKET_SLEEPER_BITS) == tid / LKET_SLEEPER_SLOTS ? stamp : 0;
}

/* An IPv6 address as it is in memory. One of IPv4 is mapped into that. */
struct lket_address {
	__u64 start, end;
};

/* Where a UDP socket has last sent to, and which thread did so after how many sleeps. */
struct lket_datagram_peer {
	__u64 socket;
	struct lket_address address;
	__u32 tid, sleeps;
	__u16 port;
};

#define LKET_DATAGRAM_SLOTS 1024

/* For the ends of connections whose addresses the trace has. */
#define LKET_END_SLOTS 65536

/* For a piece of work or a kernel worker, whose address or tid is the key: the thread it is for. */
struct lket_work_owner {
	__u32 key, tid;
};

#define LKET_WORK_SLOTS 8192

struct lket_work_owners {
	struct lket_work_owner of_work[LKET_WORK_SLOTS], of_worker[LKET_WORK_SLOTS];
};

/*
 * Allows `most` events in each period of 2^bits ns. `state` has the period and its count. Once that
 * is reached, the CPUs only read it.
 */
LKET_INLINE int lket_is_within_rate(__u64 *state, __u64 now, int bits, __u64 most)
{
	__u64 first = now >> bits << bits, count = *state - first;

	if (count >= most && !(count >> bits))
		return 0;
	*state = count >> bits ? first + 1 : *state + 1;
	return 1;
}

#define LKET_CHANNEL_RATES 256

/* What bounds the work of finding what threads wait on. */
struct lket_channel_limits {
	__u64 samples[LKET_CHANNEL_RATES][8]; /* a rate for each CPU, on a cache line of its own */

	/* Of the searches through all processes, which only the recorder's own thread makes. */
	__u64 searches, last_object, last_at, last_reader;
};

/* The process that has last dirtied a file, mixed with the file's id, and how much it has. */
struct lket_dirtying {
	__u64 key, file, bytes;
};

/* Returns whether the dirtier is new. `earlier` is then what the one before it has dirtied. */
LKET_INLINE int lket_count_dirtied(struct lket_dirtying *slot, __u64 file, __u64 key, __u64 bytes,
				   __u64 *earlier)
{
	if (slot->key == key) {
		slot->bytes += bytes;
		return 0;
	}
	*earlier = slot->file == file ? slot->bytes : 0;
	*slot = (struct lket_dirtying){ 0, file, bytes };
	return 1;
}

/* The pages that reclaim has lately evicted, by a hash of their file and index. */
struct lket_eviction {
	__u32 check, tid;
};

#define LKET_EVICTION_SLOTS (1 << 18)
/* The table is set-associative: a page may take any of this many slots. */
#define LKET_EVICTION_WAYS 8
#define LKET_MAX_FOLIO_PAGES 512

LKET_INLINE __u64 lket_page_key(__u64 file, __u64 index)
{
	return lket_mix(lket_mix(file, index), file) | 1ull << 63;
}

LKET_INLINE struct lket_eviction *lket_eviction_ways(struct lket_eviction *table, __u64 key)
{
	return &table[key & (LKET_EVICTION_SLOTS - LKET_EVICTION_WAYS)];
}

LKET_INLINE void lket_remember_eviction(struct lket_eviction *table, __u64 key, __u32 tid)
{
	struct lket_eviction *ways = lket_eviction_ways(table, key);
	__u64 way = 0;

	while (way < LKET_EVICTION_WAYS && ways[way].check && ways[way].check != key >> 32)
		way++;
	ways[(way < LKET_EVICTION_WAYS ? way : key) % LKET_EVICTION_WAYS] =
		(struct lket_eviction){ (__u32)(key >> 32), tid };
}

/* Returns who evicted the page, or 0, and forgets it. */
LKET_INLINE __u32 lket_take_eviction(struct lket_eviction *table, __u64 key)
{
	struct lket_eviction *ways = lket_eviction_ways(table, key);

	for (__u64 way = 0; way < LKET_EVICTION_WAYS; way++)
		if (ways[way].check == key >> 32) {
			ways[way].check = 0;
			return ways[way].tid;
		}
	return 0;
}

#endif
