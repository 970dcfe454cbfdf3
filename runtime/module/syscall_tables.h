/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The roles and the names of the syscalls of this architecture. */
#ifndef LKET_MODULE_SYSCALL_TABLES_H
#define LKET_MODULE_SYSCALL_TABLES_H

#include "format/framing.h"
#include "format/generated/syscall_table.h"
#include "module/linux.h"

#ifdef CONFIG_X86_64
static const u32 lket_native_roles[LKET_SYSCALL_TABLE_SIZE] = { LKET_X86_64_ROLES };
static const u32 lket_compat_roles[LKET_SYSCALL_TABLE_SIZE] = { LKET_I386_ROLES };
#else
static const u32 lket_native_roles[LKET_SYSCALL_TABLE_SIZE] = { LKET_ARM64_ROLES };
static const u32 lket_compat_roles[LKET_SYSCALL_TABLE_SIZE];
#endif

static __always_inline u32 lket_roles(bool compat, u16 syscall)
{
	if (LKET_SYSCALL_NUMBER(syscall) >= LKET_SYSCALL_TABLE_SIZE)
		return 0;
	return (compat ? lket_compat_roles : lket_native_roles)[LKET_SYSCALL_NUMBER(syscall)];
}

#ifdef CONFIG_X86_64
static const char *const lket_native_names[LKET_SYSCALL_TABLE_SIZE] = { LKET_X86_64_NAMES };
static const char *const lket_compat_names[LKET_SYSCALL_TABLE_SIZE] = { LKET_I386_NAMES };
#else
static const char *const lket_native_names[LKET_SYSCALL_TABLE_SIZE] = { LKET_ARM64_NAMES };
static const char *const lket_compat_names[LKET_SYSCALL_TABLE_SIZE];
#endif

static const char *lket_syscall_name(u16 syscall)
{
	u16 abi = LKET_SYSCALL_ABI(syscall), number = LKET_SYSCALL_NUMBER(syscall);

	if (number >= LKET_SYSCALL_TABLE_SIZE)
		return NULL;
	return (abi == LKET_ABI_I386 || abi == LKET_ABI_ARM ? lket_compat_names
							    : lket_native_names)[number];
}

#endif
