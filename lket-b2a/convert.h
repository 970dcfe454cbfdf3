/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs traces through the analysis and the filter into an output. */
#ifndef LKET_CONVERT_H
#define LKET_CONVERT_H

#include "filter.h"
#include "output/output.h"
#include "report/budgets.h"

enum exit_status {
	EXIT_CONVERTED,
	EXIT_FAILED,
	EXIT_USAGE,
	EXIT_PARTIAL,
	EXIT_OVER_BUDGET,
	EXIT_UNDECIDED,
};

/* What decides the results, whatever the output. */
struct reading {
	struct filter filter;
	span_rule_list span_rules;
	string_list symbol_folders;
	const struct remote_requests *remote; /* NULL unless the traces are of several machines */
};

void reading_free(struct reading *reading);

/* Converts every trace of the inputs, and closes the output. `budgets` may be NULL. */
enum exit_status convert(struct inputs *inputs, struct reading *reading, struct budgets *budgets,
			 struct output *output);

/* Prints the error, and returns the exit status for it. */
enum exit_status report_failure(const struct error *error);

#endif
