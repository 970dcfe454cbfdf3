/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes an operation of a page fault that has waited for storage. */
#ifndef LKET_EXPLAIN_FAULT_OPERATIONS_H
#define LKET_EXPLAIN_FAULT_OPERATIONS_H

#include "explain/operations.h"

/* `event` ends it, and `time` is up to date. `file_id` is 0 for anonymous memory. */
void report_fault(struct operations *operations, const struct event *event, uint64_t file_id,
		  struct tally *time, bool is_major);

#endif
