/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/unwind.h"

#include <dwarf.h>
#include <stdlib.h>

/* DWARF's numbers for the registers, and where struct pt_regs has each. */
#ifdef __aarch64__
#define FRAME_POINTER 29
#define STACK_POINTER 31
#define REGISTERS 32
#define IN_SAMPLE(number) (number)
#define IS_32_BIT(sample) ((sample)->registers[33] & 0x10) /* PSR_MODE32_BIT */
#else
#define FRAME_POINTER 6
#define STACK_POINTER 7
#define REGISTERS 17
#define IN_SAMPLE(number) "\12\14\13\5\15\16\4\23\11\10\7\6\3\2\1\0\20"[number]
#define IS_32_BIT(sample) ((uint16_t)(sample)->registers[17] == 0x23) /* __USER32_CS */
#endif

#define EXPRESSION_DEPTH 8

/* The registers as they were in one frame. */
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
};

static bool read_word(struct cursor *cursor, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - cursor->sample->base;

	if (offset % 8 || offset >= MIN(cursor->sample->size, sizeof(cursor->sample->words))) {
		cursor->ran_past_copy |= offset % 8 == 0 && address > cursor->sample->base;
		return false;
	}
	*word = cursor->sample->words[offset / 8];
	return true;
}

static bool read_register(const struct cursor *cursor, uint64_t number, uint64_t *value)
{
	if (number >= REGISTERS || !(cursor->known >> number & 1))
		return false;
	*value = cursor->values[number];
	return true;
}

/* Returns whether the operation gives a value and takes none. */
static bool push_value(const struct cursor *cursor, const Dwarf_Op *op, uint64_t cfa,
		       uint64_t *value)
{
	bool is_relative = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;

	*value = op->atom == DW_OP_call_frame_cfa ? cfa : (uint64_t)op->atom - DW_OP_lit0;
	if (op->atom == DW_OP_call_frame_cfa || (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31))
		return true;
	if ((!is_relative && op->atom != DW_OP_bregx) ||
	    !read_register(cursor, is_relative ? (uint64_t)op->atom - DW_OP_breg0 : op->number,
			   value))
		return false;
	*value += is_relative ? op->number : op->number2;
	return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = *left >= right;
		return true;
	default:
		return false;
	}
}

/* Evaluates a DWARF expression. It supports only the few operations found in unwind tables. */
static bool evaluate(struct cursor *cursor, const Dwarf_Op *ops, size_t count, uint64_t cfa,
		     uint64_t *result)
{
	uint64_t stack[EXPRESSION_DEPTH + 1];
	size_t depth = 0;

	for (const Dwarf_Op *op = ops; op < ops + count && depth < EXPRESSION_DEPTH; op++) {
		if (push_value(cursor, op, cfa, &stack[depth]))
			depth++;
		else if (depth && op->atom == DW_OP_plus_uconst)
			stack[depth - 1] += op->number;
		else if (depth > 1 && combine(op->atom, &stack[depth - 2], stack[depth - 1]))
			depth--;
		else if (!depth || op->atom != DW_OP_deref ||
			 !read_word(cursor, stack[depth - 1], &stack[depth - 1]))
			return false;
	}
	*result = depth ? stack[depth - 1] : 0;
	return depth && depth < EXPRESSION_DEPTH;
}

/* What the register held in the caller. Sets `*is_undefined` if the table says that it is gone. */
static bool recover(struct cursor *cursor, Dwarf_Frame *frame, int number, uint64_t cfa,
		    uint64_t *value, bool *is_undefined)
{
	Dwarf_Op ops_memory[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, ops_memory, &ops, &count))
		return false;
	*is_undefined = !count && ops;
	/*
	 * With no rule, assume that the register is unchanged. libdw's defaults mark some
	 * callee-saved registers as undefined.
	 */
	if (!count)
		return read_register(cursor, (uint64_t)number, value);
	if (ops->atom == DW_OP_regx)
		return read_register(cursor, ops->number, value);
	if (ops[count - 1].atom == DW_OP_stack_value)
		return evaluate(cursor, ops, count - 1, cfa, value);
	return evaluate(cursor, ops, count, cfa, value) && read_word(cursor, *value, value);
}

