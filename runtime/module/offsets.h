/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the members of structures that the headers do not have, by the kernel's BTF. */
#ifndef LKET_MODULE_OFFSETS_H
#define LKET_MODULE_OFFSETS_H

#include "module/kernel.h"

/* None of the functions is exported. */
struct lket_types {
	struct btf *btf;
	const struct btf_type *(*type_of)(const struct btf *, u32);
	const char *(*name_of)(const struct btf *, u32);
};

/* It also looks into members that have no name. */
static long lket_offset_in(const struct lket_types *types, u32 id, const char *member)
{
	const struct btf_type *type =
		LKET_CALL_HIDDEN(const struct btf_type *, types->type_of(types->btf, id));

	for (u32 i = 0; type && btf_type_is_struct(type) && i < btf_type_vlen(type); i++) {
		const struct btf_member *it = btf_type_member(type) + i;
		const char *name =
			LKET_CALL_HIDDEN(const char *, types->name_of(types->btf, it->name_off));
		long within = !*name		     ? lket_offset_in(types, it->type, member)
			      : strcmp(name, member) ? -1
						     : 0;

		if (within >= 0)
			return BTF_MEMBER_BIT_OFFSET(it->offset) / 8 + within;
	}
	return -1;
}

/* -1 if there is no such member, or no BTF. */
static long lket_hidden_offset(const char *structure, const char *member)
{
	struct btf *(*open)(void) = (void *)kallsyms_lookup_name("bpf_get_btf_vmlinux");
	s32 (*find)(const struct btf *, const char *, u8) =
		(void *)kallsyms_lookup_name("btf_find_by_name_kind");
	struct lket_types types = { NULL, (void *)kallsyms_lookup_name("btf_type_by_id"),
				    (void *)kallsyms_lookup_name("btf_name_by_offset") };

	if (open && find && types.type_of && types.name_of)
		types.btf = LKET_CALL_HIDDEN(struct btf *, open());
	s32 id = IS_ERR_OR_NULL(types.btf)
			 ? -1
			 : LKET_CALL_HIDDEN(s32, find(types.btf, structure, BTF_KIND_STRUCT));

	return id > 0 ? lket_offset_in(&types, id, member) : -1;
}

#endif
