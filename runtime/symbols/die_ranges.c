/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/die_ranges.h"

#include <stdlib.h>

void die_ranges_add(die_ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	/* The linker moves the code that it has discarded to address 0 or 1. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start > 1 && start < end)
			vector_push(ranges, (struct die_range){ start, end, *die });
}

static int by_start(const void *a, const void *b)
{
	const struct die_range *first = a, *second = b;

	return (first->start > second->start) - (first->start < second->start);
}

void die_ranges_sort(die_ranges *ranges)
{
	vector_sort(ranges, by_start);
}

static int against_address(const void *address, const void *item)
{
	const struct die_range *range = item;

	return *(const uint64_t *)address < range->start ? -1
							 : *(const uint64_t *)address >= range->end;
}

bool die_ranges_find(const die_ranges *ranges, uint64_t address, Dwarf_Die *die)
{
	const struct die_range *found = ranges->count
						? bsearch(&address, ranges->items, ranges->count,
							  sizeof(*found), against_address)
						: NULL;

	if (found)
		*die = found->die;
	return found;
}
