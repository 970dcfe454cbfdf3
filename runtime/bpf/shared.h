/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the BPF programs and `lket record` both see. */
#ifndef LKET_SHARED_H
#define LKET_SHARED_H

#include "bpf/runtime_layout.h"
#include "format/framing.h"
#include "format/generated/syscall_table.h"
#include "kernel/interrupts.h"
#include "kernel/tables.h"

#define CACHE_LINE 64

/* A file that a thread on this CPU has just read or written; see recent_files.h. */
struct recent_file {
	__u64 key; /* plus the id that it goes with */
	__u64 id, signature, checked_at;
};

#define RECENT_FILES 16

/* The programs that run most often, which have a count of their own; see commit_as(). */
enum writer {
	ANY_WRITER,
	AT_SWITCH,
	AT_WAKEUP,
	AT_ARRIVAL,
	AT_TCP_READ,
	AT_UNIX_READ,
	AT_SEND,
	AT_SYSCALL_ENTRY,
	AT_SYSCALL_RETURN,
	WRITERS,
};

/*
 * One CPU's buffer. Its writers are the programs on that CPU, which may interrupt one another, and
 * its reader is the recorder. Nobody takes a lock.
 *
 * A writer reads `state`, reads the clock, and advances the position with a compare-and-swap. If
 * another writer came between, the swap fails and it starts again. So records are in time order
 * even when interrupts nest. The writer then fills its record and adds the size to a count in
 * `committed`. Whenever their sum equals the position, every record before the position is
 * complete.
 *
 * A record that begins near the end runs on into the slack after it, so none wraps around.
 *
 * `state` is position << 34 | epoch << 32 | lost << 1 | closed. A full ring closes, and counts what
 * it loses until the reader has emptied it. The reader changes the epoch to make a writer that has
 * already read the clock read it again. After that it knows that no earlier record can still
 * appear, which is what a packet's horizon promises.
 */
struct ring {
	__u64 state;
	__u64 abandoned; /* events lost to repeated contention, or for lack of scratch space */
	__u32 committed[WRITERS];
	/* The position << 34 up to which writers may go. Only the reader writes this cache line. */
	__u64 limit __attribute__((aligned(CACHE_LINE)));
	/* What else belongs to the CPU is here too, so that a program needs one lookup. */
	struct lket_interrupt_meter meter __attribute__((aligned(CACHE_LINE)));
	__u64 other_calls;
	struct recent_file recent_files[RECENT_FILES];
	__u8 data[] __attribute__((aligned(CACHE_LINE)));
};

#define RING_POSITION_SHIFT 34
#define RING_POSITION_MASK ((1u << 30) - 1)
#define RING_EPOCH (1ull << 32)
#define RING_CLOSED 1
#define RING_ONE_LOST 2
#define RING_SLACK (4 * LKET_MAX_PATH)
#define RING_SMALLEST (64 << 10)
#define RING_LARGEST (256 << 20)

/*
 * Added to LKET_SCOPE_TRACED once the trace has the task's name. A syscall then tests one byte for
 * both.
 */
#define SCOPE_IS_NAMED 8

/* In a call's roles: --syscall leaves it out. */
#define ROLES_UNWANTED (1u << 31)

/* The same, with a trigger: vfork sleeps uninterruptibly, but not for I/O. */
#define ROLES_AWAITS_CHILD (1u << 30)

#define MAX_DEVICE_FILTERS 16

/* A disk, or the part of it that a partition covers. */
struct device_filter {
	__u64 first_sector, end_sector;
	__u64 nvme_key; /* by which its paths are known, or 0 */
	__u32 disk;
};

/* The RPC events that can be limited to some procedures. */
enum rpc_event {
	RPC_BEGIN,
	RPC_END,
	RPC_SERVE,
	RPC_REPLY,
	RPC_EVENTS,
};

#define MAX_PROCEDURES 12

/* The structures that programs cast numbers to, and a helper's number that stands for the cast. */
#define CAST_TYPES(X)                                                                              \
	X(file) X(kiocb) X(upid) X(sock) X(socket) X(inet_sock) X(tcp_sock) X(unix_sock)
#define CAST_CALL 0x4C4B4554
#define CAST_TYPE_ID(name) __u32 type_of_##name;

