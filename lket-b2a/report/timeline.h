/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What happened when, in a fixed number of columns whose width doubles as the trace goes on. */
#ifndef LKET_TIMELINE_H
#define LKET_TIMELINE_H

#include "explain/results.h"
#include "model/distribution.h"

#define COLUMNS 192
#define HEAT_ROWS (2 * OCTAVES) /* half an octave each */
#define MAX_CHARTED_DEVICES 64

struct device_series {
	uint32_t device;
	uint64_t total_busy;
	uint64_t busy[COLUMNS];	 /* ns of requests in flight */
	uint64_t bytes[COLUMNS]; /* read and written, by when they ended */
};

struct timeline {
	uint64_t start;
	int width_bits; /* a column is 2^width_bits ns */
	uint64_t heat[HEAT_ROWS][COLUMNS];
	uint64_t causes[CAUSE_COUNT][COLUMNS]; /* ns of operations in progress */
	VECTOR(struct device_series) devices;
	bool lacks_devices; /* there were more */
};

struct timeline *timeline_create(void);
void timeline_destroy(struct timeline *timeline);

/* The column of a time, after widening the columns if it needs that. */
size_t timeline_column(struct timeline *timeline, uint64_t ts);

void timeline_add_operation(struct timeline *timeline, const struct operation *operation);
void timeline_add_transfer(struct timeline *timeline, const struct transfer *transfer);

#endif
