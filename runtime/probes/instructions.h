/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decodes as much of a machine instruction as it takes to see where a function is left. */
#ifndef LKET_INSTRUCTIONS_H
#define LKET_INSTRUCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_RETURN,
	INSTRUCTION_JUMP,	  /* to `target`, perhaps on a condition */
	INSTRUCTION_JUMP_BY_SLOT, /* to the address that is stored at `target` */
};

struct instruction {
	enum instruction_kind kind;
	uint64_t size, target;
};

/* `size` is what is left of the code. Returns false if those bytes are no instruction. */
bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
			struct instruction *instruction);

/* The slot that a stub of the procedure linkage table jumps by, or 0 if this is no such stub. */
uint64_t slot_of_stub(const uint8_t *code, size_t size, uint64_t address);

#endif
