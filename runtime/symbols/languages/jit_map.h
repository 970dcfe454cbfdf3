/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The names that a JIT compiler writes for perf: /tmp/perf-PID.map, or the jitdump file that the
 * process has mapped. Both are looked for in the process's own root, and are read as they grow.
 */
#ifndef LKET_JIT_MAP_H
#define LKET_JIT_MAP_H

#include "symbols/languages/target.h"

struct jit_line {
	uint32_t offset, line;
};

struct jit_code {
	uint64_t start, size;
	uint64_t time; /* 0 in a perf map */
	char *name;
	char *file; /* NULL unless a jitdump gave lines */
	VECTOR(struct jit_line) lines;
};

/* Whether the process writes either. */
bool jit_map_exists(struct target *target);

/* The latest code in a perf map that has the address, or NULL. */
const struct jit_code *jit_map_find(struct target *target, uint64_t address);

/* The frame for an address, or 0 if the process writes no map. It may only be named later. */
uint64_t jit_map_frame(struct target *target, uint64_t address);

/* Names the frames whose code has been written by now. `is_last` names all that it can. */
void jit_map_catch_up(struct target *target, bool is_last);
void jit_map_destroy(struct target *target);

#endif
