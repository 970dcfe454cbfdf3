/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the place of cli/recording/ in a build that found no clang or no libbpf. */
#include "cli/bpf_support.h"
#include "cli/commands.h"
#include "config.h"

#ifndef HAVE_BPF
static bool refuse(struct error *error)
{
	return fail(error,
		    "this lket was built without BPF; install clang and libbpf-dev, and build it "
		    "again");
}

bool bpf_try_loading(bool refused[CATALOG_SIZE], struct error *error)
{
	return refuse(error);
}

bool bpf_find_lacks(char *lacks[CATALOG_SIZE], bool with_modules, struct error *error)
{
	return refuse(error);
}

bool bpf_list_markers(const char *pattern, struct error *error)
{
	return refuse(error);
}

int record_command(int count, char **arguments)
{
	struct error error = { 0 };

	refuse(&error);
	say("%s", error.text);
	return 1;
}

int why_command(int count, char **arguments)
{
	return record_command(count, arguments);
}

int top_command(int count, char **arguments)
{
	return record_command(count, arguments);
}
#endif
