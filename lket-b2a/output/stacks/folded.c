/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One line for each stack, with its weight: what other flame graph tools read. */
#include <inttypes.h>

#include "output/stacks/profile.h"

static void close_folded(struct output *output)
{
	struct profile *profile = (struct profile *)output;
	stack_list stacks = profile_sorted(profile);

	vector_for_each(stack, &stacks) {
		writer_bytes(&profile->writer, (*stack)->frames, strlen((*stack)->frames));
		writer_printf(&profile->writer, " %" PRIu64 "\n", (*stack)->weight);
	}
	free(stacks.items);
	writer_close(output);
}

const struct output_format folded_format = {
	.name = "folded",
	.extensions = " .folded ",
	.summary = "stacks with their weights, one on each line",
	.close = close_folded,
	PROFILE_FUNCTIONS,
};
