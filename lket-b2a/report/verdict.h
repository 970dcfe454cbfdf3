/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report's sentences. */
#ifndef LKET_VERDICT_H
#define LKET_VERDICT_H

#include "report/summary.h"

/* What dominates, and for the slowest operation too if that differs. */
void verdict_findings(const struct summary *summary, string_list *sentences);

/* What was lost, unpaired, not recorded or left out. */
void verdict_caveats(const struct summary *summary, string_list *sentences);

/* A group of `summary->blames`, in words. The caller frees it. */
char *verdict_blame(const struct group *blame);

#endif
