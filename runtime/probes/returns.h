/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the instructions at which a call of a function returns.
 *
 * The kernel's uretprobes replace the return address on the stack, which kills a program that
 * throws an exception, and misleads any that looks at its stack. An ordinary uprobe on each return
 * instruction changes nothing. To find those, the function is decoded from start to end. A jump out
 * of it is a tail call or leads to a part that the compiler has moved, so its target is decoded in
 * the same way, through the PLT into other libraries if need be.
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
	/* How many functions it can end in, which is more than for any that it tail-calls. */
	unsigned reach;
};

/* `libraries` are searched for functions of other files. */
struct returns returns_find(struct code_address function, const struct binaries *libraries);

#endif
