/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one breakdown has more of than another, of another run, where pids mean nothing. */
#ifndef LKET_REPORT_GROWTH_H
#define LKET_REPORT_GROWTH_H

#include "report/breakdown.h"

/* Adds to `growth` each cause that `now` has more of than `scale` times `before`, with its rows. */
void growth_add(struct breakdown *growth, const struct breakdown *now,
		const struct breakdown *before, double scale);

#endif
