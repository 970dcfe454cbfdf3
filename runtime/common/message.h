/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Errors travel up as text in a struct error, and only main() prints them. Warnings go straight
 * to standard error. Both may quote names from a trace, so both are escaped on the way out.
 */
#ifndef LKET_MESSAGE_H
#define LKET_MESSAGE_H

#include <stdbool.h>

struct error {
	char text[1024];
};

void error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For `return fail(error, ...)`. The format may hold %m. */
#define fail(...) (error_set(__VA_ARGS__), false)

/* One line on standard error, after the program's name. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A line for a terminal, which the next one replaces. "" removes it. */
void show_status(const char *line);

#define PLURAL(count) ((count) == 1 ? "" : "s")

#endif
