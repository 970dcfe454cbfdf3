/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Time that a thread loses for want of memory, asleep or not. */
#ifndef LKET_EXPLAIN_MEMORY_H
#define LKET_EXPLAIN_MEMORY_H

#include "explain/wait.h"

extern const struct reason swap_in;

struct blame_spec reclaiming(const struct reclaim *reclaim);

#endif
