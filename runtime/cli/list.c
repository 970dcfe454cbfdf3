/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket list: the events and their fields. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "common/arguments.h"
#include "common/catalog.h"

static void print_event(const struct catalog_event *event)
{
	printf("%-34s%s\n   ", event->name, event->summary);
	for (const char *at = event->names; *at; at += *at == ':') {
		int size = (int)strcspn(at, ":");

		if (strncmp(at, "present:", size + 1) != 0)
			printf(" %.*s", size, at);
		at += size;
	}
	putchar('\n');
}

static bool apply(void *context, int code, const char *name, const char *value, struct error *error)
{
	*(bool *)context = true;
	return true;
}

int list_command(int count, char **arguments)
{
	static const struct option known[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	bool selected[CATALOG_SIZE] = { 0 }, help = false;
	string_list patterns = { 0 };
	struct error error;
	bool valid = arguments_parse(count, arguments, known, false, apply, &help, &error);

	for (int i = optind; valid && i < count; i++)
		string_list_split(&patterns, arguments[i]);
	if (!patterns.count)
		string_list_split(&patterns, "*");
	valid = valid && catalog_select(&patterns, selected, &error);
	string_list_free(&patterns);
	if (!valid) {
		say("%s", error.text);
		return EXIT_USAGE;
	}
	if (help) {
		puts("Usage: lket list [EVENT...]\nList events, by name, group or glob, with their "
		     "fields.");
		return 0;
	}
	for (size_t i = 0; i < CATALOG_SIZE; i++)
		if (selected[i])
			print_event(&catalog[i]);
	return 0;
}
