/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket why: records, and has lket-b2a show the answer. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "common/budget.h"
#include "record/converter.h"
#include "record/record.h"
#include "record/series.h"
#include "record/signals.h"

enum {
	BASELINE = FIRST_MORE_OPTION,
	BUDGET,
	SYMBOLS,
};

static const struct option known_options[] = {
	{ "baseline", required_argument, NULL, BASELINE },
	{ "budget", required_argument, NULL, BUDGET },
	{ "symbols", required_argument, NULL, SYMBOLS },
	{ 0 },
};

static const char help[] =
	"Usage: lket why [OPTIONS] (-- COMMAND... | -p PID | -a)\n"
	"Record, and show why it was slow. The trace is kept.\n"
	"\n"
	"      --baseline TRACE also say what changed from that trace\n"
	"      --budget 'NAME:p99<TIME'   exit with 4 unless that operation or span is so fast\n"
	"      --symbols FOLDER where the traced programs or their debug files are\n"
	"\nAs for lket record, except that -o needs a file:\n";

struct why {
	string_list for_converter, baselines;
};

/* What is wrong with these must not come out only after the recording. */
static bool apply(void *context, int code, const char *name, const char *value, struct error *error)
{
	struct why *why = context;
	struct budget budget;

	if (code == 'h') {
		printf("%s%s", help, record_options_help);
		return true;
	}
	converter_add_option(&why->for_converter, name, value);
	if (code == BUDGET)
		return budget_parse(&budget, value, error);
	if (code == BASELINE)
		vector_push(&why->baselines, xstrdup(value));
	return !access(value, R_OK) || fail(error, "--%s: cannot read %s: %m", name, value);
}

static bool is_same_file(const char *path, const char *other)
{
	struct stat first, second;

	return !stat(path, &first) && !stat(other, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static bool check_output(const struct why *why, const struct record_options *options,
			 struct error *error)
{
	const char *output = options->output;
	AUTO_FREE char *old = xasprintf("%s.old", output);
	AUTO_FREE char *extension =
		strrchr(output, '.') ? xasprintf("%s ", strrchr(output, '.')) : NULL;
	string_list numbered = { 0 };
	struct series series;
	struct stat status;
	bool exists = !stat(output, &status);

	if (!strcmp(output, "-") || (exists && !S_ISREG(status.st_mode)))
		return fail(error, "the trace is read once it is recorded, so -o needs a file");
	if (extension && strstr(".html .json .db .svg .txt ", extension))
		return fail(error, "-o names the trace; afterwards: lket-b2a -o %s trace.lket",
			    output);
	series_begin(&series, output, options->keep);
	series.earlier = 0;
	if (options->keep)
		series_list(&series, &numbered);
	series_free(&series);
	vector_for_each(path, &why->baselines) {
		bool is_lost = is_same_file(*path, output) || (exists && is_same_file(*path, old));

		vector_for_each(name, &numbered)
			is_lost |= is_same_file(*path, *name);
		if (is_lost)
			error_set(error,
				  "the new trace would take the place of the baseline, %s; "
				  "give -o another name",
				  *path);
	}
	string_list_free(&numbered);
	return !error_is_set(error);
}

static bool check_command(char *const *command, struct error *error)
{
	return !command || !strstr(*command, ".lket") || !access(*command, X_OK) ||
	       fail(error, "this records a command; to read a trace: lket-b2a -F why %s", *command);
}

static void tell_where(const string_list *files)
{
	const char *name = *files->items;
	const char *quote = name[strcspn(name, " \t\"$&()*;<>?[\\`|")] ? "'" : "";

	if (files->count > 1)
		say("the trace is in %s to %s", name, files->items[files->count - 1]);
	else
		say("more: lket-b2a -o report.html %s%s%s, or -F latency", quote, name, quote);
}

/* The command's own failure outranks what the report makes of it. */
static int record_and_show(const struct record_options *options, string_list *command,
			   struct error *error)
{
	string_list files = { 0 };
	int status = record_run(options, &files);

	/* The programs of a process in a container are not under the same paths here. */
	vector_for_each(pid, &options->pids) {
		AUTO_FREE char *root = xasprintf("/proc/%u/root", *pid);

		if (options->with_stacks && !access(root, X_OK))
			converter_add_option(command, "symbols", root);
	}
	vector_push(command, xstrdup("--"));
	vector_for_each(file, &files)
		vector_push(command, xstrdup(*file));
	signals_release();
	if (!files.count && !status)
		error_set(error, "there is no trace to report on");
	if (files.count) {
		pid_t converter = converter_start(command, -1, error);
		int shown = converter ? converter_wait(converter) : 1;

		status = status ? status : shown;
		if (!options->quiet)
			tell_where(&files);
	}
	string_list_free(&files);
	return status;
}

int why_command(int count, char **arguments)
{
	struct why why = { 0 };
	struct record_options options;
	string_list command = { 0 };
	struct error error = { 0 };
	int status = 0;

	if (!record_options_parse(&options, count, arguments,
				  &(struct more_options){ known_options, apply, &why }, &error) ||
	    (!options.answered &&
	     (!check_output(&why, &options, &error) || !check_command(options.command, &error)))) {
		status = EXIT_USAGE;
	} else if (!options.answered && converter_find(&command, &error)) {
		converter_add_option(&command, "format", "why");
		vector_for_each(option, &why.for_converter)
			vector_push(&command, xstrdup(*option));
		options.is_for_report = true;
		status = record_and_show(&options, &command, &error);
	}
	if (error_is_set(&error))
		say("%s", error.text);
	record_options_free(&options);
	string_list_free(&command);
	string_list_free(&why.for_converter);
	string_list_free(&why.baselines);
	return status ? status : error_is_set(&error);
}
