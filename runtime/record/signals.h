/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The signals that control a recording.
 *
 * Until there is a trace to complete, a signal simply ends the recorder. From then on signals are
 * blocked and read from a signalfd. A write to a stalled pipe would keep them waiting for ever, so
 * a timer interrupts the calls that wait for a reader. It interrupts no other calls, because on a
 * network file system that can make them fail.
 */
#ifndef LKET_SIGNALS_H
#define LKET_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/uio.h>

#include "common/output_place.h"

/* Call it first. `*original` receives the signal mask to give a command. */
void signals_begin(sigset_t *original);

/* Sets the dispositions. Call it after forking the command, which would inherit them. */
void signals_take_over(void);

/* Call it after loading BPF programs, which a signal would restart. Returns the descriptor. */
int signals_hold(struct error *error);

/* Once the trace is complete, lets SIGINT, SIGTERM and SIGHUP end the process again. */
void signals_release(void);

/* Notes that one of those three has been read from the descriptor. */
void signals_note_end(void);

/* Whether one is waiting to be read. */
bool signals_end_is_pending(void);

/*
 * As open() and writev(), for what may wait for a reader. After a signal to end, they fail
 * with ETIMEDOUT: a write, once the reader has taken nothing for two seconds. Standard error is
 * written this way too. If a write has a `name` for its output, it says when that stalls.
 */
int open_for_reader(const struct output_place *place);
ssize_t write_to_reader(int fd, const struct iovec *pieces, int count, const char *name);

#endif