/* These are fixed before loading, so that the verifier removes the code that is not needed. */
struct settings {
	__u64 key[2];
	__u64 ring_size;
	__u64 ring_mask, quarter_mask; /* worked out from that, to save instructions */
	__u64 cgroup_id;
	__u64 memory_pages;
	__u64 trigger_ns;	    /* 0 for none */
	__u64 stacks_from_ns;	    /* an operation that takes this long gets its user stack */
	__s64 preempt_count_offset; /* from a CPU's run queue; 0 if unknown */
	__u32 page_shift;
	__u32 hardirq_mask;
	__u32 flush_step_bit; /* of a request's flags */
	__u32 device_filter_count;
	CAST_TYPES(CAST_TYPE_ID)
	__u8 can_cast;
	__u8 reads_files_in_blocks; /* see signature_by_block_reads() */
	__u8 is_light, with_arguments;
	__u8 filters_calls; /* a filter or a trigger is set; one test saves several */
	__u8 all_processes, by_cgroup, by_syscall;
	__u8 lists_members, sees_completions; /* block.member and async.complete are recorded */
	__u8 sees_quotas, sees_refaults, sees_deliveries, sees_softirqs, sees_moves;
	__u8 sees_returns;	/* with --light: follow_return runs */
	__u8 accepts_at_return; /* socket_accept cannot run, so syscall_return does its work */
	__u8 copies_to_maps;	/* of user memory; see record/known_hangs.h */
	__u8 has_zone_resource; /* a block status, which shifts those after it */
	__u8 has_fallbacks;
	__u8 copy; /* 0, or the number of the fallback copy */
	struct device_filter devices[MAX_DEVICE_FILTERS];
	/* The first 8 bytes of each name that is wanted; none for all. */
	__u64 procedures[RPC_EVENTS][MAX_PROCEDURES];
};

#define FIRST_IO_FLAG 11

#define TASK_SLOTS LKET_SLEEPER_SLOTS
/* record/backlog.c relies on all other kinds of name having this many slots. */
#define SMALL_SLOTS LKET_CGROUP_SLOTS

/* The first slow operation since the recorder last set `end` to 0. */
struct trigger {
	__u64 count; /* of all so far */
	__u64 start, end;
	__u32 tid;
	__u32 kind; /* enum lket_trigger_kind */
};

/* A thread's mark in the table of those that are blocked. */
#define BLOCKED_MARK(tid) ((tid) / TASK_SLOTS + 1)

/*
 * With --light, a call's mark is a hash of what tells it from the thread's next call, with these
 * flags in its low bits.
 */
#define CALL_MARK_IS_KNOWN 1 /* the trace shows that the thread is traced */
#define CALL_MARK_IS_PLAIN 2 /* the call explains its sleep without a stack */
#define CALL_MARK_OWNER(tid) ((tid) / TASK_SLOTS << 2) /* which thread of its slot it is of */
#define CALL_MARK_OWNERS CALL_MARK_OWNER(LKET_MAX_TIDS - 1)
#define CALL_MARK_FLAGS (CALL_MARK_OWNERS | 3)

#define MAX_FALLBACKS 2
#define FALLBACKS_OF(is_syscall) ((is_syscall) ? MAX_FALLBACKS : 1)
#define IS_SYSCALL_SECTION(section) (!__builtin_strncmp(section, "tp_btf/sys_", 11))

/* Which programs have handled a thread's present event; see program.h. */
#define HANDLED_WORDS 4
#define HANDLED_SLOTS 8192

struct handled_programs {
	__u64 bits[HANDLED_WORDS];
	__u32 tid;
	__u32 sleeps; /* the thread's count when they ran */
};

/* It has a count for each program, NAME_fallback_runs, of the events that a fallback copy handled.
 */
#define FALLBACK_RUNS_SECTION ".data.fallback"

/* An operation that may turn out to be slow. */
struct watch {
	__u64 key, start;
	__u64 blocked; /* how long it has slept uninterruptibly */
	__u32 tid;
	__u32 kind; /* enum lket_trigger_kind */
};

#define WATCH_SLOTS 32768

/* The threads of a process have neighbouring tids, and this keeps them off each other's lines. */
#define WATCH_INDEX(key) ((key)*3 % WATCH_SLOTS)

/* A request that has not been answered yet. */
struct request_watch {
	__u64 connection, start;
};

#define REQUEST_WATCH_SLOTS 32768

/*
 * Everything that a context switch reads and writes of a thread. It has a cache line to itself,
 * which moves between CPUs only when the thread does.
 */
struct thread_slot {
	__u64 checked;	  /* see traits_of() */
	__u32 named;	  /* the tid whose name the trace has */
	__u32 membership; /* a task and its cgroup, mixed */
	__u64 slept_at;	  /* as lket_sleep_stamp() makes it */
	__u32 call;	  /* with --light: the last in which it blocked, as a CALL_MARK */
	__u8 is_blocked;  /* uninterruptibly, since `slept_at` */
	__u8 is_watched;  /* with --light: a thread of this slot may have a watch on its call */

	/* With --stacks. */
	__u8 stack_flags;
	__u16 call_place;
	__u64 call_began; /* a stamp like `slept_at`, or 0 outside a call */
} __attribute__((aligned(CACHE_LINE)));

