/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/systemtap/installation.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/files.h"

/* Takes over `folder`. Returns its real path if it holds `entry`. */
static char *folder_with(char *folder, const char *entry)
{
	AUTO_FREE char *given = folder;
	AUTO_FREE char *path = xasprintf("%s/%s", folder, entry);

	return access(path, R_OK) ? NULL : realpath(given, NULL);
}

static char *beside_program(const char *program, const char *relative, const char *entry)
{
	AUTO_FREE char *path = program ? realpath(program, NULL) : NULL;

	return path ? folder_with(xasprintf("%s/../%s", dirname(path), relative), entry) : NULL;
}

/* Debian's build folder has only a Makefile that includes the one beside the headers. */
static char *find_headers(const char *build)
{
	static const char entry[] = "include/linux/sched.h";
	char *headers = folder_with(xstrdup(build), entry);
	AUTO_FREE char *path = xasprintf("%s/Makefile", build);
	AUTO_FREE char *makefile = read_file(path, NULL);
	char *included = makefile ? strstr(makefile, "include ") : NULL;

	if (!headers)
		headers = folder_with(xasprintf("%s/source", build), entry);
	if (headers || !included)
		return headers;
	included += strlen("include ");
	included[strcspn(included, "\n")] = '\0';
	return folder_with(xasprintf("%s/%s", *included == '/' ? "" : build, dirname(included)),
			   entry);
}

void systemtap_find(struct systemtap *systemtap, const char *release, const char *runtime)
{
	static const char tapset_entry[] = "lket_session.stp";
	struct utsname running;

	uname(&running);
	*systemtap = (struct systemtap){ .release = xstrdup(release ? release : running.release),
					 .stap = find_program("stap") };
	if (!runtime)
		runtime = getenv("SYSTEMTAP_RUNTIME");
	systemtap->runtime =
		runtime ? folder_with(xstrdup(runtime), "runtime.h")
			: beside_program(systemtap->stap, "share/systemtap/runtime", "runtime.h");
	systemtap->build = folder_with(
		*systemtap->release == '/' ? xstrdup(systemtap->release)
					   : xasprintf("/lib/modules/%s/build", systemtap->release),
		"Makefile");
	systemtap->headers = systemtap->build ? find_headers(systemtap->build) : NULL;
	systemtap->tapset = beside_program("/proc/self/exe", "share/lket/tapset", tapset_entry);
	if (!systemtap->tapset)
		systemtap->tapset = folder_with(xstrdup(TAPSET_FOLDER), tapset_entry);
}

void systemtap_free(struct systemtap *systemtap)
{
	free(systemtap->release);
	free(systemtap->stap);
	free(systemtap->runtime);
	free(systemtap->build);
	free(systemtap->headers);
	free(systemtap->tapset);
}
