/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the report cannot know, in words. */
#ifndef LKET_REPORT_CAVEATS_H
#define LKET_REPORT_CAVEATS_H

#include "report/summary.h"

/* What was lost, unpaired, not recorded or set aside. */
void verdict_caveats(const struct summary *summary, string_list *sentences);

/* The gravest of those, as phrases that complete "Not seen: ". */
void caveats_in_brief(const struct summary *summary, string_list *phrases);

/* What to say if the summary lists no errors. */
const char *verdict_no_errors(const struct summary *summary);

#endif
