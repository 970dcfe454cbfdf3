/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The critical path as a Perfetto track: a slice for each stretch of one task and one cause. */
#ifndef LKET_PATH_TRACK_H
#define LKET_PATH_TRACK_H

#include "output/viewers/tracks.h"

/* A zeroed one is empty. */
struct path_track {
	const struct identity *thread;
	struct path_part pending; /* it has no leaf if there is none */
};

/* The parts of one thread's path come together, from the latest to the earliest. */
void path_track_add(struct path_track *path, struct tracks *tracks, const struct identity *thread,
		    const struct path_part *part);
void path_track_finish(struct path_track *path, struct tracks *tracks);

#endif
