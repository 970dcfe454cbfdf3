/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When each cgroup had used up its cpu.max. Only the thread that leaves a CPU has an event. Any
 * other of that cgroup is known to have been throttled because it did not run until that was over.
 */
#ifndef LKET_MODEL_QUOTAS_H
#define LKET_MODEL_QUOTAS_H

#include "model/feed.h"

struct throttling {
	uint64_t since, until; /* the latter is 0 if there is none */
	struct text *cgroup;   /* that has the limit */
	struct text *limit;    /* as in cpu.max */
	bool is_v1;
};

struct quotas *quotas_create(struct feed *feed);
void quotas_destroy(struct quotas *quotas);

/*
 * The first that held the task back after `at`, in a wait for a CPU from `since` to `until`. Its
 * texts are valid until the next event.
 */
struct throttling quotas_next(const struct quotas *quotas, struct task *task, uint64_t since,
			      uint64_t at, uint64_t until, bool has_ended);

/* Both are paths. A cgroup is within itself. */
bool cgroup_is_within(const struct text *cgroup, const struct text *ancestor);

#endif
