/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Records markers, functions and arbitrary tracepoints.
 *
 * No compiler runs on the traced machine, so two programs serve all of them: one for user code and
 * one for the kernel. Each place that is probed has an entry in `sites`, whose index is the
 * attachment's cookie. The entry says where each operand is and how to record it, and the program
 * interprets that.
 */
#include "bpf/kernel_stacks.h"
#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/registers.h"
#include "bpf/ring.h"
#include "bpf/sites.h"
#include "bpf/tasks.h"
#include "bpf/trigger.h"
#include "bpf/user_stacks.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/tables.h"
#include "kernel/values.h"

/* The recorder sets the number. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, u32);
	__type(value, struct site);
	__uint(max_entries, 1);
} sites SEC(".maps");

struct open_call {
	u32 pid, function;
	u64 stack;
};

/*
 * The return address of each call that has not returned. An exception leaves its calls here, so
 * the oldest give way; a span whose end is not seen is counted as unpaired. The recorder sets the
 * number.
 */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, struct open_call);
	__type(value, u64);
	__uint(max_entries, 1);
} function_calls SEC(".maps");

/* Once a record has grown to this, its further strings are cut short, so that all fields fit. */
#define LONG_RECORD_SIZE (LKET_MAX_PATH - 128)
#define SHORT_STRING 40

struct hit {
	u64 context;
	u32 site, level;
	u64 size, present_at;
	u64 value; /* of the operand that was read last */
};

LKET_INLINE struct site *site_of(struct hit *hit)
{
	u32 key = hit->site;

	return bpf_map_lookup_elem(&sites, &key);
}

LKET_INLINE struct operand *operand_of(struct hit *hit, u64 index)
{
	struct site *site = site_of(hit);

	barrier_var(index);
	return site && index < MAX_OPERANDS ? &site->operands[index] : NULL;
}

LKET_INLINE u64 register_at(struct hit *hit, u16 offset)
{
	u64 value = 0;

	if (offset != NO_REGISTER)
		bpf_probe_read_kernel(&value, sizeof(value), (void *)(hit->context + offset));
	return value;
}

LKET_INLINE u64 address_in_memory(struct hit *hit, struct operand *operand)
{
	return register_at(hit, operand->base) +
	       (register_at(hit, operand->index) << (operand->scale & 3)) + operand->displacement;
}

/* Sets `hit->value`, and returns whether it could. */
__noinline int read_operand(struct hit *hit, u32 index)
{
	struct operand *operand = hit ? operand_of(hit, index) : NULL;
	u64 value = 0;

	if (!operand || operand->place == PLACE_NOWHERE)
		return false;
	u64 size = ((operand->size - 1) & 7) + 1, unused_bits = 64 - 8 * size;

	if (operand->place == PLACE_MEMORY) {
		if (bpf_probe_read_user(&value, size, (void *)address_in_memory(hit, operand)))
			return false;
	} else {
		if (operand->place != PLACE_CONSTANT)
			bpf_probe_read_kernel(&value, size, (void *)(hit->context + operand->base));
		value += operand->displacement;
	}
	value <<= unused_bits;
	hit->value = operand->is_signed ? (s64)value >> unused_bits : value >> unused_bits;
	return true;
}

/* Writes a TEXT or BYTES field of at most `capacity` bytes. Returns its size, or 0 if it cannot. */
LKET_INLINE u32 copy_counted(struct scratch *scratch, u64 at, u32 form, u64 address, u64 known,
			     const u64 capacity)
{
	u64 length = known < capacity ? known : capacity;
	long read;

	barrier_var(length);
	barrier_var(at);
	if (length > capacity || at > SCRATCH_SIZE - capacity - 8)
		return 0;
	u8 *field = scratch->record + at;

	if (form == FORM_BYTES) {
		*(u16 *)field = length | (known > capacity ? LKET_LENGTH_CUT : 0);
		return bpf_probe_read_kernel(field + 2, length, (void *)address) ? 0 : 2 + length;
	}
	if (!settings.copies_to_maps && form == FORM_USER_STRING)
		return 0;
	read = form == FORM_USER_STRING
		       ? bpf_probe_read_user_str(field + 2, length + 2, (void *)address)
		       : bpf_probe_read_kernel_str(field + 2, length + 2, (void *)address);
	if (read < 0)
		return 0;
	bool goes_on = read > length + 1;

	length = goes_on ? length : read ? read - 1 : 0;
	*(u16 *)field = length | (goes_on && known > capacity ? LKET_LENGTH_CUT : 0);
	return 2 + length;
}

__noinline u32 put_counted(u32 level, u64 size, u32 form, u64 address, u64 known_length)
{
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return 0;
	if (size < LONG_RECORD_SIZE)
		return copy_counted(scratch, size, form, address, known_length, LKET_MAX_PATH);
	return copy_counted(scratch, size, form, address, known_length, SHORT_STRING);
}

