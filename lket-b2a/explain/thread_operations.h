/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes operations of a traced thread's own time: its syscalls, its major faults, and as a `stall`
 * each wait that is in neither.
 */
#ifndef LKET_EXPLAIN_THREAD_OPERATIONS_H
#define LKET_EXPLAIN_THREAD_OPERATIONS_H

#include "explain/operations.h"

struct thread_operations *thread_operations_create(struct operations *operations);
void thread_operations_destroy(struct thread_operations *own);

/* Reports what the thread is in the middle of. `present` is the explanation of its present period.
 */
void thread_operations_report_open(struct thread_operations *own, const struct thread *thread,
				   const struct explanation *present);

#endif
