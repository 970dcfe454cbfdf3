/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A program or a library: its symbols, and its debug information wherever that is. */
#ifndef LKET_BINARY_H
#define LKET_BINARY_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "common/map.h"
#include "common/memory.h"
#include "common/message.h"
#include "format/framing.h"
#include "symbols/die_ranges.h"

struct symbol {
	const char *name; /* may have a version after an @ */
	uint64_t address, size;
	uint8_t type, binding; /* STT_ and STB_ */
};

/* A part of a binary that has been read. It is empty if there is none. */
struct section_bytes {
	const uint8_t *bytes;
	uint64_t address, size;
};

struct binary {
	char *path;
	char *known_as;	  /* its usual path, if `path` is a /proc link; for finding debug files */
	Elf *elf, *debug; /* the latter is a separate file, or NULL */
	int fds[2];
	bool is_in_memory;
	uint8_t id[LKET_BUILD_ID_SIZE];

	/* Read when first asked for. */
	bool has_symbols, has_dwarf, has_frames, has_units, has_runtime;
	VECTOR(struct symbol) symbols;
	Dwarf *dwarf;
	Dwarf_CFI *frames;
	die_ranges units;
	struct map functions_by_unit;
	struct runtime *runtime;   /* see languages/language.h */
	struct section_bytes text; /* see binary_keep_only_frames() */
	string_list owned;	   /* memory that goes when it is closed */
};

/* It has no separate debug file until binary_find_debug_file(), whose `folders` may be NULL. */
struct binary *binary_open(const char *path, const char *known_as, struct error *error);
void binary_find_debug_file(struct binary *binary, const string_list *folders, bool may_download);

/* The code that the kernel maps into every process. NULL if there is none. */
struct binary *binary_of_vdso(void);

/*
 * Finds the file with that build id: at `path`, or else in `folders`, which may be NULL. Those are
 * also searched for its debug file. One of them may be the file itself.
 */
struct binary *binary_find(const char *path, const uint8_t id[LKET_BUILD_ID_SIZE],
			   const string_list *folders);
void binary_close(struct binary *binary);

Elf_Scn *binary_section(Elf *elf, const char *name, GElf_Shdr *header);

struct section_bytes binary_section_bytes(const struct binary *binary, const char *name);

/* From that address to the end of its section. */
struct section_bytes binary_bytes_from(const struct binary *binary, uint64_t address);

/* Leaves `to` as it is if the file has nothing there. */
void binary_read(const struct binary *binary, uint64_t address, void *to, size_t size);

/* The address of a symbol that it defines for other binaries, or 0. */
uint64_t binary_exports(const struct binary *binary, const char *name);

/* Where its first segment of code begins in the file. */
uint64_t binary_code_offset(const struct binary *binary);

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

bool binary_has_frame_at(struct binary *binary, uint64_t address);

/*
 * Reads what unwinding needs, and closes the files. With `all`, that is also what few binaries need
 * and takes long to read: the tables in their debug information, and their code.
 */
void binary_keep_only_frames(struct binary *binary, bool all);

/* Reads the symbols and the debug information now, so that no later question waits for a disk. */
void binary_read_all(struct binary *binary);

/* Demangled and without a version. The caller frees it. */
char *symbol_demangle(const char *name, bool with_parameters);

#endif
