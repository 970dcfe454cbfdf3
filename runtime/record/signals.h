/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The signals that steer a recording.
 *
 * Until there is a trace to complete, a signal simply ends the recorder. From then on signals are
 * held and read from a descriptor. None may wait for ever behind a reader that has stalled, so a
 * timer interrupts the calls that wait for one. Other calls are spared: on a network file system,
 * an interruption can make them fail.
 */
#ifndef LKET_SIGNALS_H
#define LKET_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/uio.h>

#include "common/output_place.h"

/* First of all. `*original` is the mask to give a command. */
void signals_begin(sigset_t *original);

/* After the command has been forked, for it would inherit these. */
void signals_take_over(void);

/* Call it after loading BPF programs, which a signal would restart. Returns the descriptor. */
int signals_hold(struct error *error);

/* Once the trace is complete, a signal to end simply does so again. */
void signals_release(void);

/* A signal to end has been read from the descriptor. */
void signals_note_end(void);

/* Whether one is waiting to be read. */
bool signals_has_new_end(void);

/*
 * As open() and writev(), for what may wait for a reader. After a signal to end, they fail
 * with ETIMEDOUT: a write, once the reader has taken nothing for two seconds. Standard error is
 * written this way too. If a write has a `name` for its output, it says when that stalls.
 */
int open_for_reader(const struct output_place *place);
ssize_t write_to_reader(int fd, const struct iovec *pieces, int count, const char *name);

#endif
