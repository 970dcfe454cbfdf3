/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An interval as lines of text, for the screen and for plain output alike. */
#ifndef LKET_TOP_VIEW_H
#define LKET_TOP_VIEW_H

#include "common/parse.h"
#include "report/failure_list.h"
#include "report/interval.h"

enum line_kind {
	LINE_STATUS,
	LINE_WARNING,
	LINE_TITLE,
	LINE_STUCK,
	LINE_PLAIN,
};

typedef VECTOR(struct view_line {
	enum line_kind kind;
	char *text; /* safe for a terminal */
}) view;

static inline enum grouping grouping_of(enum top_view which)
{
	return which == VIEW_OF_CONTAINERS ? GROUPED_BY_CONTAINER : GROUPED_BY_PROCESS;
}

/* The status comes first, and then what has failed or is stuck. Lists have at most `most` items. */
view view_of(const struct interval *interval, const struct failure_list *failures,
	     const struct trace *trace, enum top_view which, size_t most);
void view_free(view *lines);

#endif
