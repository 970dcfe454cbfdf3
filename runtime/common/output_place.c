/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/output_place.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define PRIVATE_FILE 0600
#define PRIVATE_FOLDER 0700

bool output_has_file(const struct output_place *place, const char *name, const struct stat *file)
{
	struct stat named;

	return !fstatat(place->folder, name, &named, AT_SYMLINK_NOFOLLOW) &&
	       is_same_file(&named, file);
}

/* For a dangling symbolic link, the target is created empty, as the shell's > does. */
static bool look_at(struct output_place *place)
{
	struct stat link;

	place->is_link = !lstat(place->given, &link) && S_ISLNK(link.st_mode);
	if (!stat(place->given, &place->found))
		return true;
	place->found = (struct stat){ 0 };
	if (errno != ENOENT || !place->is_link)
		return errno == ENOENT;
	int fd = open(place->given, O_RDONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, DEFFILEMODE);

	return fd >= 0 && !fstat(fd, &place->found) && !close(fd);
}

/*
 * realpath() resolves links in user space, which bypasses fs.protected_symlinks. So its result is
 * used only if it names the same file that the kernel's own lookup found.
 */
static bool find_folder(struct output_place *place)
{
	AUTO_FREE char *target =
		place->is_link ? realpath(place->given, NULL) : xstrdup(place->given);

	if (!target)
		return false;
	AUTO_FREE char *for_name = xstrdup(target);
	AUTO_FREE char *folder = realpath(dirname(target), NULL);

	place->folder = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	if (!folder || place->folder < 0)
		return false;
	place->path = xasprintf("%s/%s", folder[1] ? folder : "", basename(for_name));
	place->name = strrchr(place->path, '/') + 1;
	errno = EAGAIN;
	return !place->is_link || output_has_file(place, place->name, &place->found);
}

static bool may_replace(const struct output_place *place)
{
	int fd = output_open_found(place, O_RDONLY | O_NONBLOCK);

	/* Another recorder may have moved it aside just now. */
	return fd < 0 ? errno == EAGAIN : !close(fd);
}

bool output_place_find(struct output_place *place, const char *path, struct error *error)
{
	*place = (struct output_place){ xstrdup(path) };
	errno = ENOENT;
	bool is_found = *path && look_at(place);
	mode_t type = place->found.st_mode;

	if (is_found && (!type || S_ISREG(type) || S_ISDIR(type)))
		is_found = find_folder(place) && (!S_ISREG(type) || may_replace(place));
	if (is_found)
		return true;
	if (errno == EACCES && place->is_link)
		return fail(error, "cannot write %s: %m (it is a symbolic link)", path);
	return fail(error, "cannot write %s: %m", path);
}

void output_place_free(struct output_place *place)
{
	if (place->path)
		close(place->folder);
	free(place->given);
	free(place->path);
	*place = (struct output_place){ 0 };
}

/* The kernel applies fs.protected_fifos and fs.protected_regular only to an open with O_CREAT. */
int output_open_found(const struct output_place *place, int flags)
{
	int fd = open(place->given, flags | O_CREAT | O_NOCTTY | O_CLOEXEC, PRIVATE_FILE);
	struct stat opened;

	if (fd < 0 || (!fstat(fd, &opened) && is_same_file(&opened, &place->found)))
		return fd;
	close(fd);
	errno = EAGAIN;
	return -1;
}

int output_create(const struct output_place *place, const char *name)
{
	return openat(place->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_FILE);
}

int output_create_temporary(const struct output_place *place, bool is_folder, char **name)
{
	uint32_t number = 0;
	bool is_drawn = getrandom(&number, sizeof(number), 0) > 0;

	*name = xasprintf("%s.partial-%08x", place->name, number);
	if (!is_drawn || (is_folder && mkdirat(place->folder, *name, PRIVATE_FOLDER)))
		return -1;
	return is_folder ? openat(place->folder, *name,
				  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
			 : output_create(place, *name);
}

DIR *output_list_folder(const struct output_place *place)
{
	return fdopendir(openat(place->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool output_rename(const struct output_place *place, const char *from, const char *to)
{
	if (!renameat2(place->folder, from, place->folder, to, RENAME_NOREPLACE))
		return true;
	/*
	 * NFS does not support RENAME_NOREPLACE. But the kernel checks the new name first, so
	 * EINVAL means that it was free.
	 */
	return errno == EINVAL && !renameat(place->folder, from, place->folder, to);
}
