/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes operations of syscalls and major faults, from the stretches of their thread. */
#ifndef LKET_OPERATIONS_H
#define LKET_OPERATIONS_H

#include "analysis/state.h"

extern const struct handler fault_handlers[];

void operations_begin(struct analysis *analysis, struct thread *thread, struct tally *time,
		      const struct event *event);

/* The thread's call is over, whether or not its return was seen. */
void operations_end_call(struct analysis *analysis, struct thread *thread);

/* Completes the operation from its tally, and hands it to the listener. */
void operations_report(struct analysis *analysis, struct operation *operation, struct tally *time);

static inline bool is_on_storage(uint8_t file_type)
{
	return file_type == LKET_FILE_TYPE_REGULAR || file_type == LKET_FILE_TYPE_BLOCK_DEVICE ||
	       file_type == LKET_FILE_TYPE_DIRECTORY;
}

#endif
