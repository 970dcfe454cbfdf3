/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the headline says when the trace shows only a part of the run. */
#ifndef LKET_REPORT_UNSEEN_H
#define LKET_REPORT_UNSEEN_H

#include "report/summary.h"

/* Each gives NULL if there is nothing to say. */

/* Much of the run lies in losses. */
struct value loss_sentence(struct words *words, const struct summary *summary);
/* The recording stopped while what it traced went on. */
struct value stop_sentence(struct words *words, const struct trace *trace);

#endif
