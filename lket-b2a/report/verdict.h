/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the report concludes, as data and in sentences. */
#ifndef LKET_REPORT_VERDICT_H
#define LKET_REPORT_VERDICT_H

#include "report/summary.h"

/* The largest cause, its main culprit or resource, and where that one's chains mostly end. */
struct verdict {
	const struct part *cause, *culprit, *root; /* each is NULL if there is none */
};

struct verdict verdict_of(const struct summary *summary);

/* What is stuck, what dominates, and what set off the dump. */
void verdict_findings(const struct summary *summary, string_list *sentences);

/* What was lost, unpaired, not recorded or set aside. */
void verdict_caveats(const struct summary *summary, string_list *sentences);

/* These start afresh, and return NULL if there is nothing to say. */
struct value verdict_advice(struct words *words, const struct summary *summary);
struct value operation_marks(struct words *words, const struct operation *operation);
struct value span_longest_wait(struct words *words, const struct operation *span);

/* What to say if the summary lists no errors. */
const char *verdict_no_errors(const struct summary *summary);

#endif
