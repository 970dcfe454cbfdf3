/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/returns.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/instructions.h"

/* Bounds the probes that one function costs. A return beyond this limit is not recorded. */
#define MOST_PIECES 64

/* A function, or a part that the compiler has moved away from it. */
struct piece {
	struct binary *binary;
	uint64_t start, size;
};

struct search {
	const struct binaries *libraries;
	VECTOR(struct piece) pieces;
	place_list returns;
};

/* Lowers `*size` to what is there. The bytes last as long as the binary is open. */
static const uint8_t *bytes_at(struct binary *binary, uint64_t address, uint64_t *size)
{
	uint64_t offset = binary_offset_of(binary, address);
	Elf_Data *data = offset && *size ? elf_getdata_rawchunk(binary->elf, (int64_t)offset, *size,
								ELF_T_BYTE)
					 : NULL;

	*size = data ? data->d_size : 0;
	return data ? data->d_buf : NULL;
}

/* The index of the unwinding tables lists where each function starts, even in a stripped file. */
static struct piece piece_by_index(struct binary *binary, uint64_t address)
{
	static const uint8_t usual_header[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
						DW_EH_PE_udata4,
						DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	GElf_Shdr header;
	Elf_Scn *section = binary_section(binary->elf, ".eh_frame_hdr", &header);
	Elf_Data *index = section ? elf_rawdata(section, NULL) : NULL;
	struct __attribute__((packed)) {
		int32_t start, entry; /* both from the start of the index */
	} * row, *found = NULL;
	struct __attribute__((packed)) {
		int32_t length, common_part, start; /* the last from its own place */
		uint32_t size;
	} const *entry = NULL;
	uint64_t size = sizeof(*entry);

	if (!index || index->d_size < 12 || memcmp(index->d_buf, usual_header, 4) != 0)
		return (struct piece){ binary };
	row = (void *)((char *)index->d_buf + 12);
	for (size_t i = 0; i < (index->d_size - 12) / sizeof(*row); i++)
		found = header.sh_addr + (uint64_t)row[i].start <= address ? &row[i] : found;
	if (found)
		entry = (const void *)bytes_at(binary, header.sh_addr + (uint64_t)found->entry,
					       &size);
	if (!entry || (int64_t)found->entry + 8 + entry->start != found->start)
		return (struct piece){ binary };
	return (struct piece){ binary, header.sh_addr + (uint64_t)found->start, entry->size };
}

static void add_piece(struct search *search, struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = binary_function_at(binary, address);
	struct piece piece = symbol && symbol->size
				     ? (struct piece){ binary, symbol->address, symbol->size }
				     : piece_by_index(binary, address);

	vector_for_each(known, &search->pieces)
		if (known->binary == binary && known->start == piece.start)
			return;
	if (address - piece.start < piece.size && search->pieces.count < MOST_PIECES)
		vector_push(&search->pieces, piece);
}

/* The name of the function whose address the loader puts in that GOT slot, or NULL. */
static const char *name_of_slot(struct binary *binary, uint64_t slot)
{
	GElf_Shdr header, table;
	GElf_Rela entry;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		Elf_Scn *symbols = elf_getscn(binary->elf, header.sh_link);
		Elf_Data *entries = elf_getdata(section, NULL);

		for (int i = 0; gelf_getrela(entries, i, &entry); i++)
			if (entry.r_offset == slot && gelf_getshdr(symbols, &table) &&
			    gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry.r_info),
					&symbol))
				return elf_strptr(binary->elf, table.sh_link, symbol.st_name);
	}
	return NULL;
}

/* Which of several definitions the loader will choose does not matter: all are probed. */
static void follow_slot(struct search *search, struct binary *from, uint64_t slot)
{
	const char *name = name_of_slot(from, slot);
	size_t length = name ? strlen(name) : 0;

	for (size_t i = 0; length && i < search->libraries->all.count; i++) {
		struct binary *library = search->libraries->all.items[i];

		binary_read_symbols(library);
		vector_for_each(symbol, &library->symbols)
			if (symbol->type == STT_FUNC && symbol->binding != STB_LOCAL &&
			    !strncmp(symbol->name, name, length) &&
			    (!symbol->name[length] || symbol->name[length] == '@'))
				add_piece(search, library, symbol->address);
	}
}

static void follow_jump(struct search *search, struct binary *binary, uint64_t target)
{
	uint64_t size = 16;
	const uint8_t *code = bytes_at(binary, target, &size);
	uint64_t slot =
		code && !binary_function_at(binary, target) ? slot_of_stub(code, size, target) : 0;

	if (slot)
		follow_slot(search, binary, slot);
	else
		add_piece(search, binary, target);
}

enum {
	STARTS_INSTRUCTION = 1,
	IS_JUMPED_TO = 2,
	RETURNS = 4,
};

/*
 * Adds the piece's returns, and queues the pieces that it jumps to. A probe in the middle of an
 * instruction would corrupt the program, and data among the code could put the decoder out of step.
 * So no return is added if some bytes cannot be decoded, or if a jump leads into an instruction.
 */
static void read_piece(struct search *search, struct piece piece)
{
	const uint8_t *code = bytes_at(piece.binary, piece.start, &piece.size);
	AUTO_FREE uint8_t *marks = xcalloc(piece.size + 1, 1);
	struct instruction instruction;

	for (uint64_t at = 0; at < piece.size; at += instruction.size) {
		if (!instruction_decode(code + at, piece.size - at, piece.start + at, &instruction))
			return;
		marks[at] |=
			STARTS_INSTRUCTION | (instruction.kind == INSTRUCTION_RETURN) * RETURNS;
		/* The C library jumps over the prefix of a locked instruction. */
		marks[at + 1] |= code[at] == 0xF0 ? STARTS_INSTRUCTION : 0;
		if (instruction.kind == INSTRUCTION_JUMP_BY_SLOT)
			follow_slot(search, piece.binary, instruction.target);
		else if (instruction.kind != INSTRUCTION_JUMP)
			continue;
		else if (instruction.target - piece.start < piece.size)
			marks[instruction.target - piece.start] |= IS_JUMPED_TO;
		else
			follow_jump(search, piece.binary, instruction.target);
	}
	if (memchr(marks, IS_JUMPED_TO, piece.size))
		return;
	for (uint64_t at = 0; at < piece.size; at++)
		if (marks[at] & RETURNS)
			vector_push(&search->returns,
				    ((struct code_address){ piece.binary, piece.start + at }));
}

struct returns returns_find(struct code_address function, const struct binaries *libraries)
{
	struct search search = { libraries };

	add_piece(&search, function.binary, function.address);
	for (size_t i = 0; i < search.pieces.count; i++)
		read_piece(&search, search.pieces.items[i]);
	free(search.pieces.items);
	return (struct returns){ search.returns, (unsigned)search.pieces.count };
}
