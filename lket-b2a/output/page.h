/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines for a terminal. Those that matter least are left out until the rest fit on its screen. */
#ifndef LKET_OUTPUT_PAGE_H
#define LKET_OUTPUT_PAGE_H

#include "output/writer.h"

/* As ANSI's sequences give them. */
#define PLAIN ""
#define STRONG "1"
#define ALARM "1;31"
#define CAUTION "33"
#define FIGURES "36"

struct page_line {
	int rank; /* 0 for one that always shows; the higher, the sooner it goes */
	const char *lead_style, *style;
	char *lead,
		*text; /* a text that is too long goes on below, after as much space as the lead */
};

typedef VECTOR(struct page_line) page;

/* Copies the texts, which may come from the trace. */
void page_add(page *lines, int rank, const char *lead_style, const char *lead, const char *style,
	      const char *text);

/* Leaves `spare` rows of the screen free, and frees the lines. */
void page_write(page *lines, struct writer *writer, int spare);

#endif
