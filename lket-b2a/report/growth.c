/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/growth.h"

/* The rows of both runs that have the same names. */
struct match {
	enum cause cause;
	double now, before, grown;
};

/* No pid, CPU or container id, which all change from run to run. */
static uint64_t names_of(const struct blame *blame)
{
	if (!blame)
		return 0;
	uint64_t key = lket_mix(lket_mix(0, (uintptr_t)blame->reason), text_key(blame->device));

	key = lket_mix(lket_mix(key, text_key(blame->object)), text_key(blame->detail));
	return lket_mix(blame->is_culprit ? lket_mix_bytes(key, blame->task.comm, COMM_SIZE) : key,
			names_of(blame->root));
}

static struct match *match_for(struct map *matches, const struct breakdown_row *row)
{
	struct match *match = map_get(matches, names_of(row->blame));

	if (!match) {
		map_put(matches, names_of(row->blame), match = NEW(struct match));
		match->cause = blame_cause(row->blame);
	}
	return match;
}

/*
 * A name that has gone may be back as a new one, as a socket's or a temporary file's is. So the
 * time of those that have gone is taken off the new. Returns the sum of the growth.
 */
static double share_out(struct map *matches, enum cause cause)
{
	double gone = 0, new = 0, sum = 0;

	map_for_each(slot, matches) {
		const struct match *match = slot->value;

		gone += match->cause == cause && !match->now ? match->before : 0;
		new += match->cause == cause && !match->before ? match->now : 0;
	}
	map_for_each(slot, matches) {
		struct match *match = slot->value;

		if (match->cause != cause || !match->now)
			continue;
		match->grown = MAX(
			match->now - (match->before ? match->before : match->now * gone / new), 0);
		sum += match->grown;
	}
	return sum;
}

void growth_add(struct breakdown *growth, const struct breakdown *now,
		const struct breakdown *before, double scale)
{
	struct map matches = { 0 };

	map_for_each(slot, &now->rows)
		match_for(&matches, slot->value)->now +=
			(double)((struct breakdown_row *)slot->value)->ns;
	map_for_each(slot, &before->rows)
		match_for(&matches, slot->value)->before +=
			scale * (double)((struct breakdown_row *)slot->value)->ns;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		double net = (double)now->by_cause[cause] - scale * (double)before->by_cause[cause];

		if (net < 1)
			continue;
		/* Where some rows have shrunk, the others get only what is left. */
		double sum = share_out(&matches, cause), part = sum > net ? net / sum : 1;

		growth->by_cause[cause] += (uint64_t)net;
		growth->total += (uint64_t)net;
		map_for_each(slot, &now->rows) {
			const struct breakdown_row *row = slot->value;
			const struct match *match = match_for(&matches, row);

			if (match->cause == cause && match->grown >= 1)
				breakdown_add_row(growth, row,
						  (uint64_t)(part * match->grown * (double)row->ns /
							     match->now));
		}
	}
	map_free(&matches, free);
}
