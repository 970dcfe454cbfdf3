/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs stap: by exec, or as a child if its output must be watched or its signals forwarded. */
#ifndef LKET_STAP_PROCESS_H
#define LKET_STAP_PROCESS_H

#include "cli/systemtap/output.h"

struct stap_run {
	const char *program;
	char **words;
	bool has_command; /* -c */
	bool is_daemon;	  /* -F */
	struct stap_output output;
};

/* Returns the exit status. */
int stap_run(struct stap_run *run);

#endif
