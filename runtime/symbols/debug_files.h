/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a binary's debug information, wherever and in whatever form it is kept. */
#ifndef LKET_DEBUG_FILES_H
#define LKET_DEBUG_FILES_H

#include "symbols/binary.h"

/*
 * Opens the separate debug file, or returns -1. This is elfutils' own search, by build id and by
 * debug link. It looks in `folders`, which may be NULL, beside the binary, in /usr/lib/debug, and
 * on the servers in DEBUGINFOD_URLS. Without `may_download`, it is made only if a file is at hand.
 */
int debug_file_open(const struct binary *binary, const string_list *folders, bool may_download);

/* Adds the functions that the binary names in its MiniDebugInfo. */
void debug_add_packed_symbols(struct binary *binary);

/* Opens the DWARF of a file, or returns NULL. The binary keeps what had to be decompressed. */
Dwarf *debug_open_dwarf(struct binary *binary, Elf *elf);

#endif
