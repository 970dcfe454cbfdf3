/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Begins and ends the trace, and keeps it flowing.
 *
 * stap has no hooks for most of what this needs: code that may sleep at the start and at the end, a
 * call at the end of every probe, and the bytes that a body prints. But the code that stap
 * generates follows the tapset's C in one file. So the macros at the bottom redefine some of the
 * functions that the generated code calls, and add ours to them.
 */
#ifndef LKET_MODULE_SESSION_H
#define LKET_MODULE_SESSION_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/tables.h"
#include "module/access.h"
#include "module/blocked.h"
#include "module/bodies.h"
#include "module/delivery.h"
#include "module/descriptions.h"
#include "module/filters.h"
#include "module/function_probes.h"
#include "module/kernel.h"
#include "module/names.h"
#include "module/offsets.h"
#include "module/open_event.h"
#include "module/packets.h"
#include "module/records.h"
#include "module/scope.h"
#include "module/stacks.h"
#include "module/stream.h"
#include "module/texts.h"
#include "module/variables.h"

/*
 * Probes run with interrupts off. Otherwise stap would skip the probes of an interrupt that lands
 * inside another probe, and those are the I/O completions.
 */
#if defined(MAXACTION_INTERRUPTIBLE) && INTERRUPTIBLE
enum {
	lket_max_action = MAXACTION_INTERRUPTIBLE
};
#undef MAXACTION
#define MAXACTION lket_max_action
#endif
#undef INTERRUPTIBLE
#define INTERRUPTIBLE 0

/* Skipped probes are counted in the trace, so they need not end it. -D MAXSKIPPED still does. */
#if MAXSKIPPED == 100
#undef MAXSKIPPED
#define MAXSKIPPED INT_MAX
#endif

/* A syscall loop passes stap's default for overload. -D STP_OVERLOAD_THRESHOLD sets a limit. */
#if STP_OVERLOAD_THRESHOLD == 500000000LL
#undef STP_OVERLOAD
#endif

/* lket stap finds its module by this, and writes 0 here when the trace's disk is at its reserve. */
static unsigned long long lket_trace_id;
module_param(lket_trace_id, ullong, 0600);

static u32 lket_skips_reported;
static struct new_utsname lket_system;

static struct lket_stream *lket_stream_create(u32 cpu, u64 trace, u64 now)
{
	struct lket_stream *stream =
		vzalloc_node(sizeof(*stream), cpu == LKET_NO_CPU ? NUMA_NO_NODE : cpu_to_node(cpu));

	if (stream) {
		stream->lock = (arch_spinlock_t)__ARCH_SPIN_LOCK_UNLOCKED;
		stream->packet.cpu = cpu;
		stream->packet.trace = trace;
		stream->action = lket_default_action;
		stream->floor = stream->latest = stream->latest_committed = now;
	}
	return stream;
}

static void lket_free(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		vfree(per_cpu(lket_cpu_stream, cpu));
		per_cpu(lket_cpu_stream, cpu) = NULL;
	}
	vfree(lket_control);
	vfree(lket_scopes);
	vfree(lket_texts);
	lket_texts = NULL;
	lket_control = NULL;
	lket_scopes = NULL;
}

/* Like stap itself, this serves the CPUs that are online. Probes on others count as skipped. */
static int lket_allocate(void)
{
	u64 trace = lket_trace_id = get_random_u64() >> 11 ?: 1, now = lket_now();
	bool complete = true;
	int cpu;

	lket_default_action = lket_is_used(LKET_FEATURE_FILTERS) ? LKET_FILTERED : LKET_RECORDED;
	if (lket_is_used(LKET_FEATURE_TEXTS))
		complete = (lket_texts = vzalloc(sizeof(*lket_texts)));
	for_each_online_cpu(cpu) {
		per_cpu(lket_cpu_stream, cpu) = lket_stream_create(cpu, trace, now);
		complete &= per_cpu(lket_cpu_stream, cpu) != NULL;
	}
	lket_control = lket_stream_create(LKET_NO_CPU, trace, now);
	lket_scopes = vzalloc(LKET_MAX_TIDS);
	if (complete && lket_control && lket_scopes)
		return 0;
	lket_free();
	_stp_error("LKET: no memory for the trace buffers");
	return -ENOMEM;
}

