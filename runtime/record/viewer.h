/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Has the converter of `lket top` work on CPUs that would be idle, for as long as that is enough.
 *
 * Its analysis takes more time than the recording does, and nobody waits for a single event of it.
 * So it runs under SCHED_IDLE, and any other task takes its CPU at once. On a machine that has no
 * time to spare it would fall behind, so it gets its priority back until it has caught up.
 */
#ifndef LKET_VIEWER_H
#define LKET_VIEWER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct viewer {
	pid_t pid; /* 0 if its priority is left alone */
	int pipe_fd;
	uint64_t pipe_size;
	bool is_idle;
	uint64_t mark, marked_at; /* how many bytes had been written at that time */
};

void viewer_begin(struct viewer *viewer, pid_t pid, int pipe_fd);

/* Call it regularly, and before `more` bytes are added to the `written` ones, which may block. */
void viewer_adjust(struct viewer *viewer, uint64_t written, uint64_t more);

/* Gives it its priority back for good. */
void viewer_end(struct viewer *viewer);

#endif
