/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>

#include "symbols/languages/language.h"

#define LANGUAGES(X) X(python) X(hotspot) X(node) X(go)

#define DECLARE(name) extern const struct language name##_language;
#define LIST(name) &name##_language,

LANGUAGES(DECLARE)
const struct language *const languages[] = { LANGUAGES(LIST) NULL };

static void list_segments(const struct binary *binary, struct runtime_layout *layout)
{
	GElf_Phdr segment;
	size_t count = 0;

	for (int i = 0; count < RUNTIME_SEGMENTS && gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		layout->segments[count].offset = segment.p_offset;
		layout->segments[count++].shift = segment.p_vaddr - segment.p_offset;
	}
	for (; count && count < RUNTIME_SEGMENTS; count++)
		layout->segments[count] = layout->segments[count - 1];
}

const struct runtime *binary_runtime(struct binary *binary)
{
	if (binary->has_runtime || gelf_getclass(binary->elf) != ELFCLASS64)
		return binary->runtime;
	binary->has_runtime = true;
	for (const struct language *const *it = languages; *it && !binary->runtime; it++) {
		struct runtime runtime = { *it };

		if (!(*it)->recognize(binary, &runtime))
			continue;
		list_segments(binary, &runtime.layout);
		*(binary->runtime = NEW(struct runtime)) = runtime;
	}
	return binary->runtime;
}
