/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hash table from 64-bit keys to pointers that are not NULL. A zeroed map is empty. */
#ifndef LKET_MAP_H
#define LKET_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "format/framing.h"

struct map_slot {
	uint64_t key;
	void *value;
};

struct map {
	struct map_slot *slots;
	size_t capacity, count;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
	return (size_t)((key ^ key >> 32) * 0x9E3779B97F4A7C15ull >> 32) & (map->capacity - 1);
}

static inline struct map_slot *map_find(const struct map *map, uint64_t key)
{
	size_t at = map_home(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? map_find(map, key)->value : NULL;
}

/* Both return the value that the key had, or NULL. */
void *map_put(struct map *map, uint64_t key, void *value);
void *map_remove(struct map *map, uint64_t key);

/* Calls `destroy`, unless it is NULL, on each value, and leaves the map empty. */
void map_free(struct map *map, void (*destroy)(void *));

/* Leaves only the values for which `keeps` returns true. That may free the others. */
void map_filter(struct map *map, bool (*keeps)(void *value, void *context), void *context);

/* A key for two numbers. lket_mix() alone depends only on their exclusive or. */
static inline uint64_t map_pair_key(uint64_t first, uint64_t second)
{
	return lket_mix(lket_mix(1, first), second);
}

/* A key for text. Different texts share one too rarely to matter. */
uint64_t map_text_key(uint64_t seed, const char *text, size_t size);

/* The map must not change meanwhile. */
#define map_for_each(slot, map)                                                                    \
	for (struct map_slot *slot = (map)->slots; slot && slot < (map)->slots + (map)->capacity;  \
	     slot++)                                                                               \
		if (slot->value)

#endif
