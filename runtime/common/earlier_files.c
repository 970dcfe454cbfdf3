/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/earlier_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

char *earlier_file_name(const struct output_place *place, unsigned number)
{
	return xasprintf(number ? "%s.old.%u" : "%s.old", place->name, number);
}

/* Counts the earlier files, and returns the highest number among them. */
static unsigned survey(const struct output_place *place, struct earlier_file *earlier)
{
	DIR *folder = output_list_folder(place);
	unsigned highest = 0;
	struct stat status;

	earlier->count = earlier->bytes = 0;
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		const char *dot = strrchr(entry->d_name, '.');
		unsigned number = dot ? (unsigned)strtoul(dot + 1, NULL, 10) : 0;
		AUTO_FREE char *name = earlier_file_name(place, number);

		if (strcmp(name, entry->d_name) != 0 ||
		    fstatat(place->folder, name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		highest = MAX(highest, number);
		earlier->count++;
		earlier->bytes += status.st_size;
	}
	if (folder)
		closedir(folder);
	return highest;
}

static bool number_former_old(const struct output_place *place, struct earlier_file *earlier)
{
	AUTO_FREE char *old = earlier_file_name(place, 0);

	for (earlier->number = survey(place, earlier) + 1;; earlier->number++) {
		AUTO_FREE char *numbered = earlier_file_name(place, earlier->number);

		if (output_rename(place, old, numbered))
			return true;
		if (errno != EEXIST)
			break;
	}
	earlier->number = 0;
	return errno == ENOENT;
}

/* Other processes may be doing the same, so no rename is allowed to replace a file. */
bool earlier_file_keep(const struct output_place *place, struct earlier_file *earlier)
{
	AUTO_FREE char *old = earlier_file_name(place, 0);
	struct stat status;

	if (fstatat(place->folder, place->name, &status, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(status.st_mode))
		return true;
	while (!output_rename(place, place->name, old))
		if (errno != EEXIST || !number_former_old(place, earlier))
			return errno == ENOENT;
	earlier->status = status;
	survey(place, earlier);
	return true;
}

void earlier_file_restore(const struct output_place *place, struct earlier_file *earlier)
{
	AUTO_FREE char *old = earlier_file_name(place, 0);
	AUTO_FREE char *numbered = earlier_file_name(place, earlier->number);

	if (earlier->status.st_nlink && output_has_file(place, old, &earlier->status) &&
	    output_rename(place, old, place->name) && earlier->number)
		output_rename(place, numbered, old);
	*earlier = (struct earlier_file){ 0 };
}

void earlier_file_tell(const struct output_place *place, const struct earlier_file *earlier)
{
	const char *path = place->is_link ? place->path : place->given;
	AUTO_FREE char *size = format_size((uint64_t)earlier->bytes);

	if (earlier->status.st_nlink && earlier->count > 1)
		say("the earlier %s is now %s.old; the %u files %s.old* hold %s", path, path,
		    earlier->count, path, size);
	else if (earlier->status.st_nlink)
		say("the earlier %s is now %s.old, of %s", path, path, size);
}
