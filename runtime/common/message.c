/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/escape.h"

void error_set(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
}

static bool status_shown;

void show_status(const char *line)
{
	if (*line || status_shown)
		fprintf(stderr, "%s\033[K\r", line);
	status_shown = *line;
}

void say(const char *format, ...)
{
	char text[2048], shown[ESCAPED_SIZE(sizeof(text))];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	*escape(shown, text, strlen(text), ESCAPE_MESSAGE) = '\0';
	show_status("");
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, shown);
}
