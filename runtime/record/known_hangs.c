/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/known_hangs.h"

#include <linux/version.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/files.h"

static long version_at(const char *text)
{
	long parts[3] = { 0 };
	char *end;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++, text = end + 1) {
		parts[i] = strtol(text, &end, 10);
		if (*end != '.')
			break;
	}
	return KERNEL_VERSION(parts[0], parts[1], parts[2]);
}

/*
 * Debian and Ubuntu keep a release's third number at 0. The former has the real one in the version,
 * as in "Debian 6.1.27-1", and the latter at the end of a file of its own.
 */
static long upstream_version(void)
{
	AUTO_FREE char *signature = read_line("/proc/version_signature");
	struct utsname system;

	uname(&system);
	const char *debian = strstr(system.version, "Debian ");
	const char *real = signature ? strrchr(signature, ' ') : NULL;

	if (debian) {
		real = debian + strlen("Debian ");
		/* A package's version may begin with an epoch, as in "1:6.1.27-1". */
		if (*real && real[1] == ':')
			real += 2;
	}
	long release = version_at(system.release), stable = real ? version_at(real) : 0;

	return stable >> 8 == release >> 8 ? MAX(stable, release) : release;
}

/*
 * With CONFIG_HARDENED_USERCOPY, a copy into memory from vmalloc() took vmap_area_lock, wherever
 * the program ran. Commit 0aef499f3172 began that, and d319f344561d ended it.
 */
bool user_copies_can_hang(const struct kernel *kernel)
{
	long version = upstream_version();

	return ((version >= KERNEL_VERSION(5, 19, 0) && version < KERNEL_VERSION(6, 1, 36)) ||
		(version >= KERNEL_VERSION(6, 2, 0) && version < KERNEL_VERSION(6, 3, 10))) &&
	       kernel_has_function(kernel, "__check_object_size");
}
