/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Scheduling, in the form in which Perfetto's own recorder writes it. */
#ifndef LKET_FTRACE_BUNDLES_H
#define LKET_FTRACE_BUNDLES_H

#include "explain/stacks.h"
#include "output/viewers/missing_switches.h"
#include "output/viewers/tracks.h"

struct bundles {
	struct map by_cpu;
	struct map in_iowait; /* the tids that sleep so */
	struct stacks stacks;
	struct map symbols; /* the number of each function that has been written, by its name */
};

void bundles_add_switch(struct bundles *bundles, struct tracks *tracks, const struct event *event);
void bundles_add_made_up(struct bundles *bundles, struct tracks *tracks, uint32_t cpu,
			 const struct task_switch *made_up);
void bundles_add_wakeup(struct bundles *bundles, struct tracks *tracks, const struct event *event);
void bundles_add_loss(struct bundles *bundles, struct tracks *tracks, uint32_t cpu);

/* Writes what is left, and frees it. */
void bundles_finish(struct bundles *bundles, struct tracks *tracks);

#endif
