/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"

struct input *input_create(const struct source *source, bool has_path)
{
	struct input *input = NEW(struct input);

	*input = (struct input){ .name = xstrdup(source->name),
				 .fd = has_path ? -1 : fcntl(source->reader.fd, F_DUPFD_CLOEXEC, 0),
				 .device = source->status.st_dev,
				 .inode = source->status.st_ino,
				 .size = UINT64_MAX };
	return input;
}

/* An unpacked input only borrows its descriptor. */
static bool is_unpacked(const struct input *input)
{
	return input->size != UINT64_MAX;
}

void input_destroy(struct input *input)
{
	if (input->fd >= 0 && !is_unpacked(input))
		close(input->fd);
	free(input->name);
	free(input);
}

static int open_again(const struct input *input, struct error *error)
{
	int fd = input->fd >= 0 ? fcntl(input->fd, F_DUPFD_CLOEXEC, 0)
				: open(input->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd < 0) {
		error_set(error, "cannot open %s again: %m", input->name);
	} else if (input->fd < 0 && (fstat(fd, &status) || status.st_dev != input->device ||
				     status.st_ino != input->inode)) {
		error_set(error, "%s was replaced while it waited to be read", input->name);
		close(fd);
		return -1;
	}
	return fd;
}

struct source *input_open(const struct input *input, uint64_t offset, uint64_t stop,
			  struct error *error)
{
	int fd = open_again(input, error);

	if (fd < 0)
		return NULL;
	struct source *source = source_from_fd(fd, input->name);

	source->is_file = true;
	source->reader.is_positioned = true;
	source->reader.is_plain = !input->is_compressed;
	source->reader.position = input->base + offset;
	source->reader.stop = input->base + MIN(stop, input->size);
	source->reader.fault = stop == UINT64_MAX ? input->fault : NULL;
	source->buffer_offset = offset;
	return source;
}

bool input_unpack(struct input *input, struct unpacked_store *store, struct error *error)
{
	if (!store->exists && (store->fd = temporary_file(error)) < 0)
		return false;
	store->exists = true;
	struct source *source = input_open(input, 0, UINT64_MAX, error);
	size_t base = store->size;
	bool copied = source && source_copy(source, store->fd, &store->size, error);

	if (source) {
		input->fault = source->reader.fault;
		source_close(source);
	}
	if (!copied)
		return false;
	if (input->fd >= 0)
		close(input->fd);
	input->fd = store->fd;
	input->base = base;
	input->size = store->size - base;
	input->is_compressed = false;
	return true;
}

bool input_read_at(const struct input *input, void *to, size_t size, uint64_t offset,
		   struct error *error)
{
	int fd = open_again(input, error);

	if (fd < 0)
		return false;
	errno = ENODATA; /* what a short read means */
	bool is_read = pread(fd, to, size, (off_t)(input->base + offset)) == (ssize_t)size ||
		       fail(error, "cannot read %s for the second time: %m", input->name);

	close(fd);
	return is_read;
}
