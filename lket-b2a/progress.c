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

void progress_begin(struct progress *progress, struct source *const sources[], size_t count)
{
	*progress = (struct progress){ .sources = sources,
				       .count = count,
				       .enabled = isatty(STDERR_FILENO),
				       .next = now() + QUIET_SECONDS };
	/* A pipe has no size, and whatever feeds it may be using the terminal. */
	for (size_t i = 0; i < count; i++)
		progress->enabled &= sources[i]->size || sources[i]->at_end;
}

void progress_update(struct progress *progress, uint64_t events)
{
	static const char bar[] = "##############################";
	uint64_t done = 0, total = 1;
	char line[96];

	if (!progress->enabled || now() < progress->next)
		return;
	for (size_t i = 0; i < progress->count; i++) {
		done += MIN(progress->sources[i]->inflow.bytes_read, progress->sources[i]->size);
		total += progress->sources[i]->size;
	}
	snprintf(line, sizeof(line), "[%-*.*s] %2d%%  %" PRIu64 " events", (int)sizeof(bar) - 1,
		 (int)(done * sizeof(bar) / total), bar, (int)(done * 100 / total), events);
	show_status(line);
	progress->next = now() + REDRAW_SECONDS;
}
