/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Probes on the entry and the return of functions. */
#ifndef LKET_FUNCTIONS_H
#define LKET_FUNCTIONS_H

#include "probes/plan.h"

bool plan_functions(struct plan *plan, const struct probe_request *request, struct error *error);

#endif
