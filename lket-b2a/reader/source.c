/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "format/original_frames.h"

#define FIRST_CAPACITY (32 << 10)

#define LONGEST_SKIMMED_NS 1000000000

/* An endless input that is no trace must not keep us for ever. */
#define SEARCH_LIMIT (64 << 20)

struct source *source_from_fd(int fd, const char *name)
{
	struct source *source = NEW(struct source);

	source->name = xstrdup(name);
	source->reader.fd = fd;
	source->is_file = !fstat(fd, &source->status) && S_ISREG(source->status.st_mode) &&
			  lseek(fd, 0, SEEK_CUR) == 0;
	source->reader.is_positioned = source->is_file;
	source->reader.stop = UINT64_MAX;
	source->capacity = FIRST_CAPACITY;
	source->buffer = xrealloc(NULL, source->capacity);
	return source;
}

struct source *source_open(const char *path, struct error *error)
{
	bool is_pipe = !strcmp(path, "-");
	int fd = is_pipe ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			 : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		error_set(error, "cannot open %s: %m", path);
		return NULL;
	}
	return source_from_fd(fd, is_pipe ? "standard input" : path);
}

void source_close(struct source *source)
{
	byte_reader_close(&source->reader);
	free(source->buffer);
	free(source->name);
	free(source);
}

static void copy_out(struct source *source, size_t size)
{
	if (source->copy_error && !error_is_set(source->copy_error) &&
	    !write_all(source->copy_fd, source->buffer, size))
		error_set(source->copy_error, "cannot write a temporary file in %s: %m",
			  temporary_folder());
}

