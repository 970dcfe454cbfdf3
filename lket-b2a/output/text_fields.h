/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the text output spells a time and a field. Each returns the end of what it wrote. */
#ifndef LKET_TEXT_FIELDS_H
#define LKET_TEXT_FIELDS_H

#include "output/writer.h"

#define SECOND 1000000000

static inline char *put_nanoseconds(char *at, uint64_t ns)
{
	*at = (char)('0' + ns / (SECOND / 10));
	return put_zero_padded(at + 1, (uint32_t)(ns % (SECOND / 10)), 8);
}

char *put_time(char *at, const struct trace *trace, uint64_t ts, int width);
char *put_label(char *at, const struct field *field);

/* With its label; nothing if it goes without saying. */
char *put_field(char *at, struct trace *trace, const struct event *event, size_t index);

#endif
