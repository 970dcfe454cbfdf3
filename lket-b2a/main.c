/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket-b2a: reads traces. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "convert.h"
#include "options.h"
#include "original/upgrade.h"
#include "output/destination.h"

static volatile sig_atomic_t interrupts_to_ignore;

static void on_signal(int number)
{
	if (number == SIGPIPE)
		_exit(EXIT_CONVERTED); /* whoever reads has seen enough */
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
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (signal(numbers[i], on_signal) == SIG_IGN && numbers[i] != SIGPIPE)
			signal(numbers[i], SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

/* SystemTap writes a file for each CPU. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static bool is_output(const struct source *source, const char *path)
{
	struct stat input, output;

	return !(path ? stat(path, &output) : fstat(STDOUT_FILENO, &output)) &&
	       S_ISREG(output.st_mode) && !fstat(source->inflow.fd, &input) &&
	       input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

static bool open_sources(const struct options *options, source_list *sources, struct error *error)
{
	for (size_t i = 0; i < options->trace_count; i++) {
		struct source *source = source_open(options->traces[i], error);

		if (!source)
			return false;
		vector_push(sources, source);
		if (is_output(source, options->output.path))
			return fail(error, "%s is both an input and the output", source->name);
		if (isatty(source->inflow.fd))
			return fail(error, "%s is a terminal, not a trace", source->name);
	}
	return true;
}

/* The file of a CPU that was idle is empty, and that of one cut short may hold no whole packet. */
static bool identify_sources(const source_list *sources, bool *partial, struct error *error)
{
	bool found = false;

	vector_for_each(source, sources) {
		found |= source_peek(*source);
		/* Ctrl-C is meant for the recorder, which ends the trace for us. */
		interrupts_to_ignore |= !(*source)->is_file;
	}
	vector_for_each(source, sources) {
		if (source_identify(*source, error))
			continue;
		if (!found || (*source)->failure)
			return false;
		if ((*source)->first_size) {
			say("%s", error->text);
			*partial = true;
		}
	}
	return true;
}

static enum exit_status run(struct options *options, source_list *sources)
{
	struct error error;
	bool partial = false;

	if (!open_sources(options, sources, &error) || !upgrade_original(sources, &error) ||
	    !identify_sources(sources, &partial, &error)) {
		say("%s", error.text);
		return EXIT_FAILED;
	}
	struct output *output = options->format->create(&options->output);

	output->format = options->format;
	enum exit_status status =
		convert(sources->items, sources->count, &options->reading, output);

	output->format->destroy(output);
	return status == EXIT_CONVERTED && partial ? EXIT_PARTIAL : status;
}

/* -f and -m together read the trace once for each. */
static enum exit_status run_again_for_mysql(struct options *options, source_list *sources)
{
	vector_for_each(source, sources)
		source_close(*source);
	sources->count = 0;
	options->format = &mysql_client_format;
	options->output.path = NULL;
	return run(options, sources);
}

int main(int count, char **arguments)
{
	struct options options = { 0 };
	source_list sources = { 0 };
	enum exit_status status = EXIT_CONVERTED;
	struct error error;

	handle_signals();
	allow_many_files();
	if (!options_parse(&options, count, arguments, &error)) {
		say("%s", error.text);
		status = EXIT_USAGE;
	} else if (!options.answered) {
		status = run(&options, &sources);
		if (options.to_lket_out && options.to_mysql && status != EXIT_FAILED &&
		    status != EXIT_USAGE)
			status = run_again_for_mysql(&options, &sources);
	}
	vector_for_each(source, &sources)
		source_close(*source);
	free(sources.items);
	reading_free(&options.reading);
	return (int)status;
}
