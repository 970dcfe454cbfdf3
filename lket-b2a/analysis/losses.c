/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/losses.h"

#include "common/parse.h"

static bool concerns(const struct event_type *type, enum subject subject)
{
	static const char *const groups[SUBJECT_COUNT][6] = {
		[SUBJECT_SYSCALLS] = { "syscall", "pagefault*", "async" },
		[SUBJECT_BLOCK] = { "block", "ioscheduler", "scsi", "journal", "writeback" },
		[SUBJECT_SCHEDULING] = { "tskdispatch" },
	};

	for (const char *const *group = groups[subject]; type && *group; group++)
		if (event_pattern_matches(*group, type->name))
			return true;
	return !type;
}

void losses_add(struct losses *losses, const struct loss *loss)
{
	for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
		if (concerns(loss->type, subject))
			losses->until[subject] = MAX(losses->until[subject], loss->until);
}
