/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Threads for work that may never end, as on a file system that hangs. */
#ifndef LKET_COMMON_THREADS_H
#define LKET_COMMON_THREADS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The new thread takes no signals. Leaves the cause of a failure in errno. */
bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);

/* Returns whether it has ended within that time. `result` may be NULL. */
bool thread_join_within(pthread_t thread, uint64_t ns, void **result);

/* On CLOCK_MONOTONIC. */
struct timespec deadline_in(uint64_t ns);

#endif
