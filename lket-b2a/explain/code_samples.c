/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/code_samples.h"

#include "explain/path_tree.h"

/* With more than this, only every other sample is kept, and stands for twice the time. */
#define MOST_SAMPLES (1 << 20)
#define FEW_SAMPLES 16

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_node(const void *a, const void *b)
{
	const struct code_sample *first = a, *second = b;

	return compare(first->node->id, second->node->id)
		       ?: compare(first->stack ? first->stack->id : 0, second->stack ? second->stack->id : 0)
		       ?: compare(text_key(first->kernel_stack), text_key(second->kernel_stack));
}

void code_samples_merge(code_sample_list *list)
{
	size_t kept = 0;

	vector_sort(list, by_node);
	vector_for_each(sample, list) {
		if (!kept || by_node(&list->items[kept - 1], sample)) {
			list->items[kept++] = *sample;
			continue;
		}
		list->items[kept - 1].ns += sample->ns;
		list->items[kept - 1].count += sample->count;
	}
	list->count = kept;
}

void code_samples_add(code_sample_list *list, struct code_sample sample)
{
	if (list->count == list->capacity && list->count >= FEW_SAMPLES) {
		code_samples_merge(list);
		if (list->count > list->capacity / 2)
			list->items = vector_grow(list->items, &list->capacity, sizeof(sample));
	}
	vector_push(list, sample);
}

/* The moment at which a short call was sampled may be one at which it ran. */
void code_samples_take(code_sample_list *list, const struct history *history, uint64_t since,
		       uint64_t until, struct path_node *node)
{
	const timed_sample_list *all = &history->samples;
	enum cause cause = blame_cause(node->step.blame);
	size_t low = 0;

	for (size_t high = all->count; low < high;) {
		if (all->items[(low + high) / 2].at < since)
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	}
	for (; cause != CAUSE_RUNQUEUE && low < all->count && all->items[low].at < until; low++) {
		const struct timed_sample *it = &all->items[low];

		if (it->on_cpu || cause != CAUSE_RUNNING)
			code_samples_add(list, (struct code_sample){ it->stack, it->kernel_stack,
								     it->period, 1, node });
	}
}

static void thin_out(struct histories *histories)
{
	size_t seen = 0;

	map_for_each(slot, &histories->by_serial) {
		timed_sample_list *all = &((struct history *)slot->value)->samples;
		size_t kept = 0;

		vector_for_each(sample, all) {
			sample->period *= 2;
			if (seen++ % 2)
				all->items[kept++] = *sample;
		}
		all->count = kept;
	}
	histories->kept_samples = seen / 2;
	histories->sample_shift++;
}

static void on_sample(void *context, struct fields fields)
{
	struct histories *histories = context;
	struct feed *feed = histories->threads->feed;
	uint64_t at = NUMBER(fields, at);

	if (histories->window_ns || !NUMBER(fields, period) ||
	    lket_mix(at, 1) >> 32 & ((1ull << histories->sample_shift) - 1))
		return;
	timed_sample_list *all =
		&history_of(histories, feed_task(feed, fields, NUMBER(fields, tid)))->samples;
	struct timed_sample sample = {
		at, map_get(&feed->trace->call_stacks.by_id, NUMBER(fields, stack)),
		map_get(&feed->trace->objects.stacks, NUMBER(fields, kernel_stack)),
		MIN(NUMBER(fields, period), 1ull << 40) << histories->sample_shift,
		!!NUMBER(fields, on_cpu)
	};
	size_t place = all->count;

	vector_push(all, sample);
	for (; place && all->count - place <= FEW_SAMPLES && all->items[place - 1].at > at; place--)
		all->items[place] = all->items[place - 1];
	all->items[place] = sample;
	if (++histories->kept_samples == MOST_SAMPLES)
		thin_out(histories);
}

void code_samples_listen(struct histories *histories)
{
	static const struct subscription events[] = { { LKET_ID_SAMPLE, on_sample }, { 0 } };

	feed_subscribe(histories->threads->feed, events, histories);
}
