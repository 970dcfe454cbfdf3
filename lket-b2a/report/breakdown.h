/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the time went: by cause, within that by culprit or else by resource, and within that by the
 * end of the chain. Processes of one name and container are one culprit. The headline and the table
 * under it are both read off this, so they cannot disagree.
 */
#ifndef LKET_REPORT_BREAKDOWN_H
#define LKET_REPORT_BREAKDOWN_H

#include "report/words.h"

/* A zeroed one is empty. Memory is bounded: with too many blames, the lightest keep only a cause.
 */
struct breakdown {
	uint64_t total, by_cause[CAUSE_COUNT];
	struct map rows;
	bool is_one_of_many; /* so it keeps fewer rows */
};

/* Blames that differ at most in their pids. */
struct breakdown_row {
	struct blame *blame;
	uint64_t ns;
	bool several_processes, several_cgroups, several_at_root;
	uint64_t key;
};

/* Of what the thread itself waited for. It is equal for blames that differ only in their pids. */
uint64_t blame_key_by_names(const struct blame *blame);

void breakdown_add(struct breakdown *breakdown, const struct share *share);

/* Adds that much of another's row. The caller sees to `total` and `by_cause`. */
void breakdown_add_row(struct breakdown *breakdown, const struct breakdown_row *other, uint64_t ns);

/* Of the time that counts, which for a span is all. */
void breakdown_add_operation(struct breakdown *breakdown, const struct operation *operation);
struct breakdown breakdown_of_operation(const struct operation *operation);
void breakdown_free(struct breakdown *breakdown);

/* Some of the time. Each list is largest first. */
struct part {
	enum cause cause;
	uint64_t ns;
	const struct blame *blame; /* the largest in it; NULL for a whole cause */
	struct wording wording;
	bool several_resources, several_culprits; /* the blame has only the main one */
	VECTOR(struct part) parts; /* of a cause its culprits, and of those their roots */
};

/* The whole, whose parts are the causes. It is valid while the breakdown does not change. */
struct part breakdown_parts(const struct breakdown *breakdown);
void part_free(struct part *part);

/* Of the largest cause at the end of a culprit's chains, the largest. NULL without a chain. */
const struct part *part_main_root(const struct part *culprit);

/* Starts afresh with a culprit or a resource. NULL if there is nothing to say. */
struct value part_words(struct words *words, const struct part *part);

#endif
