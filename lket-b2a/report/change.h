/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What changed between a baseline and a trace. docs/why.md has the method. */
#ifndef LKET_REPORT_CHANGE_H
#define LKET_REPORT_CHANGE_H

#include "report/classes.h"
#include "report/groups.h"

struct difference {
	const struct class *before, *now; /* the former is empty if the baseline has none */
	bool is_per_second; /* of the run; else the two below are for each operation */
	double before_ns, now_ns;
	double scale;  /* what the baseline's time is multiplied by, to be set against ours */
	double growth; /* our time, less that */

	/* If it is slower: where the growth went. */
	struct breakdown grown;
	struct part parts;
};

typedef VECTOR(struct difference) difference_list;

struct change {
	const struct classes *baseline, *classes;
	difference_list slower, faster; /* the largest first */
	size_t compared;
	struct groups new_threads; /* by name, with their time */

	/*
	 * Of the command if that is slower, and else of all that is. Spans count only if nothing
	 * else does, since they hold operations.
	 */
	struct breakdown grown;
	struct part parts;
	struct groups culprits; /* at the ends of the chains, by name */
	struct new_load new_load;
};

struct change *change_between(const struct classes *baseline, const struct classes *classes);
void change_destroy(struct change *change);

/* A light trace has only the calls that waited, so it cannot be set against one that has all. */
static inline bool change_mixes_modes(const struct change *change)
{
	return (change->baseline->has_light || change->classes->has_light) &&
	       (change->baseline->has_full || change->classes->has_full);
}

#endif
