/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/trace_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "format/framing.h"

#define SMALL_RESERVE (16ull << 20)
#define ZSTD_MAGIC 0xFD2FB528u

bool trace_output_find(struct trace_output *output, const char *path, struct error *error)
{
	const struct output_place *place = &output->place;
	struct stat link;
	bool leads_nowhere = !lstat(path, &link) && access(path, F_OK) && errno == ENOENT;

	*output = (struct trace_output){ .fd = -1 };
	if (!leads_nowhere && !output_place_find(&output->place, path, error))
		return false;
	if (S_ISDIR(place->found.st_mode) || S_ISBLK(place->found.st_mode))
		return fail(error, "%s is not a place for a trace", path);
	return !(leads_nowhere || (place->is_link && place->path)) ||
	       fail(error, "%s is a symbolic link; a trace is not written through one", path);
}

void trace_make_private(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");

	fchmod(fd, S_IRUSR | S_IWUSR);
	if (user && group && !geteuid() &&
	    fchown(fd, (uid_t)strtoul(user, NULL, 10), (gid_t)strtoul(group, NULL, 10)))
		say("warning: the trace stays root's: %m");
}

/* A recorder holds a lock on the file that it writes. */
bool is_finished_trace(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	uint32_t magic = LKET_MAGIC;
	struct stat status;
	bool is_one = !fstat(fd, &status) && S_ISREG(status.st_mode) &&
		      (!flock(fd, LOCK_SH | LOCK_NB) || errno != EWOULDBLOCK) &&
		      read(fd, &magic, sizeof(magic)) >= 0 &&
		      (magic == LKET_MAGIC || magic == ZSTD_MAGIC);

	if (fd >= 0)
		close(fd);
	return is_one;
}

/*
 * Blocks reserved for root do not count as free. Returns false for a file system with no size, such
 * as ramfs.
 */
static bool measure_disk(int fd, uint64_t *size, uint64_t *free_bytes)
{
	struct statvfs disk;

	if (fstatvfs(fd, &disk) || !disk.f_blocks)
		return false;
	*size = (uint64_t)disk.f_blocks * disk.f_frsize;
	*free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
	return true;
}

/*
 * The reserve is normally a tenth of the disk. A nearly full disk may be the problem under
 * investigation, so there the recording may still take half of what is free. A fixed minimum keeps
 * repeated recordings from filling it.
 */
static uint64_t choose_reserve(int fd)
{
	uint64_t size, free_bytes;

	if (!measure_disk(fd, &size, &free_bytes))
		return 0;
	return MAX(MIN(MAX(size / 10, SMALL_RESERVE), free_bytes / 2),
		   MIN(size / 10, SMALL_RESERVE));
}

uint64_t trace_output_space_left(const struct trace_output *output)
{
	uint64_t size, free_bytes;

	if (!measure_disk(output->place.path ? output->place.folder : output->fd, &size,
			  &free_bytes))
		return INT64_MAX;
	return free_bytes - MIN(free_bytes, output->reserve);
}

void trace_output_tell_full(const struct trace_output *output)
{
	AUTO_FREE char *reserve = format_size(output->reserve);

	say("the recording ends here, to leave %s free on the disk of %s; give -o a larger disk",
	    reserve, output->place.given);
}

bool trace_output_set_reserve(struct trace_output *output, struct error *error)
{
	output->reserve = choose_reserve(output->place.folder);
	AUTO_FREE char *needed = format_size(output->reserve);

	return trace_output_space_left(output) ||
	       fail(error,
		    "cannot write %s: its disk has less than %s free, which is left to others; "
		    "give -o another disk",
		    output->place.given, needed);
}

bool trace_output_create(struct trace_output *output, uint64_t reserve, struct error *error)
{
	const struct output_place *place = &output->place;

	output->reserve = reserve;
	if (!reserve && !trace_output_set_reserve(output, error))
		return false;
	/*
	 * An empty file, such as mktemp leaves, is simply replaced. Any other is renamed and never
	 * truncated, since it may be a trace or a hard link.
	 */
	if (place->found.st_nlink && !place->found.st_size && is_finished_trace(place->path))
		output->was_empty = !unlinkat(place->folder, place->name, 0);
	for (int try = 0; (output->fd = output_create(place, place->name)) < 0; try++)
		if (errno != EEXIST || try == 100 || !earlier_file_keep(place, &output->earlier)) {
			error_set(error, "cannot write %s: %m", place->given);
			earlier_file_restore(place, &output->earlier);
			return false;
		}
	flock(output->fd, LOCK_EX | LOCK_NB);
	trace_make_private(output->fd);
	return true;
}

bool trace_output_adopt(struct trace_output *output, int fd, const char *name)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return false;
	*output = (struct trace_output){ .place.given = xstrdup(name),
					 .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0),
					 .reserve = choose_reserve(fd) };
	return true;
}

void trace_output_abandon(struct trace_output *output)
{
	const struct output_place *place = &output->place;
	struct stat ours;

	if (output->was_empty && !ftruncate(output->fd, 0))
		return;
	if (place->path && !fstat(output->fd, &ours) &&
	    output_has_file(place, place->name, &ours) && !unlinkat(place->folder, place->name, 0))
		earlier_file_restore(place, &output->earlier);
}

void trace_output_free(struct trace_output *output)
{
	if (output->place.given && output->fd >= 0)
		close(output->fd);
	output_place_free(&output->place);
}
