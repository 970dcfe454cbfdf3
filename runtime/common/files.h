/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Small helpers for files and folders. Every returned string is the caller's to free. */
#ifndef LKET_FILES_H
#define LKET_FILES_H

#include <stdbool.h>
#include <stddef.h>

#include "common/message.h"

/* The whole file with a NUL after it, or NULL. `size` may be NULL. */
char *read_file(const char *path, size_t *size);

/* The first line of the file at a formatted path, or NULL. */
char *read_line(const char *path_format, ...) __attribute__((format(printf, 1, 2)));

/* These leave the cause in errno. */
bool write_all(int fd, const void *bytes, size_t size);
bool write_file(const char *path, const void *bytes, size_t size);
bool make_folders(const char *path);

/* TMPDIR, or else a folder on disk. */
const char *temporary_folder(void);

/* Returns the descriptor of a file with no name there, or -1. */
int temporary_file(struct error *error);

/* Raises the limit on open files as far as it goes. */
void allow_many_files(void);

bool file_contains(const char *path, const char *text);
void remove_tree(const char *path);

/* Where PATH finds a program, or NULL. */
char *find_program(const char *name);

#endif
