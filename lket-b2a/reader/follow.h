/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps per-task state that the reader learns from events, and needs to complete later ones. */
#ifndef LKET_READER_FOLLOW_H
#define LKET_READER_FOLLOW_H

#include "reader/event.h"

/* For the process.* events. Applies exits, renames and execs, which no naming record repeats. */
void follow_process(struct tasks *tasks, const struct event *event);

/*
 * For the syscall.* events. If the kernel has lost or changed the syscall number of a return,
 * restores it from the entry.
 */
void follow_syscall(struct tasks *tasks, struct event *event, uint64_t calls_lost_until);

#endif
