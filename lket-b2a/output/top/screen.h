/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The live view in a terminal, through ncurses. The trace is standard input, so keys are /dev/tty.
 */
#ifndef LKET_TOP_SCREEN_H
#define LKET_TOP_SCREEN_H

#include "output/top/view.h"

/* NULL if standard output is no terminal that can be driven. */
struct screen *screen_open(enum top_view first);
void screen_close(struct screen *screen);

/* Takes over the lines of each view. */
void screen_show(struct screen *screen, view views[TOP_VIEWS]);

/* Serves the keys until the trace has more to read. Returns false if the user wants to leave. */
bool screen_attend(struct screen *screen);

/* For a signal handler. */
void screen_give_back(void);

#endif
