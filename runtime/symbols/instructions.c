/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/instructions.h"

#include <string.h>

#if defined(__x86_64__) && !defined(DECODES_ARM64)
/*
 * Debian's disassemblers either cannot be linked into a program that is to be copied elsewhere, or
 * get some lengths wrong. What follows each opcode, after the maps of Intel's manual, volume 2:
 *
 *   .  nothing      b  1 byte       w  2 bytes     e  3 bytes      r  4 bytes
 *   z  4 bytes, or 2 after the prefix 66           v  the same, or 8 after REX.W
 *   m  ModRM        M  that and b   Z  that and z  t, T  as M and Z for `test`, and else as m
 *   o  an address   p  a prefix     x  not known
 */
/* clang-format off */
static const char one_byte_map[] =
	"mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
	"pppppppppppppppp" "................" "xxxmppppzZbM...." "bbbbbbbbbbbbbbbb"
	"MZxMmmmmmmmmmmmm" "..........x....." "oooo....bz......" "bbbbbbbbvvvvvvvv"
	"MMw.xxMZe.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbrrxb...." "p.pp..tT......mm";
static const char map_0f[] =
	"mmmmx.....x.xm.M" "mmmmmmmmmmmmmmmm" "xxxxxxxxmmmmmmmm" "......x.xxxxxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "MMMMmmm.mmmmmmmm"
	"rrrrrrrrrrrrrrrr" "mmmmmmmmmmmmmmmm" "...mMmmm...mMmmm" "mmmmmmmmmmMmmmmm"
	"mmMmMMMm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

#define LONGEST 15

struct opcode {
	int map; /* 0 for one byte; 1, 2 and 3 after 0F, 0F 38 and 0F 3A */
	uint8_t byte;
	char form;
	const uint8_t *end;
};

static struct opcode read_opcode(const uint8_t *at)
{
	int map = 0, vex = *at == 0xC5 ? 2 : *at == 0xC4 ? 3 : *at == 0x62 ? 4 : 0;

	if (vex)
		map = vex == 2 ? 1 : at[1] & (vex == 3 ? 31 : 15);
	else if (*at == 0x0F)
		map = at[1] == 0x38 ? 2 : at[1] == 0x3A ? 3 : 1;
	at += vex ? vex : map > 1 ? 2 : map;
	const char *form = map == 1 ? &map_0f[*at] : map < 7 ? &"x.mMxmm"[map] : "x";

	if (!vex && !map)
		form = &one_byte_map[*at];
	/* AMD has instructions of other lengths under these two. */
	if (!vex && (map ? map == 1 && *at == 0x78 : *at == 0x8F && at[1] & 0x38))
		form = "x";
	return (struct opcode){ map, *at, *form, at + 1 };
}

/* The size of a ModRM byte with the SIB byte and the displacement that it calls for. */
static size_t size_of_modrm(const uint8_t *modrm)
{
	int mode = *modrm >> 6;
	bool has_index = (*modrm & 7) == 4, has_no_base = (modrm[has_index] & 7) == 5;

	return mode == 3 ? 1 : 1u + has_index + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

static size_t size_of_immediate(struct opcode opcode, size_t operand_size, size_t address_size)
{
	if (strchr("tT", opcode.form) && *opcode.end & 0x30)
		return 0;
	if (strchr("zZT", opcode.form))
		return operand_size == 2 ? 2 : 4;
	if (strchr("vo", opcode.form))
		return opcode.form == 'v' ? operand_size : address_size;
	const char *fixed = "bwer", *found = strchr(fixed, opcode.form);

	return found ? (size_t)(found - fixed) + 1 : strchr("Mt", opcode.form) != NULL;
}

static enum instruction_kind kind_of(struct opcode opcode)
{
	uint8_t byte = opcode.byte;

	if (opcode.map)
		return opcode.form == 'r' ? INSTRUCTION_JUMP : INSTRUCTION_OTHER;
	if (byte == 0xFF && *opcode.end == 0x25)
		return INSTRUCTION_JUMP_BY_SLOT;
	if (byte >> 4 == 7 || byte >> 2 == 0xE0 >> 2 || byte == 0xE9 || byte == 0xEB)
		return INSTRUCTION_JUMP;
	return byte == 0xC3 || byte == 0xC2 ? INSTRUCTION_RETURN : INSTRUCTION_OTHER;
}

bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
			struct instruction *instruction)
{
	uint8_t bytes[2 * LONGEST] = { 0 };
	const uint8_t *at = memcpy(bytes, code, size < LONGEST ? size : LONGEST);
	size_t operand_size = 4, address_size = 8;
	int32_t distance;

