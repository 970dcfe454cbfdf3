/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes the user stack of each slow operation, for --stacks. Most programs have no frame pointers,
 * so the stack is copied, and the recorder unwinds it. A thread's user stack does not change while
 * it is in the kernel, so a call's is copied at its return, once it is known to have been slow.
 *
 * The process may be gone before the recorder looks. So each copy comes with the mappings of code
 * that its words point into.
 */
#include "bpf/access.h"
#include "bpf/arguments.h"
#include "bpf/kernel.h"
#include "bpf/kernel_types.h"
#include "bpf/other_tasks.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/registers.h"
#include "bpf/ring.h"
#include "bpf/samples.h"
#include "bpf/shared.h"
#include "bpf/sleepers.h"
#include "bpf/tasks.h"
#include "bpf/trigger.h"
#include "bpf/user_stacks.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/syscalls.h"
#include "kernel/tables.h"
#include "kernel/values.h"

/* The recorder sets the number of these. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct stack_sample));
	__uint(max_entries, 1);
} samples SEC(".maps");

/* This bounds the time that a scan takes, which may be with interrupts off. */
#define MOST_LOOKUPS 128
#define DEEPEST_TREE 8
#define LOWEST_CODE 0x10000

LKET_INLINE struct stack_sample *sample_at(u32 number)
{
	return bpf_map_lookup_elem(&samples, &number);
}

/* Returns the child of the node that covers the address, and narrows `found` to its range. */
__noinline u64 step_down(u32 number, u64 node, u64 address)
{
	struct stack_sample *sample = sample_at(number);
	u32 pivots = maple_pivot_count(node), at;

	if (!sample || bpf_probe_read_kernel(sample->node, sizeof(sample->node), MAPLE_NODE(node)))
		return 0;
	/* A node is its parent, the last address of each child but the last, and the children. */
	for (at = 0; at < pivots; at++) {
		if (address <= sample->node[1 + at]) {
			sample->found.last = sample->node[1 + at];
			break;
		}
		sample->found.first = sample->node[1 + at] + 1;
	}
	return sample->node[1 + pivots + at];
}

/*
 * bpf_find_vma() takes a lock, which is often held, and answers once while interrupts are off. This
 * takes none. The tree may change meanwhile, so the answer is checked. Returns 0 for no mapping.
 */
__noinline u64 find_mapping(u32 number, u64 address)
{
	struct stack_sample *sample = sample_at(number);

	if (!sample)
		return 0;
	u64 node = (u64)LKET_PEEK((struct mm_struct *)sample->mm, mm_mt.ma_root);

	sample->found = (struct address_range){ 0, ~0ull };
	for (int depth = 0; node && depth < DEEPEST_TREE; depth++) {
		bool is_leaf = maple_is_leaf(node);
		struct vm_area_struct *area = (void *)(node = step_down(number, node, address));

		if (is_leaf)
			return node && (u64)LKET_PEEK(area, vm_mm) == sample->mm &&
					       LKET_PEEK(area, vm_start) == sample->found.first
				       ? node
				       : 0;
	}
	return 0;
}

__noinline int is_known_address(u32 number, u64 address)
{
	struct stack_sample *sample = sample_at(number);

	for (u32 i = 0; sample && i < SAMPLE_AREAS && i < READ_ONCE(sample->area_count); i++)
		if (address - sample->areas[i].start <
		    sample->areas[i].end - sample->areas[i].start)
			return true;
	for (u32 i = 0; sample && i < SAMPLE_OTHER_AREAS && i < READ_ONCE(sample->other_count); i++)
		if (address - sample->others[i].first <=
		    sample->others[i].last - sample->others[i].first)
			return true;
	return false;
}

/* Returns whether the scan has to end. */
__noinline int learn_address(u32 number, u64 word)
{
	struct stack_sample *sample = sample_at(number);
	u64 address = CODE_ADDRESS(word);

	if (!sample || address < LOWEST_CODE || address >> 56 || is_known_address(number, address))
		return false;
	struct vm_area_struct *area = (void *)find_mapping(number, address);
	u64 count = sample->area_count;

	if (!area || !(LKET_PEEK(area, vm_flags) & VM_EXEC)) {
		sample->others[sample->other_count++ % SAMPLE_OTHER_AREAS] = sample->found;
	} else if (count < SAMPLE_AREAS) {
		sample->files[count] = (u64)LKET_PEEK(area, vm_file);
		sample->areas[count] =
			(struct code_area){ sample->found.first, sample->found.last + 1,
					    (LKET_PEEK(area, vm_pgoff) << settings.page_shift) -
						    sample->found.first };
		sample->area_count++;
	}
	return ++sample->lookups >= MOST_LOOKUPS;
}

static long scan_word(u32 index, u32 *number)
{
	struct stack_sample *sample = sample_at(*number);

	return !sample ||
	       learn_address(
		       *number,
		       sample->words[(sample->registers[SAMPLED_SP] % SAMPLE_CHUNK / 8 + index) %
				     SAMPLE_WORDS]);
}

