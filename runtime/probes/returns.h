/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the instructions at which a call of a function returns.
 *
 * The kernel's own return probes replace the return address on the stack, which ends a program
 * that throws an exception, and misleads any that looks at its stack. A probe on the instruction
 * changes nothing. After a tail call, that instruction is in another function or another library.
 */
#ifndef LKET_PROBE_RETURNS_H
#define LKET_PROBE_RETURNS_H

#include "probes/libraries.h"

struct code_address {
	struct binary *binary;
	uint64_t address;
};

typedef VECTOR(struct code_address) place_list;

struct returns {
	place_list places;
	unsigned reach; /* the functions that it can end in; more than for any that it tail-calls */
};

/* `libraries` are searched for functions of other files. */
struct returns returns_find(struct code_address function, const struct binaries *libraries);

#endif
