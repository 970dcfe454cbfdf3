/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/help.h"

#include <string.h>

#include "common/memory.h"

#define WIDTH 80
#define TEXT_COLUMN 25

/* The cursor is at the column `margin`. */
static void print_wrapped(FILE *to, const char *text, int margin)
{
	for (int column = margin; *text; text += strspn(text, " ")) {
		int size = (int)strcspn(text, " ");

		if (column > margin && column + 1 + size > WIDTH)
			column = fprintf(to, "\n%*s", margin, "") - 1;
		column += (column > margin) + size;
		fprintf(to, column > margin + size ? " %.*s" : "%.*s", size, text);
		text += size;
	}
	fputc('\n', to);
}

void help_usage(FILE *to, const char *forms)
{
	for (const char *lead = "Usage:"; *forms; lead = "", forms += *forms == '\n') {
		int size = (int)strcspn(forms, "\n");

		fprintf(to, "%-7s%.*s\n", lead, size, forms);
		forms += size;
	}
}

void help_paragraph(FILE *to, const char *text)
{
	fputc('\n', to);
	print_wrapped(to, text, 0);
}

void help_heading(FILE *to, const char *title)
{
	fprintf(to, "\n%s:\n", title);
}

void help_item(FILE *to, const char *term, const char *text)
{
	bool fits = strlen(term) + 4 <= TEXT_COLUMN;

	fprintf(to, "  %s%s%*s", term, fits ? "" : "\n",
		TEXT_COLUMN - (fits ? 2 + (int)strlen(term) : 0), "");
	print_wrapped(to, text, TEXT_COLUMN);
}

void help_options(FILE *to, const struct option_row rows[])
{
	for (; rows->help; rows++) {
		if (!rows->name) {
			help_heading(to, rows->help);
			continue;
		}
		char letter[] = { '-', (char)rows->code, ',', '\0' };
		AUTO_FREE char *term =
			xasprintf("%3s --%s%s%s", rows->code > 'z' ? "" : letter, rows->name,
				  rows->value ? " " : "", rows->value ?: "");

		help_item(to, term, rows->help);
	}
}
