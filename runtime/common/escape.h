/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names from a traced system are arbitrary bytes. Every style here yields valid UTF-8, in which
 * a byte that is not part of a character appears as \xNN.
 */
#ifndef LKET_ESCAPE_H
#define LKET_ESCAPE_H

#include <stddef.h>

enum escape_style {
	/* For a terminal: also control and direction-changing characters. */
	ESCAPE_MESSAGE,
	/* The same, and " and \ take a backslash. */
	ESCAPE_QUOTED,
	/* For a database: also NUL, and a \ before an x, so that the bytes can be recovered. */
	ESCAPE_DATA,
	/* ESCAPE_DATA as the inside of a JSON string, with no raw control character. */
	ESCAPE_JSON,
	/*
	 * ESCAPE_DATA for CSV, which people print. It also escapes control characters, except tabs
	 * and line ends.
	 */
	ESCAPE_CELL,
	/* For text that has been through ESCAPE_DATA: a \ stays as it is. For JSON and for CSV. */
	ESCAPE_JSON_AGAIN,
	ESCAPE_CELL_AGAIN,
};

#define ESCAPED_SIZE(size) (6 * (size_t)(size) + 1)

/* Returns the end of what it wrote. It adds no NUL. */
char *escape(char *to, const char *text, size_t size, enum escape_style style);

#endif