__noinline int name_area(u32 number, u64 index, u32 pid)
{
	struct stack_sample *sample = sample_at(number);

	if (!sample || index >= SAMPLE_AREAS || !sample->files[index])
		return 0;
	u64 file = sample->files[index];
	u32 binary = sample->areas[index].binary = binary_of((void *)file);

	if (TABLE(named_binaries)[(u64)binary % SMALL_SLOTS] != binary)
		announce_binary(binary, file, pid);
	return 0;
}

__noinline int note_return_probes(u32 number, u64 task_address)
{
	struct task_struct *task = (void *)task_address;
	struct stack_sample *sample = sample_at(number);

	if (!sample || !bpf_core_field_exists(task->utask))
		return 0;
	struct return_instance *probe = BPF_CORE_READ(task, utask, return_instances);

	sample->trampoline = probe ? BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr) : 0;
	for (int i = 0; i < SAMPLE_DISPLACED && READ_ONCE(sample->trampoline); i++) {
		sample->displaced[i] = LKET_PEEK(probe, orig_ret_vaddr);
		probe = LKET_PEEK(probe, next);
	}
	return 0;
}

/* Claims a sample, and fills in all but its words and areas. Returns SAMPLES if none is free. */
__noinline u32 begin_sample(u64 task_address, u64 registers)
{
	struct task_struct *task = (void *)task_address;
	u32 number = __sync_fetch_and_add(&tables.samples_begun, 1) % SAMPLES;
	struct stack_sample *sample = sample_at(number);

	if (!sample || __sync_val_compare_and_swap(&sample->is_taken, 0, 1))
		return SAMPLES;
	bpf_probe_read_kernel(sample->registers, SAMPLED_REGISTERS * sizeof(u64),
			      (void *)registers);
	u64 sp = sample->registers[SAMPLED_SP];

	sample->mm = (u64)LKET_PEEK(task, mm);
	sample->layout = lket_mix(lket_mix(lket_mix(lket_mix(0, LKET_PEEK(task, self_exec_id)),
						    LKET_PEEK(task, tgid)),
					   LKET_PEEK(task, mm, exec_vm)),
				  bpf_ktime_get_ns() >> 30);
	sample->site = lket_mix(lket_mix(sample->layout, sp), sample->registers[SAMPLED_PC]);
	sample->base = sp - sp % SAMPLE_CHUNK;
	sample->size = find_mapping(number, sp) ? sample->found.last + 1 - sample->base : 0;
	if (sample->size > sizeof(sample->words))
		sample->size = sizeof(sample->words);
	sample->area_count = sample->other_count = sample->lookups = 0;
	note_return_probes(number, task_address);
	return number;
}

__noinline int find_areas(u32 number, u32 pid)
{
	struct stack_sample *sample = sample_at(number);
	u32 argument = number;

	if (!sample || TABLE(learnt_sites)[sample->site % SMALL_SLOTS] == sample->site)
		return 0;
	learn_address(number, sample->registers[SAMPLED_PC]);
	learn_address(number, sample->registers[SAMPLED_LINK]);
	for (u32 i = 0; i < SAMPLE_DISPLACED && READ_ONCE(sample->trampoline); i++)
		learn_address(number, sample->displaced[i]);
	if (sample->size)
		bpf_loop((sample->size - sample->registers[SAMPLED_SP] % SAMPLE_CHUNK) / 8,
			 scan_word, &argument, 0);
	for (u32 i = 0; i < SAMPLE_AREAS && i < READ_ONCE(sample->area_count); i++)
		name_area(number, i, pid);
	return 0;
}

/* The recorder puts the stack's id in place of the number. A note with none says it is lost. */
__noinline int send_sample(u32 number, u32 tid, u32 syscall)
{
	struct stack_sample *sample = sample_at(number);
	bool is_sent = false;

	NOTE(THREAD_STACK, thread_stack, LKET_UNPACKED(record->tid) = tid,
	     LKET_UNPACKED(record->syscall) = syscall, LKET_UNPACKED(record->stack) = number,
	     is_sent = true);
	if (sample && !is_sent)
		READ_ONCE(sample->is_taken) = 0;
	if (sample && number % (SAMPLES / 4) == 0)
		wake_recorder();
	return 0;
}

