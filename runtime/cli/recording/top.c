/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket top: a light recording, piped into lket-b2a, which shows it as it comes. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/recording/converter.h"
#include "cli/recording/options.h"
#include "common/help.h"
#include "common/parse.h"
#include "record/record.h"

#define PIPE_SIZE (1 << 20)

enum {
	FOR_RECORDER = 256,
	INTERVAL,
	BY,
	METRICS,
};

static const struct option_row option_rows[] = {
	{ .help = "Options" },
	{ "pid", 'p', "LIST", "Watch these processes, their threads and their descendants." },
	{ "cgroup", FOR_RECORDER, "PATH", "Watch the tasks in this cgroup or below it." },
	{ "all", 'a', NULL, "Watch every process, which is the default." },
	{ "interval", INTERVAL, "TIME",
	  "Refresh this often. The default is 1s, and the least is 100ms." },
	{ "by", BY, "WHAT",
	  "Give a row to each process, which is the default, to each container, or to each "
	  "service with its requests." },
	{ "metrics", METRICS, "FILE",
	  "Keep this file up to date, for node_exporter's textfile collector." },
	{ "duration", FOR_RECORDER, "TIME", "Stop after this long, such as 10s." },
	{ "buffer", FOR_RECORDER, "SIZE",
	  "Give each CPU a buffer of this size, from 64K to 256M." },
	HELP_OPTION,
	{ 0 },
};

static void print_help(void)
{
	help_usage(stdout, "lket top [OPTIONS] [-p PID | --cgroup PATH | -- COMMAND...]");
	help_paragraph(stdout, "Show who waits, for what and because of whom, as it happens. "
			       "Without a terminal, a "
			       "block is printed for each interval.");
	help_options(stdout, option_rows);
	help_heading(stdout, "Keys");
	help_item(stdout, "c", "Switch between processes and containers.");
	help_item(stdout, "s", "Switch to services, and back.");
	help_item(stdout, "p", "Pause the screen, or let it go on.");
	help_item(stdout, "arrows", "Scroll.");
	help_item(stdout, "q, Ctrl-C",
		  "Quit. A command that lket top has started gets the signal, or SIGTERM.");
}

struct top {
	string_list for_recorder, for_converter;
	uint64_t interval_ns;
	bool has_scope, answered;
};

static bool apply(void *context, int code, const char *name, const char *value, struct error *error)
{
	struct top *top = context;
	enum top_view view;

	switch (code) {
	case 'h':
		print_help();
		return top->answered = true;
	case INTERVAL:
		return parse_interval(value, &top->interval_ns, error);
	case BY:
	case METRICS:
		converter_add_option(&top->for_converter, name, value);
		return code != BY || parse_top_view(value, &view, error);
	default:
		top->has_scope |= code != FOR_RECORDER;
		vector_push(&top->for_recorder,
			    xasprintf("--%s%s%s", name, value ? "=" : "", value ? value : ""));
		return true;
	}
}

/* The recorder's own parser has the last word on what goes to it. */
static bool parse(struct top *top, int count, char **arguments, struct record_options *options,
		  struct error *error)
{
	string_list *words = &top->for_recorder;

	string_list_split(words, "top,--light,--quiet,--output=-");
	if (!arguments_parse(count, arguments, option_rows, true, apply, top, error) ||
	    top->answered)
		return top->answered && !error_is_set(error);
	vector_push(words, xstrdup(optind < count ? "--" : top->has_scope ? "--light" : "--all"));
	for (int i = optind; i < count; i++)
		vector_push(words, xstrdup(arguments[i]));
	vector_push(words, NULL);
	return record_options_parse(options, (int)--words->count, words->items,
				    &(struct more_options){ 0 }, error);
}

static int run(struct top *top, struct record_options *options, struct error *error)
{
	string_list command = { 0 };
	int ends[2];

	if (!converter_find(&command, error))
		return 1;
	converter_add_option(&command, "format", "top");
	vector_for_each(option, &top->for_converter)
		vector_push(&command, xstrdup(*option));
	vector_push(&command, xstrdup("-"));
	signal(SIGCHLD, SIG_DFL);
	if (pipe2(ends, O_CLOEXEC))
		error_set(error, "cannot make a pipe: %m");
	else
		options->viewer = converter_start(&command, ends[0], error);
	string_list_free(&command);
	if (!options->viewer)
		return 1;
	fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE);
	dup2(ends[1], STDOUT_FILENO);
	close(ends[0]);
	close(ends[1]);
	options->checkpoint_ns = top->interval_ns;
	int status = record_run(options, NULL, NULL), shown = converter_wait(options->viewer);

	/* A service manager signals the viewer too. */
	return status ? status : shown == 128 + SIGTERM || shown == 128 + SIGHUP ? 0 : shown;
}

int top_command(int count, char **arguments)
{
	struct top top = { .interval_ns = DEFAULT_INTERVAL_NS };
	struct record_options options = { 0 };
	struct error error = { 0 };
	int status = 0;

	if (!parse(&top, count, arguments, &options, &error))
		status = EXIT_USAGE;
	else if (!top.answered)
		status = run(&top, &options, &error);
	if (error_is_set(&error))
		say("%s", error.text);
	record_options_free(&options);
	string_list_free(&top.for_recorder);
	string_list_free(&top.for_converter);
	return status;
}