static void lket_write_preamble(struct lket_stream *stream)
{
	struct lket_begin *begin = lket_append(stream, LKET_ID_BEGIN, sizeof(*begin));

	begin->started = lket_started;
	begin->realtime_offset = ktime_to_ns(ktime_mono_to_real(0));
	begin->cpus = num_online_cpus();
	begin->target = _stp_target;
	lket_put_string(stream, &begin->header, "tapset");
	lket_put_string(stream, &begin->header, lket_system.nodename);
	lket_put_string(stream, &begin->header, lket_system.release);
	lket_put_string(stream, &begin->header, lket_system.machine);
	lket_commit(stream, 0);
	for (size_t i = 0; i < ARRAY_SIZE(lket_built_in); i++)
		if (lket_is_recorded(lket_built_in[i].id))
			lket_describe(stream, LKET_ID_DESCRIBE, &lket_built_in[i]);
	lket_describe_missing(stream);
	for (int i = 0; i < lket_registration_count; i++)
		lket_describe_registration(stream, &lket_registrations[i]);
}

static void lket_repeat_preamble(struct lket_stream *stream)
{
	stream->needs_preamble = false;
	lket_has_repeated_preamble = true;
#ifndef ASCII_TRACE
	lket_write_preamble(stream);
	WRITE_ONCE(lket_salt, lket_salt + 1);
#endif
}

static void lket_write_snapshot(void)
{
	struct task_struct *process, *thread;

	LKET_USES(LKET_ID_PROCESS_SNAPSHOT);
	rcu_read_lock();
	for_each_process_thread(process, thread) {
		local_irq_disable();
		struct lket_stream *stream = __this_cpu_read(lket_cpu_stream);

		if (stream) {
			lket_name_task(stream, thread);
			struct lket_process_snapshot *event =
				lket_append(stream, LKET_ID_PROCESS_SNAPSHOT, sizeof(*event));

			event->header.task = event->task_tid = thread->pid;
			lket_commit(stream, 1);
		}
		local_irq_enable();
	}
	rcu_read_unlock();
}

/* Runs in the tracer's process, before any probe is armed. */
static int lket_start(void)
{
	u64 now = lket_control->floor;

	get_random_bytes(lket_key, sizeof(lket_key));
	lket_salt = 1;
	lket_on_preamble_due = lket_repeat_preamble;
	lket_horizon = lket_started = now;
	lket_system = *utsname();
	lket_set_scope();
	lket_find_unexported();
	lket_find_script_globals();
	lket_prepare_user_stacks();
	if (lket_is_used(LKET_ID_ASYNC_SUBMIT) || lket_is_used(LKET_ID_BLOCK_QUEUE))
		LKET_FIND_OFFSETS(LKET_IO_URING_MEMBERS);
	lket_register_function_probes();
	/* Twice, so that damage to one packet cannot make the whole trace unreadable. */
	for (int copy = 0; copy < 2; copy++) {
		local_irq_disable();
		lket_write_preamble(lket_control);
		lket_send(lket_control);
		local_irq_enable();
	}
	lket_write_snapshot();
#ifndef ASCII_TRACE
	lket_note_mapped_devices(false);
#endif
	return 0;
}

/* stap counts skipped probes for the whole machine, so all we know is the time since last asked. */
static void lket_report_skips(u64 now)
{
	u32 skipped =
		atomic_read(skipped_count()) + lket_function_probe_misses() - lket_skips_reported;

	if (!skipped || lket_control->used > LKET_PACKET_PAYLOAD / 2)
		return;
	lket_skips_reported += skipped;
	lket_control->lost += skipped;
	lket_write_loss(lket_control, LKET_LOSS_REASON_SKIPPED, skipped, lket_control->latest, now);
}

/* Empties every stream. Returns whether any has sent records since the last call. */
static bool lket_collect_all(u64 now, u64 *sent_until)
{
	static u64 packets_seen;
	bool control_sent = lket_collect(lket_control, now);
	u64 packets = 0;
	int cpu;

	*sent_until = lket_control->floor;
	for_each_possible_cpu(cpu) {
		struct lket_stream *stream = per_cpu(lket_cpu_stream, cpu);

		if (stream) {
			lket_collect(stream, now);
			lket_control->needs_preamble |= xchg(&stream->needs_preamble, false);
			*sent_until = min(*sent_until, smp_load_acquire(&stream->floor));
			packets += READ_ONCE(stream->packet.sequence);
		}
	}
	swap(packets, packets_seen);
	return control_sent || packets != packets_seen;
}

