/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/systemtap/series.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "common/earlier_files.h"

static bool is_suffix(const char *text)
{
	int end = 0;

	sscanf(text, "_%*[0-9]%n", &end);
	sscanf(text, "_cpu%*[0-9].%*[0-9]%n", &end);
	return end && !text[end] &&
	       strtol(strpbrk(text, "0123456789"), NULL, 10) < get_nprocs_conf();
}

string_list stap_series_find(const struct output_place *place, const char *name)
{
	DIR *folder = output_list_folder(place);
	size_t length = strlen(name);
	string_list suffixes = { 0 };

	for (struct dirent *entry; folder && (entry = readdir(folder));)
		if (!strncmp(entry->d_name, name, length) && is_suffix(entry->d_name + length))
			vector_push(&suffixes, xstrdup(entry->d_name + length));
	if (folder)
		closedir(folder);
	return suffixes;
}

/* Returns how many files have that name, and adds up their sizes. */
static size_t measure(const struct output_place *place, const char *name, uint64_t *bytes)
{
	string_list suffixes = stap_series_find(place, name);
	size_t count = suffixes.count;
	struct stat status;

	vector_for_each(suffix, &suffixes) {
		AUTO_FREE char *file = xasprintf("%s%s", name, *suffix);

		if (bytes && !fstatat(place->folder, file, &status, AT_SYMLINK_NOFOLLOW))
			*bytes += (uint64_t)status.st_size;
	}
	string_list_free(&suffixes);
	return count;
}

static bool rename_all(const struct output_place *place, const char *from, const char *to)
{
	string_list suffixes = stap_series_find(place, from);
	bool is_done = true;

	vector_for_each(suffix, &suffixes) {
		AUTO_FREE char *before = xasprintf("%s%s", from, *suffix);
		AUTO_FREE char *after = xasprintf("%s%s", to, *suffix);

		is_done = is_done && output_rename(place, before, after);
	}
	string_list_free(&suffixes);
	return is_done;
}

/* Counts the numbers that are taken, from 1 to the first that is not. */
static unsigned count_numbered(const struct output_place *place, uint64_t *bytes)
{
	for (unsigned count = 0;; count++) {
		AUTO_FREE char *name = earlier_file_name(place, count + 1);

		if (!measure(place, name, bytes))
			return count;
	}
}

bool stap_series_keep(const struct output_place *place, unsigned *number, struct error *error)
{
	AUTO_FREE char *old = earlier_file_name(place, 0);

	*number = measure(place, old, NULL) ? count_numbered(place, NULL) + 1 : 0;
	AUTO_FREE char *numbered = earlier_file_name(place, *number);

	return (rename_all(place, old, numbered) && rename_all(place, place->name, old)) ||
	       fail(error, "cannot keep the earlier %s_*: %m", place->given);
}

void stap_series_restore(const struct output_place *place, unsigned number)
{
	AUTO_FREE char *old = earlier_file_name(place, 0);
	AUTO_FREE char *numbered = earlier_file_name(place, number);

	if (rename_all(place, old, place->name) && number)
		rename_all(place, numbered, old);
}

void stap_series_tell(const struct output_place *place)
{
	AUTO_FREE char *old = earlier_file_name(place, 0);
	uint64_t bytes = 0;

	measure(place, old, &bytes);
	count_numbered(place, &bytes);
	AUTO_FREE char *size = format_size(bytes);

	say("the earlier %s_* are now %s.old_*; the files %s.old* hold %s", place->given,
	    place->given, place->given, size);
}
