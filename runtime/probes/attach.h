/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Attaches the programs to a plan's sites.
 *
 * A uprobe applies to one process or to all. Perf events that children inherit might seem a way to
 * follow a process tree. But the kernel swaps such events between related tasks, and the exit of
 * one task then removes another's breakpoints.
 */
#ifndef LKET_ATTACH_H
#define LKET_ATTACH_H

#include "probes/plan.h"

struct probe_programs {
	int user_fd, kernel_fd, sites_fd;
};

/*
 * Uprobes go into the processes of `pids`, or into all if that is empty. Adds the links'
 * descriptors to `fds`.
 */
bool probes_attach(const struct plan *plan, struct probe_programs programs, const number_list *pids,
		   number_list *fds, struct error *error);
/* Warns of each option whose probes in user code were never hit. */
void probes_warn_of_silent(const struct plan *plan, struct probe_programs programs);
void probes_detach(number_list *fds);

#endif
