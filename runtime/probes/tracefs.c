/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/tracefs.h"

#include <linux/mount.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define USUAL_FOLDER "/sys/kernel/tracing"

/* A detached mount is invisible to other processes, and goes away with its descriptor. */
static int mount_privately(void)
{
	int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), mount = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		mount = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return mount;
}

const char *tracefs_folder(struct error *error)
{
	static char folder[32];

	if (!access(USUAL_FOLDER "/events", X_OK))
		return USUAL_FOLDER;
	if (*folder)
		return folder;
	int mount = mount_privately();

	if (mount < 0) {
		error_set(error,
			  "cannot mount tracefs (%m); mount it at " USUAL_FOLDER ", as root");
		return NULL;
	}
	snprintf(folder, sizeof(folder), "/proc/self/fd/%d", mount);
	return folder;
}
