/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the traces that the command line names, and sees to it that no output harms a trace. */
#ifndef LKET_GATHER_H
#define LKET_GATHER_H

#include "output/output.h"
#include "reader/inputs.h"

/*
 * Adds the traces to `inputs`, and makes `output->privacy` no looser than any of them. Sets
 * `*partial` if one of several holds nothing that can be read.
 */
bool gather_inputs(char *const paths[], size_t count, struct inputs *inputs,
		   struct output_options *output, bool *partial, struct error *error);

#endif
