/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout of a HotSpot JVM's structures, which it describes in tables for debuggers. */
#ifndef LKET_HOTSPOT_VM_STRUCTS_H
#define LKET_HOTSPOT_VM_STRUCTS_H

#include "symbols/languages/target.h"

/*
 * X(name, the types that have had it, the field). A field of "" stands for the type's size. The
 * second list has what only some versions have.
 */
/* clang-format off */
#define VM_FIELDS(X) \
	X(version, "Abstract_VM_Version", "_vm_major_version") \
	X(call_stub_return, "StubRoutines", "_call_stub_return_address") \
	X(heaps, "CodeCache", "_heaps") \
	X(array_length, "GrowableArrayBase GenericGrowableArray", "_len") \
	X(array_data, "GrowableArray<int>", "_data") \
	X(heap_memory, "CodeHeap", "_memory") \
	X(heap_segments, "CodeHeap", "_segmap") \
	X(heap_segment_shift, "CodeHeap", "_log2_segment_size") \
	X(space_low, "VirtualSpace", "_low") \
	X(space_high, "VirtualSpace", "_high") \
	X(block_size, "HeapBlock", "") \
	X(block_used, "HeapBlock::Header", "_used") \
	X(blob_name, "CodeBlob", "_name") \
	X(blob_size, "CodeBlob", "_size") \
	X(frame_size, "CodeBlob", "_frame_size") \
	X(frame_complete, "CodeBlob", "_frame_complete_offset") \
	X(compiled_method, "nmethod CompiledMethod", "_method") \
	X(compile_id, "nmethod", "_compile_id") \
	X(points, "nmethod", "_scopes_pcs_offset") \
	X(point_size, "PcDesc", "") \
	X(point_offset, "PcDesc", "_pc_offset") \
	X(point_scope, "PcDesc", "_scope_decode_offset") \
	X(const_method, "Method", "_constMethod") \
	X(const_method_size, "ConstMethod", "") \
	X(constants, "ConstMethod", "_constants") \
	X(code_size, "ConstMethod", "_code_size") \
	X(name_index, "ConstMethod", "_name_index") \
	X(pool_size, "ConstantPool", "") \
	X(pool_class, "ConstantPool", "_pool_holder") \
	X(class_name, "Klass", "_name") \
	X(symbol_length, "Symbol", "_length") \
	X(symbol_body, "Symbol", "_body")
#define VM_OPTIONAL_FIELDS(X) \
	X(flags, "ConstMethod", "_flags") \
	X(wide_flags, "ConstMethod", "_flags._flags") \
	X(file_index, "ConstantPool", "_source_file_name_index") \
	X(file_index_in_class, "InstanceKlass", "_source_file_name_index") \
	X(code_begin, "CodeBlob", "_code_begin") \
	X(code_offset, "CodeBlob", "_code_offset") \
	X(data_offset, "CodeBlob", "_data_offset") \
	X(mutable_data, "CodeBlob", "_mutable_data") \
	X(relocation_size, "CodeBlob", "_relocation_size") \
	X(metadata, "nmethod", "_metadata_offset") \
	X(points_end, "nmethod", "_dependencies_offset") \
	X(immutable_data, "nmethod", "_immutable_data") \
	X(scopes, "nmethod", "_scopes_data_offset") \
	X(scopes_begin, "CompiledMethod", "_scopes_data_begin") \
	X(options, "JVMFlag", "flags") \
	X(option_count, "JVMFlag", "numFlags") \
	X(option_size, "JVMFlag", "") \
	X(option_name, "JVMFlag", "_name") \
	X(option_value, "JVMFlag", "_addr")
/* clang-format on */

#define VM_MISSING UINT64_MAX
#define VM_MEMBER(name, types, field) uint64_t name;

/* Each is an offset, a size, or the address of a static field. */
struct vm_structs {
	VM_FIELDS(VM_MEMBER)
	VM_OPTIONAL_FIELDS(VM_MEMBER)
};

/* The addresses in libjvm.so of what describes the tables. */
struct vm_tables {
	uint64_t fields, field_stride, field_type, field_name, is_static, offset, address;
	uint64_t types, type_stride, type_name, type_size;
};

/* Whether the JVM has that boolean option on. */
bool vm_has_option(struct target *target, const struct vm_structs *vm, const char *name);

bool vm_tables_find(struct binary *binary, struct vm_tables *tables);

/* Returns whether all that every version has was found. */
bool vm_structs_read(struct target *target, const struct vm_tables *tables, struct vm_structs *vm);

#endif
