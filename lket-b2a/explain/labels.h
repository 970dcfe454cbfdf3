/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives blames and calls small numbers, by which the stretches in the spool refer to them. */
#ifndef LKET_EXPLAIN_LABELS_H
#define LKET_EXPLAIN_LABELS_H

#include "explain/blame.h"

#define LABEL_BITS 21

/* A thread for as long as it has one name and runs one program. */
struct actor {
	struct identity is;
	uint64_t since;
	struct actor *earlier;
	bool has_own_program;	/* as opposed to a copy of its parent */
	struct text *file;	/* the first of the user's that it read, or NULL */
	struct text *arguments; /* NULL unless they were recorded */
	struct text *host;	/* NULL unless it is of another machine's trace */
};

/* The syscall in which a thread waited, or for a kernel worker whose work it was doing. */
struct call_label {
	uint16_t syscall;	  /* 0 for a sleep outside any, which has a stack */
	struct text *path;	  /* NULL if it has none */
	struct call_stack *stack; /* NULL unless one was recorded */
	struct actor *owner;	  /* NULL unless it is a worker's; the rest is then unset */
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

/* With `by_name`, it stands for all processes of that name. 0 if there are too many labels. */
uint32_t label_of_owner(struct labels *labels, const struct identity *owner, bool by_name);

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
