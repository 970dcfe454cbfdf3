/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/timeline.h"

#define NARROWEST_BITS 14

struct timeline *timeline_create(void)
{
	struct timeline *timeline = NEW(struct timeline);

	timeline->width_bits = NARROWEST_BITS;
	return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
	if (timeline)
		free(timeline->devices.items);
	free(timeline);
}

static void halve(uint64_t series[COLUMNS])
{
	for (size_t i = 0; i < COLUMNS; i++)
		series[i] = 2 * i < COLUMNS ? series[2 * i] + series[2 * i + 1] : 0;
}

size_t timeline_column(struct timeline *timeline, uint64_t ts)
{
	uint64_t since = ts - MIN(ts, timeline->start);

	for (; since >> timeline->width_bits >= COLUMNS; timeline->width_bits++) {
		for (size_t row = 0; row < HEAT_ROWS; row++)
			halve(timeline->heat[row]);
		for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
			halve(timeline->causes[cause]);
		vector_for_each(device, &timeline->devices) {
			halve(device->busy);
			halve(device->bytes);
		}
	}
	return since >> timeline->width_bits;
}

/* Shares `amount` out among the columns from `start` to `end`, by how much of each they cover. */
static void spread(struct timeline *timeline, uint64_t series[COLUMNS], uint64_t start,
		   uint64_t end, uint64_t amount)
{
	size_t last = timeline_column(timeline, end);

	for (size_t column = timeline_column(timeline, start); column < last; column++) {
		uint64_t edge = timeline->start + ((uint64_t)(column + 1) << timeline->width_bits);
		uint64_t part =
			(uint64_t)((unsigned __int128)amount * (edge - start) / (end - start));

		series[column] += part;
		amount -= part;
		start = edge;
	}
	series[last] += amount;
}

void timeline_add_operation(struct timeline *timeline, const struct operation *operation)
{
	uint64_t ns = operation_counted_ns(operation), at = operation->start;
	int octave = octave_of(ns);
	bool in_upper_half = (double)ns >= 1.41421356 * (double)(1ull << octave);
	size_t column = timeline_column(timeline, operation->end);

	timeline->heat[2 * octave + in_upper_half][column]++;
	for (const struct share *step = operation->steps;
	     step < operation->steps + operation->step_count; at += step++->ns) {
		uint64_t from = MAX(at, timeline->start), to = at + step->ns;

		if (from < to && share_counts(operation, step))
			spread(timeline, timeline->causes[blame_cause(step->blame)], from, to,
			       to - from);
	}
}

void timeline_add_transfer(struct timeline *timeline, const struct transfer *transfer)
{
	struct device_series *series = NULL;
	size_t column = timeline_column(timeline, transfer->end);

	vector_for_each(device, &timeline->devices)
		if (device->device == transfer->device)
			series = device;
	if (!series && timeline->devices.count == MAX_CHARTED_DEVICES) {
		timeline->lacks_devices = true;
		return;
	}
	if (!series) {
		vector_push(&timeline->devices,
			    (struct device_series){ .device = transfer->device });
		series = &timeline->devices.items[timeline->devices.count - 1];
	}
	series->total_busy += transfer->end - transfer->start;
	spread(timeline, series->busy, transfer->start, transfer->end,
	       transfer->end - transfer->start);
	if (transfer->op == LKET_OP_READ || transfer->op == LKET_OP_WRITE)
		series->bytes[column] += transfer->bytes;
}
