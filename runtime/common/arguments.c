/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/arguments.h"

#include <string.h>

#include "common/memory.h"
#include "common/parse.h"

static bool refuse(const char *argument, const struct option known[], struct error *error)
{
	if (strncmp(argument, "--", 2) != 0 || (optopt && !strchr(argument, '=')))
		return fail(error, "there is no option -%c; see --help", optopt);
	AUTO_FREE char *typed = xstrndup(argument, strcspn(argument, "="));
	struct suggestion suggestion = { .typed = typed };

	if (optopt)
		return fail(error, "%s takes no value", typed);
	for (; known->name; known++) {
		AUTO_FREE char *spelled = xasprintf("--%s", known->name);

		suggestion_offer(&suggestion, spelled);
	}
	return fail(error, "there is no option %s%s", typed,
		    *suggestion.text ? suggestion.text : "; see --help");
}

bool arguments_parse(int count, char **arguments, const struct option_row rows[],
		     bool stop_at_operand, option_handler *handle, void *context,
		     struct error *error)
{
	char letters[256] = "+:", *at = letters + 2;
	size_t size = 0;

	while (rows[size].help)
		size++;
	AUTO_FREE struct option *known = xcalloc(size + 1, sizeof(*known));

	for (struct option *option = known; rows->help; rows++) {
		if (!rows->name)
			continue;
		*option++ = (struct option){ rows->name,
					     !rows->value	   ? no_argument
					     : *rows->value == '[' ? optional_argument
								   : required_argument,
					     NULL, rows->code };
		if (rows->code > 'z')
			continue;
		*at++ = (char)rows->code;
		if (rows->value)
			*at++ = ':';
	}
	for (optind = 0;;) {
		int index = -1;
		int code = getopt_long(count, arguments, letters + !stop_at_operand, known, &index);

		if (code == -1)
			return true;
		if (code == ':')
			return fail(error, "%s needs a value", arguments[optind - 1]);
		if (code == '?')
			return refuse(arguments[optind - 1], known, error);
		for (int i = 0; index < 0; i++)
			index = known[i].val == code ? i : -1;
		if (!handle(context, code, known[index].name, optarg, error))
			return false;
	}
}
