/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Durations, counted in buckets narrow enough for percentiles within 1%. A zeroed one is empty. */
#ifndef LKET_DISTRIBUTION_H
#define LKET_DISTRIBUTION_H

#include <stdint.h>

/* Octave n holds durations from 2^n ns up to twice that. The last holds all longer ones too. */
#define OCTAVES 44
#define BUCKETS_IN_OCTAVE 64

struct distribution {
	uint64_t count, total, least, most;
	uint64_t *octaves[OCTAVES]; /* allocated when first used */
};

static inline int octave_of(uint64_t ns)
{
	int octave = 63 - __builtin_clzll(ns | 1);

	return octave < OCTAVES ? octave : OCTAVES - 1;
}

void distribution_add(struct distribution *distribution, uint64_t ns);
void distribution_merge(struct distribution *into, const struct distribution *from);
void distribution_free(struct distribution *distribution);

/* By nearest rank. `permille` is 500 for the median. */
uint64_t distribution_percentile(const struct distribution *distribution, unsigned permille);
uint64_t distribution_in_octave(const struct distribution *distribution, int octave);

#endif
