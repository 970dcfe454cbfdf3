/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/change.h"

#include <math.h>

#include "report/growth.h"

/* A difference must be this many standard errors. That is strict, as there are many classes. */
#define STANDARD_ERRORS 4

/* Two runs also differ in ways that neither shows within itself, most of all in their CPU time. */
#define LEAST_RATIO 1.3
#define LEAST_RATIO_ON_CPU 2
#define LEAST_RATIO_PER_SECOND 2
#define LEAST_NS_ON_CPU 50e6 /* a few time slices are luck */

/* It matters if it is so much of its threads' busy time and of the run, or else is drastic. */
#define LEAST_OF_BUSY_TIME 0.05
#define LEAST_OF_RUN 0.005
#define DRASTIC_RATIO 3
#define DRASTIC_NS_EACH 1e6
#define DRASTIC_NS 50e6

static const struct class no_class;

/* One class in one run. */
struct side {
	const struct class *class;
	const struct classes *run;
};

static double count_of(struct side side)
{
	return (double)side.class->times.count;
}

static double total_of(struct side side)
{
	return (double)side.class->times.total;
}

static double amount_of(struct side side, bool is_per_second)
{
	return is_per_second ? (double)MAX(side.run->ns, 1) / 1e9 : count_of(side);
}

/*
 * How much the class's total time would vary from run to run. Slow operations come in bursts, so
 * the spread between batches counts as well as that between operations. Few say little of either.
 */
static double variance_of_total(struct side side, bool is_per_second)
{
	double mean = total_of(side) / MAX(count_of(side), 1), between_batches = 0;
	size_t used = 0, whole = MIN(side.run->ns >> side.run->batch_bits, BATCHES);

	for (size_t i = 0; i < BATCHES; i++) {
		const struct batch *batch = &side.class->batches[i];
		double usual = is_per_second ? ldexp(total_of(side), side.run->batch_bits) /
						       (double)MAX(side.run->ns, 1)
					     : mean * (double)batch->count;

		if (is_per_second ? i >= whole : !batch->count)
			continue;
		between_batches += pow((double)batch->ns - usual, 2);
		used++;
	}
	between_batches *= (double)used / (double)MAX(used - 1, 1);
	double between_operations =
		side.class->squares - (is_per_second ? 0 : mean * total_of(side));

	return MAX(MAX(between_batches, between_operations), 4 * mean * mean);
}

static double time_for_cpu(struct side side)
{
	const uint64_t *ns = side.class->breakdown.by_cause;

	return (double)(ns[CAUSE_RUNNING] + ns[CAUSE_RUNQUEUE] + ns[CAUSE_INTERRUPT]);
}

/* The noise is the quick side's: on the slow side, what looks like noise may be the very fault. */
static bool is_slower(struct side slow, struct side quick, bool is_per_second)
{
	double scale = amount_of(slow, is_per_second) / amount_of(quick, is_per_second);
	double expected = scale * total_of(quick), growth = total_of(slow) - expected;
	double error = sqrt(variance_of_total(quick, is_per_second) * (scale + scale * scale));
	bool is_on_cpu = time_for_cpu(slow) - scale * time_for_cpu(quick) > growth / 2;
	double least = is_per_second ? LEAST_RATIO_PER_SECOND
		       : is_on_cpu   ? LEAST_RATIO_ON_CPU
				     : LEAST_RATIO;
	double busy = (double)classes_busy_time(slow.run, slow.class->comm);

	if (growth <= STANDARD_ERRORS * error || total_of(slow) < least * expected ||
	    (is_on_cpu && growth < LEAST_NS_ON_CPU))
		return false;
	/* What is so rare that the baseline may have missed it by chance has to be much more. */
	if (!count_of(quick) && count_of(slow) < 5 * scale)
		return growth >= MAX(busy / 4, DRASTIC_NS);
	return (growth >= LEAST_OF_BUSY_TIME * busy &&
		growth >= LEAST_OF_RUN * (double)slow.run->ns) ||
	       (count_of(quick) && !is_on_cpu && total_of(slow) >= DRASTIC_RATIO * expected &&
		growth >= MAX(DRASTIC_NS, DRASTIC_NS_EACH * count_of(slow)));
}

static struct difference difference_of(struct side before, struct side now, bool is_per_second)
{
	double scale = amount_of(now, is_per_second) / amount_of(before, is_per_second);

	return (struct difference){ before.class,
				    now.class,
				    is_per_second,
				    total_of(before) / amount_of(before, is_per_second),
				    total_of(now) / amount_of(now, is_per_second),
				    scale,
				    total_of(now) - scale * total_of(before) };
}

