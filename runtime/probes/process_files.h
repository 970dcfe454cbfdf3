/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds files as another process sees them. It may have mounts of its own, and what it has mapped
 * may since have been replaced on disk.
 */
#ifndef LKET_PROCESS_FILES_H
#define LKET_PROCESS_FILES_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/memory.h"

struct mapped_file {
	char *name; /* the path that it was mapped by */
	char *link; /* under /proc, and leads to the very file */
};

struct process_files {
	pid_t pid; /* 0 stands for the recorder itself, with nothing mapped */
	VECTOR(struct mapped_file) mapped;
	bool stays_inside; /* what the process lacks is not sought where the recorder is */
};

struct process_files process_files_read(pid_t pid);
void process_files_free(struct process_files *files);

/*
 * A path by which the recorder reaches what the process has mapped from `path`, or else finds
 * there; or else what the recorder finds there. The caller frees it.
 */
char *process_files_resolve(const struct process_files *files, const char *path);

/* Adds the paths that a glob matches under the process's root, or else under the recorder's. */
void process_files_glob(const struct process_files *files, const char *pattern, string_list *paths);

#endif
