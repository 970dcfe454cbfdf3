/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command being traced. It is forked early, and waits to exec until the recording has begun. */
#ifndef LKET_COMMAND_H
#define LKET_COMMAND_H

#include <signal.h>
#include <sys/types.h>

#include "record/options.h"

#define EXIT_NOT_FOUND 127

struct command {
	pid_t pid;	/* 0 if there is none, or no more */
	int release_fd; /* a socket, on which it also says that it could not be run */
	int status;	/* as a shell would give it, once it has ended */
};

/* `mask` is the signal mask to run it with. */
bool command_fork(struct command *command, const struct record_options *options,
		  const sigset_t *mask, struct error *error);
/* Returns false if it could not be run. */
bool command_release(struct command *command);

/* Returns whether it has ended. One that was never released ends without running. */
bool command_reap(struct command *command, bool wait);

#endif
