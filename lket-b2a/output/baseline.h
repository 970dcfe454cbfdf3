/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An output that writes nothing, and only sums its traces up for --baseline. */
#ifndef LKET_OUTPUT_BASELINE_H
#define LKET_OUTPUT_BASELINE_H

#include "output/output.h"
#include "report/classes.h"

/* They last until the output is destroyed. */
const struct classes *baseline_classes(const struct output *output);

#endif
