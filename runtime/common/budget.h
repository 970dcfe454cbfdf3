/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A limit on how long an operation or a span may take, as typed: fsync:p99<20ms. */
#ifndef LKET_BUDGET_H
#define LKET_BUDGET_H

#include <stdint.h>

#include "common/message.h"

struct budget {
	char name[128];
	const char *measure; /* "p99" */
	unsigned permille;   /* 1000 for the longest */
	uint64_t limit_ns;
	bool allows_limit; /* <= */
};

bool budget_parse(struct budget *budget, const char *text, struct error *error);

#endif
