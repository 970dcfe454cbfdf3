/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/destination.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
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

static bool is_same_file(const struct stat *status, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && other.st_dev == status->st_dev &&
	       other.st_ino == status->st_ino;
}

/* The file that a link points to is replaced, not the link. */
static void begin(struct destination *destination, const struct output_options *options)
{
	char *target = realpath(options->path, NULL);

	*destination = (struct destination){ .path = target ? target : xstrdup(options->path),
					     .fd = -1,
					     .privacy = options->privacy };
}

/* Takes over `temporary`, which `fd` has just been opened for. */
static bool adopt(struct destination *destination, char *temporary, int fd, struct error *error)
{
	if (fd < 0) {
		error_set(error, "cannot write %s: %m", destination->path);
		free(temporary);
		return false;
	}
	destination->fd = fd;
	unfinished = destination->temporary = temporary;
	return true;
}

bool destination_open(struct destination *destination, const struct output_options *options,
		      struct error *error)
{
	const char *path = options->path;
	struct stat existing;
	bool exists = path && !stat(path, &existing);

	/* The shell may have opened /dev/stdout to append to it. */
	if (exists && !strncmp(path, "/dev/", 5) && is_same_file(&existing, STDOUT_FILENO))
		path = NULL;
	if (!path || (exists && !S_ISREG(existing.st_mode))) {
		*destination = (struct destination){
			.path = xstrdup(options->path ? options->path : "standard output")
		};
		destination->fd = path ? open(path, O_WRONLY | O_CLOEXEC) : dup(STDOUT_FILENO);
		return destination->fd >= 0 ||
		       fail(error, "cannot write %s: %m", destination->path);
	}
	begin(destination, options);
	char *temporary = xasprintf("%s.partial-XXXXXX", destination->path);

	return adopt(destination, temporary, mkostemp(temporary, O_CLOEXEC), error);
}

/*
 * Whoever creates the file at `path` and locks it has the turn, until it leaves that name. One that
 * is still there when its lock comes free was left by a process that was killed.
 */
static int take_turn(const char *path)
{
	for (;;) {
		int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		bool is_ours = fd >= 0;
		struct stat named;

		if (!is_ours && errno != EEXIST)
			return -1;
		if (!is_ours && (fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC)) < 0) {
			if (errno != ENOENT)
				return -1;
			continue;
		}
		bool is_locked = !flock(fd, LOCK_EX);
		bool is_there = is_locked && !lstat(path, &named) && is_same_file(&named, fd);

		if (is_there && is_ours)
			return fd;
		bool is_stuck = !is_locked || (is_there && unlink(path));

		close(fd);
		if (is_stuck)
			return -1;
	}
}

static bool has_content(const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_size;
}

void destination_discard(struct destination *destination)
{
	unfinished = NULL;
	if (destination->temporary)
		remove_at(AT_FDCWD, destination->temporary);
	if (destination->fd >= 0)
		close(destination->fd);
	free(destination->temporary);
	free(destination->path);
	*destination = (struct destination){ .fd = -1 };
}

bool destination_open_exclusive(struct destination *destination,
				const struct output_options *options, struct error *error)
{
	begin(destination, options);
	char *temporary = has_content(destination->path)
				  ? NULL
				  : xasprintf("%s.partial-lock", destination->path);

	if (temporary && adopt(destination, temporary, take_turn(temporary), error) &&
	    !has_content(destination->path))
		return true;
	destination_discard(destination);
	return false;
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

bool destination_open_folder(struct destination *destination, const struct output_options *options,
			     struct error *error)
{
	const char *path = options->path;
	size_t size = strlen(path);

	while (size > 1 && path[size - 1] == '/')
		size--;
	*destination = (struct destination){ .path = xstrndup(path, size),
					     .fd = -1,
					     .privacy = options->privacy };
	if (!is_free_for_folder(path))
		return fail(error, "%s exists; remove it, or choose another name", path);
	char *temporary = xasprintf("%s.partial-XXXXXX", destination->path);

	return adopt(destination, temporary,
		     mkdtemp(temporary) ? open(temporary, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1,
		     error);
}

/* Some file systems tell of a failed write only on a close. That of a copy keeps our lock. */
static bool complete(struct destination *destination)
{
	int copy = dup(destination->fd);
	struct stat replaced;

	if (copy < 0 || close(copy))
		return false;
	if (!destination->temporary)
		return true;
	privacy_apply(&destination->privacy, destination->fd,
		      stat(destination->path, &replaced) ? NULL : &replaced);
	unfinished = NULL;
	if (rename(destination->temporary, destination->path))
		return false;
	free(destination->temporary);
	destination->temporary = NULL;
	return true;
}

void destination_close(struct destination *destination, struct error *error)
{
	if (!error_is_set(error) && !complete(destination))
		error_set(error, "cannot write %s: %m", destination->path);
	destination_discard(destination);
}
