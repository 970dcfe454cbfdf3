/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of system calls, for every ABI that a trace can hold. */
#ifndef LKET_SYSCALLS_H
#define LKET_SYSCALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "format/framing.h"
#include "format/generated/syscall_table.h"

/* `syscall` is as LKET_SYSCALL() makes it. Both return NULL for one that they do not know. */
const char *syscall_name(uint16_t syscall);
const char *syscall_abi_name(uint16_t syscall);

/*
 * Makes up a number, in no real ABI, for a call that a trace gives only by name. It is valid until
 * the program ends.
 */
uint16_t syscall_by_name(const char *name, size_t size);

static inline bool syscall_is_exec(uint16_t syscall)
{
	unsigned number = LKET_SYSCALL_NUMBER(syscall);

	switch (LKET_SYSCALL_ABI(syscall)) {
	case LKET_ABI_X86_64:
	case LKET_ABI_X32:
		return LKET_X86_64_IS_EXEC(number);
	case LKET_ABI_I386:
		return LKET_I386_IS_EXEC(number);
	default:
		return LKET_SYSCALL_ABI(syscall) == LKET_ABI_ARM64 && LKET_ARM64_IS_EXEC(number);
	}
}

#endif
