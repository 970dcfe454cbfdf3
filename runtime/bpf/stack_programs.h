/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides when a user stack is taken. Most programs have no frame pointers, so the stack is copied,
 * and the recorder unwinds it.
 *
 * Each slow operation gets one. A thread's user stack does not change while it is in the kernel, so
 * a call's is copied at its return, once it is known to have been slow. Shorter waits and time on a
 * CPU are sampled by the clock, so that each place in the code gets its share of the samples.
 */
#include "bpf/access.h"
#include "bpf/arguments.h"
#include "bpf/kernel_stacks.h"
#include "bpf/kernel_types.h"
#include "bpf/other_tasks.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/registers.h"
#include "bpf/ring.h"
#include "bpf/runtimes.h"
#include "bpf/sample_map.h"
#include "bpf/samples.h"
#include "bpf/shared.h"
#include "bpf/sleepers.h"
#include "bpf/stack_copies.h"
#include "bpf/tasks.h"
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/syscalls.h"
#include "kernel/tables.h"
#include "kernel/values.h"

/* In a thread's `stack_flags`. */
#define LEFT_RUNNABLE 1
#define WAITED_LONG 2
#define SLEPT_IN_CALL 4

#define BETWEEN_WAKEUPS_NS 5000000
#define PREVIEW_PERIOD_BITS 29 /* half a second */
#define MOST_PREVIEWS 400
#define NS_PER_SECOND 1000000000

/*
 * Some names can be read only while the process lives, and it may exit right after a long wait. So
 * the recorder is woken for those, and for its other samples now and then.
 */
__noinline int hand_over(u32 number, u32 is_sent, u64 waited)
{
	struct stack_sample *sample = sample_at(number);
	u64 now = bpf_ktime_get_ns();

	if (!sample)
		return 0;
	if (!is_sent)
		READ_ONCE(sample->is_taken) = 0;
	if (number % (SAMPLES / 4) == 0)
		wake_recorder();
	else if (sample->runtime && RUNTIME_FILE(sample->runtime).reads_memory &&
		 now - tables.woke_for_sample_at + waited / 8 >= BETWEEN_WAKEUPS_NS)
		wake_for_sample();
	return 0;
}

/* The recorder puts the stack's id in place of the number. A note with none says it is lost. */
__noinline int send_stack(u32 number, u32 tid, u32 syscall, u64 waited)
{
	bool is_sent = false;

	NOTE(THREAD_STACK, thread_stack, LKET_UNPACKED(record->tid) = tid,
	     LKET_UNPACKED(record->syscall) = syscall, LKET_UNPACKED(record->stack) = number,
	     is_sent = true);
	return hand_over(number, is_sent, waited);
}

/* A sample on a CPU has no `at`, and is of the present moment. A preview has no period. */
__noinline int send_sample(u32 number, u32 tid, u64 kernel_stack, u64 at, u64 period)
{
	bool is_sent = false;

	NOTE(SAMPLE, sample, LKET_UNPACKED(record->tid) = tid, record->on_cpu = !at,
	     LKET_UNPACKED(record->stack) = number,
	     LKET_UNPACKED(record->kernel_stack) = kernel_stack,
	     LKET_UNPACKED(record->at) = at ?: slot.time, LKET_UNPACKED(record->period) = period,
	     is_sent = true);
	return hand_over(number, is_sent, 0);
}

/* 0 if --syscall leaves the call out. */
LKET_INLINE u16 wanted_call(struct task_struct *task, struct pt_regs *registers)
{
	u32 compat = lket_in_compat_call(task);
	u16 syscall = lket_syscall_id(compat, lket_syscall_number(registers));

	return roles_of(compat, syscall) & ROLES_UNWANTED ? 0 : syscall;
}

/*
 * Identifies the place from which a call was made. A return at another place is that of an exec or
 * a signal handler, or follows one that was missed.
 */
LKET_INLINE u16 place_of(struct pt_regs *registers)
{
	return lket_mix(registers->sp, PROGRAM_COUNTER(registers));
}

LKET_INLINE void note_call_began(u32 tid, struct pt_regs *registers, u64 time)
{
	THREAD(tid).call_began = lket_sleep_stamp(tid, time);
	THREAD(tid).call_place = place_of(registers);
	THREAD(tid).stack_flags &= ~SLEPT_IN_CALL;
}

