/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The start of a trace: its header, the descriptions, and the tasks and devices that exist. */
#ifndef LKET_PREAMBLE_H
#define LKET_PREAMBLE_H

#include "record/options.h"
#include "record/programs.h"
#include "record/sink.h"

typedef VECTOR(struct listed_task) task_list;

/* The kernel lists only the tasks of the recorder's pid namespace. */
#define HIDDEN_TASKS                                                                               \
	"the recorder ran in a pid namespace, and found only the tasks in that; others show from " \
	"their first event, and not at all if they are stuck throughout"
bool tasks_are_hidden(void);

/* Lists the tasks of our pid namespace. Others are named when they first do something. */
bool list_tasks(struct programs *programs, task_list *tasks, struct error *error);

/* Translates a tid of our pid namespace to its process's global pid. 0 if there is none. */
uint32_t process_of(const task_list *tasks, uint32_t local_tid);

/*
 * `target` is 0 if all processes are traced. For a flight dump, `dump_of` is the recording's sink.
 * Otherwise it is NULL.
 */
void write_preamble(struct sink *sink, const struct record_options *options,
		    const struct programs *programs, const struct plan *plan, uint32_t target,
		    const struct sink *dump_of);

/* The name that users know the device by, if that is not the kernel's. */
void write_alias(struct sink *sink, uint32_t device);

/* The devices and the tasks that exist. */
void write_snapshot(struct sink *sink, const task_list *tasks);

#endif
