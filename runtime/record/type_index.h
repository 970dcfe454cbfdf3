/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the types of the kernel or of one module by name. libbpf goes through all of them for each
 * name, and with over 100,000 types that would be most of our start-up.
 */
#ifndef LKET_TYPE_INDEX_H
#define LKET_TYPE_INDEX_H

#include <bpf/btf.h>

#include "common/map.h"
#include "common/memory.h"

/* Of a module, it has only the types that the module adds. */
struct type_index {
	struct btf *btf;
	uint32_t first;		 /* the lowest id */
	uint32_t *chains, *next; /* chains of ids, by a hash of the name; 0 ends one */
	uint32_t mask;
	VECTOR(uint32_t) enums;
};

/* Takes the BTF over. */
struct type_index *type_index_create(struct btf *btf);
void type_index_destroy(void *index);

/* Returns the id, or 0. `after` is 0 for the first type of that name, or else the last result. */
uint32_t type_index_find(const struct type_index *index, const char *name, unsigned kind,
			 uint32_t after);

/* Also looks into enums that have no name. */
uint32_t type_index_enumerator(const struct type_index *index, const char *name,
			       uint32_t otherwise);

/* -1 if there is no such structure, or it has no such member. */
int64_t type_index_member_offset(const struct type_index *index, const char *structure,
				 const char *member);

/*
 * Adds the types of that name and kind to `excerpt`, with all that they contain. What they point to
 * is left out, since CO-RE starts afresh at each pointer. `copies` remembers what has been added
 * from this index. Returns whether there were any.
 */
bool type_index_copy(const struct type_index *index, const char *name, unsigned kind,
		     struct btf *excerpt, struct map *copies);

#endif
