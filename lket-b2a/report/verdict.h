/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the report concludes, in sentences. */
#ifndef LKET_REPORT_VERDICT_H
#define LKET_REPORT_VERDICT_H

#include "report/headline.h"
#include "report/summary.h"

/* What is stuck, what changed, what dominates, and what set off the dump. */
void verdict_findings(const struct summary *summary, string_list *sentences);

/* These start afresh, and return NULL if there is nothing to say. */
struct value verdict_advice(struct words *words, const struct summary *summary);
struct value operation_marks(struct words *words, const struct operation *operation);
struct value operation_heading(struct words *words, const struct operation *operation);
struct value span_longest_wait(struct words *words, const struct operation *span);

#endif
