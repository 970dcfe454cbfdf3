/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any tracepoint, with the fields that the kernel describes. */
#ifndef LKET_TRACEPOINTS_H
#define LKET_TRACEPOINTS_H

#include "probes/plan.h"

bool plan_tracepoints(struct plan *plan, const struct probe_request *request, struct error *error);

#endif
