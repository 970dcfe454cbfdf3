/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/systemtap/edited_copy.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/map.h"

/* Adds the path of every file under `root`, relative to it. */
static void list_files(const char *root, const char *relative, string_list *files)
{
	AUTO_FREE char *path = xasprintf("%s/%s", root, relative);
	DIR *folder = opendir(path);

	if (!folder) {
		vector_push(files, xstrdup(relative));
		return;
	}
	for (struct dirent *entry; (entry = readdir(folder));) {
		AUTO_FREE char *child = xasprintf("%s/%s", relative, entry->d_name);

		if (*entry->d_name != '.')
			list_files(root, child, files);
	}
	closedir(folder);
}

/* stap recompiles if the runtime's path changes, so the same input must give the same folder. */
static char *cache_folder(const char *folder, const string_list *files, const edit_list *edits,
			  const char *kind)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	uint64_t key = 0;
	struct stat status;

	vector_for_each(file, files) {
		AUTO_FREE char *path = xasprintf("%s/%s", folder, *file);

		if (!stat(path, &status))
			key += map_text_key((uint64_t)status.st_mtime << 24 ^
						    (uint64_t)status.st_size,
					    path, strlen(path));
	}
	vector_for_each(edit, edits)
		key = map_text_key(map_text_key(key, edit->old, strlen(edit->old)), edit->new,
				   strlen(edit->new));
	if (cache && *cache == '/')
		return xasprintf("%s/lket/%s-%016" PRIx64, cache, kind, key);
	return home && *home ? xasprintf("%s/.cache/lket/%s-%016" PRIx64, home, kind, key) : NULL;
}

static bool copy_file(const char *from, const char *to, const char *file)
{
	AUTO_FREE char *source = xasprintf("%s/%s", from, file);
	AUTO_FREE char *target = xasprintf("%s/%s", to, file);
	AUTO_FREE char *folder = xstrdup(target);
	size_t size;
	AUTO_FREE char *content = read_file(source, &size);

	return content && make_folders(dirname(folder)) && write_file(target, content, size);
}

static bool apply_edit(const char *copy, const struct edit *edit)
{
	AUTO_FREE char *path = xasprintf("%s/%s", copy, edit->file);
	AUTO_FREE char *text = read_file(path, NULL);
	const char *at = text ? strstr(text, edit->old) : NULL;

	if (!at)
		return false;
	AUTO_FREE char *edited =
		xasprintf("%.*s%s%s", (int)(at - text), text, edit->new, at + strlen(edit->old));

	return write_file(path, edited, strlen(edited));
}

static bool fill_copy(const char *folder, const string_list *files, const edit_list *edits,
		      const char *copy)
{
	vector_for_each(file, files)
		if (!copy_file(folder, copy, *file))
			return false;
	vector_for_each(edit, edits)
		if (!apply_edit(copy, edit))
			return false;
	return true;
}

static bool make_copy(const char *folder, const string_list *files, const edit_list *edits,
		      const char *copy, struct error *error)
{
	AUTO_FREE char *unfinished = xasprintf("%s.%d", copy, getpid());
	struct stat status;

	/* Another run may get there first, which is as good. */
	if (stat(copy, &status) && !(fill_copy(folder, files, edits, unfinished) &&
				     (!rename(unfinished, copy) || errno == ENOTEMPTY)))
		error_set(error, "cannot make a patched copy of %s in %s: %m", folder, copy);
	remove_tree(unfinished);
	if (stat(copy, &status))
		return false;
	/* Whoever can write there chooses what goes into the kernel. */
	return status.st_uid == geteuid() || !status.st_uid ||
	       fail(error, "%s belongs to another user; set XDG_CACHE_HOME to a folder of your own",
		    copy);
}

char *edited_copy(const char *folder, const edit_list *edits, const char *kind, struct error *error)
{
	string_list files = { 0 };

	list_files(folder, ".", &files);
	char *copy = cache_folder(folder, &files, edits, kind);
	bool made =
		copy ? make_copy(folder, &files, edits, copy, error)
		     : fail(error, "set HOME or XDG_CACHE_HOME, for a patched copy of %s", folder);

	string_list_free(&files);
	if (made)
		return copy;
	free(copy);
	return NULL;
}
