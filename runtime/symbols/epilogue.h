/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the caller of a function that has no unwind table, as most of musl's have none.
 *
 * The function's own instructions know how to get there. So they are followed from where it is to a
 * return, and only their effect on the stack is carried out. This is for x86-64. On arm64 compilers
 * keep the frame pointer.
 */
#ifndef LKET_EPILOGUE_H
#define LKET_EPILOGUE_H

#include "symbols/binary.h"
#include "symbols/cursor.h"

/* `address` is the cursor's `pc` in the binary. Declines if no return is found. */
enum step epilogue_step(struct cursor *cursor, const struct section_bytes *text, uint64_t address);

#endif
