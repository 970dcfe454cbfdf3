/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the two programs for markers, functions and tracepoints are told what to record. */
#ifndef LKET_SITES_H
#define LKET_SITES_H

#include <linux/types.h>

#define MAX_SITES 1024 /* not counting returns */
#define MAX_OPEN_CALLS 65536
#define MAX_OPERANDS 52
#define OPERANDS_PER_PRESENT 8
#define NO_REGISTER 0xFFFF
#define NO_OPERAND 0xFF

/* Where a value is. `base` and `index` are offsets into the program's context. */
enum operand_place {
	PLACE_NOWHERE,
	PLACE_CONSTANT, /* `displacement` */
	PLACE_CONTEXT,	/* at `base`, plus `displacement`: a register, or a tracepoint's field */
	PLACE_MEMORY,	/* at base + (index << scale) + displacement, in user memory */
	PLACE_ARRAY,	/* `displacement` bytes from `base` on */
	PLACE_LOCATED,	/* the word at `base` has its length and its offset */
	PLACE_RELATIVE, /* the same, with an offset from the end of that word */
};

/* What is recorded of it. */
enum operand_form {
	FORM_INTEGER,
	FORM_POINTER, /* a kernel address becomes an id */
	FORM_ID,
	FORM_USER_STRING,
	FORM_KERNEL_STRING,
	FORM_BYTES,
};

struct operand {
	__s64 displacement;
	__u16 base, index;
	__u8 place, form, scale;
	__u8 size, is_signed; /* as it is read */
	__u8 width;	      /* as it is recorded */
};

/*
 * A record is the operands, each eight after a PRESENT, then the weight if there is one, then with
 * `has_stacks` the id of the kernel stack (for a tracepoint) and the user stack.
 */
struct site {
	__u64 sample_every; /* 0: record all */
	__u64 weighed;	    /* the sum of the weights so far */
	__u64 span;	    /* the same at both ends of a span, and 0 for other sites */
	__u32 function;	    /* the same at a function's entry and its returns, and 0 elsewhere */
	__u16 event;
	__u8 opens_span;
	__u8 count;
	__u8 weight, weight_factor; /* operands, or NO_OPERAND */
	__u8 has_stacks, is_machine_wide;
	__u8 has_fired;
	struct operand operands[MAX_OPERANDS];
};

#endif
