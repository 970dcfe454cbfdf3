/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/destination.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/earlier_files.h"

#define MILLISECOND 1000000

/* The output, and the file of --metrics. */
static const struct destination *volatile unfinished[2];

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
	for (size_t i = 0; i < ARRAY_SIZE(unfinished); i++)
		if (unfinished[i])
			remove_at(unfinished[i]->place.folder, unfinished[i]->temporary);
}

static void forget_unfinished(const struct destination *destination)
{
	for (size_t i = 0; i < ARRAY_SIZE(unfinished); i++)
		unfinished[i] = unfinished[i] == destination ? NULL : unfinished[i];
}

static bool is_open_as(const struct stat *status, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && is_same_file(status, &other);
}

/* The file that a link points to is replaced, not the link. */
static bool begin(struct destination *destination, const char *path,
		  const struct output_options *options, struct error *error)
{
	*destination = (struct destination){ .path = xstrdup(path ? path : "standard output"),
					     .fd = -1,
					     .privacy = options->privacy };
	return !path || output_place_find(&destination->place, path, error);
}

static bool check_open(const struct destination *destination, struct error *error)
{
	return destination->fd >= 0 || fail(error, "cannot write %s: %m", destination->path);
}

/* Takes over `temporary`, which `destination->fd` has just been opened for. */
static bool adopt(struct destination *destination, char *temporary, struct error *error)
{
	if (!check_open(destination, error)) {
		free(temporary);
		return false;
	}
	destination->temporary = temporary;
	unfinished[!!unfinished[0]] = destination;
	return true;
}

static bool open_temporary(struct destination *destination, bool is_folder, struct error *error)
{
	char *temporary;

	destination->fd = output_create_temporary(&destination->place, is_folder, &temporary);
	return adopt(destination, temporary, error);
}

bool destination_open(struct destination *destination, const struct output_options *options,
		      struct error *error)
{
	const struct output_place *place = &destination->place;
	const char *path = options->path;
	struct stat existing;
	/* The shell may have opened /dev/stdout to append to it. */
	bool is_standard = !path || (!strncmp(path, "/dev/", 5) && !stat(path, &existing) &&
				     is_open_as(&existing, STDOUT_FILENO));

	if (!begin(destination, is_standard ? NULL : path, options, error))
		return false;
	if (place->path && !S_ISDIR(place->found.st_mode))
		return open_temporary(destination, false, error);
	destination->fd = is_standard ? dup(STDOUT_FILENO) : output_open_found(place, O_WRONLY);
	return check_open(destination, error);
}

/*
 * Whoever creates the file `name` and locks it has the turn, until it leaves that name. One that
 * is still there when its lock comes free was left by a process that was killed.
 */
static int take_turn(const struct output_place *place, const char *name)
{
	for (;;) {
		int fd = output_create(place, name);
		bool is_ours = fd >= 0;
		struct stat opened;

		if (!is_ours && errno != EEXIST)
			return -1;
		if (!is_ours &&
		    (fd = openat(place->folder, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC)) < 0) {
			if (errno != ENOENT)
				return -1;
			continue;
		}
		bool is_locked = !flock(fd, LOCK_EX);
		bool is_there =
			is_locked && !fstat(fd, &opened) && output_has_file(place, name, &opened);

		if (is_there && is_ours)
			return fd;
		bool is_stuck = !is_locked || (is_there && unlinkat(place->folder, name, 0));

		close(fd);
		if (is_stuck)
			return -1;
	}
}

static bool look_at_name(const struct output_place *place, struct stat *status)
{
	return !fstatat(place->folder, place->name, status, AT_SYMLINK_NOFOLLOW);
}

static bool has_content(struct output_place *place)
{
	return look_at_name(place, &place->found) && place->found.st_size;
}

static void remove_temporary(struct destination *destination)
{
	forget_unfinished(destination);
	if (destination->temporary)
		remove_at(destination->place.folder, destination->temporary);
	if (destination->fd >= 0)
		close(destination->fd);
	free(destination->temporary);
	destination->temporary = NULL;
	destination->fd = -1;
}

void destination_discard(struct destination *destination)
{
	remove_temporary(destination);
	output_place_free(&destination->place);
	free(destination->path);
	*destination = (struct destination){ .fd = -1 };
}

bool destination_open_exclusive(struct destination *destination,
				const struct output_options *options, struct error *error)
{
	struct output_place *place = &destination->place;

	if (!begin(destination, options->path, options, error))
		return false;
	if (place->found.st_mode && !S_ISREG(place->found.st_mode))
		return fail(error, "a database needs a file: give -o FILE.db");
	if (!has_content(place)) {
		char *temporary = xasprintf("%s.partial-lock", place->name);

		destination->fd = take_turn(place, temporary);
		if (!adopt(destination, temporary, error) || !has_content(place))
			return destination->temporary;
		remove_temporary(destination);
	}
	destination->fd = output_open_found(place, O_RDONLY);
	check_open(destination, error);
	return false;
}

char *destination_real_path(const struct destination *destination)
{
	const struct output_place *place = &destination->place;

	return xasprintf("%.*s%s", (int)(place->name - place->path), place->path,
			 destination->temporary ?: place->name);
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
	size_t size = strlen(options->path);

	while (size > 1 && options->path[size - 1] == '/')
		size--;
	AUTO_FREE char *path = xstrndup(options->path, size);

	if (!begin(destination, path, options, error))
		return false;
	if (!destination->place.path || !is_free_for_folder(path))
		return fail(error, "%s exists; remove it, or choose another name", options->path);
	return open_temporary(destination, true, error);
}

/*
 * An output may replace an earlier output, and no other file. To know its own, the converter sets
 * the last six digits of a file's time of change to a hash of the file. That needs no extended
 * attributes and no byte of any format, and any edit or copy undoes it.
 */
static long signature_of(const struct stat *status)
{
	uint64_t file = map_pair_key(status->st_ino, (uint64_t)status->st_size);

	return (long)(lket_mix(file, (uint64_t)status->st_mtime) % (MILLISECOND - 1)) + 1;
}

static void sign(int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return;
	status.st_mtim.tv_nsec += signature_of(&status) - status.st_mtim.tv_nsec % MILLISECOND;
	futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, status.st_mtim });
}

static bool must_be_kept(const struct stat *status)
{
	return S_ISREG(status->st_mode) && status->st_size &&
	       status->st_mtim.tv_nsec % MILLISECOND != signature_of(status);
}

/* Some file systems tell of a failed write only on a close. That of a copy keeps our lock. */
static bool complete(struct destination *destination)
{
	const struct output_place *place = &destination->place;
	struct earlier_file earlier = { 0 };
	int copy = dup(destination->fd);
	struct stat replaced;

	if (copy < 0 || close(copy))
		return false;
	if (!destination->temporary)
		return true;
	bool replaces = look_at_name(place, &replaced) && !S_ISLNK(replaced.st_mode);

	privacy_apply(&destination->privacy, destination->fd, replaces ? &replaced : NULL);
	sign(destination->fd);
	if (replaces && !destination->is_checked && must_be_kept(&replaced) &&
	    !earlier_file_keep(place, &earlier))
		return false;
	earlier_file_tell(place, &earlier);
	if (renameat(place->folder, destination->temporary, place->folder, place->name))
		return false;
	forget_unfinished(destination);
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
