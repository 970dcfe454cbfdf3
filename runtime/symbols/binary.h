/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A program or a library: its symbols, and its debug information wherever that is. */
#ifndef LKET_BINARY_H
#define LKET_BINARY_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "common/memory.h"
#include "common/message.h"
#include "format/framing.h"

struct symbol {
	const char *name; /* may have a version after an @ */
	uint64_t address, size;
	uint8_t type, binding; /* STT_ and STB_ */
};

struct binary {
	char *path;
	char *known_as;	  /* its usual path, if `path` is a /proc link; for finding debug files */
	Elf *elf, *debug; /* the latter is a separate file, or NULL */
	int fds[2];
	uint8_t id[LKET_BUILD_ID_SIZE];

	/* Read when first asked for. */
	bool has_symbols, has_dwarf, has_frames;
	VECTOR(struct symbol) symbols;
	Dwarf *dwarf;
	Dwarf_CFI *frames;
};

struct binary *binary_open(const char *path, const char *known_as, struct error *error);

/*
 * Finds the file with that build id: at `path`, or else in `folders`, which may be NULL. Those are
 * also searched for debug files, before /usr/lib/debug.
 */
struct binary *binary_find(const char *path, const uint8_t id[LKET_BUILD_ID_SIZE],
			   const string_list *folders);
void binary_close(struct binary *binary);

Elf_Scn *binary_section(Elf *elf, const char *name, GElf_Shdr *header);

/* Both return 0 for a place that is not loaded from the file. */
uint64_t binary_offset_of(const struct binary *binary, uint64_t address);
uint64_t binary_address_of(const struct binary *binary, uint64_t offset);

/* Fills `symbols`, in order of address, with the best name of each address first. */
void binary_read_symbols(struct binary *binary);
const struct symbol *binary_function_at(struct binary *binary, uint64_t address);

/* The compilation unit that covers the address, if there is debug information. */
bool binary_unit_at(struct binary *binary, uint64_t address, Dwarf_Die *unit);

/* How to get from that address to its caller; NULL if no table says. The caller frees it. */
Dwarf_Frame *binary_frame_at(struct binary *binary, uint64_t address);

/* Reads all that binary_frame_at() needs, and closes the files. */
void binary_keep_only_frames(struct binary *binary);

/* Reads the symbols and the debug information now, so that no later question waits for a disk. */
void binary_read_all(struct binary *binary);

/* Demangled and without a version. The caller frees it. */
char *symbol_demangle(const char *name, bool with_parameters);

#endif