LKET_INLINE bool has_user_stack(struct task_struct *task)
{
	return task_scope(task) == LKET_SCOPE_TRACED &&
	       !(task->flags & (PF_KTHREAD | PF_IO_WORKER)) && lket_address_of(task->mm);
}

/* Not with --light, where a call counts from its first wait. */
PROGRAM("tp_btf/sys_enter", stack_at_entry)
{
	u32 tid = current_task()->pid;

	if (lket_scope_of(tid) == LKET_SCOPE_TRACED)
		note_call_began(tid, (void *)arguments[0], bpf_ktime_get_ns());
	return 0;
}

/*
 * For the call that the thread is leaving, if that has had no stack yet. Each thread's periods have
 * their own start, or else all would be sampled at once. Returns whether it has taken one.
 */
LKET_INLINE bool take_stack_of_call(struct task_struct *task, struct pt_regs *registers, u32 tid)
{
	u64 began = lket_slept_at(tid, THREAD(tid).call_began), now = bpf_ktime_get_ns();
	u64 period = tables.sampling.wait_period;
	u64 sampled_at = now - ((now + tid * 0x9E3779B97F4A7C15) & (period - 1));
	bool is_slow = now - began >= tables.sampling.slow_ns;

	if (!began ||
	    !(is_slow || (THREAD(tid).stack_flags & SLEPT_IN_CALL && sampled_at > began)) ||
	    THREAD(tid).call_place != place_of(registers) || !is_traced(task))
		return false;
	u16 syscall = wanted_call(task, registers);

	if (!syscall)
		return false;
	THREAD(tid).call_began = 0;
	u32 number = take_sample(lket_address_of(task), lket_address_of(registers));

	if (is_slow)
		send_stack(number, in_task(task), syscall, now - began);
	else
		send_sample(number, in_task(task), 0, sampled_at, period);
	return true;
}

PROGRAM("tp_btf/sys_exit", stack_at_return)
{
	struct task_struct *task = current_task();
	u32 tid = task->pid;

	if (!lket_slept_at(tid, THREAD(tid).call_began))
		return 0;
	take_stack_of_call(task, (void *)arguments[0], tid);
	THREAD(tid).call_began = 0;
	return 0;
}

/*
 * A process that goes to sleep may get a preview of its stack, for two reasons. The recorder has to
 * know a runtime's binary before the first stack that needs it, so there is one for each set of
 * mappings. And a process may exit too soon after a wait for its names to be read then, so where
 * those are in its memory, there is one for each place. `*seen` remembers `key` for either.
 */
LKET_INLINE bool needs_preview(u64 *seen, u64 key)
{
	if (*seen == key ||
	    !(tables.is_starting || lket_is_within_rate(&tables.preview_rate, bpf_ktime_get_ns(),
							PREVIEW_PERIOD_BITS, MOST_PREVIEWS)))
		return false;
	*seen = key;
	__sync_fetch_and_add(&tables.previews, 1);
	return true;
}

LKET_INLINE bool has_new_mappings(struct task_struct *task)
{
	return needs_preview(
		&RUNTIME_PROCESS(task->tgid).searched,
		lket_mix(task->self_exec_id << 32 | (u32)task->tgid, task->mm->exec_vm));
}

LKET_INLINE void note_sleep_in_call(struct task_struct *task, struct pt_regs *registers, u32 tid,
				    bool sleeps)
{
	if (!lket_slept_at(tid, THREAD(tid).call_began) ||
	    THREAD(tid).call_place != place_of(registers))
		note_call_began(tid, registers, bpf_ktime_get_ns());
	THREAD(tid).stack_flags |= SLEPT_IN_CALL;
	if (!sleeps)
		return;
	u64 binary = RUNTIME_PROCESS(task->tgid).binary;
	bool has_runtime = binary && note_interpreter_lock(lket_address_of(task),
							   NATIVE_ARGUMENT(registers, 1));
	u64 site = lket_mix(lket_mix(tid, registers->sp) + 1, PROGRAM_COUNTER(registers));

	if (!(has_runtime ? RUNTIME_FILE(binary).reads_memory &&
				    needs_preview(&TABLE(previewed_sites)[site % SMALL_SLOTS], site)
			  : has_new_mappings(task)))
		return;
	u32 number = take_sample(lket_address_of(task), lket_address_of(registers));

	if (has_runtime)
		send_sample(number, tid, 0, 0, 0);
	else
		release_sample(number);
}

