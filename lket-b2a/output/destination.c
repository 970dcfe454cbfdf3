/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/destination.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

static char *volatile unfinished;

/* With system calls only, since a signal handler runs it. Our folders are two levels deep. */
static void remove_at(int parent, const char *name) /* NOLINT(misc-no-recursion) */
{
	_Alignas(struct dirent64) char entries[4096];
	ssize_t size;

	if (!unlinkat(parent, name, 0))
		return;
	int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	while ((size = getdents64(folder, entries, sizeof(entries))) > 0) {
		for (char *at = entries; at < entries + size;
		     at += ((struct dirent64 *)at)->d_reclen)
			if (*((struct dirent64 *)at)->d_name != '.')
				remove_at(folder, ((struct dirent64 *)at)->d_name);
	}
	close(folder);
	unlinkat(parent, name, AT_REMOVEDIR);
}

void destination_remove_unfinished(void)
{
	if (unfinished)
		remove_at(AT_FDCWD, unfinished);
}

static mode_t new_mode(mode_t wanted)
{
	mode_t mask = umask(0);

	umask(mask);
	return wanted & ~mask;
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
	fchmod(destination->fd, exists ? existing.st_mode & 0777 : new_mode(0666));
	return true;
}

static bool is_free_for_folder(const char *path)
{
	DIR *folder = opendir(path);
	int entries = 0;

	if (!folder)
		return errno != ENOTDIR;
	while (entries < 3 && readdir(folder))
		entries++;
	closedir(folder);
	return entries < 3;
}

bool destination_open_folder(struct destination *destination, const char *path, struct error *error)
{
	size_t size = strlen(path);

	while (size > 1 && path[size - 1] == '/')
		size--;
	*destination = (struct destination){ .path = xstrndup(path, size), .fd = -1 };
	if (!is_free_for_folder(path))
		return fail(error, "%s exists; remove it, or choose another name", path);
	char *temporary = xasprintf("%s.partial-XXXXXX", destination->path);

	if (!mkdtemp(temporary)) {
		error_set(error, "cannot write %s: %m", path);
		free(temporary);
		return false;
	}
	unfinished = destination->temporary = temporary;
	chmod(temporary, new_mode(0777));
	destination->fd = open(temporary, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return destination->fd >= 0 || fail(error, "cannot write %s: %m", path);
}

bool destination_close(struct destination *destination, bool keep, struct error *error)
{
	bool closed = destination->fd >= 0 && !close(destination->fd);
	bool kept = keep && closed &&
		    (!destination->temporary || !rename(destination->temporary, destination->path));

	if (keep && !kept)
		error_set(error, "cannot write %s: %m", destination->path);
	if (!kept && destination->temporary)
		remove_at(AT_FDCWD, destination->temporary);
	unfinished = NULL;
	free(destination->temporary);
	free(destination->path);
	return kept || !keep;
}
