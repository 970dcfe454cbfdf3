/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/page.h"

#include <sys/ioctl.h>

/* For a file or a pipe, where lines are not broken. */
#define USUAL_ROWS 30
#define NARROWEST_TEXT 20

struct screen {
	struct writer *writer; /* NULL to count rows only */
	size_t columns;
	bool has_colour;
};

void page_add(page *lines, int rank, const char *lead_style, const char *lead, const char *style,
	      const char *text)
{
	vector_push(lines, (struct page_line){ rank, lead_style, style, escaped_copy(lead),
					       escaped_copy(text) });
}

/* How much of the text goes on one row: up to a space, if there is one. */
static size_t row_of(const char *text, size_t columns)
{
	size_t size = 0, space = 0;

	for (; text[size] && (columns || (text[size] & 0xC0) == 0x80); size++) {
		columns -= (text[size] & 0xC0) != 0x80;
		space = text[size] == ' ' ? size : space;
	}
	return !text[size] || text[size] == ' ' || !space ? size : space;
}

static void write_styled(const struct screen *screen, const char *style, const char *text,
			 size_t size)
{
	bool is_styled = screen->has_colour && *style && size;

	if (is_styled)
		writer_printf(screen->writer, "\033[%sm", style);
	writer_bytes(screen->writer, text, size);
	writer_printf(screen->writer, "%s", is_styled ? "\033[m" : "");
}

/* Returns how many rows it takes. */
static int write_line(const struct screen *screen, const struct page_line *line)
{
	size_t indent = strlen(line->lead);
	size_t room = screen->columns > indent + NARROWEST_TEXT ? screen->columns - indent
								: NARROWEST_TEXT;
	const char *at = line->text;
	int rows = 0;

	do {
		size_t size = row_of(at, room);

		if (screen->writer) {
			write_styled(screen, line->lead_style, line->lead, rows ? 0 : indent);
			writer_printf(screen->writer, "%*s", rows ? (int)indent : 0, "");
			write_styled(screen, line->style, at, size);
			writer_printf(screen->writer, "\n");
		}
		at += size + strspn(at + size, " ");
		rows++;
	} while (*at);
	return rows;
}

/* Writes the lines up to that rank, and one empty line where that leaves several in a row. */
static int write_lines(const struct screen *screen, const page *lines, int rank)
{
	bool was_empty = false;
	int rows = 0;

	vector_for_each(line, lines) {
		bool is_empty = !*line->lead && !*line->text;

		if (line->rank > rank || (is_empty && was_empty))
			continue;
		rows += write_line(screen, line);
		was_empty = is_empty;
	}
	return rows;
}

void page_write(page *lines, struct writer *writer, int spare)
{
	struct winsize size = { 0 };
	bool is_sized = writer->is_terminal && !ioctl(writer->destination.fd, TIOCGWINSZ, &size) &&
			size.ws_col && size.ws_row;
	struct screen screen = { NULL, is_sized ? size.ws_col : SIZE_MAX,
				 writer->is_terminal && colour_is_wanted() };
	int rank = 0;

	vector_for_each(line, lines)
		rank = MAX(rank, line->rank);
	while (rank &&
	       write_lines(&screen, lines, rank) > (is_sized ? size.ws_row - spare : USUAL_ROWS))
		rank--;
	screen.writer = writer;
	write_lines(&screen, lines, rank);
	vector_for_each(line, lines) {
		free(line->lead);
		free(line->text);
	}
	free(lines->items);
}
