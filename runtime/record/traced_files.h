/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The programs and libraries that the trace names, with their build ids and their unwind tables. A
 * file may be on the file system whose hang is being traced, so another thread reads it.
 */
#ifndef LKET_TRACED_FILES_H
#define LKET_TRACED_FILES_H

#include "common/map.h"
#include "format/generated/events.h"
#include "record/programs.h"
#include "symbols/binary.h"

struct traced_files {
	struct programs *programs;
	struct map by_number;
	uint64_t tidied_at;
};

/* Begins to read the file, and waits a moment for that. */
void traced_files_load(struct traced_files *files, const struct lket_binary *record);

/* The same, and puts the build id into the record if it is known by then. */
void traced_files_fill_build_id(struct traced_files *files, struct lket_binary *record);

bool traced_files_contain(const struct traced_files *files, uint32_t number);

/* NULL if it has not been read. */
struct binary *traced_files_use(struct traced_files *files, uint32_t number);

/* Reads the file once more, for code that its main unwind table does not cover. */
void traced_files_read_all(struct traced_files *files, uint32_t number);

/*
 * Drops the files that are no longer used. Makes the BPF programs name a file again if its build id
 * is not in the trace yet.
 */
void traced_files_tidy(struct traced_files *files, uint64_t now);
void traced_files_free(struct traced_files *files);

#endif
