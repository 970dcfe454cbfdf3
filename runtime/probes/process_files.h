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
	bool stays_inside; /* do not fall back on the recorder's own files */
};

struct process_files process_files_read(pid_t pid);
void process_files_free(struct process_files *files);

/*
 * Returns a path by which the recorder can open what `path` means to the process. In order of
 * preference, that is the file that it has mapped, the file under its root, or the recorder's own
 * file of that name. The caller frees it.
 */
char *process_files_resolve(const struct process_files *files, const char *path);

/* Adds the paths that a glob matches under the process's root, or else under the recorder's. */
void process_files_glob(const struct process_files *files, const char *pattern, string_list *paths);

#endif
