/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

static char *volatile unfinished;

void destination_remove_unfinished(void)
{
	if (unfinished)
		unlink(unfinished);
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

bool destination_open(struct destination *destination, const char *path, struct error *error)
{
	struct stat existing;
	bool exists = path && !stat(path, &existing);

	*destination = (struct destination){ .path = xstrdup(path ? path : "standard output") };
	if (!path || (exists && !S_ISREG(existing.st_mode))) {
		destination->fd = path ? open(path, O_WRONLY | O_CLOEXEC) : dup(STDOUT_FILENO);
		return destination->fd >= 0 ||
		       fail(error, "cannot write %s: %m", destination->path);
	}
	/* Replace the file that a link points to, not the link. */
	char *target = exists ? realpath(path, NULL) : NULL;

	if (target) {
		free(destination->path);
		destination->path = target;
	}
	char *temporary = xasprintf("%s.partial-XXXXXX", destination->path);

	destination->fd = mkostemp(temporary, O_CLOEXEC);
	if (destination->fd < 0) {
		error_set(error, "cannot write %s: %m", path);
		free(temporary);
		return false;
	}
	unfinished = destination->temporary = temporary;
	fchmod(destination->fd, exists ? existing.st_mode & 0777 : new_file_mode());
	return true;
}

bool destination_close(struct destination *destination, bool keep, struct error *error)
{
	bool closed = destination->fd >= 0 && !close(destination->fd);
	bool kept = keep && closed &&
		    (!destination->temporary || !rename(destination->temporary, destination->path));

	if (keep && !kept)
		error_set(error, "cannot write %s: %m", destination->path);
	if (!kept && destination->temporary)
		unlink(destination->temporary);
	unfinished = NULL;
	free(destination->temporary);
	free(destination->path);
	return kept || !keep;
}
