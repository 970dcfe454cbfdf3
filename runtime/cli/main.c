/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket: makes traces. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "common/help.h"
#include "common/memory.h"
#include "common/parse.h"
#include "config.h"

static const struct {
	const char *name;
	int (*run)(int count, char **arguments);
	const char *summary;
} commands[] = {
	{ "why", why_command, "Record, and show why it was slow." },
	{ "top", top_command, "Show who waits and because of whom, live." },
	{ "record", record_command, "Record a trace through BPF." },
	{ "stap", stap_command,
	  "Run stap with the tapset, and with workarounds for SystemTap's known faults. The "
	  "arguments are stap's own." },
	{ "env", env_command, "Print the exports that give plain stap those workarounds." },
	{ "list", list_command, "List the events, or a program's markers." },
	{ "doctor", doctor_command, "Say what works on this machine, and how to fix the rest." },
};

static void print_help(FILE *to)
{
	help_usage(to, "lket COMMAND [ARGUMENTS]");
	help_paragraph(
		to,
		"Record kernel events, and say why something was slow. lket-b2a turns a trace into "
		"text, SQL or a report. Each command has its own --help.");
	help_heading(to, "Commands");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		help_item(to, commands[i].name, commands[i].summary);
	help_heading(to, "Environment");
	help_item(to, "NO_COLOR", "If it is set and not empty, no colour is used.");
	help_item(to, "LKET_DEBUG",
		  "If it is set, the messages of libbpf and the verifier are shown.");
	help_item(to, "XDG_CACHE_HOME",
		  "Patched copies of SystemTap's runtime are kept in the folder lket there. The "
		  "default "
		  "is ~/.cache.");
}

static int run_command(int count, char **arguments)
{
	if (count < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	const char *name = arguments[1];
	struct suggestion suggestion = { .typed = name };

	if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help")) {
		print_help(stdout);
		return 0;
	}
	if (!strcmp(name, "--version") || !strcmp(name, "-V")) {
		printf("lket %s\n", PACKAGE_VERSION);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name))
			return commands[i].run(count - 1, arguments + 1);
		suggestion_offer(&suggestion, commands[i].name);
	}
	say("there is no command \"%s\"%s", name,
	    *suggestion.text ? suggestion.text : "; see --help");
	return EXIT_USAGE;
}

int main(int count, char **arguments)
{
	return run_main(run_command, count, arguments);
}
