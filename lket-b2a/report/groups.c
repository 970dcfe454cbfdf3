/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/groups.h"

#define MAX_GROUPS 2048

static void destroy(void *pointer)
{
	struct group *group = pointer;

	if (group->times)
		distribution_free(group->times);
	free(group->times);
	text_release(group->name);
	free(group);
}

void groups_free(struct groups *groups)
{
	map_free(&groups->by_key, destroy);
	if (groups->pool)
		destroy(groups->pool);
}

static int heaviest_first(const void *a, const void *b)
{
	const struct group *first = *(struct group *const *)a, *second = *(struct group *const *)b;

	if (first->weight != second->weight)
		return first->weight > second->weight ? -1 : 1;
	return strcmp(first->name->bytes, second->name->bytes);
}

group_list groups_sorted(const struct groups *groups)
{
	group_list list = { 0 };

	map_for_each(slot, &groups->by_key)
		vector_push(&list, slot->value);
	vector_sort(&list, heaviest_first);
	if (groups->pool)
		vector_push(&list, groups->pool);
	return list;
}

static struct distribution *times_of(struct group *group)
{
	if (!group->times)
		group->times = NEW(struct distribution);
	return group->times;
}

static void pool_lighter_half(struct groups *groups)
{
	group_list list = groups_sorted(groups);

	if (!groups->pool) {
		groups->pool = NEW(struct group);
		groups->pool->name = text_create(string_value(
			"(too many to keep apart; the rows above may lack their first few)"));
	}
	for (size_t i = MAX_GROUPS / 2; i < MAX_GROUPS && i < list.count; i++) {
		struct group *group = list.items[i];

		groups->pool->count += group->count;
		groups->pool->weight += group->weight;
		for (size_t j = 0; j < ACTIVITY_COUNT; j++)
			groups->pool->activities[j] += group->activities[j];
		if (group->times)
			distribution_merge(times_of(groups->pool), group->times);
		map_remove(&groups->by_key, map_text_key(0, group->name->bytes, group->name->size));
		destroy(group);
	}
	memset(groups->recent, 0, sizeof(groups->recent));
	free(list.items);
}

static struct group *add(struct groups *groups, struct value name, uint64_t weight)
{
	name = name.kind ? name : string_value("");
	uint64_t key = map_text_key(0, name.text, name.size);
	struct group *group = map_get(&groups->by_key, key);

	if (!group) {
		if (groups->by_key.count == MAX_GROUPS)
			pool_lighter_half(groups);
		group = NEW(struct group);
		group->name = text_create(name);
		map_put(&groups->by_key, key, group);
	}
	group->count++;
	group->weight += weight;
	return group;
}

struct group *groups_add_time(struct groups *groups, struct value name, uint64_t ns)
{
	struct group *group = add(groups, name, ns);

	distribution_add(times_of(group), ns);
	return group;
}

void group_add_time(struct group *group, uint64_t ns)
{
	group->count++;
	group->weight += ns;
	distribution_add(group->times, ns);
}

void groups_add_one(struct groups *groups, struct value name)
{
	add(groups, name, 1);
}

void groups_add_activities(struct groups *groups, struct value name,
			   const uint64_t ns[ACTIVITY_COUNT])
{
	struct group *group = add(groups, name, ns[ACTIVITY_RUNNING] + ns[ACTIVITY_WAITING]);

	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		group->activities[i] += ns[i];
}
