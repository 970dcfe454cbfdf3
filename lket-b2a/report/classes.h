/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sums up operations so that two runs can be compared. A class is those of one name by threads of
 * one name. It holds no pid, and outlives its trace.
 */
#ifndef LKET_REPORT_CLASSES_H
#define LKET_REPORT_CLASSES_H

#include "model/distribution.h"
#include "report/breakdown.h"
#include "report/loads.h"

#define MOST_CLASSES 4096
#define BATCHES 32

struct class
{
	enum operation_kind kind;
	char name[LKET_MAX_NAME + 1], comm[COMM_SIZE + 1];
	struct distribution
		times; /* of the counted time, which is 0 for a call that was not held up */
	double squares;
	struct breakdown breakdown;

	/* Successive stretches of the run, whose spread shows how steady it was. */
	struct batch {
		uint64_t count, ns;
	} batches[BATCHES];
};

/* A zeroed one is empty. It takes any number of traces, as if one followed the other. */
struct classes {
	struct map by_key;
	struct map busy; /* how long the threads of each name ran or waited, plus 1 */
	uint64_t ns;	 /* of the traces that have ended */
	uint64_t operations, thread_time[ACTIVITY_COUNT];
	int batch_bits; /* a batch is 2^batch_bits ns */
	uint64_t left_out, lost;
	struct loads loads;
	bool has_light, has_full;
	const struct trace *trace;
};

void classes_begin_trace(struct classes *classes, const struct trace *trace);

/* `ns` is the time that counts. Of a span or a command, that is all. */
void classes_add(struct classes *classes, const struct operation *operation, uint64_t ns);
void classes_add_transfer(struct classes *classes, const struct transfer *transfer,
			  const struct identity *owner);
void classes_add_thread_time(struct classes *classes, const struct thread_time *time);

/* How much of the trace lies in the window, which is the time that the filters leave. */
uint64_t window_length(const struct trace *trace, struct period window);

void classes_end_trace(struct classes *classes, struct period window);
void classes_destroy(struct classes *classes);

/* 0 if the run has no traced thread of that name. */
uint64_t classes_busy_time(const struct classes *classes, const char comm[COMM_SIZE + 1]);

#endif