/* Why the session has ended, and what its command has left running. Interrupts must be off. */
static void lket_write_stop(void)
{
#ifndef ASCII_TRACE
	struct lket_stop *stop = lket_append(lket_control, LKET_ID_STOP, sizeof(*stop));
	struct task_struct *process, *oldest = NULL;

	*stop = (struct lket_stop){ .header = stop->header };
	if (!READ_ONCE(lket_trace_id))
		stop->reason = LKET_STOP_REASON_DISK;
	else if (atomic_read(error_count()))
		stop->reason = LKET_STOP_REASON_ERROR;
	rcu_read_lock();
	for_each_process(process) {
		if (!lket_has_command || lket_scopes[process->tgid] != LKET_SCOPE_TRACED ||
		    (process->flags & PF_EXITING && thread_group_empty(process)) ||
		    fatal_signal_pending(process))
			continue;
		stop->command_runs |= process->tgid == _stp_target;
		stop->survivors++;
		oldest = oldest ?: process;
	}
	if (stop->command_runs)
		stop->survivors = 0;
	stop->pid = stop->survivors ? oldest->tgid : 0;
	lket_put_text(lket_control, &stop->header, stop->survivors ? oldest->comm : "",
		      TASK_COMM_LEN - 1);
	rcu_read_unlock();
	lket_commit(lket_control, 0);
#endif
}

/* Keeps the packets flowing, and tells the reader how far it may merge. */
static void lket_tick(void)
{
	static u64 next_horizon, horizon_wanted;
	u64 now = lket_now(), sent_until;

	if (lket_is_disk_full)
		return;
	if (!READ_ONCE(lket_trace_id)) {
		lket_write_stop();
		lket_collect_all(now, &sent_until);
		WRITE_ONCE(lket_is_disk_full, true);
		return;
	}
	/*
	 * The horizon promises that no earlier record follows, so it may advance only once staprun
	 * has written out the earlier packets. A flight recorder has no reader to wait for.
	 */
	bool may_advance = _stp_relay_data.overwrite_flag || lket_marked_packets_are_out();

	if (may_advance)
		smp_store_release(&lket_horizon, max(lket_horizon, next_horizon));
	lket_report_skips(now);
	lket_repeat_pause_state(lket_control);
	lket_ask_for_notes();
	if (lket_collect_all(now, &sent_until))
		horizon_wanted = lket_now();
	if (may_advance) {
		next_horizon = sent_until;
		lket_mark_packets();
	}
	if (lket_control->needs_preamble && !lket_control->committed)
		lket_repeat_preamble(lket_control);
#ifndef ASCII_TRACE
	if (may_advance && horizon_wanted && !lket_control->committed && lket_send(lket_control) &&
	    lket_horizon >= horizon_wanted)
		horizon_wanted = 0;
#endif
}

static bool lket_send_with_retry(struct lket_stream *stream)
{
	for (bool last_try = false;; last_try = true) {
		local_irq_disable();
		bool sent = !stream->committed || lket_send(stream);

		local_irq_enable();
		if (sent || last_try || !lket_wait_for_reader())
			return sent;
	}
}

/* Runs when no probe can any more. A trace that cannot be completed gets no end record. */
static void lket_write_ending(void)
{
	u32 streams = 0;
	int cpu;

	lket_is_disk_full = false;
	for_each_online_cpu(cpu)
		if (!raw_cpu_read(lket_cpu_stream) && per_cpu(lket_cpu_stream, cpu))
			set_cpus_allowed_ptr(current, cpumask_of(cpu));
	if (!lket_send_with_retry(lket_control))
		return;
	/*
	 * Send the events first. If the notes overflowed a stream, its events would be dropped with
	 * them.
	 */
	for_each_possible_cpu(cpu)
		if (per_cpu(lket_cpu_stream, cpu) &&
		    !lket_send_with_retry(per_cpu(lket_cpu_stream, cpu)))
			return;
	lket_take_last_notes();
	/* For the last of the rotated files, however short it is. */
	if (lket_has_repeated_preamble) {
		local_irq_disable();
		lket_repeat_preamble(lket_control);
		local_irq_enable();
	}
	lket_report_skips(lket_now());
	local_irq_disable();
	lket_write_stop();
	local_irq_enable();
	for_each_possible_cpu(cpu) {
		struct lket_stream *stream = per_cpu(lket_cpu_stream, cpu);

		if (!stream)
			continue;
		if (!lket_send_with_retry(stream) ||
		    (lket_control->used > LKET_PACKET_PAYLOAD / 2 &&
		     !lket_send_with_retry(lket_control)))
			return;
		struct lket_stream_count *count =
			lket_append(lket_control, LKET_ID_STREAM_COUNT, sizeof(*count));

		count->cpu = cpu;
		count->packets = stream->packet.sequence;
		lket_commit(lket_control, 0);
		streams++;
	}
	struct lket_end *end = lket_append(lket_control, LKET_ID_END, sizeof(*end));

	end->streams = streams;
	lket_commit(lket_control, 0);
	if (lket_send_with_retry(lket_control) && lket_wait_for_reader())
		msleep(50); /* from staprun 5.0, the packets pass through one more thread */
}

