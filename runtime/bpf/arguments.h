/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a syscall's arguments by their roles. */
#ifndef LKET_BPF_ARGUMENTS_H
#define LKET_BPF_ARGUMENTS_H

#include "bpf/ring.h"

#define HAS(roles, role) (LKET_ROLE_POSITION(roles, LKET_ROLE_##role) != 0)

/* Argument 0 stands for a role that the call lacks, and is 0. */
struct call {
	u64 arguments[8];
};

#define ARGUMENT(call, roles, role)                                                                \
	(call)->arguments[LKET_ROLE_POSITION((u64)(roles), LKET_ROLE_##role)]

INLINE u32 roles_of(u32 compat, u16 syscall)
{
	u64 number = LKET_SYSCALL_NUMBER(syscall);

	if (unlikely(number > LKET_SYSCALL_TABLE_SIZE))
		number = LKET_SYSCALL_TABLE_SIZE;
	return tables.roles[compat][number];
}

#endif
