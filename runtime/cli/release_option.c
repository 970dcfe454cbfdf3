/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/release_option.h"

#include <stdio.h>

#include "cli/commands.h"
#include "common/help.h"
#include "common/memory.h"

static const struct option_row option_rows[] = {
	{ .help = "Options" },
	{ "release", 'r', "RELEASE", "Do so for that kernel, and not for the running one." },
	HELP_OPTION,
	{ 0 },
};

struct choices {
	const char *release;
	bool help;
};

static bool apply(void *context, int code, const char *name, const char *value, struct error *error)
{
	struct choices *choices = context;

	if (code == 'r')
		choices->release = value;
	choices->help |= code == 'h';
	return true;
}

bool parse_release_option(int count, char **arguments, const char *summary, const char **release,
			  int *status)
{
	struct choices choices = { 0 };
	struct error error = { 0 };

	if (!arguments_parse(count, arguments, option_rows, false, apply, &choices, &error) ||
	    (optind < count && !fail(&error, "unexpected argument \"%s\"", arguments[optind]))) {
		say("%s", error.text);
		*status = EXIT_USAGE;
		return false;
	}
	if (choices.help) {
		AUTO_FREE char *usage = xasprintf("lket %s [-r RELEASE]", arguments[0]);

		help_usage(stdout, usage);
		help_paragraph(stdout, summary);
		help_options(stdout, option_rows);
	}
	*release = choices.release;
	*status = 0;
	return !choices.help;
}
