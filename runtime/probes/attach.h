/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Attaches the programs to a plan's sites.
 *
 * A uprobe is in one process or in all. Events that children inherit look like a third way, but the
 * kernel swaps them between related tasks, and the exit of one then removes another's breakpoints.
 */
#ifndef LKET_ATTACH_H
#define LKET_ATTACH_H

#include "probes/plan.h"

struct probe_programs {
	int user_fd, kernel_fd, sites_fd;
};

/* Uprobes go into the processes of `pids`, or into all if that is empty. Adds descriptors to `fds`.
 */
bool probes_attach(const struct plan *plan, struct probe_programs programs, const number_list *pids,
		   number_list *fds, struct error *error);
/* For each option whose probes in user code were never hit. */
void probes_warn_of_silent(const struct plan *plan, struct probe_programs programs);
void probes_detach(number_list *fds);

#endif
