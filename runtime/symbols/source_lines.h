/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an address of a binary is in the source: a function, those inlined in it, and their lines.
 */
#ifndef LKET_SOURCE_LINES_H
#define LKET_SOURCE_LINES_H

#include "format/generated/events.h"
#include "symbols/binary.h"

struct source_place {
	const char *function;
	const char *file; /* NULL if it is not known */
	uint32_t line;	  /* 0 if it is not known */
	enum lket_code_kind kind;
};

/* The texts last only for the call. */
typedef void source_visitor(void *context, const struct source_place *place);

/* Visits the innermost function first. Returns false, and visits none, if no name is known. */
bool source_places_at(struct binary *binary, uint64_t address, source_visitor *visit,
		      void *context);

/* The kind of a binary's code, as far as its path shows that. */
enum lket_code_kind code_kind_of_binary(const char *path);

/* Whether the text begins with one of the prefixes, which end with NULL. */
bool has_any_prefix(const char *text, const char *const *prefixes);

#endif
