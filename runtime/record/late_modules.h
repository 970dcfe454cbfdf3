/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Attaches to the modules that are loaded during a recording. Loading their programs takes a while,
 * so another thread does it, and the trace says that their events are missing until then.
 */
#ifndef LKET_LATE_MODULES_H
#define LKET_LATE_MODULES_H

#include <pthread.h>

#include "record/programs.h"

struct late_modules {
	struct programs *programs; /* the recording's own */
	struct settings settings;
	uint64_t looked_at;

	/* These are in use while the loader thread runs. */
	struct programs *loading;
	pthread_t loader;
	bool selected[CATALOG_SIZE];
	uint64_t missing_since;
};

/*
 * Call it at each tick. When the loader thread has finished with a module, `missed` is called for
 * each of its events, with the time since which that event may have been missed.
 */
void late_modules_poll(struct late_modules *modules,
		       void (*missed)(void *context, uint16_t event, uint64_t since),
		       void *context);

/* Waits for the thread. */
void late_modules_end(struct late_modules *modules);

#endif
