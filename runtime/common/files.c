/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

char *read_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t used = 0, capacity = 4096;
	ssize_t got;

	if (fd < 0)
		return NULL;
	char *text = xrealloc(NULL, capacity + 1);

	while ((got = read(fd, text + used, capacity - used)) > 0) {
		used += (size_t)got;
		if (used == capacity)
			text = xrealloc(text, (capacity *= 2) + 1);
	}
	close(fd);
	if (got < 0) {
		free(text);
		return NULL;
	}
	text[used] = '\0';
	if (size)
		*size = used;
	return text;
}

char *read_line(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);
	char *text = read_file(path, NULL);

	if (text)
		text[strcspn(text, "\n")] = '\0';
	return text;
}

bool write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return false;
	}
	return true;
}

bool write_file(const char *path, const void *bytes, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (fd < 0)
		return false;
	bool written = write_all(fd, bytes, size);

	return !close(fd) && written;
}

bool make_folders(const char *path)
{
	AUTO_FREE char *prefix = xstrdup(path);

	for (char *slash = prefix; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(prefix, 0755);
	}
	return !mkdir(path, 0755) || errno == EEXIST;
}

bool file_contains(const char *path, const char *text)
{
	size_t size;
	AUTO_FREE char *content = read_file(path, &size);

	return content && memmem(content, size, text, strlen(text));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
	return remove(path);
}

void remove_tree(const char *path)
{
	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *find_program(const char *name)
{
	const char *given = getenv("PATH"), *folders = given ? given : "/usr/bin:/bin";
	struct stat status;

	do {
		int size = (int)strcspn(folders, ":");
		char *path = strchr(name, '/') ? xstrdup(name)
					       : xasprintf("%.*s/%s", MAX(size, 1),
							   size ? folders : ".", name);

		if (!access(path, X_OK) && !stat(path, &status) && S_ISREG(status.st_mode))
			return path;
		free(path);
		folders += size;
	} while (*folders++);
	return NULL;
}

const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/var/tmp";
}

int temporary_file(struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/lket-XXXXXX", temporary_folder());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		error_set(error, "cannot make a temporary file in %s: %m", temporary_folder());
	else
		unlink(path);
	return fd;
}

void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}
