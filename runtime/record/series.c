/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/series.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/trace_output.h"

static char *name_of(const struct series *series, uint64_t number)
{
	return xasprintf("%s.%04" PRIu64 "%s", series->stem, number, series->extension);
}

static int ascending(const void *a, const void *b)
{
	return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

static void find_earlier_files(struct series *series)
{
	const char *prefix = basename(series->stem);
	AUTO_FREE char *path = xasprintf("%.*s.", (int)(prefix - series->stem), series->stem);
	DIR *folder = opendir(path);

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		uint64_t number = strlen(entry->d_name) > strlen(prefix)
					  ? strtoull(entry->d_name + strlen(prefix) + 1, NULL, 10)
					  : 0;
		AUTO_FREE char *ours = name_of(series, number);

		if (!number || number >= UINT32_MAX || strcmp(basename(ours), entry->d_name) != 0)
			continue;
		if (series->keep && is_finished_trace(ours))
			vector_push(&series->numbers, number);
		series->last = MAX(series->last, number);
	}
	if (folder)
		closedir(folder);
	vector_sort(&series->numbers, ascending);
}

void series_begin(struct series *series, const char *path, uint64_t keep)
{
	const char *name = basename(path), *extension = strstr(name, ".lket");

	extension = extension ? extension : strrchr(name, '.');
	if (!extension || extension == name)
		extension = name + strlen(name);
	*series = (struct series){ xstrndup(path, (size_t)(extension - path)), xstrdup(extension),
				   keep };
	find_earlier_files(series);
}

/* Another recorder may be using the same names. */
char *series_next_name(struct series *series)
{
	for (struct stat status;; series->last++) {
		char *name = name_of(series, series->last + 1);

		if (lstat(name, &status))
			return name;
		free(name);
	}
}

char *series_hidden_name(const struct series *series)
{
	const char *name = basename(series->stem);

	return xasprintf("%.*s.%s.partial-%d", (int)(name - series->stem), series->stem, name,
			 getpid());
}

void series_advance(struct series *series)
{
	series->last++;
	if (series->keep)
		vector_push(&series->numbers, series->last);
	while (series->keep && series->numbers.count > series->keep) {
		AUTO_FREE char *oldest = name_of(series, *series->numbers.items);

		if (is_finished_trace(oldest) && unlink(oldest) && errno != ENOENT)
			say("warning: --keep cannot remove %s: %m", oldest);
		memmove(series->numbers.items, series->numbers.items + 1,
			--series->numbers.count * sizeof(uint64_t));
	}
}

void series_list(const struct series *series, string_list *names)
{
	vector_for_each(number, &series->numbers)
		vector_push(names, name_of(series, *number));
}

void series_free(struct series *series)
{
	free(series->stem);
	free(series->extension);
	free(series->numbers.items);
}
