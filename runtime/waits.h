/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the recorders judge what they see of locks, memory, quotas, interrupts and sockets. Both
 * compile this file, as they do translate.h, and nothing here touches kernel memory either.
 */
#ifndef LKET_WAITS_H
#define LKET_WAITS_H

#include "translate.h"

/* The kernel lock that a thread waits for. */
struct lket_awaited_lock {
	__u64 address; /* 0 for none */
	__u32 tid;
	__u16 kind;
	__u16 is_crowded; /* two threads have needed this slot at once */
};

LKET_INLINE void lket_await_lock(struct lket_awaited_lock *slot, __u32 tid, __u64 lock, __u8 kind)
{
	*slot = (struct lket_awaited_lock){
		lock, tid, kind, slot->is_crowded || (slot->address && slot->tid != tid)
	};
}

/* Whether the end of a contention is to be recorded. In doubt it is: readers pass over it. */
LKET_INLINE int lket_stop_awaiting(struct lket_awaited_lock *slot, __u32 tid, __u64 lock)
{
	if (slot->address != lock || slot->tid != tid)
		return slot->is_crowded;
	slot->address = 0;
	return 1;
}

/* A table by tid keeps when each thread left its CPU. The low bits say whose the slot is. */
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

/* The flags of the tracepoint contention_begin. */
#define LKET_CONTENTION_SPINS 1

LKET_INLINE __u8 lket_lock_kind_of(__u32 flags)
{
	if (flags & 32)
		return LKET_LOCK_KIND_MUTEX;
	if (flags & 16)
		return LKET_LOCK_KIND_PERCPU_RWSEM;
	if (flags & 6)
		return flags & 2 ? LKET_LOCK_KIND_RWSEM_READ : LKET_LOCK_KIND_RWSEM_WRITE;
	return flags & 8 ? LKET_LOCK_KIND_RT_MUTEX : LKET_LOCK_KIND_SEMAPHORE;
}

LKET_INLINE int lket_is_rwsem(__u8 kind)
{
	return kind == LKET_LOCK_KIND_RWSEM_READ || kind == LKET_LOCK_KIND_RWSEM_WRITE;
}

/* The low bits of a lock's owner are flags. For an rwsem, the first says that readers hold it. */
#define LKET_OWNER_FLAGS 7ull

LKET_INLINE __u8 lket_lock_present(const struct lket_lock_wait *event)
{
	return (event->holder_tid ? LKET_LOCK_WAIT_HAS_HOLDER_TID : 0) |
	       (event->file ? LKET_LOCK_WAIT_HAS_FILE : 0) |
	       (event->device ? LKET_LOCK_WAIT_HAS_DEVICE : 0);
}

/* What a file lock's tracepoint gives as the result of a request that has to wait. */
#define LKET_FILE_LOCK_DEFERRED 1

/* Requests for a file lock queue behind one another. Longer queues and lists are not followed. */
#define LKET_MAX_FILE_LOCKS 32

LKET_INLINE __u8 lket_file_lock_kind_of(__u32 flags)
{
	if (flags & 1) /* FL_POSIX, FL_OFDLCK */
		return flags & 1024 ? LKET_LOCK_KIND_OFD : LKET_LOCK_KIND_POSIX;
	return flags & 2 ? LKET_LOCK_KIND_FLOCK : LKET_LOCK_KIND_LEASE;
}

/* The three kinds of lock on one file have nothing to do with each other. */
LKET_INLINE __u64 lket_file_lock_key(__u64 inode_address, __u8 kind)
{
	return inode_address + (kind == LKET_LOCK_KIND_OFD ? LKET_LOCK_KIND_POSIX : kind) * 2 + 1;
}

/* A thread's call of futex(). */
struct lket_futex_call {
	__u64 address, stack_pointer;
	__u32 operation, value;
	__u32 mutex[5]; /* what is at the address, or zeros */
};

#define LKET_FUTEX_COMMAND(operation) ((operation)&127)

LKET_INLINE int lket_futex_inherits_priority(__u32 operation)
{
	return LKET_FUTEX_COMMAND(operation) == 6 || LKET_FUTEX_COMMAND(operation) == 13;
}

/* A mutex that has waiters holds 2, or else its holder's tid and the top bit. */
LKET_INLINE int lket_may_be_mutex(__u32 operation, __u32 value)
{
	return lket_futex_inherits_priority(operation) || value == 2 || value >> 31;
}