	for (; one_byte_map[*at] == 'p'; at++) {
		operand_size = *at == 0x66 ? 2 : operand_size;
		address_size = *at == 0x67 ? 4 : address_size;
	}
	operand_size = at > bytes && at[-1] >> 3 == 0x48 >> 3 ? 8 : operand_size;
	struct opcode opcode = read_opcode(at);
	const uint8_t *end = opcode.end + size_of_immediate(opcode, operand_size, address_size) +
			     (strchr("mMZtT", opcode.form) ? size_of_modrm(opcode.end) : 0);

	*instruction = (struct instruction){ kind_of(opcode), (uint64_t)(end - bytes) };
	if (opcode.form == 'x' || instruction->size > size || instruction->size > LONGEST)
		return false;
	if (instruction->kind < INSTRUCTION_JUMP)
		return true;
	if (opcode.form == 'b')
		distance = (end[-1] ^ 0x80) - 0x80;
	else
		memcpy(&distance, end - sizeof(distance), sizeof(distance));
	instruction->target = address + instruction->size + (uint64_t)distance;
	return true;
}

#define LANDING_PAD 0xFA1E0FF3 /* endbr64 */
#else
static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return word;
}

/* The signed number in that many bits, from bit `lowest` on. */
static uint64_t bits_of(uint32_t word, int lowest, int count)
{
	return (uint64_t)((int64_t)((uint64_t)word << (64 - lowest - count)) >> (64 - count));
}

/* The slot of `adrp A, PAGE`, `ldr B, [A, OFFSET]` and `br B`, with little between them; or 0. */
static uint64_t slot_from(const uint8_t *code, size_t size, uint64_t address)
{
	uint32_t page = word_at(code), load = 0;

	for (size_t at = 4; (page & 0x9F000000) == 0x90000000 && at < 32 && at + 4 <= size;
	     at += 4) {
		uint32_t word = word_at(code + at);

		if (!load && (word & 0xFFC003E0) == (0xF9400000 | (page & 31) << 5))
			load = word;
		else if (load && word == (0xD61F0000 | (load & 31) << 5))
			return ((address >> 12) + (bits_of(page, 5, 19) << 2 | (page >> 29 & 3))) *
				       4096 +
			       8ull * (load >> 10 & 0xFFF);
	}
	return 0;
}

bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
			struct instruction *instruction)
{
	static const struct {
		uint32_t mask, value;
		int lowest, count; /* the bits of the distance, in instructions */
	} jumps[] = {
		{ 0xFC000000, 0x14000000, 0, 26 }, /* b */
		{ 0xFF000000, 0x54000000, 5, 19 }, /* b.cond */
		{ 0x7E000000, 0x34000000, 5, 19 }, /* cbz and cbnz */
		{ 0x7E000000, 0x36000000, 5, 14 }, /* tbz and tbnz */
	};

	if (size < 4)
		return false;
	uint32_t word = word_at(code);

	*instruction = (struct instruction){ .size = 4, .target = slot_from(code, size, address) };
	if (instruction->target)
		instruction->kind = INSTRUCTION_JUMP_BY_SLOT;
	if (word == 0xD65F03C0)
		instruction->kind = INSTRUCTION_RETURN;
	for (size_t i = 0; i < sizeof(jumps) / sizeof(*jumps); i++)
		if ((word & jumps[i].mask) == jumps[i].value) {
			instruction->kind = INSTRUCTION_JUMP;
			instruction->target =
				address + 4 * bits_of(word, jumps[i].lowest, jumps[i].count);
		}
	return true;
}

#define LANDING_PAD 0xD503245F /* bti c */
#endif

uint64_t slot_of_stub(const uint8_t *code, size_t size, uint64_t address)
{
	size_t skipped = size >= 4 && !memcmp(code, &(uint32_t){ LANDING_PAD }, 4) ? 4 : 0;
	struct instruction first;

	return instruction_decode(code + skipped, size - skipped, address + skipped, &first) &&
			       first.kind == INSTRUCTION_JUMP_BY_SLOT
		       ? first.target
		       : 0;
}
