/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes an operation of each io_uring or aio I/O. */
#ifndef LKET_EXPLAIN_ASYNC_OPERATIONS_H
#define LKET_EXPLAIN_ASYNC_OPERATIONS_H

#include "explain/operations.h"

void async_operations_listen(struct operations *operations);

/* Reports those whose bios are in flight. Others may have ended with no event, as some can. */
void async_operations_report_open(struct operations *operations, uint64_t now);

#endif
