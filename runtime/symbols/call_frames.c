/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/call_frames.h"

#include <dwarf.h>
#include <stdlib.h>

#define EXPRESSION_DEPTH 8

/* Returns whether the operation gives a value and takes none. */
static bool push_value(const struct cursor *cursor, const Dwarf_Op *op, uint64_t cfa,
		       uint64_t *value)
{
	bool is_relative = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;

	*value = op->atom == DW_OP_call_frame_cfa ? cfa : (uint64_t)op->atom - DW_OP_lit0;
	if (op->atom == DW_OP_call_frame_cfa || (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31))
		return true;
	if ((!is_relative && op->atom != DW_OP_bregx) ||
	    !cursor_register(cursor, is_relative ? (uint64_t)op->atom - DW_OP_breg0 : op->number,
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
			 !cursor_read(cursor, stack[depth - 1], &stack[depth - 1]))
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
		return cursor_register(cursor, (uint64_t)number, value);
	if (ops->atom == DW_OP_regx)
		return cursor_register(cursor, ops->number, value);
	if (ops[count - 1].atom == DW_OP_stack_value)
		return evaluate(cursor, ops, count - 1, cfa, value);
	return evaluate(cursor, ops, count, cfa, value) && cursor_read(cursor, *value, value);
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

enum step call_frames_step(struct cursor *cursor, struct binary *binary, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *rules = binary_frame_at(binary, address);

	return rules ? step_by_table(cursor, rules) : DECLINED;
}
