/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A minimal instruction decoder for x86-64 and arm64.
 *
 * To find where a function returns (see returns.h), it is enough to know each instruction's length,
 * whether it is a return or a jump, and where a jump leads. On x86-64 the length comes from tables
 * of what follows each opcode. On arm64 every instruction has four bytes, and a few bit patterns
 * identify the branches. A "slot" is an entry of the global offset table, through which code jumps
 * to a function of another library.
 */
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

/* The GOT slot through which a PLT stub jumps, or 0 if the code is not such a stub. */
uint64_t slot_of_stub(const uint8_t *code, size_t size, uint64_t address);

#endif
