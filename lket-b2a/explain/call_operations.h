/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes an operation of a syscall: which file it was about, and whether it counts as I/O. */
#ifndef LKET_EXPLAIN_CALL_OPERATIONS_H
#define LKET_EXPLAIN_CALL_OPERATIONS_H

#include "explain/operations.h"

void report_call(struct operations *operations, struct task *task, const struct call *call,
		 struct tally *time, bool is_unfinished);

#endif
