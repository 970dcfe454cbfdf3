/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket: makes traces. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "common/memory.h"
#include "common/parse.h"
#include "config.h"

static const struct {
	const char *name, *arguments, *summary;
	int (*run)(int count, char **arguments);
} commands[] = {
	{ "why", "[OPTIONS] -- COMMAND", "record, and show why it was slow", why_command },
	{ "top", "[-p PID]", "show who waits and because of whom, live", top_command },
	{ "record", "[OPTIONS] -- COMMAND", "record through BPF; also -p PID or -a",
	  record_command },
	{ "stap", "[STAP ARGUMENTS]", "run stap with the tapset, mended where need be",
	  stap_command },
	{ "env", "[-r RELEASE]", "print shell exports that mend plain stap", env_command },
	{ "list", "[--usdt FILE]", "list events and what this kernel offers, or markers",
	  list_command },
	{ "doctor", "[-r RELEASE]", "say what works on this machine, and how to mend the rest",
	  doctor_command },
};

static void print_help(FILE *to)
{
	fprintf(to, "Usage: lket COMMAND [ARGUMENTS]\nRecord kernel events, and say why something "
		    "was slow.\n\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(to, "  %-7s%-22s%s\n", commands[i].name, commands[i].arguments,
			commands[i].summary);
	fprintf(to, "\nlket-b2a turns a trace into text, SQL or a report.\n");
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
