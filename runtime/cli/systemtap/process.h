/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs stap, and stays beside it if its output or its signals need attention. */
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
