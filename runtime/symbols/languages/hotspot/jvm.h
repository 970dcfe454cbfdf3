/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a running JVM's metadata: its methods, and the code that it has compiled them to. */
#ifndef LKET_HOTSPOT_JVM_H
#define LKET_HOTSPOT_JVM_H

#include "symbols/languages/hotspot/vm_structs.h"

#define MOST_INLINED_METHODS 32

struct jvm {
	struct target *target;
	struct vm_structs vm;
	uint32_t version; /* 0 until the JVM has started */
	uint64_t call_stub_return;
	uint64_t interpreter, interpreter_size; /* 0 until a frame has been there */
	bool has_all_points; /* the compilers record them for every instruction */
	unsigned attempts, rough_samples;
	struct map sites;
};

static inline uint64_t jvm_pointer(const struct jvm *jvm, uint64_t address)
{
	return target_pointer(jvm->target, address);
}

static inline uint64_t jvm_short(const struct jvm *jvm, uint64_t address)
{
	return target_number(jvm->target, address, sizeof(uint16_t));
}

static inline uint64_t jvm_int(const struct jvm *jvm, uint64_t address)
{
	return target_number(jvm->target, address, sizeof(uint32_t));
}

/* Reads a number of a compressed stream, and moves on. */
uint32_t jvm_read_compressed(const struct jvm *jvm, uint64_t *address);

/* The address of a method's first bytecode, and in `*size` how many there are. */
uint64_t jvm_bytecode_of(const struct jvm *jvm, uint64_t method, uint64_t *size);

/* 0 if it is not known. */
uint32_t jvm_line_of(const struct jvm *jvm, uint64_t method, int64_t wanted);

/* The frame for that bytecode of a method, or with -1 for no line. 0 if it is no method. */
uint64_t jvm_name_method(const struct jvm *jvm, uint64_t method, int64_t bytecode);

/* The piece of the code cache that has the address, or 0. */
uint64_t jvm_blob_at(const struct jvm *jvm, uint64_t address);
uint64_t jvm_code_of(const struct jvm *jvm, uint64_t blob);

/* Gives the methods at `pc` in a compiled one, innermost first, and returns their number. */
size_t jvm_name_compiled(const struct jvm *jvm, uint64_t blob, uint64_t pc, bool is_return,
			 uint64_t frames[MOST_INLINED_METHODS]);

#endif
