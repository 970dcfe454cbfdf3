/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pieces of text that recur, kept so that they need not be spelled again. */
#ifndef LKET_MEMO_H
#define LKET_MEMO_H

#include "reader/trace.h"

/* Short enough to be copied whole, which is quicker than by its size. */
struct snippet {
	char bytes[63];
	uint8_t size;
};

/* A number's spelling, which holds until the trace names something anew. */
struct memo {
	uint64_t key, naming;
	struct snippet text;
};

static inline char *put_snippet(char *at, const struct snippet *snippet)
{
	memcpy(at, snippet, 32);
	if (snippet->size > 32)
		memcpy(at + 32, (const char *)snippet + 32, 32);
	return at + snippet->size;
}

static inline bool keep_snippet(struct snippet *snippet, const char *start, const char *end)
{
	if (end - start > (ptrdiff_t)sizeof(snippet->bytes))
		return false;
	snippet->size = (uint8_t)(end - start);
	memcpy(snippet->bytes, start, snippet->size);
	return true;
}

/* Keeps what was written from `start` to `end`, and returns `end`. */
static inline char *remember(struct memo *memo, uint64_t key, const struct trace *trace,
			     const char *start, char *end)
{
	if (keep_snippet(&memo->text, start, end)) {
		memo->key = key;
		memo->naming = trace->naming + 1;
	}
	return end;
}

static inline bool recalls(const struct memo *memo, uint64_t key, const struct trace *trace)
{
	return memo->key == key && memo->naming == trace->naming + 1;
}

#endif
