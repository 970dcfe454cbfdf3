/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/distribution.h"

#include <stdlib.h>

#include "common/memory.h"

static uint64_t *buckets_of(struct distribution *distribution, int octave)
{
	if (!distribution->octaves[octave])
		distribution->octaves[octave] = xcalloc(BUCKETS_IN_OCTAVE, sizeof(uint64_t));
	return distribution->octaves[octave];
}

void distribution_add(struct distribution *distribution, uint64_t ns)
{
	int octave = octave_of(ns);
	uint64_t scaled = MIN(MAX(ns, 1), (2ull << octave) - 1) * BUCKETS_IN_OCTAVE >> octave;

	buckets_of(distribution, octave)[scaled - BUCKETS_IN_OCTAVE]++;
	distribution->least = distribution->count++ ? MIN(distribution->least, ns) : ns;
	distribution->most = MAX(distribution->most, ns);
	distribution->total += ns;
}

void distribution_merge(struct distribution *into, const struct distribution *from)
{
	for (int octave = 0; octave < OCTAVES; octave++)
		for (int i = 0; from->octaves[octave] && i < BUCKETS_IN_OCTAVE; i++)
			buckets_of(into, octave)[i] += from->octaves[octave][i];
	if (from->count)
		into->least = into->count ? MIN(into->least, from->least) : from->least;
	into->most = MAX(into->most, from->most);
	into->count += from->count;
	into->total += from->total;
}

void distribution_free(struct distribution *distribution)
{
	for (int octave = 0; octave < OCTAVES; octave++)
		free(distribution->octaves[octave]);
}

uint64_t distribution_percentile(const struct distribution *distribution, unsigned permille)
{
	uint64_t rank = (distribution->count * permille + 999) / 1000, seen = 0;

	for (int octave = 0; rank < distribution->count && octave < OCTAVES; octave++) {
		for (uint64_t i = 0; distribution->octaves[octave] && i < BUCKETS_IN_OCTAVE; i++) {
			uint64_t middle = ((2 * (BUCKETS_IN_OCTAVE + i) + 1) << octave) /
					  (2 * BUCKETS_IN_OCTAVE);

			if ((seen += distribution->octaves[octave][i]) >= rank)
				return MAX(distribution->least, MIN(middle, distribution->most));
		}
	}
	return distribution->most;
}

uint64_t distribution_in_octave(const struct distribution *distribution, int octave)
{
	uint64_t count = 0;

	for (int i = 0; distribution->octaves[octave] && i < BUCKETS_IN_OCTAVE; i++)
		count += distribution->octaves[octave][i];
	return count;
}
