/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/process_files.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"

#define DELETED " (deleted)"

/* The caller frees it. Empty if it is no link. */
static char *target_of(const char *link)
{
	char target[PATH_MAX];
	ssize_t size = readlink(link, target, sizeof(target));

	return xstrndup(target, (size_t)MAX(size, 0));
}

/*
 * map_files needs CAP_SYS_ADMIN. Without that, the only deleted file that can be reached is the
 * program itself, through /proc/PID/exe.
 */
static char *link_to(pid_t pid, const char *line, const char *name)
{
	char *rest;
	unsigned long long start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
	char *link = xasprintf("/proc/%d/map_files/%llx-%llx", pid, start, end);
	AUTO_FREE char *program = xasprintf("/proc/%d/exe", pid),
		       *program_name = target_of(program);

	if (!access(link, R_OK))
		return link;
	free(link);
	return strcmp(name, program_name) ? xasprintf("/proc/%d/root%s", pid, name)
					  : xstrdup(program);
}

/* Once the main thread has exited, only the others still show the process's files. */
static pid_t living_thread(pid_t pid)
{
	AUTO_FREE char *pattern = xasprintf("/proc/%d/task/*/exe", pid);
	glob_t threads = { 0 };
	pid_t living = 0;

	glob(pattern, 0, NULL, &threads);
	for (size_t i = 0; i < threads.gl_pathc && living != pid; i++) {
		pid_t tid = (pid_t)strtol(strstr(threads.gl_pathv[i], "task/") + 5, NULL, 10);

		if ((!living || tid == pid) && !access(threads.gl_pathv[i], F_OK))
			living = tid;
	}
	globfree(&threads);
	return living ?: pid;
}

struct process_files process_files_read(pid_t pid)
{
	struct process_files files = { pid = pid ? living_thread(pid) : 0 };
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", pid);
	AUTO_FREE char *maps = pid ? read_file(path, NULL) : NULL;

	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		const char *name = strchr(line, '/'), *rights = strchr(line, ' ');

		if (!name || rights[3] != 'x')
			continue;
		size_t size = strlen(name);

		if (size > strlen(DELETED) && !strcmp(name + size - strlen(DELETED), DELETED))
			size -= strlen(DELETED);
		vector_push(&files.mapped,
			    (struct mapped_file){ xstrndup(name, size), link_to(pid, line, name) });
	}
	return files;
}

void process_files_free(struct process_files *files)
{
	vector_for_each(file, &files->mapped) {
		free(file->name);
		free(file->link);
	}
	free(files->mapped.items);
}

/* With links followed within the process's root, and as its maps would show it; or NULL. */
static char *name_inside(const char *root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int folder = open(root, O_PATH | O_CLOEXEC);
	int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
	char *name = fd >= 0 ? target_of(link) : NULL;

	close(fd);
	close(folder);
	return name;
}

static const struct mapped_file *find_mapped(const struct process_files *files, const char *name)
{
	vector_for_each(file, &files->mapped)
		if (name && !strcmp(file->name, name))
			return file;
	return NULL;
}

/* A path under /proc is kept as it is, since it may lead into a container. */
static char *real_path(const char *path)
{
	char *real = strncmp(path, "/proc/", strlen("/proc/")) ? realpath(path, NULL) : NULL;

	return real ? real : xstrdup(path);
}

char *process_files_resolve(const struct process_files *files, const char *path)
{
	if (!files->pid || !strncmp(path, "/proc/", strlen("/proc/")))
		return real_path(path);
	AUTO_FREE char *root = xasprintf("/proc/%d/root", files->pid);
	AUTO_FREE char *inside = *path == '/' ? name_inside(root, path) : NULL;
	AUTO_FREE char *outside = real_path(path);

	/* If the process has only called chroot(), the paths in its maps begin with its root. */
	AUTO_FREE char *stem = target_of(root);
	size_t stem_size = strcmp(stem, "/") ? strlen(stem) : 0;
	AUTO_FREE char *gone = xasprintf("%.*s%s", (int)stem_size, stem, path);
	const struct mapped_file *mapped = find_mapped(files, inside ? inside : gone);

	if (!mapped && !inside && files->stays_inside)
		return xasprintf("%s/%s", root, path);
	if (!mapped && !inside)
		mapped = find_mapped(files, outside);
	if (mapped)
		return xstrdup(mapped->link);
	return inside && strlen(inside) >= stem_size ? xasprintf("%s%s", root, inside + stem_size)
						     : xstrdup(outside);
}

static bool add_matches(const char *root, const char *pattern, string_list *paths)
{
	AUTO_FREE char *whole = xasprintf("%s%s", root, pattern);
	glob_t found;

	if (!access(whole, F_OK) || glob(whole, 0, NULL, &found))
		return false;
	for (size_t i = 0; i < found.gl_pathc; i++)
		vector_push(paths, xstrdup(found.gl_pathv[i] + strlen(root)));
	globfree(&found);
	return true;
}

void process_files_glob(const struct process_files *files, const char *pattern, string_list *paths)
{
	AUTO_FREE char *root = xasprintf("/proc/%d/root", files->pid);

	if (!strpbrk(pattern, "*?[") ||
	    !((files->pid && *pattern == '/' && add_matches(root, pattern, paths)) ||
	      add_matches("", pattern, paths)))
		vector_push(paths, xstrdup(pattern));
}
