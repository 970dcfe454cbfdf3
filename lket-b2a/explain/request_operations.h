/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports each turn of a traced server as it ends, and each request also as an operation. */
#ifndef LKET_EXPLAIN_REQUEST_OPERATIONS_H
#define LKET_EXPLAIN_REQUEST_OPERATIONS_H

#include "explain/services.h"

struct request_operations {
	struct operations *operations;
	struct scope scope;
	struct services *services; /* NULL unless they are wanted */
};

void request_operations_listen(struct request_operations *requests);

#endif
