/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "original/frames.h"

#define FIRST_CAPACITY (32 << 10)

/* An endless input that is no trace must not keep us for ever. */
#define SEARCH_LIMIT (64 << 20)

struct source *source_from_fd(int fd, const char *name)
{
	struct source *source = NEW(struct source);
	struct stat status;

	source->name = xstrdup(name);
	source->inflow.fd = fd;
	source->is_file =
		!fstat(fd, &status) && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
	source->size = source->is_file ? (uint64_t)status.st_size : 0;
	source->capacity = FIRST_CAPACITY;
	source->buffer = xrealloc(NULL, source->capacity);
	return source;
}

struct source *source_open(const char *path, struct error *error)
{
	bool is_pipe = !strcmp(path, "-");
	int fd = is_pipe ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		error_set(error, "cannot open %s: %m", path);
		return NULL;
	}
	return source_from_fd(fd, is_pipe ? "standard input" : path);
}

void source_close(struct source *source)
{
	inflow_close(&source->inflow);
	free(source->buffer);
	free(source->name);
	free(source);
}

static void make_room(struct source *source)
{
	size_t discard = source->start - MIN(source->start, MAX_FRAME_HEADER);

	memmove(source->buffer, source->buffer + discard, source->end - discard);
	source->start -= discard;
	source->end -= discard;
	source->buffer_offset += discard;
	if (source->end > source->capacity / 4) {
		source->capacity *= 2;
		source->buffer = xrealloc(source->buffer, source->capacity);
	}
}

static bool read_more(struct source *source)
{
	struct inflow *inflow = &source->inflow;

	if (source->at_end)
		return false;
	make_room(source);
	ssize_t got =
		inflow_read(inflow, source->buffer + source->end, source->capacity - source->end);

	if (got <= 0) {
		source->failure = got ? strerror(errno) : inflow->is_refused ? inflow->fault : NULL;
		if (inflow->fault && !source->failure)
			say("%s ends early: %s", source->name, inflow->fault);
		source->at_end = true;
		return false;
	}
	size_t wanted = MIN((size_t)got, sizeof(source->first_bytes) - source->first_size);

	memcpy(source->first_bytes + source->first_size, source->buffer + source->end, wanted);
	source->first_size += wanted;
	source->end += (size_t)got;
	return true;
}

void source_sniff(struct source *source)
{
	while (source->first_size < OLD_HEADER_SIZE && read_more(source))
		;
}

bool source_copy(struct source *source, int fd, size_t *size, struct error *error)
{
	do {
		if (!write_all(fd, source->buffer + source->start, source->end - source->start))
			return fail(error, "cannot write a temporary file in %s: %m",
				    temporary_folder());
		*size += source->end - source->start;
		source->start = source->end;
	} while (read_more(source));
	return !source->failure || fail(error, "cannot read %s: %s", source->name, source->failure);
}

static uint64_t position(const struct source *source)
{
	return source->buffer_offset + source->start;
}

static bool accept_packet(struct source *source, uint64_t searched_from)
{
	const char *packet = source->buffer + source->start;
	uint64_t gap = position(source) - searched_from;

	source->damaged_offset = searched_from;
	source->damaged_bytes = gap - packet_frame_size(packet, (size_t)gap, &source->header);
	source->payload = packet + source->header.header_size;
	source->payload_offset = position(source) + source->header.header_size;
	source->peeked = true;
	return true;
}

/* The input ends inside the packet at `start`. Its whole records cannot be verified, but stand. */
static bool salvage(struct source *source, size_t start, uint64_t searched_from)
{
	const struct lket_record *record;
	size_t whole = 0;

	source->start = start;
	packet_check(source->buffer + start, source->end - start, &source->header);
	accept_packet(source, searched_from);
	size_t available = source->end - start - source->header.header_size;

	while ((record = packet_record(source->payload, available, whole)))
		whole += record->total_size;
	source->header.payload_size = (uint32_t)whole;
	source->salvaged = true;
	return true;
}

bool source_peek(struct source *source)
{
	uint64_t searched_from = position(source);
	size_t cut_packet = SIZE_MAX;

	if (source->peeked)
		return true;
	source->salvaged = false;
	while (source->start < source->end || read_more(source)) {
		size_t size = source->end - source->start;
		enum packet_check check =
			packet_check(source->buffer + source->start, size, &source->header);

		if (check == PACKET_WHOLE)
			return accept_packet(source, searched_from);
		if (check == PACKET_INCOMPLETE && read_more(source))
			continue;
		if (check == PACKET_INCOMPLETE && cut_packet == SIZE_MAX &&
		    size >= sizeof(source->header) && size >= source->header.header_size)
			cut_packet = source->start;
		const char *next =
			memchr(source->buffer + source->start + 1, LKET_MAGIC & 0xFF, size - 1);

		source->start = next ? (size_t)(next - source->buffer) : source->end;
		source->at_end |= !searched_from && position(source) > SEARCH_LIMIT;
	}
	if (cut_packet != SIZE_MAX)
		return salvage(source, cut_packet, searched_from);
	source->damaged_offset = searched_from;
	source->damaged_bytes = position(source) - searched_from;
	return false;
}

void source_skip(struct source *source)
{
	source->start += packet_size(&source->header);
	source->peeked = false;
}

static bool begins_with(const struct source *source, size_t offset, const char *bytes)
{
	return source->first_size >= offset + strlen(bytes) &&
	       !memcmp(source->first_bytes + offset, bytes, strlen(bytes));
}

bool source_identify(struct source *source, struct error *error)
{
	if (source_peek(source))
		return true;
	if (source->failure)
		return fail(error, "cannot read %s: %s", source->name, source->failure);
	if (!source->first_size)
		return fail(error, "%s is empty", source->name);
	if (begins_with(source, 0, "lket.begin|"))
		return fail(error, "%s is already text: it was recorded with -D ASCII_TRACE",
			    source->name);
	for (size_t frame = 0; frame <= MAX_FRAME_HEADER; frame += 4) {
		size_t major = frame + offsetof(struct lket_packet, major);

		if (!begins_with(source, frame, "\x6B\xDB\xFC\xAE"))
			continue;
		if (source->first_size > major && source->first_bytes[major] != LKET_MAJOR)
			return fail(error,
				    "%s has format version %d; this lket-b2a reads version %d",
				    source->name, (uint8_t)source->first_bytes[major], LKET_MAJOR);
		return fail(error, "%s is a trace, but too cut or damaged to hold one whole packet",
			    source->name);
	}
	if (old_begins_with_event(source->first_bytes, source->first_size))
		return fail(error,
			    "%s looks like one CPU's file from the original LKET; give the "
			    "files of all CPUs, since only one has the header",
			    source->name);
	return fail(error, "%s is not an LKET trace", source->name);
}
