/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a comparison into words. */
#ifndef LKET_REPORT_CHANGE_WORDS_H
#define LKET_REPORT_CHANGE_WORDS_H

#include "report/change.h"

/* What got slower and why, or that nothing did. */
void change_findings(const struct change *change, string_list *sentences);
void change_caveats(const struct change *change, string_list *sentences);

/* These start afresh: "fsync by db", and "40.0ms each, from 10.0ms". */
struct value difference_name(struct words *words, const struct difference *difference);
struct value difference_figures(struct words *words, const struct difference *difference);

#endif
