/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/memory.h"

#define QUIET_SECONDS 0.5
#define REDRAW_SECONDS 0.1

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void progress_begin(struct progress *progress, const struct inputs *inputs)
{
	/* A pipe has no size, and whatever feeds it may be using the terminal. */
	*progress =
		(struct progress){ .enabled = isatty(STDERR_FILENO) && !inputs_have_pipe(inputs),
				   .next = now() + QUIET_SECONDS };
}

void progress_update(struct progress *progress, const struct trace *trace, uint64_t events)
{
	static const char bar[] = "##############################";
	char line[96];

	if (!progress->enabled || now() < progress->next)
		return;
	double done = lookahead_fraction_read(trace->lookahead);

	snprintf(line, sizeof(line), "[%-*.*s] %2d%%  %" PRIu64 " events", (int)sizeof(bar) - 1,
		 (int)(done * sizeof(bar)), bar, (int)(done * 100), events);
	show_status(line);
	progress->next = now() + REDRAW_SECONDS;
}
