/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the DWARF entry, such as a unit or a function, whose code has an address. */
#ifndef LKET_DIE_RANGES_H
#define LKET_DIE_RANGES_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "common/memory.h"

struct die_range {
	uint64_t start, end;
	Dwarf_Die die;
};

typedef VECTOR(struct die_range) die_ranges;

void die_ranges_add(die_ranges *ranges, Dwarf_Die *die);
void die_ranges_sort(die_ranges *ranges);

/* They must be sorted. */
bool die_ranges_find(const die_ranges *ranges, uint64_t address, Dwarf_Die *die);

#endif
