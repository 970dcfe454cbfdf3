/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "options.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "common/arguments.h"
#include "common/parse.h"
#include "config.h"

static const struct output_format *const formats[] = { &text_format,   &jsonl_format,
						       &sqlite_format, &latency_format,
						       &html_format,   &info_format };

enum {
	FILTER = 256,
	APPEND
};

static const struct option known_options[] = {
	{ "format", required_argument, NULL, 'F' },
	{ "output", required_argument, NULL, 'o' },
	{ "append", no_argument, NULL, APPEND },
	{ "events", required_argument, NULL, 'e' },
	{ "pid", required_argument, NULL, FILTER },
	{ "tid", required_argument, NULL, FILTER },
	{ "comm", required_argument, NULL, FILTER },
	{ "cpu", required_argument, NULL, FILTER },
	{ "device", required_argument, NULL, FILTER },
	{ "from", required_argument, NULL, FILTER },
	{ "to", required_argument, NULL, FILTER },
	{ "slower", required_argument, NULL, FILTER },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

static void print_help(void)
{
	printf("Usage: lket-b2a [-F FORMAT] [-o OUTPUT] [FILTERS] TRACE...\n"
	       "Convert LKET traces. TRACE is a file, SystemTap's per-CPU files, or - for a pipe.\n"
	       "\n"
	       "  -F, --format FORMAT  default: by the extension of OUTPUT, or else text\n"
	       "  -o, --output OUTPUT  default: standard output\n"
	       "      --append         add to an existing SQLite database\n"
	       "\nFormats:\n");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *extension =
			formats[i]->extensions + strspn(formats[i]->extensions, " ");

		printf("  %-11s%-10.*s%s\n", formats[i]->name, (int)strcspn(extension, " "),
		       extension, formats[i]->summary);
	}
	printf("\nFilters (lists are separated by commas):\n"
	       "  -e, --events LIST    events, groups or globs\n"
	       "      --pid LIST, --tid LIST, --cpu LIST   numbers or ranges such as 0-3\n"
	       "      --comm LIST      task names or globs\n"
	       "      --device LIST    sda, /dev/sda or 8:0\n"
	       "      --from TIME, --to TIME   since the start of the trace, such as 1.5s\n"
	       "      --slower TIME    only what took at least this long, such as 20ms\n"
	       "\nExit status: 0 converted, 1 failed, 2 usage, 3 converted what was whole of a "
	       "cut\n"
	       "or damaged trace.\n");
}

static bool find_format(struct options *options, const char *name, struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		options->format = formats[i];
		if (!strcasecmp(name, formats[i]->name))
			return true;
		suggestion_offer(&suggestion, formats[i]->name);
	}
	return fail(error, "there is no format \"%s\"%s", name,
		    *suggestion.text ? suggestion.text : "; --help lists them");
}

static bool format_by_extension(struct options *options, struct error *error)
{
	const char *path = options->output.path;
	const char *extension = path ? strrchr(basename(path), '.') : NULL;

	options->format = &text_format;
	if (!extension)
		return true;
	AUTO_FREE char *word = xasprintf(" %s ", extension);

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		options->format = formats[i];
		if (strcasestr(formats[i]->extensions, word))
			return true;
	}
	return fail(error, "no format has the extension %s; choose one with -F", extension);
}

static bool apply(void *context, int code, const char *name, const char *value, struct error *error)
{
	struct options *options = context;

	switch (code) {
	case 'F':
		return find_format(options, value, error);
	case 'o':
		options->output.path = strcmp(value, "-") != 0 ? value : NULL;
		return true;
	case APPEND:
		options->output.append = true;
		return true;
	case 'h':
		print_help();
		options->answered = true;
		return true;
	case 'V':
		printf("lket-b2a %s\n", PACKAGE_VERSION);
		options->answered = true;
		return true;
	default:
		return filter_add(&options->filter, name, value, error);
	}
}

bool options_parse(struct options *options, int count, char **arguments, struct error *error)
{
	if (!arguments_parse(count, arguments, known_options, false, apply, options, error))
		return false;
	if (options->answered)
		return true;
	options->traces = arguments + optind;
	options->trace_count = (size_t)(count - optind);
	if (!options->trace_count)
		return fail(error, "name a trace, or - to read a pipe; see --help");
	if (!options->format && !format_by_extension(options, error))
		return false;
	if (options->format == &sqlite_format && !options->output.path)
		return fail(error, "a database needs a file: give -o FILE.db");
	if (options->output.append && options->format != &sqlite_format)
		return fail(error, "--append is for SQLite databases");
	return true;
}
