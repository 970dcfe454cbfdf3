/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The thread that writes the recorder's files. They may be on the file system whose hang is being
 * traced, and the main thread must then keep recording and be able to warn of it.
 */
#ifndef LKET_OUTPUT_THREAD_H
#define LKET_OUTPUT_THREAD_H

#include "common/message.h"

struct output_thread;

/* NULL if it cannot be started. */
struct output_thread *output_thread_start(struct error *error);
/* All jobs must have ended. `thread` may be NULL. */
void output_thread_end(struct output_thread *thread);

/* Jobs run one after the other, in this order. */
void output_thread_add(struct output_thread *thread, void (*job)(void *argument), void *argument);

/* Waits until a job has ended, but only briefly. Returns whether there is none left. */
bool output_thread_wait(struct output_thread *thread);

/* Whether the present job has been running for so long that its file system must be stalled. */
bool output_thread_is_stalled(struct output_thread *thread);

#endif
