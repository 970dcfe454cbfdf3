/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The programs and libraries that the trace names, with their build ids and their tables for
 * unwinding. A file may be on the very file system that hangs, so another thread reads it.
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
void traced_files_meet(struct traced_files *files, const struct lket_binary *record);

/* The same, and puts the build id into the record if it is known by then. */
void traced_files_complete(struct traced_files *files, struct lket_binary *record);

bool traced_files_have_met(const struct traced_files *files, uint32_t number);

/* NULL if it has not been read. */
struct binary *traced_files_use(struct traced_files *files, uint32_t number);

/* Forgets those that are out of use, and has those that could not be read named again. */
void traced_files_tidy(struct traced_files *files, uint64_t now);
void traced_files_free(struct traced_files *files);

#endif
