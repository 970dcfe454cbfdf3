/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one table of causes. To add a cause, add a row, and a file with its explainer (see wait.h).
 *
 * A sleep is offered to the explainers in the order of the rows, until one of them knows it. An
 * explainer may give other causes than its row's: one I/O passes through several.
 *
 * X(constant, name, explainer, is_storage, colour, activity, link, as_root, on_path, meaning)
 *
 *   name        in SQL and JSON; it never changes
 *   is_storage  an operation that waited for this is I/O
 *   colour      in the HTML report
 *   activity    completes "Time went to ..."
 *   link        joins that to the sentence of a blame
 *   as_root     completes "held by backup, which ...", as a template in which %r is that sentence
 *   on_path     the same on a critical path, where it stands with no table around it; or NULL
 *   meaning     explains it to a newcomer
 */
#ifndef LKET_EXPLAIN_CAUSES_H
#define LKET_EXPLAIN_CAUSES_H

#include <stdbool.h>
#include <stddef.h>

/* clang-format off */
#define CAUSES(X) \
	X(RUNNING, "running", no_explainer, false, "#59a14f", \
	  "running on a CPU", " in ", "was running", \
	  "was computing[ in %r]", \
	  "The thread was on a CPU, doing its own work in the kernel or in the program.") \
	X(RUNQUEUE, "runqueue", no_explainer, false, "#a6cf7a", \
	  "waiting for a CPU", ": ", "waited for [%r|a CPU]", NULL, \
	  "The thread was ready to run, but other tasks had the CPUs.") \
	X(QUOTA, "quota", no_explainer, false, "#2a9d8f", \
	  "a CPU quota", ": ", "was throttled by [%r|a CPU quota]", NULL, \
	  "It had used up the CPU time that its cgroup's cpu.max, or the limit on real time, allows.") \
	X(INTERRUPT, "interrupt", no_explainer, false, "#ff9da7", \
	  "interrupts", ": ", "lost its CPU to [%r|interrupts]", NULL, \
	  "Its CPU was handling interrupts, or the hypervisor had taken it away.") \
	X(STOPPED, "stopped", stop_explainer, false, "#8c6d31", \
	  "being stopped", " by ", "was stopped[ by %r]", NULL, \
	  "A signal, a debugger or the cgroup freezer kept the thread from running.") \
	X(MEMORY, "memory", memory_explainer, false, "#c4651f", \
	  "a shortage of memory", ": ", "was short of memory[: %r]", NULL, \
	  "The thread had to free memory, was held at a limit, or read again what was evicted.") \
	X(TAG, "tag", tag_explainer, true, "#edc948", \
	  "waiting for a free request", ", ", "waited for a free request[, %r]", NULL, \
	  "All of the device's requests were in use, so its I/O could not even be queued.") \
	X(THROTTLE, "throttle", throttle_explainer, true, "#b07aa1", \
	  "throttling", ": ", "was throttled[: %r]", NULL, \
	  "The kernel held its I/O back on purpose, for a cgroup's limit or for too many writes.") \
	X(JOURNAL, "journal", journal_explainer, true, "#9c755f", \
	  "waiting for the journal", ": ", "waited for [%r|a journal]", \
	  "waited for the file system's journal[: %r]", \
	  "The file system had to commit its journal first, with whatever others had put in it.") \
	X(GC, "gc", runtime_explainer, false, "#6b8e23", \
	  "pauses of its runtime", ": ", "was paused by its runtime[: %r]", NULL, \
	  "Its language runtime had stopped all threads, to collect garbage or for another safepoint.") \
	X(LOCK, "lock", lock_explainer, false, "#d4508b", \
	  "waiting for a lock", ": ", "waited for [%r|a lock]", NULL, \
	  "Another task held a lock that the thread needed, or had frozen what it wanted to use.") \
	X(NETWORK, "network", network_explainer, false, "#17a2c6", \
	  "waiting for the network", ": ", "waited for [%r|the network]", NULL, \
	  "The thread waited for NFS, for another machine, or for its packets to get through.") \
	X(QUEUE, "queue", no_explainer, true, "#f28e2b", \
	  "waiting in the I/O queue", ", ", "waited in the I/O queue[, %r]", NULL, \
	  "Its I/O sat in the I/O scheduler or a plug, and had not been sent to the device.") \
	X(STACKED, "stacked", no_explainer, true, "#76b7b2", \
	  "the stacked device", " ", "waited for [%r|a stacked device]", \
	  "waited for [the device %r|a stacked device]", \
	  "Its I/O was inside a layer above the disk, such as encryption, RAID or a thin pool.") \
	X(DEVICE, "device", block_io_explainer, true, "#4e79a7", \
	  "the device", " ", "waited for [%r|a device]", \
	  "waited for [the device %r|a device]", \
	  "Its I/O was with the driver and the device, which had not finished it.") \
	X(RETRY, "retry", attempt_explainer, true, "#e15759", \
	  "failed attempts", " on ", "waited for failed attempts[ on %r]", NULL, \
	  "Its I/O or its call failed, timed out or was turned away, and had to be tried again.") \
	X(PEER, "peer", peer_explainer, false, "#7b61c9", \
	  "waiting for another task", ": ", "waited for [%r|another task]", NULL, \
	  "The thread waited for another task on this machine, such as a child or a server.") \
	X(BACKLOG, "backlog", no_explainer, false, "#3d348b", \
	  "waiting for a busy server", ": ", "had a request wait[: %r]", NULL, \
	  "A request had arrived, but the thread that was to serve it was doing something else.") \
	X(SLEEP, "sleep", sleep_explainer, false, "#bab0ac", \
	  "sleeping", " ", "slept[ %r]", \
	  "was sleeping[ %r]", \
	  "The thread slept in the kernel for a reason that fits no other cause.") \
	X(UNKNOWN, "unknown", no_explainer, false, "#59606b", \
	  "something that this trace cannot show", ": ", "did something that this trace cannot show", NULL, \
	  "The events that would explain this time were lost or not recorded.")
/* clang-format on */

#define NAME_CAUSE(constant, ...) CAUSE_##constant,
enum cause {
	CAUSES(NAME_CAUSE) CAUSE_COUNT
};

struct cause_row {
	const char *name;
	bool is_storage;
	const char *colour, *activity, *link, *as_root, *on_path, *meaning;
};

extern const struct cause_row causes[CAUSE_COUNT];

/* What a stretch of a thread's time amounts to, whatever its cause. */
enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_WAITING, /* it had work, and was held up */
	ACTIVITY_IDLE,	  /* it had none */
	ACTIVITY_UNKNOWN,
	ACTIVITY_COUNT,
};

extern const char *const activity_names[ACTIVITY_COUNT];

#endif
