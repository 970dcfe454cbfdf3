/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/instructions.h"

#include <string.h>

#ifdef __x86_64__
#include <Zydis/Zydis.h>

bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
			struct instruction *instruction)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;
	ZyanU64 target;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size, &decoded, operands)))
		return false;
	bool is_jump = decoded.meta.category == ZYDIS_CATEGORY_COND_BR ||
		       decoded.meta.category == ZYDIS_CATEGORY_UNCOND_BR;

	*instruction = (struct instruction){ .size = decoded.length };
	if (decoded.mnemonic == ZYDIS_MNEMONIC_RET)
		instruction->kind = INSTRUCTION_RETURN;
	if (is_jump && decoded.operand_count_visible &&
	    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, operands, address, &target))) {
		instruction->kind = operands->type == ZYDIS_OPERAND_TYPE_MEMORY
					    ? INSTRUCTION_JUMP_BY_SLOT
					    : INSTRUCTION_JUMP;
		instruction->target = target;
	}
	return true;
}

uint64_t slot_of_stub(const uint8_t *code, size_t size, uint64_t address)
{
	static const uint8_t endbr64[] = { 0xF3, 0x0F, 0x1E, 0xFA };
	size_t skipped = size >= 4 && !memcmp(code, endbr64, 4) ? 4 : 0;
	struct instruction first;

	return instruction_decode(code + skipped, size - skipped, address + skipped, &first) &&
			       first.kind == INSTRUCTION_JUMP_BY_SLOT
		       ? first.target
		       : 0;
}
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

	*instruction = (struct instruction){ .size = 4 };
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

/* A stub begins with `adrp x16, PAGE; ldr x17, [x16, OFFSET]`, or with `bti c` before those. */
uint64_t slot_of_stub(const uint8_t *code, size_t size, uint64_t address)
{
	if (size < 12)
		return 0;
	size_t skipped = word_at(code) == 0xD503245F ? 4 : 0;
	uint32_t page = word_at(code + skipped), load = word_at(code + skipped + 4);

	if ((page & 0x9F00001F) != 0x90000010 || (load & 0xFFC003FF) != 0xF9400211)
		return 0;
	return (((address + skipped) >> 12) + (bits_of(page, 5, 19) << 2 | (page >> 29 & 3))) *
		       4096 +
	       8ull * (load >> 10 & 0xFFF);
}
#endif
