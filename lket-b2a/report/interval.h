/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who waited during one interval of a trace, and what is stuck at its end. An operation that spans
 * several is reported at the end of each, and each takes only the part that is not yet counted.
 */
#ifndef LKET_REPORT_INTERVAL_H
#define LKET_REPORT_INTERVAL_H

#include "report/breakdown.h"
#include "report/longest.h"
#include "report/waiters.h"

/* Half a report's second, so that a hang shows within two. */
#define STUCK_LIVE_NS (STUCK_NS / 2)

/* The requests to one address that have ended in the interval. */
struct interval_service {
	struct text *address;
	char comm[COMM_SIZE + 1];
	struct distribution times;
	uint64_t phase_ns[REQUEST_PHASES], counts[TURN_KIND_COUNT];
	struct breakdown breakdown;
};

typedef VECTOR(struct interval_service *) interval_service_list;

/* A zeroed one is empty. */
struct interval {
	uint64_t since, until;
	struct waiters waiters;
	bool is_of_machine; /* as opposed to tasks that the user has chosen */
	uint64_t by_cause[CAUSE_COUNT];
	uint64_t ns; /* of those, what lies in the interval; the rest passed for idle in earlier
			ones */
	struct map services; /* by address and process */
	longest_list stuck;
	uint64_t stuck_count; /* kept or not */
	uint64_t failures[ARRAY_SIZE(failure_kind_names)];
	uint64_t lost;

	/* By tid: how far an open operation is counted, before this interval and after it. */
	struct map counted_before, counted;
};

void interval_add(struct interval *interval, const struct operation *operation);

void interval_add_request(struct interval *interval, const struct service_request *request);

/* From the busiest on. The caller frees the list's items. */
interval_service_list interval_services(const struct interval *interval);

/* The caller frees the list's items. */
static inline waiter_list interval_waiters(const struct interval *interval, enum grouping grouping)
{
	return waiters_ranked(&interval->waiters, grouping, interval->until - interval->since);
}

/* Empties it for the one that begins where it ends. */
void interval_next(struct interval *interval);

/* Leaves it zeroed. */
void interval_free(struct interval *interval);

#endif
