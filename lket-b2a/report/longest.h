/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The longest few operations of some kind, kept with all that the report shows of them. */
#ifndef LKET_REPORT_LONGEST_H
#define LKET_REPORT_LONGEST_H

#include "explain/results.h"

#define LONGEST_KEPT 200

struct kept_operation {
	struct operation operation; /* it holds its texts and blames */
	uint64_t ns;		    /* by which it is ranked */
	struct share shares[];	    /* then its steps */
};

struct kept_operation *keep_operation(const struct operation *operation, uint64_t ns);
void kept_operation_destroy(struct kept_operation *kept);

/* Longest first. A zeroed one is empty. */
typedef VECTOR(struct kept_operation *) longest_list;

void longest_offer(longest_list *longest, const struct operation *operation, uint64_t ns);
void longest_free(longest_list *longest);

static inline uint64_t operation_ns(const struct operation *operation)
{
	return operation->end - operation->start;
}

#endif
