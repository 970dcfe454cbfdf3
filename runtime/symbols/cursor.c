/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/cursor.h"

#include "common/memory.h"

/* Where struct pt_regs has each register. */
#ifdef __aarch64__
#define IN_SAMPLE(number) (number)
#else
#define IN_SAMPLE(number) "\12\14\13\5\15\16\4\23\11\10\7\6\3\2\1\0\20"[number]
#endif

/* An address this far above the copy is not of the same stack. */
#define LARGEST_FRAME (1 << 20)

struct cursor cursor_begin(const struct stack_sample *sample)
{
	struct cursor cursor = { sample, sample->registers[SAMPLED_PC], .known = ~0ull };

	for (int number = 0; number < REGISTERS; number++)
		cursor.values[number] = sample->registers[(size_t)IN_SAMPLE(number)];
	return cursor;
}

bool cursor_read(struct cursor *cursor, uint64_t address, uint64_t *word)
{
	const struct stack_sample *sample = cursor->sample;
	uint64_t first = address - sample->base, second = address - sample->second_base;
	uint64_t offset = first < sample->size		 ? first
			  : second < sample->second_size ? sample->size + second
							 : UINT64_MAX;

	if (address % 8)
		return false;
	if (offset >= sizeof(sample->words)) {
		cursor->ran_past_copy |= MIN(first, second) < LARGEST_FRAME;
		return false;
	}
	*word = sample->words[offset / 8];
	return true;
}

bool cursor_register(const struct cursor *cursor, uint64_t number, uint64_t *value)
{
	if (number >= REGISTERS || !(cursor->known >> number & 1))
		return false;
	*value = cursor->values[number];
	return true;
}

enum step cursor_leave_frame(struct cursor *cursor, uint64_t end)
{
	struct cursor caller = { cursor->sample, .is_return = true,
				 .known = 1ull << FRAME_POINTER | 1ull << STACK_POINTER };

	if (end <= cursor->values[STACK_POINTER] ||
	    !cursor_read(cursor, end - 16, &caller.values[FRAME_POINTER]) ||
	    !cursor_read(cursor, end - 8, &caller.pc))
		return FAILED;
	caller.values[STACK_POINTER] = end;
	*cursor = caller;
	return STEPPED;
}

enum step cursor_follow_frame_pointer(struct cursor *cursor)
{
	uint64_t at;

	return cursor_register(cursor, FRAME_POINTER, &at) && at >= cursor->values[STACK_POINTER]
		       ? cursor_leave_frame(cursor, at + 16)
		       : FAILED;
}

enum step cursor_leave_leaf(struct cursor *cursor)
{
#ifdef __aarch64__
	if (cursor->is_return || !cursor_register(cursor, LINK_REGISTER, &cursor->pc))
		return FAILED;
#else
	if (!cursor_read(cursor, cursor->values[STACK_POINTER], &cursor->pc))
		return FAILED;
	cursor->values[STACK_POINTER] += 8;
#endif
	cursor->is_return = true;
	return STEPPED;
}
