/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Spells a call's arguments for `argstr`, in the manner of SystemTap's own tapset. Their number and
 * types come from what the kernel keeps for its syscall events.
 */
#ifndef LKET_MODULE_ARGUMENTS_H
#define LKET_MODULE_ARGUMENTS_H

#include <trace/syscall.h>

#include "format/display.h"
#include "format/framing.h"
#include "format/generated/syscall_table.h"
#include "kernel/syscalls.h"
#include "kernel/values.h"
#include "module/access.h"
#include "module/kernel.h"
#include "module/syscall_tables.h"

#define LKET_LONGEST_DATA 50 /* SystemTap's syscall_string_trunc */

/* NULL for a call that the kernel does not describe. */
static const struct syscall_metadata *lket_types_of(u16 syscall)
{
	if (!lket_syscall_types || lket_in_compat_call(current) ||
	    LKET_SYSCALL_NUMBER(syscall) >= NR_syscalls || !*lket_syscall_types)
		return NULL;
	return LKET_PEEK_PLACE((*lket_syscall_types)[LKET_SYSCALL_NUMBER(syscall)]);
}

/* Quotes `size` bytes, or with a size of -1 a string. Memory that is not paged in gives its
 * address. */
static int lket_quote(char *to, int capacity, unsigned long address, long size)
{
	long limit = size < 0 ? capacity : min_t(long, size, LKET_LONGEST_DATA), done = 0;
	int used = scnprintf(to, capacity, "\"");
	char piece[32];

	for (long part; done < limit && used < capacity - 1; done += part) {
		part = min3(limit - done, (long)sizeof(piece),
			    (long)(PAGE_SIZE - offset_in_page(address + done)));
		if (!lket_read_user(piece, part, address + done))
			return scnprintf(to, capacity, "0x%lx", address);
		for (long i = 0; i < part; i++) {
			static const char special[] = "\"\\\n\t\r";
			const char *known = piece[i] ? strchr(special, piece[i]) : NULL;

			if (!piece[i] && size < 0)
				return used + scnprintf(to + used, capacity - used, "\"");
			if (known)
				used += scnprintf(to + used, capacity - used, "\\%c",
						  "\"\\ntr"[known - special]);
			else
				used += scnprintf(to + used, capacity - used,
						  isascii(piece[i]) && isprint(piece[i]) ? "%c"
											 : "\\%03o",
						  (u8)piece[i]);
		}
	}
	return used + scnprintf(to + used, capacity - used, size > limit ? "\"..." : "\"");
}

static int lket_format_argument(char *to, int capacity, const struct lket_call *call, u16 syscall,
				int position, const char *type)
{
#define LKET_IS(role) (LKET_ROLE_POSITION(roles, LKET_ROLE_##role) == position)
	static const char *const signed_words[] = { "int",	    "pid_t", "clockid_t", "key_t",
						    "key_serial_t", "mqd_t", "timer_t",	  "rwf_t",
						    "__s32",	    "uid_t", "gid_t" };
	static const char *const unsigned_words[] = { "unsigned int", "unsigned", "u32", "__u32" };
	bool compat = lket_in_compat_call(current);
	u32 roles = lket_roles(compat, syscall);
	unsigned long given = call->arguments[position] & (compat ? U32_MAX : U64_MAX);

	if (LKET_IS(PATH) || LKET_IS(PATH2))
		return lket_quote(to, capacity, given, -1);
	if (LKET_IS(FD) || LKET_IS(FD2))
		return scnprintf(to, capacity, (int)given == AT_FDCWD ? "AT_FDCWD" : "%d",
				 (int)given);
	if (LKET_IS(FLAGS))
		return lket_format_flags(to, capacity, lket_syscall_name(syscall), syscall,
					 (u32)given);
	if (!strcmp(type, "const char *") && LKET_HAS_ROLE(roles, SIZE))
		return lket_quote(to, capacity, given,
				  min_t(u64, LKET_ARGUMENT(call, roles, SIZE), LONG_MAX));
	if (!*type || strchr(type, '*'))
		return scnprintf(to, capacity, "0x%lx", given);
	type += str_has_prefix(type, "const ");
	if (!strcmp(type, "umode_t"))
		return scnprintf(to, capacity, "%#o", (u16)given);
	if (match_string(signed_words, ARRAY_SIZE(signed_words), type) >= 0)
		return scnprintf(to, capacity, "%d", (int)given);
	if (match_string(unsigned_words, ARRAY_SIZE(unsigned_words), type) >= 0)
		return scnprintf(to, capacity, "%u", (u32)given);
	return scnprintf(to, capacity, !strcmp(type, "size_t") || *type == 'u' ? "%lu" : "%ld",
			 given);
#undef LKET_IS
}

static void lket_format_arguments(char *to, struct pt_regs *registers, long number)
{
	u16 syscall = lket_syscall_id(lket_in_compat_call(current), number);
	const struct syscall_metadata *types = lket_types_of(syscall);
	struct lket_call call;
	int used = 0;

	*to = '\0';
	lket_read_call(&call, registers, lket_in_compat_call(current));
	for (int i = 0; i < (types ? types->nb_args : 6); i++) {
		used += scnprintf(to + used, MAXSTRINGLEN - used, i ? ", " : "");
		used += lket_format_argument(to + used, MAXSTRINGLEN - used, &call, syscall, i + 1,
					     types ? types->types[i] : "");
	}
}

#endif
