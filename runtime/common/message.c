/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/escape.h"

static void set(struct error *error, bool is_usage, const char *format, va_list arguments)
{
	if (error_is_set(error))
		return;
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	error->is_usage = is_usage;
}

void error_set(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set(error, false, format, arguments);
	va_end(arguments);
}

void error_set_usage(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set(error, true, format, arguments);
	va_end(arguments);
}

void error_pass(struct error *error, const struct error *from)
{
	if (error_is_set(from))
		(from->is_usage ? error_set_usage : error_set)(error, "%s", from->text);
}

char *format_size(uint64_t bytes)
{
	int power = bytes >> 30 ? 3 : bytes >> 20 ? 2 : 1;

	if (bytes < 1024)
		return xasprintf("%u bytes", (unsigned)bytes);
	return xasprintf("%.1f %ciB", (double)bytes / (double)(1ull << 10 * power), " KMG"[power]);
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

void say_all(string_list *warnings)
{
	vector_for_each(warning, warnings) {
		say("%s", *warning);
		free(*warning);
	}
	warnings->count = 0;
}

int run_main(int (*real_main)(int count, char **arguments), int count, char **arguments)
{
	/*
	 * Fill each closed standard descriptor with /dev/null, opened in the wrong direction so
	 * that using it still fails.
	 */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", O_CLOEXEC | (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY)) < 0)
			return 1;
	int status = real_main(count, arguments);

	errno = EIO; /* if an earlier write failed, its errno is gone */
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	say("cannot write standard output: %m");
	return 1;
}
