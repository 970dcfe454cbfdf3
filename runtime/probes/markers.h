/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The markers of sys/sdt.h, and of lket.h, which a file lists in its notes. */
#ifndef LKET_MARKERS_H
#define LKET_MARKERS_H

#include "probes/plan.h"

bool plan_markers(struct plan *plan, const struct probe_request *request, struct error *error);

/* For `lket list --usdt`. */
bool print_markers(const struct probe_request *request, struct error *error);

#endif
