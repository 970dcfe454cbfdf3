/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The copies that a compiler makes of a function, which have a suffix after its name. */
#ifndef LKET_CLONES_H
#define LKET_CLONES_H

#include "symbols/binary.h"

enum clone_kind {
	NO_CLONE,
	CLONE_ALIKE,	/* is called as the function is */
	CLONE_RESHAPED, /* has lost or changed some arguments */
	CLONE_PART,	/* is the rest of a call that began elsewhere */
	CLONE_NO_CALL,	/* is jumped to, or only chooses among the others */
};

/* Also sets `*stem_size` to that of the function's own name. */
enum clone_kind clone_kind_of(const char *symbol, size_t *stem_size);

/* Of the symbols with that one's stem, the first of that kind; or NULL. */
const struct symbol *clone_find(const struct binary *binary, const struct symbol *symbol,
				enum clone_kind kind);

#endif
