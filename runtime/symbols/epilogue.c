/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/epilogue.h"

#include <string.h>

#include "symbols/instructions.h"

#ifdef __x86_64__
#define MOST_INSTRUCTIONS 2048
#define MOST_BRANCHES 64

/* One way through the function. */
struct path {
	uint64_t address;
	unsigned calls;
	struct cursor cursor;
};

struct search {
	const struct cursor *start;
	struct path pending[MOST_BRANCHES];
	size_t pending_count;
	struct map seen;
};

/* DWARF's number for each register, by its number in an instruction. */
static const uint8_t in_dwarf[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

static int64_t signed_at(const uint8_t *bytes, bool is_long)
{
	int32_t value = (*bytes ^ 0x80) - 0x80;

	if (is_long)
		memcpy(&value, bytes, sizeof(value));
	return value;
}

static void set(struct cursor *cursor, int number, bool is_known, uint64_t value)
{
	cursor->values[number] = value;
	cursor->known = (cursor->known & ~(1ull << number)) | (uint64_t)is_known << number;
}

static void move(struct cursor *cursor, int to, int from, int64_t offset)
{
	set(cursor, to, cursor->known >> from & 1, cursor->values[from] + (uint64_t)offset);
}

/* What lies below the first stack pointer is still to be pushed, so the register has it now. */
static void pop(const struct search *search, struct cursor *cursor, int number)
{
	uint64_t at = cursor->values[STACK_POINTER], value = 0;
	bool is_known = at < search->start->values[STACK_POINTER]
				? cursor_register(search->start, (uint64_t)number, &value)
				: cursor_read(cursor, at, &value);

	set(cursor, number, is_known, value);
	cursor->values[STACK_POINTER] = at + 8;
}

/* For an instruction with 64-bit operands. `code` is its opcode and what follows. */
static void change_pointers(struct cursor *cursor, const uint8_t *code, uint8_t prefix)
{
	bool is_plain = prefix == 0x48, has_number = *code == 0x81 || *code == 0x83;
	int64_t number = signed_at(code + 2, has_number ? *code == 0x81 : code[1] & 0x80);
	bool writes_first = !(prefix & 1) && (code[1] & 0xC7) == 0xC4;
	bool writes_second = !(prefix & 4) && (code[1] & 0x38) == 0x20;

	if (has_number && writes_first && (code[1] == 0xC4 || code[1] == 0xEC))
		cursor->values[STACK_POINTER] += (uint64_t)(code[1] == 0xC4 ? number : -number);
	else if (has_number && writes_first && code[1] == 0xE4)
		cursor->values[STACK_POINTER] &= (uint64_t)number;
	else if (is_plain && *code == 0x89 && code[1] == 0xE5)
		move(cursor, FRAME_POINTER, STACK_POINTER, 0);
	else if (is_plain && *code == 0x89 && code[1] == 0xEC)
		move(cursor, STACK_POINTER, FRAME_POINTER, 0);
	else if (is_plain && *code == 0x8D && (code[1] == 0x65 || code[1] == 0xA5))
		move(cursor, STACK_POINTER, FRAME_POINTER, number);
	else if (((*code == 0x89 || *code == 0x01 || *code == 0x29) && writes_first) ||
		 ((*code == 0x8B || *code == 0x8D) && writes_second))
		set(cursor, STACK_POINTER, false, 0);
}

/* Returns false if nothing follows the instruction. */
static bool execute(const struct search *search, struct path *path, const uint8_t *code)
{
	uint8_t prefix = *code >> 4 == 4 ? *code++ : 0, operation = code[1] >> 3 & 7;
	struct cursor *cursor = &path->cursor;

	if (*code >> 3 == 0x50 >> 3 || *code == 0x68 || *code == 0x6A ||
	    (*code == 0xFF && operation == 6)) {
		cursor->values[STACK_POINTER] -= 8;
	} else if (*code >> 3 == 0x58 >> 3) {
		pop(search, cursor, in_dwarf[(prefix & 1) << 3 | (*code & 7)]);
	} else if (*code == 0xC9) {
		move(cursor, STACK_POINTER, FRAME_POINTER, 0);
		pop(search, cursor, FRAME_POINTER);
	} else if (*code == 0xE8 || (*code == 0xFF && operation == 2)) {
		path->calls++;
	} else if (prefix & 8) {
		change_pointers(cursor, code, prefix);
	}
	return *code != 0xF4 && *code != 0xCC && !(*code == 0x0F && code[1] == 0x0B) &&
	       !(*code == 0xFF && operation == 4) && !(*code == 0x3E && code[1] == 0xFF);
}

/*
 * After a call that never returns, the path runs on into the next function. The stack is aligned at
 * a call and not at a return, which gives that away.
 */
static bool can_return(const struct search *search, const struct cursor *cursor)
{
	uint64_t at;

	return cursor_register(cursor, STACK_POINTER, &at) && at % 16 == 8 &&
	       at >= search->start->values[STACK_POINTER];
}

/* Follows the path until it returns, ends, or makes a call. */
static bool follow(struct search *search, const struct section_bytes *text, struct path *path)
{
	for (unsigned calls = path->calls; search->seen.count < MOST_INSTRUCTIONS;) {
		uint64_t offset = path->address - text->address;
		uint8_t code[16] = { 0 };
		struct instruction it;

		if (offset >= text->size || map_put(&search->seen, path->address, search) ||
		    !instruction_decode(text->bytes + offset, text->size - offset, path->address,
					&it))
			return false;
		if (it.kind == INSTRUCTION_RETURN || it.kind == INSTRUCTION_JUMP_BY_SLOT)
			return can_return(search, &path->cursor);
		if (!execute(search, path, memcpy(code, text->bytes + offset, it.size)))
			return false;
		path->address =
			*code == 0xE9 || *code == 0xEB ? it.target : path->address + it.size;
		bool branches = it.kind == INSTRUCTION_JUMP && path->address != it.target;

		if ((branches || path->calls > calls) && search->pending_count < MOST_BRANCHES) {
			search->pending[search->pending_count] = *path;
			search->pending[search->pending_count++].address =
				branches ? it.target : path->address;
		}
		if (path->calls > calls)
			return false;
	}
	return false;
}

enum step epilogue_step(struct cursor *cursor, const struct section_bytes *text, uint64_t address)
{
	struct search search = { cursor, { { address, 0, *cursor } }, 1 };
	struct path path;
	bool has_returned = false;

	/* Paths with few calls come first, as any call may be one that never returns. */
	while (search.pending_count && !has_returned) {
		struct path *best = search.pending;

		for (size_t i = 1; i < search.pending_count; i++)
			best = search.pending[i].calls < best->calls ? &search.pending[i] : best;
		path = *best;
		*best = search.pending[--search.pending_count];
		has_returned = follow(&search, text, &path);
	}
	map_free(&search.seen, NULL);
	if (!has_returned)
		return DECLINED;
	*cursor = path.cursor;
	return cursor_leave_leaf(cursor);
}
#else
enum step epilogue_step(struct cursor *cursor, const struct section_bytes *text, uint64_t address)
{
	return DECLINED;
}
#endif
