/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/syscalls.h"

#include <stddef.h>

#include "format.h"
#include "syscall_table.h"

static const char *const x86_64[LKET_SYSCALL_TABLE_SIZE] = { LKET_X86_64_NAMES };
static const char *const ia32[LKET_SYSCALL_TABLE_SIZE] = { LKET_I386_NAMES };
static const char *const arm64[LKET_SYSCALL_TABLE_SIZE] = { LKET_ARM64_NAMES };

static const struct {
	const char *name;
	const char *const *calls;
} abis[16] = {
	[LKET_ABI_X86_64] = { "x86_64", x86_64 }, [LKET_ABI_I386] = { "i386", ia32 },
	[LKET_ABI_X32] = { "x32", x86_64 },	  [LKET_ABI_ARM64] = { "arm64", arm64 },
	[LKET_ABI_ARM] = { "arm", NULL },
};

const char *syscall_name(uint16_t syscall)
{
	const char *const *calls = abis[LKET_SYSCALL_ABI(syscall)].calls;
	unsigned number = LKET_SYSCALL_NUMBER(syscall);

	return calls && number < LKET_SYSCALL_TABLE_SIZE ? calls[number] : NULL;
}

const char *syscall_abi_name(uint16_t syscall)
{
	return abis[LKET_SYSCALL_ABI(syscall)].name;
}
