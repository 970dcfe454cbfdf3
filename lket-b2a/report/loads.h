/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each user asked of each device in a run, by their names, and whose load has grown. */
#ifndef LKET_REPORT_LOADS_H
#define LKET_REPORT_LOADS_H

#include "report/breakdown.h"
#include "report/device_users.h"

struct load {
	struct text *device;
	char comm[COMM_SIZE + 1]; /* empty if it is not known */
	uint64_t requests, bytes, ns;
};

/* A zeroed one is empty. */
struct loads {
	struct map by_key;
	struct device_users of_this_trace;
};

struct new_load {
	const struct load *before, *now; /* the former is empty if the baseline has none */
};

void loads_end_trace(struct loads *loads, const struct trace *trace);
void loads_free(struct loads *loads);

/*
 * No event shows who is in the way inside a device. So if much of the growth is there, this gives
 * that device's heaviest user among those who now ask much more of it. `now` is NULL if there is
 * none. `scale` is this run's length over the baseline's.
 */
struct new_load loads_find_new(const struct loads *now, const struct loads *before, double scale,
			       const struct breakdown *growth);

#endif
