/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Single operations and transfers, from which the HTML report works out a narrowed view. While they
 * fit, all are kept. After that it is a stratified sample: they are sorted by process and by the
 * octave of their duration, and the fullest stratum loses half. So the slow and the rare stay
 * whole.
 */
#ifndef LKET_REPORT_SAMPLE_H
#define LKET_REPORT_SAMPLE_H

#include "model/distribution.h"
#include "report/longest.h"

#define STRATA_IN_OCTAVE 16

struct kept_transfer {
	uint64_t start, ns;
	uint32_t device, bytes;
	uint8_t op;
	bool is_request; /* and not a bio of a stacked device */
	struct identity owner;
	struct text *path;
};

struct stratum {
	uint64_t seen;
	size_t room; /* that its items take */
	int halvings;
	VECTOR(struct drawn {
		uint64_t lot; /* it stays while this has as many leading zeros as there were
				 halvings */
		size_t room;
		void *item;
	})
	drawn;
};

struct pool {
	struct stratum strata[OCTAVES * STRATA_IN_OCTAVE];
	uint64_t seen;
	size_t room;
};

/* A zeroed one is empty. */
struct sample {
	struct pool operations, spans; /* of struct kept_operation */
	struct pool transfers;	       /* of struct kept_transfer */
};

void sample_add_operation(struct sample *sample, const struct operation *operation, uint64_t ns);
void sample_add_transfer(struct sample *sample, const struct transfer *transfer,
			 const struct identity *owner, bool is_request);
void sample_destroy(struct sample *sample);

/* How many each of its items stands for. */
static inline double stratum_weight(const struct stratum *stratum)
{
	return (double)stratum->seen / (double)MAX(stratum->drawn.count, 1);
}

/* The duration from which the pool has every one. 0 if it has all. */
uint64_t pool_whole_from(const struct pool *pool);

#endif
