/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives blames and calls small numbers, by which the stretches in the spool refer to them. */
#ifndef LKET_EXPLAIN_LABELS_H
#define LKET_EXPLAIN_LABELS_H

#include "explain/blame.h"

#define LABEL_BITS 21

/* The syscall in which a thread waited. */
struct call_label {
	uint16_t syscall;
	struct text *path;	  /* NULL if it has none */
	struct call_stack *stack; /* NULL unless one was recorded */
};

/* A zeroed one is empty. The number 0 stands for none. */
struct labels {
	VECTOR(struct blame_label {
		struct blame *blame;
		uint64_t used_at;
	})
	blames;
	VECTOR(uint32_t) unused;
	VECTOR(struct call_label *) calls;
	struct map blames_by_key, calls_by_key;
};

uint32_t labels_add_blame(struct labels *labels, struct blame *blame, uint64_t ns);

/* `ns` is the length of the stretch. With too many labels, short stretches keep only their cause.
 */
static inline uint32_t label_of_blame(struct labels *labels, struct blame *blame, uint64_t ns,
				      uint64_t now)
{
	uint32_t label = (uint32_t)(uintptr_t)map_get(&labels->blames_by_key, blame->key);

	if (!label || labels->blames.items[label - 1].blame != blame)
		label = labels_add_blame(labels, blame, ns);
	labels->blames.items[label - 1].used_at = MAX(labels->blames.items[label - 1].used_at, now);
	return label;
}

uint32_t label_of_call(struct labels *labels, struct call_label call);

static inline struct blame *labelled_blame(const struct labels *labels, uint32_t label)
{
	return label ? labels->blames.items[label - 1].blame : NULL;
}

static inline const struct call_label *labelled_call(const struct labels *labels, uint32_t label)
{
	return label ? labels->calls.items[label - 1] : NULL;
}

/* The numbers of blames that were last used before that time become free for others. */
void labels_forget_before(struct labels *labels, uint64_t time);
void labels_free(struct labels *labels);

#endif
