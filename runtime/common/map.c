/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/map.h"

#include <stdlib.h>

#include "common/memory.h"

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = MAX(16, 2 * old.capacity);
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	map_for_each(slot, &old)
		*map_find(map, slot->key) = *slot;
	free(old.slots);
}

void *map_put(struct map *map, uint64_t key, void *value)
{
	if (2 * map->count >= map->capacity)
		grow(map);
	struct map_slot *slot = map_find(map, key);
	void *old = slot->value;

	map->count += !old;
	*slot = (struct map_slot){ key, value };
	return old;
}

void *map_remove(struct map *map, uint64_t key)
{
	if (!map->count)
		return NULL;
	struct map_slot *found = map_find(map, key);
	size_t mask = map->capacity - 1, hole = (size_t)(found - map->slots);
	void *old = found->value;

	if (!old)
		return NULL;
	/* Move back each later entry that the hole would cut off from its home. */
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - map_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return old;
}

void map_free(struct map *map, void (*destroy)(void *))
{
	if (destroy) {
		map_for_each(slot, map)
			destroy(slot->value);
	}
	free(map->slots);
	*map = (struct map){ 0 };
}

void map_filter(struct map *map, bool (*keeps)(void *value, void *context), void *context)
{
	struct map kept = { 0 };

	map_for_each(slot, map)
		if (keeps(slot->value, context))
			map_put(&kept, slot->key, slot->value);
	map_free(map, NULL);
	*map = kept;
}

uint64_t map_text_key(uint64_t seed, const char *text, size_t size)
{
	return lket_mix_bytes(map_pair_key(seed, size), text, (uint32_t)size);
}
