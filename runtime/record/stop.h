/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a recording stopped, and what went on after it. The trace says so, in lket.stop. */
#ifndef LKET_STOP_H
#define LKET_STOP_H

#include "record/preamble.h"

struct stop {
	enum lket_stop_reason reason;
	bool command_runs;
	uint32_t survivors;
	struct listed_task oldest; /* of those */
};

/* Counts the traced processes that are still there. */
void stop_find_survivors(struct stop *stop, struct programs *programs);

void stop_write(const struct stop *stop, struct sink *sink, uint64_t time);

/* On standard error. A report has its own words for it. */
void stop_tell(const struct stop *stop);

#endif