/* After the word, a mutex of glibc has a depth, its holder, a count of users and its kind. */
LKET_INLINE __u32 lket_mutex_holder(const struct lket_futex_call *call)
{
	const __u32 *words = call->mutex;
	__u32 tid = words[0] & 0x3FFFFFFF;

	if (lket_futex_inherits_priority(call->operation))
		return tid;
	if (words[2] >= LKET_MAX_TIDS || !words[3] || words[3] >= LKET_MAX_TIDS || words[4] >= 1024)
		return 0;
	return words[0] == 2 || (words[0] >> 31 && tid == words[2]) ? words[2] : 0;
}

LKET_INLINE __u64 lket_futex_key(const struct lket_futex_call *call, __u32 pid)
{
	return lket_mix(pid, call->address) + pid;
}

/* A word just above the stack pointer is a variable of the caller's. */
LKET_INLINE void lket_fill_futex(struct lket_futex *record, __u32 tid, __u32 local_tid,
				 const struct lket_futex_call *call, __u64 id)
{
	record->tid = tid;
	record->operation = call->operation;
	record->value = call->value;
	record->on_stack = call->address - call->stack_pointer < 1024;
	record->lock_id = id;
	record->local_tid = local_tid;
	record->holder_tid = lket_mutex_holder(call);
}

LKET_INLINE __u64 lket_cgroup_id(__u64 id, __u32 hierarchy)
{
	return id ^ (__u64)hierarchy << LKET_HIERARCHY_SHIFT;
}

/*
 * Reclaim does not say which cgroup it is for, so the task's own and its ancestors are compared.
 * All are in pages. A cgroup is charged in batches, and at most for a huge page at once.
 */
enum lket_pressure {
	LKET_UNDER_LIMITS,
	LKET_NEAR_MAX,
	LKET_OVER_HIGH,
	LKET_AT_MAX
};

LKET_INLINE __u32 lket_pressure_of(__u64 usage, __u64 high, __u64 max)
{
	if (usage + 32 > max)
		return LKET_AT_MAX;
	if (usage > high)
		return LKET_OVER_HIGH;
	return usage + 512 > max ? LKET_NEAR_MAX : LKET_UNDER_LIMITS;
}

/* `cgroup` is 0 unless the reclaim is for its limit. */
LKET_INLINE void lket_fill_reclaim(struct lket_memory_reclaim *event, __u8 kind, __u32 pressure,
				   __u64 cgroup, __u64 limit_bytes)
{
	event->kind = !cgroup			   ? kind
		      : pressure == LKET_OVER_HIGH ? LKET_RECLAIM_KIND_CGROUP_HIGH
						   : LKET_RECLAIM_KIND_CGROUP_MAX;
	event->cgroup = cgroup;
	event->limit_bytes = limit_bytes;
	event->present =
		cgroup ? LKET_MEMORY_RECLAIM_HAS_CGROUP | LKET_MEMORY_RECLAIM_HAS_LIMIT_BYTES : 0;
}

/* The pages that reclaim has lately evicted, by a hash of their file and index. */
struct lket_eviction {
	__u32 check, tid;
};

#define LKET_EVICTION_SLOTS (1 << 18)
#define LKET_EVICTION_WAYS                                                                         \
	8 /* slots that a page may take, so that none gives way before the table fills */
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

/* A task overruns its quota until the next tick, and the periods that follow pay for that. */
LKET_INLINE void lket_fill_throttle(struct lket_quota_throttle *event, __u32 tid, __u64 cgroup,
				    __u64 quota_ns, __u64 period_ns, __u64 next_period,
				    __s64 left_ns)
{
	event->task_tid = tid;
	event->cgroup = cgroup;
	event->quota_us = quota_ns / 1000;
	event->period_us = (__u32)(period_ns / 1000);
	event->until = next_period +
		       (left_ns < 0 && quota_ns ? (__u64)-left_ns / quota_ns : 0) * period_ns;
}

/* Priorities below this are real time, which cpu.max does not limit. */
#define LKET_FIRST_FAIR_PRIORITY 100

/*
 * Times one CPU's interrupts. A hard one that lands in a soft one counts as part of that. Any CPU
 * has some, so short ones are reported only while they take a tenth of its time.
 */
struct lket_interrupt_meter {
	__u64 began; /* 0 outside an interrupt */
	__u64 window_began, window_ns;
	__u64 owed_ns[2]; /* hard and soft, of the task `tid`, still too little to report */
	__u64 steal_ns;	  /* the kernel's count when it was last read */
	__u32 tid;
	__u32 raiser,
		sender; /* who has sent packets to this machine, and whose are being delivered */
	__u8 in_soft, is_loaded;
	__u8 shows_tracer; /* for lket_omits_switch(), which needs a byte for each CPU too */
};

