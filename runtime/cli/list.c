/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket list: the events and their fields. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bpf_support.h"
#include "cli/commands.h"
#include "common/help.h"
#include "format/original_aliases.h"

static void print_event(const struct catalog_event *event, const char *lack)
{
	printf("%-34s%s\n   ", event->name, event->summary);
	for (const char *at = event->names; *at; at += *at == ':') {
		int size = (int)strcspn(at, ":");

		if (strncmp(at, "present:", size + 1) != 0)
			printf(" %.*s", size, at);
		at += size;
	}
	printf(lack ? "\n    (%s)\n" : "\n", lack);
}

static void print_events(const bool selected[CATALOG_SIZE])
{
	char *lacks[CATALOG_SIZE] = { 0 };
	struct error error = { 0 };

	if (!bpf_find_lacks(lacks, true, &error))
		say("cannot tell which events this kernel offers: %s", error.text);
	for (size_t i = 0; i < CATALOG_SIZE; i++) {
		if (selected[i])
			print_event(&catalog[i], lacks[i]);
		free(lacks[i]);
	}
}

static const struct option_row option_rows[] = {
	{ .help = "Options" },
	{ "usdt", 'u', "FILE",
	  "List the markers of a program or a library instead. :PROVIDER:NAME after the file "
	  "chooses some of them." },
	HELP_OPTION,
	{ 0 },
};

struct list_options {
	bool help;
	const char *markers_of;
};

static bool apply(void *context, int code, const char *name, const char *value, struct error *error)
{
	struct list_options *options = context;

	options->help |= code == 'h';
	options->markers_of = value ? value : options->markers_of;
	return true;
}

int list_command(int count, char **arguments)
{
	struct list_options options = { 0 };
	struct selection selection = { 0 };
	string_list patterns = { 0 };
	struct error error = { 0 };
	bool valid = arguments_parse(count, arguments, option_rows, false, apply, &options, &error);

	for (int i = optind; valid && i < count; i++)
		string_list_split(&patterns, arguments[i]);
	if (!patterns.count)
		string_list_split(&patterns, "*");
	valid = valid && selection_make(&selection, &patterns, &error);
	selection_free(&selection); /* only its lists */
	string_list_free(&patterns);
	if (!valid) {
		say("%s", error.text);
		return EXIT_USAGE;
	}
	if (options.help) {
		help_usage(stdout, "lket list [EVENT...]\nlket list --usdt FILE");
		help_paragraph(stdout, "List events with their fields, and say which of them this "
				       "kernel lacks. Give names, "
				       "groups or globs to list only some.");
		help_options(stdout, option_rows);
		return 0;
	}
	if (options.markers_of) {
		valid = bpf_list_markers(options.markers_of, &error);
		if (!valid)
			say("%s", error.text);
		return !valid;
	}
	print_events(selection.events);
	return 0;
}
