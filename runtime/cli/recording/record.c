/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket record. */
#include "record/record.h"
#include "cli/commands.h"
#include "cli/recording/options.h"
#include "common/help.h"

static bool print_help(void *context, int code, const char *name, const char *value,
		       struct error *error)
{
	help_usage(stdout, "lket record [OPTIONS] (-- COMMAND... | -p PID | -a)");
	help_paragraph(stdout, "Record kernel events through BPF. Syscalls, page faults and paths "
			       "are recorded only "
			       "for the traced processes, and all other events for the whole "
			       "machine. With a command, "
			       "the exit status is the command's.");
	help_options(stdout, record_option_rows);
	return true;
}

int record_command(int count, char **arguments)
{
	struct record_options options;
	struct error error = { 0 };
	int status = 0;

	if (!record_options_parse(&options, count, arguments,
				  &(struct more_options){ .handle = print_help }, &error)) {
		say("%s", error.text);
		status = EXIT_USAGE;
	} else if (!options.answered) {
		status = record_run(&options, NULL, NULL);
	}
	record_options_free(&options);
	return status;
}
