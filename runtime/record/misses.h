/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the events for which the kernel skipped a program, and no fallback copy handled them. */
#ifndef LKET_MISSES_H
#define LKET_MISSES_H

#include "record/programs.h"

/* How many were lost since last asked. It may sleep for a few milliseconds. */
uint64_t hook_new_misses(struct hook *hook);

#endif
