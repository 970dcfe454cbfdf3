/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the reader learns from the events themselves, so that later ones come out whole. */
#ifndef LKET_READER_FOLLOW_H
#define LKET_READER_FOLLOW_H

#include "reader/event.h"

/* For the process group. Keeps the tasks right where no naming record will follow. */
void follow_process(struct tasks *tasks, const struct event *event);

/* For the syscall group. A return whose number the kernel has lost or changed gets its entry's. */
void follow_syscall(struct tasks *tasks, struct event *event, uint64_t calls_lost_until);

#endif
