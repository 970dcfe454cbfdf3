/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes an operation of each span, from what its thread did meanwhile, and hands out the span. */
#ifndef LKET_EXPLAIN_SPAN_OPERATIONS_H
#define LKET_EXPLAIN_SPAN_OPERATIONS_H

#include "explain/operations.h"

void span_operations_listen(struct operations *operations);

#endif
