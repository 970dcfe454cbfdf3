/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's parameters and result, from debug information. */
#ifndef LKET_SIGNATURES_H
#define LKET_SIGNATURES_H

#include "probes/plan.h"
#include "symbols/binary.h"

/*
 * Adds the parameters to `entry` and the result to `exit`. Returns false, and changes nothing, if
 * there is no debug information or it does not say where the arguments are.
 */
bool signature_read(struct binary *binary, const struct symbol *function, struct draft *entry,
		    struct draft *exit);

/* In how many places its debug information shows it inlined. */
size_t signature_inlined_copies(struct binary *binary, const struct symbol *function);

#endif
