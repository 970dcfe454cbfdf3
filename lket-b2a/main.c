/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket-b2a: reads traces. */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "gather.h"
#include "options.h"
#include "output/destination.h"

static volatile sig_atomic_t interrupts_to_ignore;

static void on_signal(int number)
{
	if (number == SIGINT && interrupts_to_ignore) {
		interrupts_to_ignore = 0;
		return;
	}
	destination_remove_unfinished(); /* NOLINT(bugprone-signal-handler): it makes only system
					    calls */
	signal(number, SIG_DFL);
	raise(number);
}

static void handle_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (signal(numbers[i], on_signal) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
	/* Each write then learns of its own failure. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

/* Pipes, and the files of the original LKET, are all open at once. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static enum exit_status run(struct options *options)
{
	struct inputs *inputs = inputs_create();
	struct error error = { 0 };
	enum exit_status status;
	bool partial = false;

	if (gather_inputs(options->traces, options->trace_count, inputs, &options->output, &partial,
			  &error)) {
		struct output *output = options->format->create(&options->output);

		/* Ctrl-C is meant for the recorder, which ends the trace for us. */
		interrupts_to_ignore = inputs_have_pipe(inputs);
		output->format = options->format;
		status = convert(inputs, &options->reading, output);
		output->format->destroy(output);
	} else {
		say_all(inputs_warnings(inputs));
		status = report_failure(&error);
	}
	inputs_destroy(inputs);
	return status == EXIT_CONVERTED && partial ? EXIT_PARTIAL : status;
}

/* -f and -m together read the trace once for each. */
static enum exit_status run_again_for_mysql(struct options *options, enum exit_status so_far)
{
	options->format = &mysql_client_format;
	options->output.path = NULL;
	enum exit_status status = run(options);

	return status == EXIT_CONVERTED ? so_far : status;
}

static int convert_command(int count, char **arguments)
{
	struct options options = { 0 };
	enum exit_status status = EXIT_CONVERTED;
	struct error error = { 0 };

	handle_signals();
	allow_many_files();
	atexit(destination_remove_unfinished); /* for want of memory */
	if (!options_parse(&options, count, arguments, &error)) {
		say("%s", error.text);
		status = EXIT_USAGE;
	} else if (!options.answered) {
		status = run(&options);
		if (options.to_lket_out && options.to_mysql && status != EXIT_FAILED &&
		    status != EXIT_USAGE)
			status = run_again_for_mysql(&options, status);
	}
	reading_free(&options.reading);
	return (int)status;
}

int main(int count, char **arguments)
{
	return run_main(convert_command, count, arguments);
}
