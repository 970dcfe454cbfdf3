/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a syscall's arguments by their roles. */
#ifndef LKET_BPF_ARGUMENTS_H
#define LKET_BPF_ARGUMENTS_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/shared.h"
#include "format/framing.h"
#include "format/generated/syscall_table.h"
#include "kernel/syscalls.h"
#include "kernel/values.h"

/* With the ids of what its descriptors refer to. */
struct named_call {
	struct lket_call call;
	u64 file, file2;
};

/* A function of its own, so that it is verified once. */
__noinline s64 size_of_vectors(struct lket_call *call, u32 roles, u32 compat)
{
	return call ? lket_size_of_vectors(call, roles, compat) : -1;
}

LKET_INLINE u32 roles_of(u32 compat, u16 syscall)
{
	u64 number = LKET_SYSCALL_NUMBER(syscall);

	if (unlikely(number > LKET_SYSCALL_TABLE_SIZE))
		number = LKET_SYSCALL_TABLE_SIZE;
	return TABLE(roles)[compat][number];
}

/* A call's mark, for --light; see light_programs.h. */
LKET_INLINE u32 mark_of(struct task_struct *task, u16 syscall, const struct lket_call *given)
{
	u64 sum = syscall;

	if (bpf_core_field_exists(task->ioac.syscr))
		sum += (task->ioac.syscr + task->ioac.syscw) << 16;
	for (int i = 1; i <= 6; i++)
		sum = (sum + given->arguments[i]) * 0x9E3779B97F4A7C15ull;
	return (sum >> 32 & ~CALL_MARK_FLAGS) | CALL_MARK_IS_KNOWN;
}

#endif
