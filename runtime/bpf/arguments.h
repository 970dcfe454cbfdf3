/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a syscall's arguments by their roles. */
#ifndef LKET_BPF_ARGUMENTS_H
#define LKET_BPF_ARGUMENTS_H

#include "bpf/ring.h"

/* Argument 0 stands for a role that the call lacks, and is 0. */
struct call {
	u64 arguments[8];
};

/* With the ids of what its descriptors refer to. */
struct named_call {
	struct call call;
	u64 file, file2;
};

#define ARGUMENT(call, roles, role)                                                                \
	(call)->arguments[LKET_ROLE_POSITION((u64)(roles), LKET_ROLE_##role)]

struct vectors {
	u64 address, word_size;
	s64 bytes;
};

static long add_vector(u32 index, struct vectors *vectors)
{
	/* With no branch: Linux 6.1 would take one for dead if its first visit did not go there. */
	u64 size = ((vectors->word_size - 1) & 7) + 1, length = 0;

	if (bpf_probe_read_user(&length, size, (void *)(vectors->address + (2 * index + 1) * size)))
		return vectors->bytes = -1, true;
	vectors->bytes += length;
	return false;
}

/* The bytes in a call's vectors or its message. Negative if they cannot be read. */
__noinline s64 size_of_vectors(struct call *call, u32 roles, u32 compat)
{
	if (!call)
		return -1;
	struct vectors vectors = { ARGUMENT(call, roles, VECTORS), compat ? 4 : 8 };
	u64 count = call->arguments[(LKET_ROLE_POSITION((u64)roles, LKET_ROLE_VECTORS) + 1) & 7];

	/* A message has its vectors and their number in its third and fourth words. */
	if (LKET_HAS_ROLE(roles, MESSAGE)) {
		u64 size = vectors.word_size == 4 ? 4 : 8;
		char *message = (char *)ARGUMENT(call, roles, MESSAGE);

		vectors.address = count = 0;
		if (bpf_probe_read_user(&vectors.address, size, message + 2 * size) ||
		    bpf_probe_read_user(&count, size, message + 3 * size))
			return -1;
	}
	if ((u32)count > LKET_MAX_VECTORS)
		return -1;
	bpf_loop(count, add_vector, &vectors, 0);
	return vectors.bytes;
}

INLINE u32 roles_of(u32 compat, u16 syscall)
{
	u64 number = LKET_SYSCALL_NUMBER(syscall);

	if (unlikely(number > LKET_SYSCALL_TABLE_SIZE))
		number = LKET_SYSCALL_TABLE_SIZE;
	return TABLE(roles)[compat][number];
}

/* Nearly every call is native and in the table, and goes a shorter way. */
INLINE bool is_usual_call(struct task_struct *task, u64 *number)
{
	barrier_var(*number); /* so that the verifier sees the bound on what is used */
	return !unlikely(in_compat_call(task) || *number >= LKET_SYSCALL_TABLE_SIZE);
}

/* For --light; see light_programs.h. */
INLINE u32 mark_of(struct task_struct *task, u16 syscall, const struct call *given)
{
	u64 sum = syscall;

	if (bpf_core_field_exists(task->ioac.syscr))
		sum += (task->ioac.syscr + task->ioac.syscw) << 16;
	for (int i = 1; i <= 6; i++)
		sum = (sum + given->arguments[i]) * 0x9E3779B97F4A7C15ull;
	return (sum >> 32 & ~CALL_MARK_FLAGS) | CALL_MARK_IS_KNOWN;
}

#endif
