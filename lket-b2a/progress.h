/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A bar on the terminal, for a conversion that takes a while. */
#ifndef LKET_PROGRESS_H
#define LKET_PROGRESS_H

#include "reader/trace.h"

struct progress {
	bool enabled;
	double next; /* when to draw, in seconds */
};

void progress_begin(struct progress *progress, const struct inputs *inputs);
void progress_update(struct progress *progress, const struct trace *trace, uint64_t events);

#endif
