/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds, for --trigger-slower, an operation that is slow and has not ended. The BPF programs run
 * only when something happens, so they cannot.
 */
#ifndef LKET_HANGS_H
#define LKET_HANGS_H

#include <stdbool.h>

#include "bpf/shared.h"

/* Sets `*hang` to the oldest one that became overdue between the two times. Its `end` is 0. */
bool hangs_find(const struct tables *tables, __u64 trigger_ns, __u64 since, __u64 now,
		struct trigger *hang);

#endif
