/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/release_option.h"

#include <stdio.h>

#include "cli/commands.h"
#include "common/arguments.h"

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
	static const struct option known[] = { { "release", required_argument, NULL, 'r' },
					       { "help", no_argument, NULL, 'h' },
					       { 0 } };
	struct choices choices = { 0 };
	struct error error = { 0 };

	if (!arguments_parse(count, arguments, known, false, apply, &choices, &error) ||
	    (optind < count && !fail(&error, "unexpected argument \"%s\"", arguments[optind]))) {
		say("%s", error.text);
		*status = EXIT_USAGE;
		return false;
	}
	if (choices.help)
		printf("Usage: lket %s [-r RELEASE]\n%s\n\n"
		       "  -r, --release RELEASE  for that kernel, not the running one\n",
		       arguments[0], summary);
	*release = choices.release;
	*status = 0;
	return !choices.help;
}
