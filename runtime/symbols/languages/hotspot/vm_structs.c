/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/languages/hotspot/vm_structs.h"

#include <string.h>

#define MOST_ENTRIES 4096
#define LONGEST_NAME 64

struct wanted_field {
	size_t member;
	const char *types, *name;
};

#define WANT(member, types, name) { offsetof(struct vm_structs, member), types, name },

static const struct wanted_field required[] = { VM_FIELDS(WANT) };
static const struct wanted_field wanted[] = { VM_FIELDS(WANT) VM_OPTIONAL_FIELDS(WANT) };

bool vm_tables_find(struct binary *binary, struct vm_tables *tables)
{
#define FIND(name) binary_exports(binary, "gHotSpotVM" name)
	if (!FIND("Structs"))
		return false;
	*tables = (struct vm_tables){ FIND("Structs"),
				      FIND("StructEntryArrayStride"),
				      FIND("StructEntryTypeNameOffset"),
				      FIND("StructEntryFieldNameOffset"),
				      FIND("StructEntryIsStaticOffset"),
				      FIND("StructEntryOffsetOffset"),
				      FIND("StructEntryAddressOffset"),
				      FIND("Types"),
				      FIND("TypeEntryArrayStride"),
				      FIND("TypeEntryTypeNameOffset"),
				      FIND("TypeEntrySizeOffset") };
	return true;
}

static uint64_t global(struct target *target, uint64_t address)
{
	return target_pointer(target, target->load_bias + address);
}

static bool is_among(const char *word, const char *words)
{
	for (size_t size; *words; words += size + !!words[size])
		if (!strncmp(words, word, size = strcspn(words, " ")) && !word[size])
			return true;
	return false;
}

static uint64_t *member_of(struct vm_structs *vm, const struct wanted_field *field)
{
	return (uint64_t *)((char *)vm + field->member);
}

static void keep(struct vm_structs *vm, const char *type, const char *name, uint64_t value)
{
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		if (!strcmp(wanted[i].name, name) && is_among(type, wanted[i].types))
			*member_of(vm, &wanted[i]) = value;
}

/* Both return false unless they reach the entry that ends the table. */
static bool read_fields(struct target *target, const struct vm_tables *tables,
			struct vm_structs *vm)
{
	uint64_t at = global(target, tables->fields), stride = global(target, tables->field_stride);
	uint64_t type_at = global(target, tables->field_type), text;
	uint64_t name_at = global(target, tables->field_name);
	uint64_t is_static = global(target, tables->is_static);
	uint64_t places[] = { global(target, tables->offset), global(target, tables->address) };
	char type[LONGEST_NAME], name[LONGEST_NAME];

	for (int i = 0; i < MOST_ENTRIES && target_read(target, at + type_at, &text, sizeof(text));
	     i++, at += stride) {
		if (!text)
			return true;
		if (target_string(target, text, type, sizeof(type)) &&
		    target_string(target, target_pointer(target, at + name_at), name, sizeof(name)))
			keep(vm, type, name,
			     target_pointer(
				     target,
				     at + places[!!target_number(target, at + is_static, 4)]));
	}
	return false;
}

static bool read_sizes(struct target *target, const struct vm_tables *tables, struct vm_structs *vm)
{
	uint64_t at = global(target, tables->types), stride = global(target, tables->type_stride);
	uint64_t name_at = global(target, tables->type_name), text;
	uint64_t size_at = global(target, tables->type_size);
	char type[LONGEST_NAME];

	for (int i = 0; i < MOST_ENTRIES && target_read(target, at + name_at, &text, sizeof(text));
	     i++, at += stride) {
		if (!text)
			return true;
		if (target_string(target, text, type, sizeof(type)))
			keep(vm, type, "", target_pointer(target, at + size_at));
	}
	return false;
}

bool vm_structs_read(struct target *target, const struct vm_tables *tables, struct vm_structs *vm)
{
	memset(vm, 0xFF, sizeof(*vm));
	if (!read_fields(target, tables, vm) || !read_sizes(target, tables, vm))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(required); i++)
		if (*member_of(vm, &required[i]) == VM_MISSING)
			return false;
	return true;
}

bool vm_has_option(struct target *target, const struct vm_structs *vm, const char *name)
{
	uint64_t at = target_pointer(target, vm->options),
		 count = target_pointer(target, vm->option_count);
	char found[LONGEST_NAME];

	for (uint64_t i = 0; i < MIN(count, MOST_ENTRIES); i++, at += vm->option_size)
		if (target_string(target, target_pointer(target, at + vm->option_name), found,
				  sizeof(found)) &&
		    !strcmp(found, name))
			return target_number(target, target_pointer(target, at + vm->option_value),
					     1);
	return false;
}
