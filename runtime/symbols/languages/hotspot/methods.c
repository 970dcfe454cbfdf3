/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Java method's name, source file and lines. */
#include <stdio.h>
#include <string.h>

#include "symbols/languages/hotspot/jvm.h"

#define HAS_LINE_TABLE 1
#define LONG_ENTRY 0xFF
#define MOST_LINES 65536

/* The encoding is UNSIGNED5, of Pack200. From JDK 20 on, it leaves out the byte 0. */
uint32_t jvm_read_compressed(const struct jvm *jvm, uint64_t *address)
{
	uint32_t value = 0, byte = UINT8_MAX, excluded = jvm->version >= 20;

	for (int shift = 0; byte >= 192 && shift <= 24; shift += 6) {
		byte = (uint32_t)target_number(jvm->target, (*address)++, 1);
		value += (byte - excluded) << shift;
	}
	return value;
}

static int64_t read_signed(const struct jvm *jvm, uint64_t *address)
{
	uint32_t value = jvm_read_compressed(jvm, address);

	return value & 1 ? ~(int64_t)(value >> 1) : value >> 1;
}

uint64_t jvm_bytecode_of(const struct jvm *jvm, uint64_t method, uint64_t *size)
{
	uint64_t fixed = jvm_pointer(jvm, method + jvm->vm.const_method);

	*size = jvm_short(jvm, fixed + jvm->vm.code_size);
	return fixed + jvm->vm.const_method_size;
}

/* The table follows the bytecode. Each entry says how far the bytecode and the line move. */
uint32_t jvm_line_of(const struct jvm *jvm, uint64_t method, int64_t wanted)
{
	uint64_t size, at = jvm_bytecode_of(jvm, method, &size);
	uint64_t flags = at - jvm->vm.const_method_size + MIN(jvm->vm.flags, jvm->vm.wide_flags);
	int64_t bytecode = 0, line = 0, best = -1, best_line = 0;

	if (wanted < 0 || wanted >= (int64_t)size || !(jvm_short(jvm, flags) & HAS_LINE_TABLE))
		return 0;
	at += size;
	for (uint64_t i = 0, entry; i < MOST_LINES && (entry = target_number(jvm->target, at++, 1));
	     i++) {
		bytecode += entry == LONG_ENTRY ? read_signed(jvm, &at) : (int64_t)entry >> 3;
		line += entry == LONG_ENTRY ? read_signed(jvm, &at) : (int64_t)entry & 7;
		if (bytecode == wanted)
			return (uint32_t)line;
		if (bytecode < wanted && bytecode >= best) {
			best = bytecode;
			best_line = line;
		}
	}
	return (uint32_t)best_line;
}

/* What is not printable is no name, and must not get into the trace. */
static bool read_symbol(const struct jvm *jvm, uint64_t symbol, char *to, size_t room)
{
	size_t size = MIN(jvm_short(jvm, symbol + jvm->vm.symbol_length), room - 1);

	if (!size || symbol % 4 ||
	    !target_read(jvm->target, symbol + jvm->vm.symbol_body, to, size))
		return false;
	to[size] = '\0';
	for (size_t i = 0; i < size; i++)
		if ((uint8_t)to[i] < ' ')
			return false;
	return true;
}

/* JDK 11 may use the lowest bit of an entry as a flag. */
static uint64_t constant_at(const struct jvm *jvm, uint64_t pool, uint64_t index)
{
	return index ? jvm_pointer(jvm, pool + jvm->vm.pool_size + 8 * index) & ~1ull : 0;
}

static enum lket_code_kind kind_of(const char *class)
{
	static const char *const packages[] = { "java.",    "javax.",  "jdk.",	 "sun.",
						"com.sun.", "kotlin.", "scala.", NULL };

	return has_any_prefix(class, packages) || strstr(class, "$$Lambda")
		       ? LKET_CODE_KIND_RUNTIME
		       : LKET_CODE_KIND_PROGRAM;
}

uint64_t jvm_name_method(const struct jvm *jvm, uint64_t method, int64_t bytecode)
{
	const struct vm_structs *vm = &jvm->vm;
	uint64_t fixed = jvm_pointer(jvm, method + vm->const_method);
	uint64_t pool = jvm_pointer(jvm, fixed + vm->constants);
	uint64_t class = jvm_pointer(jvm, pool + vm->pool_class);
	uint64_t file_index =
		jvm_short(jvm, vm->file_index != VM_MISSING ? pool + vm->file_index
							    : class + vm->file_index_in_class);
	char owner[LONGEST_FUNCTION_NAME], name[LONGEST_FUNCTION_NAME], file[LONGEST_FUNCTION_NAME];
	char whole[2 * LONGEST_FUNCTION_NAME];

	if ((method | fixed | pool | class) % 8 ||
	    !read_symbol(jvm, jvm_pointer(jvm, class + vm->class_name), owner, sizeof(owner)) ||
	    !read_symbol(jvm, constant_at(jvm, pool, jvm_short(jvm, fixed + vm->name_index)), name,
			 sizeof(name)))
		return 0;
	/* The name of a class that was made at run time ends in its address. */
	owner[strcspn(owner, "+")] = '\0';
	for (char *slash = owner; (slash = strchr(slash, '/'));)
		*slash = '.';
	snprintf(whole, sizeof(whole), "%s.%s", owner, name);
	bool has_file = read_symbol(jvm, constant_at(jvm, pool, file_index), file, sizeof(file));

	return frame_named(jvm->target->names,
			   (struct source_place){ whole, has_file ? file : NULL,
						  jvm_line_of(jvm, method, bytecode),
						  kind_of(owner) });
}
