/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Compiled Java code. For each call and each safepoint in it, the compiler has recorded a point: a
 * chain of scopes, each with a method and a bytecode, from what is inlined there outwards.
 */
#include "symbols/languages/hotspot/jvm.h"

#define MOST_HEAPS 8
#define FREE_SEGMENT 0xFF
#define MOST_HOPS 4096

struct scopes {
	size_t count;
	struct scope {
		uint64_t method;
		int64_t bytecode;
	} items[MOST_INLINED_METHODS];
};

/* Each segment of a heap has a byte that says how many to go back towards the start of its block.
 */
static uint64_t blob_in_heap(const struct jvm *jvm, uint64_t heap, uint64_t address)
{
	const struct vm_structs *vm = &jvm->vm;
	uint64_t low = jvm_pointer(jvm, heap + vm->heap_memory + vm->space_low);
	uint64_t segments = jvm_pointer(jvm, heap + vm->heap_segments + vm->space_low);
	uint64_t shift = jvm_int(jvm, heap + vm->heap_segment_shift) % 32;
	uint64_t index = (address - low) >> shift, back = FREE_SEGMENT;

	if (address < low || address >= jvm_pointer(jvm, heap + vm->heap_memory + vm->space_high))
		return 0;
	for (int hops = 0; hops < MOST_HOPS; hops++, index -= back)
		if (!(back = target_number(jvm->target, segments + index, 1)) ||
		    back == FREE_SEGMENT)
			break;
	uint64_t block = low + (index << shift), blob = block + vm->block_size;

	return !back && target_number(jvm->target, block + vm->block_used, 1) &&
			       address - blob < jvm_int(jvm, blob + vm->blob_size)
		       ? blob
		       : 0;
}

uint64_t jvm_blob_at(const struct jvm *jvm, uint64_t address)
{
	uint64_t array = jvm_pointer(jvm, jvm->vm.heaps), blob = 0;
	uint64_t count = MIN(jvm_int(jvm, array + jvm->vm.array_length), MOST_HEAPS);
	uint64_t heaps = jvm_pointer(jvm, array + jvm->vm.array_data);

	for (uint64_t i = 0; i < count && !blob; i++)
		blob = blob_in_heap(jvm, jvm_pointer(jvm, heaps + 8 * i), address);
	return blob;
}

uint64_t jvm_code_of(const struct jvm *jvm, uint64_t blob)
{
	return jvm->vm.code_begin != VM_MISSING ? jvm_pointer(jvm, blob + jvm->vm.code_begin)
						: blob + jvm_int(jvm, blob + jvm->vm.code_offset);
}

/* JDK 23 and 25 each moved some of these out of the code cache. */
struct debug_tables {
	uint64_t points, point_count, scopes, methods;
};

static struct debug_tables tables_of(const struct jvm *jvm, uint64_t blob)
{
	const struct vm_structs *vm = &jvm->vm;
	bool has_moved = vm->immutable_data != VM_MISSING;
	uint64_t base = has_moved ? jvm_pointer(jvm, blob + vm->immutable_data) : blob;
	uint64_t start = jvm_int(jvm, blob + vm->points);
	uint64_t end = jvm_int(jvm, blob + (has_moved ? vm->scopes : vm->points_end));
	struct debug_tables tables = { base + start,
				       end > start ? (end - start) / MAX(vm->point_size, 1) : 0 };

	tables.scopes = has_moved ? base + end : jvm_pointer(jvm, blob + vm->scopes_begin);
	if (vm->mutable_data != VM_MISSING)
		tables.methods = jvm_pointer(jvm, blob + vm->mutable_data) +
				 jvm_int(jvm, blob + vm->relocation_size);
	else if (has_moved)
		tables.methods = blob + jvm_int(jvm, blob + vm->data_offset) +
				 jvm_short(jvm, blob + vm->metadata);
	else
		tables.methods = blob + jvm_int(jvm, blob + vm->metadata);
	return tables;
}

static int64_t offset_of_point(const struct jvm *jvm, const struct debug_tables *tables,
			       uint64_t index)
{
	return (int32_t)jvm_int(jvm,
				tables->points + index * jvm->vm.point_size + jvm->vm.point_offset);
}

