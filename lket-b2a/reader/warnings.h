/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The warnings about what a trace lacks. */
#ifndef LKET_WARNINGS_H
#define LKET_WARNINGS_H

#include "reader/trace.h"

/* Once it has been read: adds to its warnings everything that is lost or doubtful. */
void trace_warn(struct trace *trace);

#endif