/* A page that is not in memory reads as zeros, and the others still serve. */
#define COPY_STACK(sample, copy, ...)                                                              \
	for (u32 at = 0; (sample) && at < sizeof((sample)->words) && at < (sample)->size;          \
	     at += SAMPLE_CHUNK)                                                                   \
	copy((u8 *)(sample)->words + at, SAMPLE_CHUNK, (void *)((sample)->base + at), ##__VA_ARGS__)

LKET_INLINE void take_own_stack(struct task_struct *task, struct pt_regs *registers, u32 syscall)
{
	u32 number = begin_sample(lket_address_of(task), lket_address_of(registers));
	struct stack_sample *sample = sample_at(number);

	COPY_STACK(sample, bpf_probe_read_user);
	find_areas(number, task->tgid);
	send_sample(number, in_task(task), syscall);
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

/* The call that the thread is leaving, if that was slow and has no stack yet; or else 0. */
LKET_INLINE u16 slow_call_of(struct task_struct *task, struct pt_regs *registers, u32 tid)
{
	u64 began = lket_slept_at(tid, THREAD(tid).call_began);

	if (!began || bpf_ktime_get_ns() - began < settings.stacks_from_ns ||
	    THREAD(tid).call_place != place_of(registers))
		return 0;
	return wanted_call(task, registers);
}

PROGRAM("tp_btf/sys_exit", stack_at_return)
{
	struct task_struct *task = current_task();
	struct pt_regs *registers = (void *)arguments[0];
	u32 tid = task->pid;

	if (!lket_slept_at(tid, THREAD(tid).call_began))
		return 0;
	u16 syscall = slow_call_of(task, registers, tid);

	if (syscall && is_traced(task))
		take_own_stack(task, registers, syscall);
	THREAD(tid).call_began = 0;
	return 0;
}

#define LEFT_RUNNABLE 1
#define WAITED_LONG 2

/*
 * Nothing shows the end of a fault or a stall, so its stack is taken as it begins. Preemption is
 * frequent and mostly short, so there that is done only if the thread's last such wait was long.
 */
SEC("tp_btf/sched_switch") int stack_at_switch(u64 *arguments)
{
	struct task_struct *task = (void *)arguments[1], *next = (void *)arguments[2];
	struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	u32 tid = task->pid, next_tid = next->pid;

	if (THREAD(next_tid).preemption & LEFT_RUNNABLE)
		THREAD(next_tid).preemption =
			bpf_ktime_get_ns() - SLEEP_STAMP(next_tid) >= settings.stacks_from_ns
				? WAITED_LONG
				: 0;
	if (!has_user_stack(task) || !in_traced_cgroup())
		return 0;
	if (lket_is_in_call(registers)) {
		if (!lket_slept_at(tid, THREAD(tid).call_began) ||
		    THREAD(tid).call_place != place_of(registers))
			note_call_began(tid, registers, bpf_ktime_get_ns());
		return 0;
	}
	/*
	 * A thread can be preempted on its way out of a call, even within stack_at_return. In a
	 * light trace the switch ends that call, so its stack has to come now.
	 */
	u16 syscall =
		(int)lket_syscall_number(registers) >= 0 ? slow_call_of(task, registers, tid) : 0;

	if (syscall) {
		THREAD(tid).call_began = 0;
	} else if (task_state_of((bool)arguments[0], arguments[3]) == LKET_TASK_STATE_RUNNABLE) {
		THREAD(tid).preemption |= LEFT_RUNNABLE;
		if (!(THREAD(tid).preemption & WAITED_LONG))
			return 0;
	}
	take_own_stack(task, registers, syscall);
	return 0;
}

LKET_INLINE bool is_traced_sleeper(struct task_struct *task)
{
	return !task->exit_state && !is_tracer(task) && has_user_stack(task) &&
	       task_state_of(BPF_CORE_READ_BITFIELD(task, on_cpu), task->__state) !=
		       LKET_TASK_STATE_RUNNABLE &&
	       (!settings.by_cgroup || is_in_traced_cgroup(lket_address_of(task)));
}

/* Runs as the recording starts: a call that is open then counts as slow. */
SEC("iter/task") int stack_of_open_calls(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (task && is_traced_sleeper(task))
		note_call_began(task->pid, (void *)bpf_task_pt_regs(task), LKET_SLEEPER_BITS + 1);
	return 0;
}

/* For what is stuck at the end, or at a dump. Yields a byte for each stack. */
SEC("iter.s/task") int stack_of_sleepers(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	bool is_safe = false;

	if (!task || !is_traced_sleeper(task))
		return 0;
	struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	u64 switches = task->nvcsw;
	u16 syscall = lket_is_in_call(registers) ? wanted_call(task, registers) : 0;

	bpf_find_vma(task, registers->sp, check_area, &is_safe, 0);
	u32 number =
		is_safe ? begin_sample(lket_address_of(task), lket_address_of(registers)) : SAMPLES;
	struct stack_sample *sample = sample_at(number);

	COPY_STACK(sample, bpf_copy_from_user_task, task, 0);
	find_areas(number, task->tgid);
	if (is_traced_sleeper(task) && READ_ONCE(task->nvcsw) == switches)
		send_sample(number, task->pid, syscall);
	else if (sample)
		READ_ONCE(sample->is_taken) = 0;
	bpf_seq_write(context->meta->seq, &is_safe, sizeof(is_safe));
	return 0;
}