/* They are left empty unless they end in the method that was compiled. */
static struct scopes scopes_of_point(const struct jvm *jvm, const struct debug_tables *tables,
				     uint64_t index, uint64_t outermost)
{
	uint64_t offset = index < tables->point_count
				  ? jvm_int(jvm, tables->points + index * jvm->vm.point_size +
							 jvm->vm.point_scope)
				  : 0;
	struct scopes scopes = { 0 };

	while (offset && scopes.count < MOST_INLINED_METHODS) {
		uint64_t at = tables->scopes + offset;
		struct scope *scope = &scopes.items[scopes.count++];

		offset = jvm_read_compressed(jvm, &at);
		scope->method = jvm_pointer(jvm, tables->methods +
							 8ull * jvm_read_compressed(jvm, &at) - 8);
		/* It is stored plus 1, so that 0 can stand for the method's entry. */
		scope->bytecode = jvm_read_compressed(jvm, &at);
		scope->bytecode -= scope->bytecode > 0;
	}
	if (offset || !scopes.count || scopes.items[scopes.count - 1].method != outermost)
		scopes.count = 0;
	return scopes;
}

/* Whether the instruction reads the page by which a loop is stopped for a safepoint. */
static bool is_poll(const struct jvm *jvm, uint64_t address)
{
	uint64_t code = jvm_int(jvm, address);

#ifdef __aarch64__
	return (code & 0xFFFFFC1F) == 0xB940001F; /* ldr wzr, [register] */
#else
	code >>= (code & 0xFF) == 0x41 ? 8 : 0;
	return (code & 0xF8FF) == 0x0085; /* test [register], eax */
#endif
}

/* Leaves in `next` only what the point before it agrees with. */
static void keep_common(const struct jvm *jvm, struct scopes *next, const struct scopes *previous)
{
	size_t common = 0;

	while (common < MIN(next->count, previous->count)) {
		struct scope *own = &next->items[next->count - 1 - common];
		const struct scope *other = &previous->items[previous->count - 1 - common];

		if (own->method != other->method)
			break;
		common++;
		if (own->bytecode != other->bytecode) {
			if (jvm_line_of(jvm, own->method, own->bytecode) !=
			    jvm_line_of(jvm, own->method, other->bytecode))
				own->bytecode = -1;
			break;
		}
	}
	for (size_t i = 0; i < common; i++)
		next->items[i] = next->items[next->count - common + i];
	next->count = common;
}

/*
 * Running code lies between two points. Where they are recorded for all instructions, the next is
 * its own. If the next is the poll that closes a loop, the code is in that loop. Otherwise only
 * what holds for both points is certain.
 */
size_t jvm_name_compiled(const struct jvm *jvm, uint64_t blob, uint64_t pc, bool is_return,
			 uint64_t frames[MOST_INLINED_METHODS])
{
	uint64_t method = jvm_pointer(jvm, blob + jvm->vm.compiled_method);
	struct debug_tables tables = tables_of(jvm, blob);
	uint64_t code = jvm_code_of(jvm, blob), low = 0, high = tables.point_count;

	bool is_exact = !is_return && jvm->has_all_points;

	while (low < high) {
		if (offset_of_point(jvm, &tables, (low + high) / 2) <
		    (int64_t)(pc - code + is_exact))
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	}
	struct scopes scopes = scopes_of_point(jvm, &tables, low, method);
	uint64_t next = code + (uint64_t)offset_of_point(jvm, &tables, low);

	if (is_return ? next != pc : !is_exact && !is_poll(jvm, next)) {
		struct scopes previous = scopes_of_point(jvm, &tables, low - 1, method);

		keep_common(jvm, &scopes, &previous);
	}
	if (!scopes.count)
		scopes = (struct scopes){ 1, { { method, -1 } } };
	for (size_t i = 0; i < scopes.count; i++)
		if (!(frames[i] = jvm_name_method(jvm, scopes.items[i].method,
						  scopes.items[i].bytecode)))
			return 0;
	return scopes.count;
}
