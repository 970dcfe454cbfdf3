/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Everything that the slow-I/O report says, gathered from the analysis in bounded memory. */
#ifndef LKET_SUMMARY_H
#define LKET_SUMMARY_H

#include "report/groups.h"
#include "report/timeline.h"

enum dimension {
	BY_SPAN,
	BY_DEVICE,
	BY_OPERATION,
	BY_PROCESS,
	BY_FILE,
	BY_PHASE,
	DIMENSIONS
};

extern const char *const dimension_titles[DIMENSIONS];

/* In the tag of a blame, beside the cause: it names whose requests were ahead. */
#define BLAME_IS_AHEAD 0x80

#define SLOWEST_KEPT 200
#define LOSSES_KEPT 200

struct kept_operation {
	struct operation is;
	struct share shares[MAX_SHARES], steps[MAX_STEPS];
	char *longest_wait; /* of a span, in words; or NULL */
};

/* Slowest first. The `path` of a span is its text. */
typedef VECTOR(struct kept_operation *) slowest_list;

struct summary {
	struct trace *trace;
	struct distribution operations, requests;
	uint64_t causes[CAUSE_COUNT];
	struct groups blames; /* tagged with the cause */
	struct groups by[DIMENSIONS];
	struct groups errors;
	slowest_list slowest, slowest_spans;
	struct timeline *timeline; /* NULL unless it is wanted */

	const char *emptying_filter; /* the one that left no I/O, or NULL */
	uint64_t other_waits;
	struct unpaired unpaired;
	VECTOR(struct loss) losses;
};

/* Sets `*listener`. */
struct summary *summary_create(struct trace *trace, bool with_timeline, struct listener *listener);
void summary_add_loss(struct summary *summary, const struct loss *loss);
void summary_destroy(struct summary *summary);

/* The order in which to show a dimension's groups. The caller frees the list's items. */
group_list summary_rows(const struct summary *summary, enum dimension dimension);

#endif