#define LKET_INTERRUPT_WINDOW_NS 20000000
#define LKET_LONG_INTERRUPT_NS 1000000
#define LKET_LEAST_INTERRUPT_NS 20000
#define LKET_NO_INTERRUPT_NUMBER 0xFFFFFFFF
#define LKET_RECEIVE_SOFTIRQ 3

/* An interrupt ends now. Returns how much time to report, or 0. */
LKET_INLINE __u64 lket_meter_interrupt(struct lket_interrupt_meter *meter, int is_soft, __u64 now,
				       __u32 tid)
{
	__u64 ns = meter->began && now > meter->began ? now - meter->began : 0;

	meter->began = 0;
	if (now - meter->window_began >= LKET_INTERRUPT_WINDOW_NS) {
		meter->is_loaded = meter->window_ns * 10 >= now - meter->window_began;
		meter->window_began = now;
		meter->window_ns = 0;
	}
	meter->window_ns += ns;
	meter->is_loaded |= meter->window_ns * 10 >= LKET_INTERRUPT_WINDOW_NS;
	if (!tid || (!meter->is_loaded && ns < LKET_LONG_INTERRUPT_NS))
		return 0;
	if (meter->tid != tid)
		meter->owed_ns[0] = meter->owed_ns[1] = 0;
	meter->tid = tid;
	ns += meter->owed_ns[is_soft];
	meter->owed_ns[is_soft] = ns < LKET_LEAST_INTERRUPT_NS ? ns : 0;
	return ns < LKET_LEAST_INTERRUPT_NS ? 0 : ns;
}

/* The kernel counts steal time at its tick. Returns how much to report, or 0. */
LKET_INLINE __u64 lket_meter_steal(struct lket_interrupt_meter *meter, __u64 steal_ns, __u32 tid)
{
	__u64 ns = meter->steal_ns ? steal_ns - meter->steal_ns : 0;

	meter->steal_ns = steal_ns;
	return tid && ns >= LKET_LONG_INTERRUPT_NS ? ns : 0;
}

/*
 * A packet to this machine is received in a softirq that its sender raises, and then runs. An
 * answer that the kernel itself gives meanwhile is the same task's doing.
 */
LKET_INLINE void lket_meter_raise(struct lket_interrupt_meter *meter, __u32 context, __u32 user_tid)
{
	meter->raiser = context == LKET_IN_TASK	     ? user_tid
			: context == LKET_IN_SOFTIRQ ? meter->sender
						     : 0;
}

LKET_INLINE void lket_meter_softirq(struct lket_interrupt_meter *meter, __u32 number, __u64 now)
{
	*(volatile __u8 *)&meter->in_soft = 1;
	*(volatile __u64 *)&meter->began = now;
	if (number == LKET_RECEIVE_SOFTIRQ) {
		meter->sender = meter->raiser;
		meter->raiser = 0;
	}
}

LKET_INLINE void lket_fill_interrupt(struct lket_interrupt_time *event, __u8 kind, __u32 number,
				     __u64 ns)
{
	event->kind = kind;
	event->present = number != LKET_NO_INTERRUPT_NUMBER ? LKET_INTERRUPT_TIME_HAS_NUMBER : 0;
	event->number = number;
	event->ns = ns;
}

/* These are part of the kernel's interface. Unix sockets have the states of TCP. */
#define LKET_FAMILY_UNIX 1
#define LKET_FAMILY_INET6 10
#define LKET_SOCKET_OF_DATAGRAMS 2
#define LKET_SOCKET_CONNECTS 2
#define LKET_SOCKET_CLOSED 7
#define LKET_SOCKET_LISTENS 10

#define LKET_MAX_RPC_NAME 64

LKET_INLINE int lket_is_tcp(__u16 family, __u16 type)
{
	return (family == 2 || family == LKET_FAMILY_INET6) && type == 1;
}

/* An accepted socket is a copy of the one that listened, with its backlog or its name. */
LKET_INLINE __u8 lket_tcp_role(__u32 backlog)
{
	return backlog ? LKET_SOCKET_ROLE_SERVER : LKET_SOCKET_ROLE_CLIENT;
}

LKET_INLINE __u8 lket_unix_role(const void *name, const void *peers_name)
{
	if (name)
		return peers_name ? LKET_SOCKET_ROLE_UNKNOWN : LKET_SOCKET_ROLE_SERVER;
	return peers_name ? LKET_SOCKET_ROLE_CLIENT : LKET_SOCKET_ROLE_UNKNOWN;
}

#endif
