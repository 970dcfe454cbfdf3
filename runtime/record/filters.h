/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the names given to --syscall, --device and --cgroup into what the programs compare. */
#ifndef LKET_FILTERS_H
#define LKET_FILTERS_H

#include "bpf/shared.h"
#include "common/memory.h"
#include "common/message.h"
#include "format/original_aliases.h"

/* Fills in every call's roles, and marks the calls that no pattern matches. */
bool filters_fill_roles(__u32 roles[2][LKET_SYSCALL_TABLE_SIZE + 1], const string_list *patterns,
			struct error *error);

void filters_mark_forks(__u32 roles[2][LKET_SYSCALL_TABLE_SIZE + 1]);

/*
 * These apply the original LKET's event names in -e, which may select single calls or procedures.
 * The first returns whether it has left any call out.
 */
bool filters_keep_chosen_calls(__u32 roles[2][LKET_SYSCALL_TABLE_SIZE + 1],
			       const struct selection *selection);
void filters_keep_chosen_procedures(struct settings *settings, const struct selection *selection);

bool filters_find_devices(struct settings *settings, const string_list *names, struct error *error);

/* Returns a descriptor, or -1. */
int filters_open_cgroup(const char *path, struct error *error);

#endif