static enum step step_by_table(struct cursor *cursor, Dwarf_Frame *frame)
{
	struct cursor caller = { cursor->sample };
	bool is_signal = false, is_undefined = false;
	int link = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	Dwarf_Op *ops;
	uint64_t cfa;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !evaluate(cursor, ops, count, 0, &cfa))
		return FAILED;
	bool has_caller = recover(cursor, frame, link, cfa, &caller.pc, &is_undefined);

	if (is_undefined || !has_caller)
		return is_undefined ? OUTERMOST : FAILED;
	for (int number = 0; number < REGISTERS; number++)
		caller.known |= (uint64_t)recover(cursor, frame, number, cfa,
						  &caller.values[number], &is_undefined)
				<< number;
	if (!is_signal)
		caller.values[STACK_POINTER] = cfa;
	caller.known |= 1ull << STACK_POINTER;
	caller.is_return = !is_signal;
	if (caller.pc == cursor->pc && cfa == cursor->values[STACK_POINTER])
		return FAILED;
	*cursor = caller;
	return STEPPED;
}

/* For code that has no table, as a JIT compiler's. */
static enum step step_by_frame_pointer(struct cursor *cursor)
{
	struct cursor caller = { cursor->sample, .is_return = true,
				 .known = 1ull << FRAME_POINTER | 1ull << STACK_POINTER };
	uint64_t at;

	if (!read_register(cursor, FRAME_POINTER, &at) || at < cursor->values[STACK_POINTER] ||
	    !read_word(cursor, at, &caller.values[FRAME_POINTER]) ||
	    !read_word(cursor, at + 8, &caller.pc))
		return FAILED;
	caller.values[STACK_POINTER] = at + 16;
	*cursor = caller;
	return STEPPED;
}

size_t unwind(const struct stack_sample *sample, place_finder *find, void *context,
	      uint64_t frames[DEEPEST_STACK])
{
	struct cursor cursor = { sample, sample->registers[SAMPLED_PC], .known = ~0ull };
	bool was_guessed = false;
	size_t count = 0, probes = 0;

	for (int number = 0; number < REGISTERS; number++)
		cursor.values[number] = sample->registers[(size_t)IN_SAMPLE(number)];
	while (count < DEEPEST_STACK - 2) {
		/*
		 * A uretprobe has replaced this return address with its trampoline, so use the
		 * original. After a tail call, that may be the trampoline again.
		 */
		while (sample->trampoline && cursor.pc == sample->trampoline &&
		       probes < SAMPLE_DISPLACED)
			cursor.pc = sample->displaced[probes++];
		/* A call may be the last instruction of its function, or of its line. */
		struct code_place place = find(context, CODE_ADDRESS(cursor.pc) - cursor.is_return);

		if (!place.frame)
			break;
		frames[count++] = place.frame;
		if (IS_32_BIT(sample))
			break;
		AUTO_FREE Dwarf_Frame *rules =
			place.file
				? binary_frame_at(place.file,
						  binary_address_of(place.file,
								    LKET_FRAME_OFFSET(place.frame)))
				: NULL;
		enum step step =
			rules ? step_by_table(&cursor, rules) : step_by_frame_pointer(&cursor);

		if (step == OUTERMOST)
			return count;
		if (step == FAILED)
			break;
		if (!rules && !was_guessed)
			frames[count++] = LKET_FRAME_GUESSED;
		was_guessed = !rules;
	}
	frames[count] = cursor.ran_past_copy || count >= DEEPEST_STACK - 2 ? LKET_FRAME_TOO_DEEP
									   : LKET_FRAME_UNKNOWN;
	return count + 1;
}
