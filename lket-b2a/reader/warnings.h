/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the user what a trace lacks. */
#ifndef LKET_WARNINGS_H
#define LKET_WARNINGS_H

#include "reader/trace.h"

/* Once it has been read: warns of everything that is lost or doubtful. */
void trace_warn(const struct trace *trace);

#endif
