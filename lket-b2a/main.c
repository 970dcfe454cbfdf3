/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket-b2a: reads traces. */
#include <signal.h>
#include <stdlib.h>

#include "common/files.h"
#include "fleet.h"
#include "gather.h"
#include "options.h"
#include "output/baseline.h"
#include "output/destination.h"
#include "output/top/screen.h"

static volatile sig_atomic_t interrupts_to_ignore;

static void on_signal(int number)
{
	if (number == SIGINT && interrupts_to_ignore) {
		interrupts_to_ignore = 0;
		return;
	}
	destination_remove_unfinished(); /* NOLINT(bugprone-signal-handler): it makes only system
					    calls */
	screen_give_back(); /* NOLINT(bugprone-signal-handler): as in ncurses's own handler */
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

/* One reading of some traces into an output. */
struct pass {
	struct inputs *inputs;
	struct output *output;
	bool partial;
};

static bool gather(struct pass *pass, char *const paths[], size_t count, struct options *options,
		   struct error *error)
{
	pass->inputs = inputs_create();
	if (gather_inputs(paths, count, pass->inputs, &options->output, &pass->partial, error))
		return true;
	say_all(inputs_warnings(pass->inputs));
	return false;
}

static void pass_free(struct pass *pass)
{
	if (pass->output)
		pass->output->format->destroy(pass->output);
	if (pass->inputs)
		inputs_destroy(pass->inputs);
}

static bool read_baseline(struct pass *pass, struct options *options, struct error *error)
{
	if (!gather(pass, options->baselines.items, options->baselines.count, options, error))
		return false;
	pass->output = baseline_format.create(&options->output);
	pass->output->format = &baseline_format;
	enum exit_status status = convert(pass->inputs, &options->reading, NULL, pass->output);

	pass->partial |= status == EXIT_PARTIAL;
	if (pass->partial)
		say("the baseline is cut or damaged; what is whole of it is used");
	if (status == EXIT_USAGE)
		return fail_usage(error, "that is in the baseline, %s", *options->baselines.items);
	return status != EXIT_FAILED ||
	       fail(error, "that is in the baseline, %s", *options->baselines.items);
}

/* Only a file with a name can be read twice. */
static void read_fleet(const struct pass *pass, struct options *options,
		       struct remote_requests *remote)
{
	if (inputs_count_traces(pass->inputs) < 2 || inputs_have_pipe(pass->inputs) ||
	    options->format->shows_only_events)
		return;
	if (pass->output->explains_no_wait && !options->budgets.all.count &&
	    !options->reading.filter.terms.count)
		return;
	for (size_t i = 0; i < options->trace_count; i++)
		if (!strcmp(options->traces[i], "-"))
			return;
	fleet_read(remote, options->traces, options->trace_count);
	options->reading.remote = remote;
}

static enum exit_status run(struct options *options)
{
	struct remote_requests remote = { 0 };
	struct pass baseline = { 0 }, pass = { 0 };
	struct error error = { 0 };
	enum exit_status status;

	if (gather(&pass, options->traces, options->trace_count, options, &error) &&
	    (!options->baselines.count || read_baseline(&baseline, options, &error))) {
		struct output *output = pass.output = options->format->create(&options->output);

		/* Ctrl-C is meant for the recorder, which ends the trace for us. */
		interrupts_to_ignore = inputs_have_pipe(pass.inputs);
		output->format = options->format;
		read_fleet(&pass, options, &remote);
		output->baseline = baseline.output ? baseline_classes(baseline.output) : NULL;
		status = convert(pass.inputs, &options->reading,
				 options->budgets.all.count ? &options->budgets : NULL, output);
	} else {
		status = report_failure(&error);
	}
	pass_free(&pass);
	pass_free(&baseline);
	options->reading.remote = NULL;
	remote_requests_free(&remote);
	return status == EXIT_CONVERTED && (pass.partial || baseline.partial) ? EXIT_PARTIAL
									      : status;
}

/* -f and -m together read the trace once for each. */
static enum exit_status run_again_for_mysql(struct options *options, enum exit_status so_far)
{
	options->format = &mysql_client_format;
	options->output.path = NULL;
	budgets_free(&options->budgets);
	enum exit_status status = run(options);

	return status == EXIT_CONVERTED ? so_far : status;
}

static int convert_command(int count, char **arguments)
{
	struct options options = { 0 };
	enum exit_status status = EXIT_CONVERTED;
	struct error error = { 0 };

	handle_signals();
	allow_many_files(); /* pipes, and the files of the original LKET, are all open at once */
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
	options_free(&options);
	return (int)status;
}

int main(int count, char **arguments)
{
	return run_main(convert_command, count, arguments);
}
