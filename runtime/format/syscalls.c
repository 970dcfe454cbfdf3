/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/syscalls.h"

#include "common/map.h"
#include "common/memory.h"
#include "format/framing.h"
#include "format/generated/syscall_table.h"

static const char *const x86_64[LKET_SYSCALL_TABLE_SIZE] = { LKET_X86_64_NAMES };
static const char *const ia32[LKET_SYSCALL_TABLE_SIZE] = { LKET_I386_NAMES };
static const char *const arm64[LKET_SYSCALL_TABLE_SIZE] = { LKET_ARM64_NAMES };

#define NAMED_ONLY 15

static const char *named_only[LKET_SYSCALL_TABLE_SIZE];

static const struct {
	const char *name;
	const char *const *calls;
} abis[16] = {
	[LKET_ABI_X86_64] = { "x86_64", x86_64 }, [LKET_ABI_I386] = { "i386", ia32 },
	[LKET_ABI_X32] = { "x32", x86_64 },	  [LKET_ABI_ARM64] = { "arm64", arm64 },
	[LKET_ABI_ARM] = { "arm", NULL },	  [NAMED_ONLY] = { NULL, named_only },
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

uint16_t syscall_by_name(const char *name, size_t size)
{
	static struct map places;

	size = MIN(size, LKET_MAX_NAME);
	const char **place = map_get(&places, map_text_key(0, name, size));

	if (!place && places.count == ARRAY_SIZE(named_only))
		return LKET_NO_SYSCALL;
	if (!place) {
		place = &named_only[places.count];
		*place = xstrndup(name, size);
		map_put(&places, map_text_key(0, name, size), place);
	}
	return LKET_SYSCALL(NAMED_ONLY, place - named_only);
}
