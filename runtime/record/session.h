/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One recording, from loading the programs to the last packet. */
#ifndef LKET_SESSION_H
#define LKET_SESSION_H

#include "record/command.h"
#include "record/late_modules.h"
#include "record/sampling.h"
#include "record/storage.h"

struct session {
	const struct record_options *options;
	struct programs programs;
	struct late_modules modules;
	struct plan plan;
	number_list probe_fds;
	struct storage storage;
	struct sampling sampling;
	struct drain drain;
	struct command command;
	VECTOR(int) target_fds; /* readable once a process of -p has ended */
	int signal_fd;
	uint64_t started;
};

/* On return, events are being recorded. The command, if any, has been forked but still waits. */
bool session_start(struct session *session, struct error *error);

/* Takes the programs out of the kernel. */
void session_detach(struct session *session);
void session_free(struct session *session);

#endif
