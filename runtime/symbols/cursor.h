/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A place in a copied stack: the registers as they were in one frame. */
#ifndef LKET_CURSOR_H
#define LKET_CURSOR_H

#include <stdbool.h>
#include <stdint.h>

#include "bpf/samples.h"

/* DWARF's numbers for the registers. */
#ifdef __aarch64__
#define FRAME_POINTER 29
#define LINK_REGISTER 30
#define STACK_POINTER 31
#define REGISTERS 32
#else
#define FRAME_POINTER 6
#define STACK_POINTER 7
#define REGISTERS 17
#endif

struct cursor {
	const struct stack_sample *sample;
	uint64_t pc, values[REGISTERS];
	uint64_t known;	    /* a bit for each */
	bool is_return;	    /* `pc` follows a call, and is not where the thread was stopped */
	bool ran_past_copy; /* a word beyond the copy was needed */
};

enum step {
	STEPPED,
	OUTERMOST,
	FAILED,
	DECLINED, /* the frame is not of the kind that was asked about */
};

/* At the place where the thread was stopped. */
struct cursor cursor_begin(const struct stack_sample *sample);

bool cursor_read(struct cursor *cursor, uint64_t address, uint64_t *word);
bool cursor_register(const struct cursor *cursor, uint64_t number, uint64_t *value);

/* The address whose function is the frame's. A call may be the last instruction of its line. */
static inline uint64_t cursor_address(const struct cursor *cursor)
{
	return CODE_ADDRESS(cursor->pc) - cursor->is_return;
}

/* Each of these moves to the caller. This one is for a frame that ends at `end` as usual. */
enum step cursor_leave_frame(struct cursor *cursor, uint64_t end);
enum step cursor_follow_frame_pointer(struct cursor *cursor);

/* For a function that has put nothing on the stack. */
enum step cursor_leave_leaf(struct cursor *cursor);

#endif