static void lket_stop(void)
{
	if (lket_control) {
		lket_unregister_function_probes();
		lket_end_user_stacks();
		lket_stop_taking_notes();
		lket_write_ending();
	}
	lket_free();
}

/* What stap flushes from its print buffer comes here, framed, instead of to the transport. */
static size_t lket_reserve_printed(size_t size, void **entry)
{
	struct lket_stream *stream = raw_cpu_read(lket_cpu_stream);

	if (!stream)
		return _stp_data_write_reserve(size, entry);
	*entry = stream->printed;
	return min(size, sizeof(stream->printed));
}

static int lket_commit_printed(void *entry)
{
	struct lket_stream *stream = raw_cpu_read(lket_cpu_stream);
	const struct _stp_trace *frame = entry;

	if (!stream)
		return _stp_data_write_commit(entry);
	lket_take_printed(stream, (const char *)(frame + 1), frame->pdu_len);
	return 0;
}

static u32 lket_printed_sequence(void)
{
	return raw_cpu_read(lket_cpu_stream) ? 0 : _stp_seq_inc();
}

#define _stp_data_write_reserve lket_reserve_printed
#define _stp_data_write_commit lket_commit_printed
#undef _stp_seq_inc
#define _stp_seq_inc lket_printed_sequence

/*
 * Three functions of stap's are defined further down in the generated file, and are called just
 * where we need to act. These macros leave the definitions alone and wrap the calls. A definition
 * has `void` between its parentheses and a call has nothing, so pasting the argument onto a name
 * tells them apart.
 */
#define _stp_print_flush(parameters) LKET_AT_PROBE_END_##parameters
#define LKET_AT_PROBE_END_void _stp_print_flush(void)
#define LKET_AT_PROBE_END_                                                                         \
	({                                                                                         \
		struct lket_stream *lket_stream = raw_cpu_read(lket_cpu_stream);                   \
                                                                                                   \
		if (raw_cpu_ptr(_stp_log_pcpu)->len)                                               \
			_stp_print_flush();                                                        \
		if (lket_stream && lket_stream->open)                                              \
			lket_probe_done(lket_stream);                                              \
	})

/*
 * Begin and end probes cannot sleep. These two functions may, and stap calls them at the start and
 * on every path to the end.
 */
#define _stp_runtime_contexts_alloc(parameters) LKET_AT_START_##parameters
#define LKET_AT_START_void _stp_runtime_contexts_alloc(void)
#define LKET_AT_START_                                                                             \
	({                                                                                         \
		int status = 0;                                                                    \
                                                                                                   \
		BUILD_BUG_ON(sizeof(struct stap_be_probe) != sizeof(lket_bodies->call));           \
		lket_running_state = STAP_SESSION_RUNNING;                                         \
		for (size_t index = 0; index < ARRAY_SIZE(stap_probes); index++)                   \
			if (!lket_consider_probe(&stap_probes[index], stap_probes[index].pp))      \
				status = -E2BIG;                                                   \
		cpus_read_lock(); /* so that every CPU with a context has a stream */              \
		status = status ?: _stp_runtime_contexts_alloc() ?: lket_allocate();               \
		cpus_read_unlock();                                                                \
		status ?: lket_start();                                                            \
	})

#define _stp_runtime_contexts_free(parameters) LKET_AT_STOP_##parameters
#define LKET_AT_STOP_void _stp_runtime_contexts_free(void)
#define LKET_AT_STOP_ (lket_stop(), _stp_runtime_contexts_free())

#endif