/* Returns the size of the field, or 0 for NULL. */
LKET_INLINE u32 put_sequence(struct hit *hit, struct operand *operand)
{
	u64 address = hit->value, length = ~0ull;

	if (operand->place == PLACE_ARRAY) {
		address = hit->context + operand->base;
		length = operand->displacement;
	} else if (operand->place >= PLACE_LOCATED) {
		address = hit->context + (hit->value & 0xFFFF) +
			  (operand->place == PLACE_RELATIVE ? operand->base + 4 : 0);
		length = hit->value >> 16 & 0xFFFF;
	}
	return put_counted(hit->level, hit->size, operand->form, address, length);
}

__noinline int put_operand(struct hit *hit, u32 index)
{
	struct operand *operand = hit ? operand_of(hit, index) : NULL;
	struct scratch *scratch = hit ? scratch_at(hit->level) : NULL;

	if (!operand || !scratch)
		return 0;
	bool is_first = index % OPERANDS_PER_PRESENT == 0, is_known = read_operand(hit, index);

	if (is_first)
		hit->present_at = hit->size++;
	u64 at = hit->size, present_at = hit->present_at;

	barrier_var(at);
	barrier_var(present_at);
	if (at > SCRATCH_SIZE - 8 || present_at >= SCRATCH_SIZE)
		return 0;
	if (operand->form >= FORM_USER_STRING) {
		u32 size = is_known ? put_sequence(hit, operand) : 0;

		if (!size)
			*(u16 *)(scratch->record + at) = LKET_LENGTH_NULL;
		hit->size = at + (size ?: 2);
	} else {
		bool is_hidden = operand->form == FORM_ID ||
				 (operand->form == FORM_POINTER && (s64)hit->value < -4096);

		*(u64 *)(scratch->record + at) = !is_known   ? 0
						 : is_hidden ? lket_id_of_address(hit->value)
							     : hit->value;
		hit->size = at + operand->width;
	}
	scratch->record[present_at] = (is_first ? 0 : scratch->record[present_at]) |
				      is_known << index % OPERANDS_PER_PRESENT;
	return 0;
}

static long put_next_operand(u32 index, struct hit *hit)
{
	put_operand(hit, index);
	return false;
}

__noinline int put_word(struct hit *hit, u64 word)
{
	struct scratch *scratch = hit ? scratch_at(hit->level) : NULL;

	if (!scratch)
		return 0;
	u64 at = hit->size;

	barrier_var(at);
	if (at <= SCRATCH_SIZE - 8)
		*(u64 *)(scratch->record + at) = word;
	hit->size = at + 8;
	return 0;
}

/*
 * Each interval of `every` bytes has one sample, at a random place, so that a periodic pattern of
 * sizes cannot bias the result.
 */
LKET_INLINE u64 samples_before(u64 bytes, u64 every)
{
	return bytes / every + (lket_id_of_address(bytes / every) % every < bytes % every);
}

/* The bytes that this hit stands for, which when sampling are mostly 0. */
__noinline u64 weigh(struct hit *hit)
{
	struct site *site = hit ? site_of(hit) : NULL;

	if (!site || site->weight == NO_OPERAND || !read_operand(hit, site->weight))
		return 0;
	u64 weight = hit->value, every = site->sample_every;

	if (site->weight_factor != NO_OPERAND)
		weight *= read_operand(hit, site->weight_factor) ? hit->value : 0;
	if ((s64)weight < 0 || !every)
		return (s64)weight < 0 ? 0 : weight;
	u64 before = __sync_fetch_and_add(&site->weighed, weight);

	return every * (samples_before(before + weight, every) - samples_before(before, every));
}

/* Returns whether the record has been begun. */
LKET_INLINE bool put_fields(struct hit *hit, struct site *site, u64 weight)
{
	hit->level = claim_scratch(1);
	hit->size = sizeof(struct lket_record);
	if (hit->level == SCRATCH_LEVELS)
		return false;
	bpf_loop(site->count, put_next_operand, hit, 0);
	if (site->weight != NO_OPERAND)
		put_word(hit, weight);
	return true;
}

LKET_INLINE void page_in(u64 address)
{
	u8 byte;

	if (bpf_probe_read_user(&byte, 1, (void *)address))
		bpf_copy_from_user(&byte, 1, (void *)address);
}

/*
 * The traced program may never have touched a string literal, so its page may be absent. Paging it
 * in may sleep, so this is done before scratch space is claimed.
 */