/* What the trace has been told of the files whose ids are equal modulo LKET_FILE_SLOTS. */
struct file_slot {
	__u64 id;
	__u64 signature; /* plus the id that it goes with */
	__u64 folders;	 /* a hash of all those above it, when it was named */
	__u64 stored;	 /* the id again, if the file is on storage */
	__u64 segments;	 /* with --light: a TCP socket's counts of them */
	__u64 socket;	 /* and its address, which takes two reads to find */
	__u64 socket_id; /* the id that this goes with, plus the address */
} __attribute__((aligned(CACHE_LINE)));

#define LEARNT_AREAS 7

/* An address in each mapping that the stack of a site has needed, or 0; see samples.h. */
struct learnt_site {
	__u64 site, addresses[LEARNT_AREAS];
};

/* The recorder lowers these rates while stacks come faster than it should unwind them. */
struct sampling_rates {
	__u64 slow_ns;	   /* a call that takes this long gets its stack */
	__u64 wait_period; /* shorter waits are sampled once in this time, a power of two */
	__u64 cpu_ticks;   /* one in so many of the timer's ticks takes a sample */
};

/*
 * The programs' global state. Most tables are direct-mapped caches of what the trace has been told:
 * each slot remembers one key, and a collision only repeats a record.
 */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is only one */
struct tables {
	void *own_address;
	__u64 cgroup_moves; /* how many there have been, times ONE_MOVE */

	__u64 has_seen_io_uring;  /* until a traced process uses it, no bio is asked about */
	__u64 resume_flag;	  /* on arm64, TIF_NOTIFY_RESUME once it is learnt */
	__u64 paths_unread_count; /* as long as it is 0, no return need look at `paths_unread` */
	struct trigger trigger __attribute__((aligned(CACHE_LINE)));
	__u64 unwatched; /* operations that lost their slot while they waited */
	__u8 scopes[LKET_MAX_TIDS];
	__u32 roles[2][LKET_SYSCALL_TABLE_SIZE + 1]; /* native, compat; the last is for any other */
	struct thread_slot threads[TASK_SLOTS];
	__u8 io_flags[1 << 12];			/* by the bits of bi_opf from FIRST_IO_FLAG on */
	__u64 paths_unread[LKET_MAX_TIDS / 64]; /* a bit for each thread */
	struct handled_programs handled_programs[HANDLED_SLOTS];
	struct file_slot files[LKET_FILE_SLOTS];
	struct watch watches[WATCH_SLOTS];
	struct request_watch request_watches[REQUEST_WATCH_SLOTS];
	__u32 named_ends[LKET_END_SLOTS];
	__u64 files_by_signature[LKET_FILE_SLOTS];
	__u32 named_devices[SMALL_SLOTS];
	struct lket_dirtying dirtiers[LKET_FILE_SLOTS];
	__u64 device_signatures[SMALL_SLOTS];
	__u64 nvme_keys[SMALL_SLOTS];
	__u64 named_stacks[SMALL_SLOTS];
	__u64 interrupt_entries[SMALL_SLOTS]; /* addresses, learnt from their names */
	__u64 named_cgroups[LKET_CGROUP_SLOTS];
	__u32 named_binaries[SMALL_SLOTS];
	struct {
		__u64 check, frame;
	} code_pages[SMALL_SLOTS];
	__u64 samples_begun, cpu_samples;
	struct sampling_rates sampling;
	__u64 woke_for_sample_at;
	struct runtime_layout runtime_files[RUNTIME_FILE_SLOTS];
	struct runtime_process runtime_processes[SMALL_SLOTS];
	__u32 tids_by_local_tid[SMALL_SLOTS];
	__u32 is_starting; /* see stack_of_sleepers */
	__u32 pid_level;   /* of the recorder's namespace */
	__u64 pid_namespace;
	struct learnt_site learnt_sites[SMALL_SLOTS];
	__u64 previewed_sites[SMALL_SLOTS];
	__u64 previews, preview_rate;
	__u64 unknown_addresses[SMALL_SLOTS]; /* by process */
	struct lket_awaited_lock awaited_locks[TASK_SLOTS];
	struct lket_eviction evictions[LKET_EVICTION_SLOTS];
	struct lket_datagram_peer datagram_peers[LKET_DATAGRAM_SLOTS];
	struct lket_work_owners work_owners;
	struct lket_channel_limits channel_limits;
	/* For lket_is_within_rate(). */
	__u64 drop_rate, conntrack_rate, shortage_rate, oom_rate, send_rate;
};

/* What the task iterator yields. */
struct listed_task {
	__u64 started;
	__u32 tid, pid, ppid;
	__u32 local_tid; /* in the recorder's pid namespace */
	__u64 is_exiting;
	char comm[16];
};

#endif
