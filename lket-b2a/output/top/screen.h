/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The live view in a terminal, through ncurses. The trace is standard input, so keys are /dev/tty.
 */
#ifndef LKET_TOP_SCREEN_H
#define LKET_TOP_SCREEN_H

#include "output/top/view.h"

/* NULL if standard output is no terminal that can be driven. */
struct screen *screen_open(enum grouping grouping);
void screen_close(struct screen *screen);

/* Takes over a view for each grouping. */
void screen_show(struct screen *screen, view views[GROUPINGS]);

/* Serves the keys until the trace has more to read. Returns false if the user wants to leave. */
bool screen_attend(struct screen *screen);

/* For a signal handler. */
void screen_give_back(void);

#endif
