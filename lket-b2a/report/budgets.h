/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds operations and spans to their budgets, over all the traces of a conversion. */
#ifndef LKET_REPORT_BUDGETS_H
#define LKET_REPORT_BUDGETS_H

#include "common/budget.h"
#include "common/parse.h"
#include "model/distribution.h"
#include "report/breakdown.h"

enum budget_verdict {
	BUDGET_KEPT,
	BUDGET_BROKEN,
	BUDGET_UNDECIDED,
	BUDGET_MATCHES_NOTHING,
};

static const char *const budget_verdict_names[] = { "kept", "broken", "undecided", "unmatched" };

struct budget_check {
	struct budget budget;
	uint64_t spans; /* how many it has matched */
	struct distribution times;
	uint64_t within;       /* how many kept to the limit */
	uint64_t doubtful;     /* how many may be over it, but have no end that can be trusted */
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
	bool has_light;
	uint64_t lost;	     /* events that may have begun or ended an operation */
	uint64_t untimed;    /* operations with only one end in the traces */
	const char *unknown; /* why any number of operations may be missing, or NULL */
};

bool budgets_add(struct budgets *budgets, const char *text, struct error *error);
void budgets_free(struct budgets *budgets);

void budgets_see_operation(struct budgets *budgets, const struct operation *operation);
void budgets_see_span(struct budgets *budgets, const struct span *span,
		      const struct operation *operation);
void budgets_see_request(struct budgets *budgets, const struct service_request *request);
void budgets_see_loss(struct budgets *budgets, const struct loss *loss);
void budgets_see_unpaired(struct budgets *budgets, const struct unpaired *unpaired);
void budgets_end_trace(struct budgets *budgets, const struct trace *trace);

enum budget_verdict budget_verdict(const struct budgets *budgets, const struct budget_check *check);

/* Its percentile: within 1%, and on the right side of the limit. */
uint64_t budget_value(const struct budget_check *check);

/* The caller frees it. */
char *budget_sentence(const struct budgets *budgets, const struct budget_check *check);

#endif