/* One run of a command shows nothing of its noise, so only the size of the difference counts. */
static bool takes_longer(struct side slow, struct side quick)
{
	double each = total_of(slow) / count_of(slow), usual = total_of(quick) / count_of(quick);

	return each >= LEAST_RATIO * usual && each - usual >= LEAST_NS_ON_CPU;
}

static void compare_commands(struct change *change, struct side before, struct side now)
{
	change->compared++;
	if (takes_longer(now, before))
		vector_push(&change->slower, difference_of(before, now, false));
	else if (takes_longer(before, now))
		vector_push(&change->faster, difference_of(before, now, false));
}

/* A stall, a fault or a light trace's call is seen only if it waits, so their rate counts too. */
static void compare(struct change *change, struct side before, struct side now)
{
	enum operation_kind kind = now.class->kind;
	bool by_each = count_of(before) && kind != OPERATION_STALL;
	bool by_second = !by_each || kind == OPERATION_FAULT ||
			 (kind == OPERATION_SYSCALL && now.run->has_light);

	change->compared++;
	if (by_each && is_slower(now, before, false))
		vector_push(&change->slower, difference_of(before, now, false));
	else if (by_second && is_slower(now, before, true))
		vector_push(&change->slower, difference_of(before, now, true));
	else if (by_each && is_slower(before, now, false))
		vector_push(&change->faster, difference_of(before, now, false));
}

/* A command's time has that of any requests in it, and those have that of the calls. */
static int rank_of(const struct difference *difference)
{
	enum operation_kind kind = difference->now->kind;

	return kind == OPERATION_COMMAND ? 2 : kind == OPERATION_REQUEST;
}

static int largest_first(const void *a, const void *b)
{
	const struct difference *first = a, *second = b;

	if (rank_of(first) != rank_of(second))
		return rank_of(second) - rank_of(first);
	if (first->growth != second->growth)
		return fabs(first->growth) > fabs(second->growth) ? -1 : 1;
	return strcmp(first->now->name, second->now->name)
		       ?: strcmp(first->now->comm, second->now->comm);
}

static void add_culprits(struct change *change, const struct difference *slower)
{
	map_for_each(slot, &slower->grown.rows) {
		const struct breakdown_row *row = slot->value;
		const struct identity *culprit = blame_root_culprit(row->blame);

		if (culprit && culprit->known && strcmp(culprit->comm, slower->now->comm) != 0)
			groups_add_time(&change->culprits, identity_comm(culprit), row->ns);
	}
}

static void explain(struct change *change)
{
	bool has_whole = change->slower.count && rank_of(change->slower.items);
	bool has_operations = false;

	vector_for_each(slower, &change->slower)
		has_operations |= slower->now->kind != OPERATION_SPAN;
	vector_for_each(slower, &change->slower) {
		growth_add(&slower->grown, &slower->now->breakdown, &slower->before->breakdown,
			   slower->scale);
		slower->parts = breakdown_parts(&slower->grown);
		if (has_whole ? slower != change->slower.items
			      : has_operations && slower->now->kind == OPERATION_SPAN)
			continue;
		growth_add(&change->grown, &slower->grown, &no_class.breakdown, 0);
		add_culprits(change, slower);
	}
	change->parts = breakdown_parts(&change->grown);
	change->new_load = loads_find_new(
		&change->classes->loads, &change->baseline->loads,
		(double)change->classes->ns / (double)MAX(change->baseline->ns, 1), &change->grown);
}

struct change *change_between(const struct classes *baseline, const struct classes *classes)
{
	struct change *change = NEW(struct change);

	*change = (struct change){ baseline, classes };
	if (change_mixes_modes(change))
		return change;
	map_for_each(slot, &classes->by_key) {
		const struct class *now = slot->value,
				   *before = map_get(&baseline->by_key, slot->key);

		if (now->kind == OPERATION_COMMAND && before)
			compare_commands(change, (struct side){ before, baseline },
					 (struct side){ now, classes });
		else if (now->kind == OPERATION_COMMAND)
			continue;
		else if (!classes_busy_time(baseline, now->comm))
			groups_add_time(&change->new_threads, string_value(now->comm),
					now->times.total);
		else if (before || (now->times.total && !operation_holds_others(now->kind) &&
				    !baseline->left_out))
			compare(change, (struct side){ before ? before : &no_class, baseline },
				(struct side){ now, classes });
	}
	vector_sort(&change->slower, largest_first);
	vector_sort(&change->faster, largest_first);
	explain(change);
	return change;
}

void change_destroy(struct change *change)
{
	if (!change)
		return;
	vector_for_each(slower, &change->slower) {
		part_free(&slower->parts);
		breakdown_free(&slower->grown);
	}
	free(change->slower.items);
	free(change->faster.items);
	part_free(&change->parts);
	breakdown_free(&change->grown);
	groups_free(&change->new_threads);
	groups_free(&change->culprits);
	free(change);
}
