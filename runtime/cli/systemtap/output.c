/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/systemtap/output.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/systemtap/series.h"
#include "common/files.h"
#include "format/framing.h"

static bool prepare_series(struct stap_output *output, struct error *error)
{
	const struct output_place *place = &output->trace.place;
	string_list earlier = stap_series_find(place, place->name);

	output->has_earlier_series = earlier.count;
	string_list_free(&earlier);
	return trace_output_set_reserve(&output->trace, error) &&
	       (!output->has_earlier_series ||
		stap_series_keep(place, &output->series_number, error));
}

/* staprun takes its -o for a format of strftime(). */
static char *with_time(const char *format)
{
	char name[PATH_MAX];
	time_t now = time(NULL);

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	return xstrdup(strftime(name, sizeof(name), format, localtime(&now)) ? name : format);
#pragma GCC diagnostic pop
}

bool stap_output_prepare(struct stap_output *output, const char *name, bool is_series,
			 bool outlives_us, char **replacement, struct error *error)
{
	struct trace_output *trace = &output->trace;

	if (!name && !is_series) {
		output->is_on_disk = trace_output_adopt(trace, STDOUT_FILENO, "standard output");
		return true;
	}
	AUTO_FREE char *path = with_time(name ?: "");

	if (!name || !trace_output_find(trace, path, error) || !trace->place.path)
		return !error_is_set(error);
	output->is_on_disk = true;
	output->is_series = is_series;
	if (is_series) {
		*replacement = strchr(path, '%') ? NULL : xstrdup(path);
		return prepare_series(output, error);
	}
	if (!trace_output_create(trace, 0, error))
		return false;
	/* Give stap the open file, since the path could be redirected while the script compiles. */
	if (outlives_us)
		*replacement = xasprintf("/proc/self/fd/%d", dup(trace->fd));
	else
		*replacement = xasprintf("/proc/%d/fd/%d", getpid(), trace->fd);
	return true;
}

/* staprun may put frames of its own before the first packet, and cuts rotated files anywhere. */
static void read_trace_id(struct stap_output *output, int fd)
{
	char start[8192];
	ssize_t size = output->trace_id ? 0 : pread(fd, start, sizeof(start), 0);
	const char *found =
		size > 0 ? memmem(start, (size_t)size, &(uint32_t){ LKET_MAGIC }, 4) : NULL;
	struct lket_packet header;

	output->has_begun |= size > 0;
	if (found && found + sizeof(header) <= start + size) {
		memcpy(&header, found, sizeof(header));
		output->trace_id = header.trace;
	}
}

static void poll_series(struct stap_output *output)
{
	const struct output_place *place = &output->trace.place;
	struct map known = output->known_files;
	struct stat folder;

	/* Skip the listing if the folder is unchanged. Its mtime is coarse, so allow a second. */
	if (output->trace_id && !fstat(place->folder, &folder) &&
	    folder.st_mtime + 1 < output->listed_at)
		return;
	string_list suffixes = stap_series_find(place, place->name);

	output->listed_at = time(NULL);
	output->known_files = (struct map){ 0 };
	vector_for_each(suffix, &suffixes) {
		AUTO_FREE char *name = xasprintf("%s%s", place->name, *suffix);
		uint64_t key = map_text_key(0, name, strlen(name));

		map_put(&output->known_files, key, output);
		if (map_get(&known, key) && output->trace_id)
			continue;
		int fd =
			openat(place->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
		struct stat status;

		if (fd < 0)
			continue;
		/* Anything else under such a name is not staprun's work. */
		if (!map_get(&known, key) && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
		    status.st_nlink == 1 && status.st_uid == geteuid()) {
			output->has_begun = true;
			trace_make_private(fd);
		}
		read_trace_id(output, fd);
		close(fd);
	}
	map_free(&known, NULL);
	string_list_free(&suffixes);
}

static void poll_file(struct stap_output *output)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", output->trace.fd);
	int fd = output->trace_id ? -1 : open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0) {
		read_trace_id(output, fd);
		close(fd);
	}
}

/* The module's parameter that holds the id of its trace, or NULL. Writing 0 there stops it. */
static char *find_parameter(const struct stap_output *output)
{
	glob_t all = { 0 };
	char *found = NULL;

	if (output->trace_id)
		glob("/sys/module/*/parameters/lket_trace_id", 0, NULL, &all);
	for (size_t i = 0; i < all.gl_pathc && !found; i++) {
		AUTO_FREE char *id = read_line("%s", all.gl_pathv[i]);

		if (id && strtoull(id, NULL, 10) == output->trace_id)
			found = xstrdup(all.gl_pathv[i]);
	}
	globfree(&all);
	return found;
}

bool stap_output_module_is_loaded(const struct stap_output *output)
{
	AUTO_FREE char *parameter = find_parameter(output);

	return parameter;
}

bool stap_output_poll(struct stap_output *output, bool *is_told)
{
	bool had_begun = output->has_begun;

	if (!output->is_on_disk)
		return false;
	(output->is_series ? poll_series : poll_file)(output);
	if (output->has_begun && !had_begun && output->has_earlier_series)
		stap_series_tell(&output->trace.place);
	if (output->has_begun && !had_begun)
		earlier_file_tell(&output->trace.place, &output->trace.earlier);
	if (output->is_full || !output->has_begun || trace_output_space_left(&output->trace))
		return false;
	AUTO_FREE char *parameter = find_parameter(output);

	*is_told = parameter && write_file(parameter, "0", 1);
	trace_output_tell_full(&output->trace);
	return output->is_full = true;
}

void stap_output_abandon(struct stap_output *output)
{
	if (output->has_earlier_series)
		stap_series_restore(&output->trace.place, output->series_number);
	else if (output->is_on_disk && !output->is_series)
		trace_output_abandon(&output->trace);
}
