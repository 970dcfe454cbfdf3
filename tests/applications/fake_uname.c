// SPDX-License-Identifier: GPL-2.0-or-later
// For LD_PRELOAD: the kernel's release and version are those of the environment.
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

int uname(struct utsname *system)
{
	int result = (int)syscall(SYS_uname, system);

	snprintf(system->release, sizeof(system->release), "%s", getenv("RELEASE"));
	snprintf(system->version, sizeof(system->version), "%s", getenv("VERSION"));
	return result;
}
