/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Spells a call's arguments for `argstr`, in the manner of SystemTap's own tapset. Their number and
 * types come from what the kernel keeps for its syscall events.
 */
#ifndef LKET_MODULE_ARGUMENTS_H
#define LKET_MODULE_ARGUMENTS_H

#include <trace/syscall.h>

#include "module/syscalls.h"

#define LKET_LONGEST_DATA 50 /* SystemTap's syscall_string_trunc */

/* NULL for a call that the kernel does not describe. */
static const struct syscall_metadata *lket_types_of(u16 syscall)
{
	if (!lket_syscall_types || lket_in_compat_call() ||
	    LKET_SYSCALL_NUMBER(syscall) >= NR_syscalls || !*lket_syscall_types)
		return NULL;
	return LKET_PEEK((*lket_syscall_types)[LKET_SYSCALL_NUMBER(syscall)]);
}

/* Quotes `size` bytes, or with a size of -1 a string. Memory that is not paged in gives its
 * address. */
static int lket_quote(char *to, int room, unsigned long address, long size)
{
	long limit = size < 0 ? room : min_t(long, size, LKET_LONGEST_DATA), done = 0;
	int used = scnprintf(to, room, "\"");
	char piece[32];

	for (long part; done < limit && used < room - 1; done += part) {
		part = min3(limit - done, (long)sizeof(piece),
			    (long)(PAGE_SIZE - offset_in_page(address + done)));
		if (!lket_read_user_page(piece, address + done, part))
			return scnprintf(to, room, "0x%lx", address);
		for (long i = 0; i < part; i++) {
			static const char special[] = "\"\\\n\t\r";
			const char *known = piece[i] ? strchr(special, piece[i]) : NULL;

			if (!piece[i] && size < 0)
				return used + scnprintf(to + used, room - used, "\"");
			if (known)
				used += scnprintf(to + used, room - used, "\\%c",
						  "\"\\ntr"[known - special]);
			else
				used += scnprintf(to + used, room - used,
						  isascii(piece[i]) && isprint(piece[i]) ? "%c"
											 : "\\%03o",
						  (u8)piece[i]);
		}
	}
	return used + scnprintf(to + used, room - used, size > limit ? "\"..." : "\"");
}

static int lket_spell_argument(char *to, int room, const struct lket_call *call, u16 syscall,
			       int position, const char *type)
{
#define LKET_IS(role) (LKET_ROLE_POSITION(call->roles, LKET_ROLE_##role) == position)
	static const char *const signed_words[] = { "int",	    "pid_t", "clockid_t", "key_t",
						    "key_serial_t", "mqd_t", "timer_t",	  "rwf_t",
						    "__s32",	    "uid_t", "gid_t" };
	static const char *const unsigned_words[] = { "unsigned int", "unsigned", "u32", "__u32" };
	unsigned long given = call->arguments[position] & (call->compat ? U32_MAX : U64_MAX);

	if (LKET_IS(PATH) || LKET_IS(PATH2))
		return lket_quote(to, room, given, -1);
	if (LKET_IS(FD) || LKET_IS(FD2))
		return scnprintf(to, room, (int)given == AT_FDCWD ? "AT_FDCWD" : "%d", (int)given);
	if (LKET_IS(FLAGS))
		return lket_spell_flags(to, room, lket_syscall_name(syscall), syscall, (u32)given);
	if (!strcmp(type, "const char *") && lket_has(call, SIZE))
		return lket_quote(to, room, given, min_t(u64, lket_argument(call, SIZE), LONG_MAX));
	if (!*type || strchr(type, '*'))
		return scnprintf(to, room, "0x%lx", given);
	type += str_has_prefix(type, "const ");
	if (!strcmp(type, "umode_t"))
		return scnprintf(to, room, "%#o", (u16)given);
	if (match_string(signed_words, ARRAY_SIZE(signed_words), type) >= 0)
		return scnprintf(to, room, "%d", (int)given);
	if (match_string(unsigned_words, ARRAY_SIZE(unsigned_words), type) >= 0)
		return scnprintf(to, room, "%u", (u32)given);
	return scnprintf(to, room, !strcmp(type, "size_t") || *type == 'u' ? "%lu" : "%ld", given);
#undef LKET_IS
}

static void lket_spell_arguments(char *to, struct pt_regs *registers, long number)
{
	u16 syscall = lket_syscall_id(lket_in_compat_call(), number);
	const struct syscall_metadata *types = lket_types_of(syscall);
	struct lket_call call;
	int used = 0;

	*to = '\0';
	lket_read_call(&call, registers, lket_roles(lket_in_compat_call(), syscall));
	for (int i = 0; i < (types ? types->nb_args : 6); i++) {
		used += scnprintf(to + used, MAXSTRINGLEN - used, i ? ", " : "");
		used += lket_spell_argument(to + used, MAXSTRINGLEN - used, &call, syscall, i + 1,
					    types ? types->types[i] : "");
	}
}

#endif