static void compact_buffer(struct source *source)
{
	size_t discard = source->start - MIN(source->start, MAX_FRAME_HEADER);

	copy_out(source, discard);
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
	struct byte_reader *reader = &source->reader;

	if (source->at_end)
		return false;
	compact_buffer(source);
	ssize_t got = byte_reader_read(reader, source->buffer + source->end,
				       source->capacity - source->end);

	if (got <= 0) {
		source->failure = got ? strerror(errno) : reader->is_refused ? reader->fault : NULL;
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

static bool accept_packet(struct source *source, uint64_t searched_from)
{
	const char *packet = source->buffer + source->start;
	uint64_t gap = source_position(source) - searched_from;

	source->damaged_offset = searched_from;
	source->damaged_bytes = gap - packet_frame_size(packet, (size_t)gap, &source->header);
	source->payload = packet + source->header.header_size;
	source->payload_offset = source_position(source) + source->header.header_size;
	source->peeked = true;
	return true;
}

/*
 * The input ends inside the packet at `start`. Its complete records are kept, although the checksum
 * cannot be verified.
 */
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

/* Where the magic of a first packet is, whole or not. Returns -1 if there is none. */
static int magic_offset(const struct source *source)
{
	for (int frame = 0; frame <= MAX_FRAME_HEADER; frame += 4)
		if (source_begins_with(source, (size_t)frame, "\x6B\xDB\xFC\xAE"))
			return frame;
	return -1;
}

/* To the next byte that a packet, a gzip file or a zstd file begins with. */
static void skip_to_candidate(struct source *source)
{
	static const bool begins[256] = {
		[LKET_MAGIC & 0xFF] = true, [0x1F] = true, [0x28] = true
	};

	while (++source->start < source->end && !begins[(uint8_t)source->buffer[source->start]])
		;
}

/*
 * If a compressed file begins here, switches to decompressing it and returns true. One may follow a
 * plain file, whole or cut. SystemTap's frame header can look like its start, so bytes that are
 * followed by a packet's magic number do not count.
 */
static bool turns_compressed(struct source *source, uint64_t searched_from)
{
	static const uint32_t magic = LKET_MAGIC;
	enum {
		FRAME = 8
	};
	bool in_damage = source_position(source) > searched_from;

	if (in_damage && !searched_from && magic_offset(source) < 0)
		return false;
	while (source->end - source->start < FRAME + sizeof(magic))
		if (!read_more(source))
			return false;
	const char *bytes = source->buffer + source->start;

	if (!memcmp(bytes + FRAME, &magic, sizeof(magic)) ||
	    (in_damage && !begins_compressed_file(bytes, source->end - source->start)) ||
	    !byte_reader_unread(&source->reader, bytes, source->end - source->start))
		return false;
	source->end = source->start;
	source->at_end = source->failure;
	return true;
}

/*
 * The fast path of the first scan for segments. Accepts the next packet without its checksum if it
 * clearly continues the segment: it is a CPU's, of the same trace and horizon, has plausible times,
 * and ends where another begins. On entry, `header` is still the previous packet's.
 */
static bool skim_packet(struct source *source)
{
	const struct lket_packet *last = &source->header;
	struct lket_packet next;
	struct lket_record first;

	while (source->end - source->start < 2 * sizeof(next) + LKET_MAX_PAYLOAD)
		if (!read_more(source))
			return false;
	const char *bytes = source->buffer + source->start;

	memcpy(&next, bytes, sizeof(next));
	memcpy(&first, bytes + sizeof(next), sizeof(first));
	if (memcmp(&next, last, offsetof(struct lket_packet, checksum)) != 0 ||
	    next.header_size != sizeof(next) || next.trace != last->trace ||
	    next.cpu == LKET_NO_CPU || next.horizon != last->horizon || next.begin < next.horizon ||
	    next.begin - next.horizon > LONGEST_SKIMMED_NS ||
	    next.payload_size > LKET_MAX_PAYLOAD ||
	    lket_record_time(&first, next.begin) - next.begin > LONGEST_SKIMMED_NS ||
	    memcmp(bytes + packet_size(&next), last, offsetof(struct lket_packet, checksum)) != 0)
		return false;
	source->header = next;
	return true;
}

bool source_peek(struct source *source)
{
	uint64_t searched_from = source_position(source);
	size_t cut_packet = SIZE_MAX;

	if (source->peeked)
		return true;
	source->salvaged = false;
	if (source->skims && skim_packet(source))
		return accept_packet(source, searched_from);
	while (source->start < source->end || read_more(source)) {
		size_t size = source->end - source->start;
		enum packet_check check =
			packet_check(source->buffer + source->start, size, &source->header);

		if (check == PACKET_WHOLE)
			return accept_packet(source, searched_from);
		if (check == PACKET_INCOMPLETE && read_more(source))
			continue;
		if (check == PACKET_INVALID && turns_compressed(source, searched_from)) {
			cut_packet = SIZE_MAX;
			continue;
		}
		if (check == PACKET_INCOMPLETE && cut_packet == SIZE_MAX &&
		    size >= sizeof(source->header) && size >= source->header.header_size)
			cut_packet = source->start;
		skip_to_candidate(source);
		source->at_end |= !searched_from && !source->copy_error &&
				  source_position(source) > SEARCH_LIMIT;
	}
	if (cut_packet != SIZE_MAX && !source->reader.is_garbled)
		return salvage(source, cut_packet, searched_from);
	source->damaged_offset = searched_from;
	source->damaged_bytes = source_position(source) - searched_from;
	return false;
}

void source_skip(struct source *source)
{
	source->start += packet_size(&source->header);
	source->peeked = false;
}

bool source_tell_fault(struct source *source, string_list *warnings)
{
	if (source->peeked || !source->reader.fault || source->has_told_fault)
		return false;
	warn(warnings, "%s is not whole: %s", source->name, source->reader.fault);
	return source->has_told_fault = true;
}

/* It goes from packet to packet, because a compressed file may begin after any. */
bool source_copy(struct source *source, int fd, size_t *size, struct error *error)
{
	source->copy_fd = fd;
	source->copy_error = error;
	while (!error_is_set(error) && source_peek(source))
		source_skip(source);
	copy_out(source, source->end);
	source->copy_error = NULL;
	*size += source->buffer_offset + source->end;
	if (source->failure)
		error_set(error, "cannot read %s: %s", source->name, source->failure);
	return !error_is_set(error);
}

bool source_begins_with(const struct source *source, size_t offset, const char *bytes)
{
	return source->first_size >= offset + strlen(bytes) &&
	       !memcmp(source->first_bytes + offset, bytes, strlen(bytes));
}

static bool is_ascii_trace(const struct source *source)
{
	return source_begins_with(source, 0, "lket.begin|");
}

bool source_holds_trace(struct source *source)
{
	struct old_layout layout;

	return source_peek(source) || magic_offset(source) >= 0 || is_ascii_trace(source) ||
	       old_header(source->first_bytes, source->first_size, &layout) ||
	       old_begins_with_event(source->first_bytes, source->first_size);
}

bool source_identify(struct source *source, struct error *error)
{
	if (source_peek(source))
		return true;
	int magic = magic_offset(source);
	size_t major = (size_t)magic + offsetof(struct lket_packet, major);

	if (source->failure)
		return fail(error, "cannot read %s: %s", source->name, source->failure);
	if (source->reader.fault)
		return fail(error, "%s ends before its first whole packet: %s", source->name,
			    source->reader.fault);
	if (!source->first_size)
		return fail(error, "%s is empty", source->name);
	if (is_ascii_trace(source))
		return fail(error, "%s is already text: it was recorded with -D ASCII_TRACE",
			    source->name);
	if (magic >= 0 && source->first_size > major && source->first_bytes[major] != LKET_MAJOR)
		return fail(error, "%s has format version %d; this lket-b2a reads version %d",
			    source->name, (uint8_t)source->first_bytes[major], LKET_MAJOR);
	if (magic >= 0)
		return fail(error, "%s is a trace, but too cut or damaged to hold one whole packet",
			    source->name);
	if (old_begins_with_event(source->first_bytes, source->first_size))
		return fail(error,
			    "%s looks like one CPU's file from the original LKET; give the "
			    "files of all CPUs, since only one has the header",
			    source->name);
	return fail(error, "%s is not an LKET trace", source->name);
}
