/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Errors travel up in a struct error, and only a command's top level prints them. Warnings travel
 * in a list, or go straight to standard error. Both may quote names from a trace, so both are
 * escaped on the way out.
 */
#ifndef LKET_MESSAGE_H
#define LKET_MESSAGE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/memory.h"

/*
 * A zeroed one is no error. The first failure stays: later ones, which often follow from it, are
 * ignored, and nothing clears it. So a caller may run several steps and look only at the end.
 */
struct error {
	char text[1024];
	bool is_usage;		 /* the command line is at fault */
	const char unassignable; /* makes the compiler refuse to copy one error over another */
};

static inline bool error_is_set(const struct error *error)
{
	return *error->text;
}

/* The format may hold %m. */
void error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
void error_set_usage(struct error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Hands on whatever `from` holds. */
void error_pass(struct error *error, const struct error *from);

/* For `return fail(error, ...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_usage(...) (error_set_usage(__VA_ARGS__), false)

/* One line on standard error, after the program's name. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds a line to a list of warnings, for the caller to print. */
#define warn(warnings, ...) vector_push(warnings, xasprintf(__VA_ARGS__))

/* Prints them all, and leaves the list empty. */
void say_all(string_list *warnings);

/* Such as "1.5 MiB". The caller frees it. */
char *format_size(uint64_t bytes);

/* A line for a terminal, which the next one replaces. "" removes it. */
void show_status(const char *line);

/*
 * Runs a program's real main(). No file can take the number of a standard stream that was closed,
 * and the exit status is 1 if what was printed with stdio could not be written.
 */
int run_main(int (*real_main)(int count, char **arguments), int count, char **arguments);

#define PLURAL(count) ((count) == 1 ? "" : "s")

#endif
