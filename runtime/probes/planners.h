/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hands each request for a probe to the planner of its kind. */
#ifndef LKET_PLANNERS_H
#define LKET_PLANNERS_H

#include "probes/plan.h"

bool plan_probes(struct plan *plan, const request_list *requests, struct error *error);

#endif