static long page_in_operand(u32 index, struct hit *hit)
{
	struct operand *operand = operand_of(hit, index);

	if (operand && operand->place == PLACE_MEMORY)
		page_in(address_in_memory(hit, operand));
	if (operand && operand->form == FORM_USER_STRING && read_operand(hit, index) &&
	    hit->value) {
		page_in(hit->value);
		page_in(hit->value + LKET_MAX_PATH);
	}
	return false;
}

#define MAX_CGROUP_LEVELS 32

/* As in_traced_cgroup(), whose map a sleepable program cannot use. */
__noinline int descends_from_traced_cgroup(void)
{
	for (int depth = 0; settings.by_cgroup && depth < MAX_CGROUP_LEVELS; depth++)
		if (bpf_get_current_ancestor_cgroup_id(depth) == settings.cgroup_id)
			return true;
	return !settings.by_cgroup;
}

/* After a tail call, a function returns at an instruction that others return at too. */
LKET_INLINE bool follow_call(struct site *site, struct pt_regs *registers)
{
	struct open_call call = { bpf_get_current_pid_tgid() >> 32, site->function,
				  BPF_CORE_READ(registers, sp) };
	u64 frame[3] = { 0 };

	read_frame(registers, frame);
	if (site->opens_span) {
		bpf_map_update_elem(&function_calls, &call, &frame[1], BPF_ANY);
		return true;
	}
	u64 *return_address = bpf_map_lookup_elem(&function_calls, &call);

	return return_address && *return_address == frame[1] &&
	       !bpf_map_delete_elem(&function_calls, &call);
}

/* Always false, which the verifier sees and the compiler does not. */
const volatile bool makes_tail_calls;

/*
 * Newer kernels give a program one stack for each CPU, yet let these two be preempted and entered
 * again, so that one task goes on with another's variables. A program with a tail call in it keeps
 * the task's own stack, even if that call is never reached.
 */
LKET_INLINE void stay_on_task_stack(void *context)
{
	if (makes_tail_calls)
		bpf_tail_call(context, NULL, 0);
}

SEC("uprobe.s") int probe_in_user(struct pt_regs *registers)
{
	struct task_struct *task = current_task();
	struct hit hit = { .context = as_number((u64)registers),
			   .site = bpf_get_attach_cookie(registers) };
	struct site *site = site_of(&hit);

	stay_on_task_stack(registers);
	if (!site || task_scope(task) != LKET_SCOPE_TRACED || !descends_from_traced_cgroup())
		return 0;
	if (site->function && !follow_call(site, registers))
		return 0;
	if (!site->has_fired)
		site->has_fired = true;
	bpf_loop(site->count, page_in_operand, &hit, 0);
	u64 weight = weigh(&hit);
	u32 task_word = in_task(task);

	if ((site->sample_every && !weight) || !put_fields(&hit, site, weight))
		return 0;
	if (site->has_stacks)
		hit.size = put_user_stack(hit.level, hit.size, hit.context);
	if (site->opens_span)
		WATCH(begin_watch(site->span + task_word, LKET_TRIGGER_KIND_SPAN,
				  task_word & LKET_TID_MASK));
	send_scratch(hit.level, site->event, hit.size, task_word, 1);
	if (site->span && !site->opens_span)
		WATCH(end_watch(site->span + task_word, false));
	return 0;
}

/* Returning 0 would hide the event from everyone else who uses perf on it. */
SEC("tracepoint") int probe_in_kernel(void *context)
{
	struct task_struct *task = current_task();
	struct hit hit = { .context = as_number((u64)context),
			   .site = bpf_get_attach_cookie(context) };
	struct site *site = site_of(&hit);
	u32 where = context_of(task);
	bool in_interrupt = where == LKET_IN_SOFTIRQ || where == LKET_IN_HARDIRQ;
	bool is_ours = !in_interrupt && !(task->flags & PF_KTHREAD) && is_traced(task);

	stay_on_task_stack(context);
	if (!site ||
	    !(is_ours || in_interrupt || task->flags & PF_KTHREAD || site->is_machine_wide))
		return 1;
	u64 weight = weigh(&hit), kernel_stack = 0;

	if (site->sample_every && !weight)
		return 1;
	if (site->has_stacks && (is_ours || !site->is_machine_wide || settings.all_processes))
		kernel_stack = NAME_STACK(bpf_get_stack, context, ASKED_FOR);
	u32 task_word = where << LKET_CONTEXT_SHIFT | in_task(task);

	if (!put_fields(&hit, site, weight))
		return 1;
	if (site->has_stacks) {
		put_word(&hit, kernel_stack);
		hit.size = put_user_stack(hit.level, hit.size,
					  is_ours ? as_number(bpf_task_pt_regs(task)) : 0);
	}
	send_scratch(hit.level, site->event, hit.size, task_word, 1);
	return 1;
}