/*
 * Nothing shows the end of a fault or a stall, so its stack is taken as it begins. Preemption is
 * frequent and mostly short, so there that is done only if the thread's last such wait was long.
 */
SEC("tp_btf/sched_switch") int stack_at_switch(u64 *arguments)
{
	struct task_struct *task = (void *)arguments[1], *next = (void *)arguments[2];
	struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	u32 tid = task->pid, next_tid = next->pid;

	if (THREAD(next_tid).stack_flags & LEFT_RUNNABLE)
		THREAD(next_tid).stack_flags =
			bpf_ktime_get_ns() - SLEEP_STAMP(next_tid) >= tables.sampling.slow_ns
				? WAITED_LONG
				: 0;
	if (!has_user_stack(task) || !in_traced_cgroup())
		return 0;
	bool sleeps = task_state_of((bool)arguments[0], arguments[3]) != LKET_TASK_STATE_RUNNABLE;

	if (lket_is_in_call(registers)) {
		note_sleep_in_call(task, registers, tid, sleeps);
		return 0;
	}
	/*
	 * A thread can be preempted on its way out of a call, even within stack_at_return. In a
	 * light trace the switch ends that call, so its stack has to come now.
	 */
	if ((int)lket_syscall_number(registers) >= 0 && take_stack_of_call(task, registers, tid))
		return 0;
	if (!sleeps)
		THREAD(tid).stack_flags |= LEFT_RUNNABLE;
	if (sleeps || THREAD(tid).stack_flags & WAITED_LONG)
		send_stack(take_sample(lket_address_of(task), lket_address_of(registers)),
			   in_task(task), 0, 0);
	return 0;
}

/* Runs in the interrupt of each CPU's timer. During an exec, the registers are the old program's.
 */
SEC("perf_event") int sample_cpu(void *context)
{
	struct task_struct *task = current_task();
	u64 ticks = tables.sampling.cpu_ticks;

	if (!is_traced(task) || task->flags & PF_KTHREAD || bpf_get_prandom_u32() % ticks)
		return 0;
	u32 number = has_user_stack(task) && !BPF_CORE_READ_BITFIELD(task, in_execve)
			     ? take_sample(lket_address_of(task),
					   lket_address_of((void *)bpf_task_pt_regs(task)))
			     : SAMPLES;

	__sync_fetch_and_add(&tables.cpu_samples, 1);
	send_sample(number, task->pid, name_sampled_stack(context), 0,
		    ticks * (NS_PER_SECOND / CPU_SAMPLES_PER_SECOND));
	return 0;
}

LKET_INLINE bool is_traced_sleeper(struct task_struct *task)
{
	return !task->exit_state && !is_tracer(task) && has_user_stack(task) &&
	       task_state_of(BPF_CORE_READ_BITFIELD(task, on_cpu), task->__state) !=
		       LKET_TASK_STATE_RUNNABLE &&
	       (!settings.by_cgroup || is_in_traced_cgroup(lket_address_of(task)));
}

/*
 * Runs as the recording starts, when a call that is open counts as slow, and each process is
 * searched for a runtime. Later it takes the stacks of what is stuck, at a dump or at the end.
 * Yields a byte for each stack.
 */
SEC("iter.s/task") int stack_of_sleepers(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	bool is_safe = false;

	if (!task || !is_traced_sleeper(task))
		return 0;
	struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	u64 switches = task->nvcsw;
	u16 syscall = lket_is_in_call(registers) ? wanted_call(task, registers) : 0;

	if (tables.is_starting) {
		note_call_began(task->pid, registers, LKET_SLEEPER_BITS + 1);
		if (!has_new_mappings(task))
			return 0;
	}
	bpf_find_vma(task, registers->sp, check_area, &is_safe, 0);
	struct copying copying = { task, is_safe ? begin_sample(lket_address_of(task),
								lket_address_of(registers))
						 : SAMPLES };

	fill_sample(&copying, true, task->tgid);
	if (!tables.is_starting && is_traced_sleeper(task) && READ_ONCE(task->nvcsw) == switches)
		send_stack(copying.number, task->pid, syscall, 0);
	else
		release_sample(copying.number);
	bpf_seq_write(context->meta->seq, &is_safe, sizeof(is_safe));
	return 0;
}
