/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket why: records, and has lket-b2a show the answer. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/recording/converter.h"
#include "cli/recording/options.h"
#include "common/budget.h"
#include "common/help.h"
#include "record/record.h"
#include "record/series.h"
#include "record/signals.h"

enum {
	BASELINE = FIRST_MORE_OPTION,
	BUDGET,
	SYMBOLS,
};

static const struct option_row option_rows[] = {
	{ .help = "Options of the report" },
	{ "baseline", BASELINE, "TRACE", "Also say what has changed since that trace." },
	{ "budget", BUDGET, "BUDGET",
	  "Exit with 4 if a budget such as 'fsync:p99<20ms' is broken, and with 5 if the trace "
	  "cannot tell." },
	{ "symbols", SYMBOLS, "FOLDER",
	  "Look here for the traced programs and their debug files." },
	{ 0 },
};

static void print_help(void)
{
	help_usage(stdout, "lket why [OPTIONS] (-- COMMAND... | -p PID | -a)");
	help_paragraph(stdout, "Record, and show in one screen why it was slow. The trace is kept, "
			       "so -o needs a file."
			       " It takes all the options of lket record. The exit status is the "
			       "command's if that "
			       "fails, and otherwise that of lket-b2a.");
	help_options(stdout, option_rows);
	help_options(stdout, record_option_rows);
}

#define EXIT_UNDECIDED 5 /* as the converter has it */

struct why {
	string_list for_converter, baselines;
	string_list command; /* the converter's */
	bool has_budget;
	struct error error;
};

/* What is wrong with these must not come out only after the recording. */
static bool apply(void *context, int code, const char *name, const char *value, struct error *error)
{
	struct why *why = context;
	struct budget budget;

	if (code == 'h') {
		print_help();
		return true;
	}
	converter_add_option(&why->for_converter, name, value);
	why->has_budget |= code == BUDGET;
	if (code == BUDGET)
		return budget_parse(&budget, value, error);
	if (code == BASELINE)
		vector_push(&why->baselines, xstrdup(value));
	return !access(value, R_OK) || fail(error, "--%s: cannot read %s: %m", name, value);
}

static bool leads_to_same_file(const char *path, const char *other)
{
	struct stat first, second;

	return !stat(path, &first) && !stat(other, &second) && is_same_file(&first, &second);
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
	series_list(&series, &numbered);
	series_free(&series);
	vector_for_each(path, &why->baselines) {
		bool is_lost = leads_to_same_file(*path, output) ||
			       (exists && leads_to_same_file(*path, old));

		vector_for_each(name, &numbered)
			is_lost |= leads_to_same_file(*path, *name);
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

/* Another recording may have moved the file aside. NULL if it has been removed. */
static char *present_name(const struct held_file *file)
{
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", file->fd);

	return leads_to_same_file(link, file->name) ? xstrdup(file->name) : realpath(link, NULL);
}

static void tell_where(const struct storage *storage)
{
	AUTO_FREE char *name = present_name(storage->held.items);
	const char *quote = name && name[strcspn(name, " \t\"$&()*;<>?[\\`|")] ? "'" : "";

	if (name && storage->held.count > 1)
		say("the trace is in %s to %s", name,
		    storage->held.items[storage->held.count - 1].name);
	else if (name)
		say("more: lket-b2a -o report.html %s%s%s, or -F latency", quote, name, quote);
}

/* What a stalled file system has not taken yet reaches the converter through a pipe. */
static int convert(struct why *why, const struct storage *storage)
{
	int ends[2] = { -1, -1 };

	vector_push(&why->command, xstrdup("--"));
	vector_for_each(file, &storage->held) {
		fcntl(file->fd, F_SETFD, 0);
		vector_push(&why->command, xasprintf("/proc/self/fd/%d", file->fd));
	}
	if (storage->is_stalled && pipe2(ends, O_CLOEXEC))
		return !fail(&why->error, "cannot make a pipe: %m");
	if (storage->is_stalled)
		vector_push(&why->command, xstrdup("-"));
	pid_t converter = converter_start(&why->command, ends[0], &why->error);

	if (storage->is_stalled) {
		close(ends[0]);
		queued_file_copy(storage->sink->file.queue, ends[1]);
		close(ends[1]);
	}
	return converter ? converter_wait(converter) : 1;
}

/* The command's own failure outranks what the report makes of it. */
static int show(void *context, const struct storage *storage, int status)
{
	const struct record_options *options = storage->options;
	struct why *why = context;

	/* A process's programs may be in a container, and its own may have been replaced. */
	vector_for_each(pid, &options->pids) {
		AUTO_FREE char *root = xasprintf("/proc/%u/root", *pid);
		AUTO_FREE char *program = xasprintf("/proc/%u/exe", *pid);

		if ((!options->with_stacks && !options->stacks_from_ns) || access(root, X_OK))
			continue;
		converter_add_option(&why->command, "symbols", root);
		converter_add_option(&why->command, "symbols", program);
	}
	if (!storage->held.count && !storage->is_stalled) {
		if (!status)
			error_set(&why->error, "there is no trace to report on");
		return status;
	}
	/* A signal would end us before the trace has reached its file. */
	if (!storage->is_stalled)
		signals_release();
	int shown = convert(why, storage);

	if (!shown && why->has_budget && (options->flight_size || storage->has_lost_file)) {
		say("the budgets are UNDECIDED: %s only a part of the run",
		    options->flight_size ? "dumps hold" : "--keep has left");
		shown = EXIT_UNDECIDED;
	}
	if (!options->quiet && storage->held.count)
		tell_where(storage);
	return status ?: shown;
}

int why_command(int count, char **arguments)
{
	struct why why = { 0 };
	struct record_options options;
	struct error *error = &why.error;
	int status = 0;

	if (!record_options_parse(
		    &options, count, arguments,
		    &(struct more_options){ option_rows, apply, &why, .takes_stacks = true },
		    error) ||
	    (!options.answered &&
	     (!check_output(&why, &options, error) || !check_command(options.command, error)))) {
		status = EXIT_USAGE;
	} else if (!options.answered && converter_find(&why.command, error)) {
		converter_add_option(&why.command, "format", "why");
		vector_for_each(option, &why.for_converter)
			vector_push(&why.command, xstrdup(*option));
		options.is_for_report = true;
		status = record_run(&options, show, &why);
	}
	if (error_is_set(error))
		say("%s", error->text);
	record_options_free(&options);
	string_list_free(&why.command);
	string_list_free(&why.for_converter);
	string_list_free(&why.baselines);
	return status ? status : error_is_set(error);
}
