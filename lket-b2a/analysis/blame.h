/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words that a share blames. The same few recur endlessly, so they are put together once. */
#ifndef LKET_BLAME_H
#define LKET_BLAME_H

#include "reader/trace.h"

#define BLAME_SLOTS 4096

struct blames {
	struct {
		uint64_t key;
		struct text *text;
	} slots[BLAME_SLOTS];
};

void blames_free(struct blames *blames);

/*
 * All of these return a text that the caller holds. In `format`, each % stands for the next of up
 * to three texts, and a NULL one for "?". blame_join() releases them.
 */
struct text *blame_join(struct blames *blames, const char *format, struct text *first,
			struct text *second, struct text *third);
struct text *blame_word(struct blames *blames, struct value word);
struct text *blame_number(struct blames *blames, uint64_t number);

/* name[pid] */
struct text *blame_task(struct blames *blames, const struct identity *task);
struct text *blame_device(struct blames *blames, const struct trace *trace, uint32_t device);

#endif
