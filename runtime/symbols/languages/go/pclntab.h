/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The table that every Go program has for its own stack traces, and that stripping leaves. It gives
 * each function's name and, for each instruction, its line, what is inlined there, and the size of
 * the frame. This reads the formats of Go 1.18 and later.
 */
#ifndef LKET_GO_PCLNTAB_H
#define LKET_GO_PCLNTAB_H

#include "symbols/binary.h"

struct go_table {
	struct section_bytes all, names, units, files, values, functions;
	struct section_bytes function_data; /* empty if it was not found */
	uint64_t text, count;
	uint8_t quantum;
	bool is_from_1_20;
};

struct go_function {
	const struct go_table *table;
	uint64_t entry, offset;
};

enum {
	GO_IS_OUTERMOST = 1,
	GO_SWITCHES_STACKS = 2,
};

/* What an instruction is in the source. */
struct go_place {
	const char *function, *file; /* the latter may be NULL */
	uint32_t line;
	uint64_t call; /* if that function is inlined: an address that stands for its call */
};

bool go_table_read(struct binary *binary, struct go_table *table);
bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function);
const char *go_function_name(const struct go_function *function);
uint8_t go_function_flags(const struct go_function *function);

/* How far the stack pointer has moved since the function's entry, or -1. */
int64_t go_frame_size(const struct go_function *function, uint64_t address);
struct go_place go_place_at(const struct go_function *function, uint64_t address);

#endif
