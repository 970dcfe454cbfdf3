/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who has lately been running on each CPU. */
#ifndef LKET_MODEL_CPUS_H
#define LKET_MODEL_CPUS_H

#include "model/feed.h"

struct cpus *cpus_create(struct feed *feed);
void cpus_destroy(struct cpus *cpus);

/*
 * The process that has had the CPU longest between the two times, of which the latter is the
 * present. NULL if that was the idle task, or is not known.
 */
const struct identity *cpus_main_holder(const struct cpus *cpus, uint32_t cpu, uint64_t since,
					uint64_t now);

#endif
