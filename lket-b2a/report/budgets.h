/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds operations and spans to their budgets, over all the traces of a conversion. */
#ifndef LKET_REPORT_BUDGETS_H
#define LKET_REPORT_BUDGETS_H

#include "common/budget.h"
#include "common/parse.h"
#include "report/breakdown.h"
#include "report/distribution.h"

struct budget_check {
	struct budget budget;
	struct distribution times;
	uint64_t within;       /* how many kept to the limit */
	struct breakdown over; /* the time of the others */
	uint64_t cut_off_ns;   /* the longest of this trace that may be stuck */
	uint64_t stuck_ns;     /* the longest that is, or 0 */
	struct suggestion suggestion;
};

/* A zeroed one has none. */
struct budgets {
	VECTOR(struct budget_check) all;
	struct map names_offered;
	struct map held_threads; /* by tid: for how long each is held up at the end */
	uint64_t longest_whole;
	bool has_light, has_lost;
};

bool budgets_add(struct budgets *budgets, const char *text, struct error *error);
void budgets_free(struct budgets *budgets);

void budgets_see_operation(struct budgets *budgets, const struct operation *operation);
void budgets_see_span(struct budgets *budgets, const struct span *span,
		      const struct operation *operation);
void budgets_end_trace(struct budgets *budgets, const struct trace *trace);

static inline bool budget_matches_nothing(const struct budget_check *check)
{
	return !check->times.count && !check->stuck_ns;
}

bool budget_is_broken(const struct budget_check *check);

/* Its percentile: within 1%, and on the right side of the limit. */
uint64_t budget_value(const struct budget_check *check);

/* The caller frees it. */
char *budget_sentence(const struct budgets *budgets, const struct budget_check *check);

#endif
