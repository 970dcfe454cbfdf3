/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/clones.h"

#include <fnmatch.h>
#include <string.h>

#define FOR_A_CPU "default|arch_*|avx*|sse[0-9]*|ssse3|fma|bmi?(2)|popcnt|_M*"

/* Only known suffixes count, since the names of Go have dots of their own. */
static const char *const suffixes[] = {
	[CLONE_ALIKE] = (".@(@(lto_priv|llvm|__uniq).[0-9]*|localalias*|" FOR_A_CPU ")"),
	[CLONE_RESHAPED] = ".@(constprop|isra|specialized|argprom|argelim)?(.[0-9]*)",
	[CLONE_PART] = ".part.[0-9]*",
	[CLONE_NO_CALL] = ".@(cold|resolver|ifunc)?(.[0-9]*)",
};

/* A clone of a clone has both suffixes, and is of the later kind in that list. */
enum clone_kind clone_kind_of(const char *symbol, size_t *stem_size)
{
	enum clone_kind found = NO_CLONE;

	*stem_size = strcspn(symbol, "@");
	for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++) {
		for (enum clone_kind kind = CLONE_ALIKE; kind <= CLONE_NO_CALL; kind++) {
			if (fnmatch(suffixes[kind], dot, FNM_EXTMATCH))
				continue;
			*stem_size = MIN(*stem_size, (size_t)(dot - symbol));
			found = MAX(found, kind);
		}
	}
	return found;
}

const struct symbol *clone_find(const struct binary *binary, const struct symbol *symbol,
				enum clone_kind kind)
{
	size_t size, other_size;

	clone_kind_of(symbol->name, &size);
	vector_for_each(other, &binary->symbols)
		if (other->type != STT_OBJECT && !strncmp(other->name, symbol->name, size) &&
		    clone_kind_of(other->name, &other_size) == kind && other_size == size)
			return other;
	return NULL;
}
