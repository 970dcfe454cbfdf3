/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads files that may never answer, such as the memory of a process that is stuck on a hung file
 * system. Another thread makes each call, and is left behind if that takes too long. The call then
 * fails with ETIMEDOUT. Only one thread may use these.
 */
#ifndef LKET_COMMON_TIMED_IO_H
#define LKET_COMMON_TIMED_IO_H

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#define LONGEST_TIMED_READ 65536

/* Opens only a plain file, and no link to one. No path leads out of `root`. Returns -1 if it fails.
 */
int timed_open(const char *root, const char *path, struct stat *status);
ssize_t timed_read(int fd, void *to, size_t size, uint64_t offset);
void timed_close(int fd);

#endif
