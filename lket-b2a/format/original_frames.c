/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/original_frames.h"

#include "common/memory.h"
#include "format/framing.h"

#define SEQUENCE_SIZE 4
#define LENGTHS_SIZE 4 /* a record's two, which do not count themselves */
#define LATEST_TIME (UINT64_MAX / 4)

/* After damage, bytes pass for a frame only if they follow on this closely. */
#define LONGEST_SEQUENCE_GAP (1 << 20)
#define LONGEST_PAUSE_NS (3600 * 1000000000ull)

uint64_t old_integer(const struct old_layout *layout, const char *bytes, size_t width)
{
	uint64_t number = 0;

	for (size_t i = 0; i < width; i++)
		number = number << 8 | (uint8_t)bytes[layout->big_endian ? i : width - 1 - i];
	return number;
}

static size_t frame_header_size(const struct old_layout *layout)
{
	return layout->year == 2006 ? SEQUENCE_SIZE : SEQUENCE_SIZE + 4;
}

static size_t record_header_size(const struct old_layout *layout)
{
	return LENGTHS_SIZE + (layout->year == 2006 ? 23 : 24);
}

static size_t file_header_size(const struct old_layout *layout)
{
	return layout->year == 2006 ? 10 : 15;
}

static struct old_layout nth_layout(int number)
{
	return (struct old_layout){ 2006 + number / 2, number % 2, OLD_MICROSECONDS };
}

bool old_header(const char *bytes, size_t size, struct old_layout *layout)
{
	for (int i = 0; i < 4; i++) {
		*layout = nth_layout(i);
		const char *header = bytes + frame_header_size(layout);

		if (size < frame_header_size(layout) + file_header_size(layout) ||
		    old_integer(layout, header, 4) != LKET_MAGIC ||
		    old_integer(layout, header + 4, 2) != file_header_size(layout) - 6 ||
		    header[6] != 1)
			continue;
		if (layout->year == 2007) {
			layout->clock = (uint8_t)header[9];
			layout->khz = (uint32_t)old_integer(layout, header + 11, 4);
		}
		return true;
	}
	return false;
}

static bool read_2006(const struct old_layout *layout, const char *at, struct old_record *record)
{
	uint64_t microseconds = old_integer(layout, at + 6, 4);

	record->group = (uint8_t)at[0];
	record->hook = (uint8_t)at[1];
	record->ts = old_integer(layout, at + 2, 4) * 1000000000 + microseconds * 1000;
	record->pid = (uint32_t)old_integer(layout, at + 10, 4);
	record->ppid = (uint32_t)old_integer(layout, at + 14, 4);
	record->tid = (uint32_t)old_integer(layout, at + 18, 4);
	record->cpu = (uint8_t)at[22];
	return microseconds < 1000000;
}

static bool read_2007(const struct old_layout *layout, const char *at, struct old_record *record)
{
	unsigned __int128 time = old_integer(layout, at, 8);
	uint64_t task = old_integer(layout, at + 8, 8), place = old_integer(layout, at + 16, 8);

	if (layout->clock == OLD_MICROSECONDS)
		time *= 1000;
	else if (layout->clock == OLD_CYCLES)
		time = time * 1000000 / layout->khz;
	record->ts = (uint64_t)time;
	record->tid = (uint32_t)(task >> 32);
	record->pid = (uint32_t)task;
	record->ppid = (uint32_t)(place >> 32);
	record->group = (uint8_t)(place >> 24);
	record->hook = (uint8_t)(place >> 16);
	record->cpu = (uint8_t)(place >> 8);
	return time <= LATEST_TIME;
}

/* A total of 0 is what a `next` in the probe's body left behind. */
static bool read_record(const struct old_layout *layout, const char *at, size_t size,
			struct old_record *record)
{
	if (size < record_header_size(layout))
		return false;
	size_t total = old_integer(layout, at, 2), system = old_integer(layout, at + 2, 2);

	record->lacks_total = !total;
	total = total ? total : system;
	if (LENGTHS_SIZE + system < record_header_size(layout) || total < system ||
	    LENGTHS_SIZE + total > size)
		return false;
	record->is_header = false;
	record->system = at + record_header_size(layout);
	record->user = at + LENGTHS_SIZE + system;
	record->end = at + LENGTHS_SIZE + total;
	return (layout->year == 2006 ? read_2006 : read_2007)(layout, at + LENGTHS_SIZE, record) &&
	       record->group && (record->pid | record->ppid | record->tid) < LKET_MAX_TIDS;
}

bool old_begins_with_event(const char *bytes, size_t size)
{
	for (int i = 0; i < 4; i++) {
		struct old_layout layout = nth_layout(i);
		size_t start = frame_header_size(&layout);
		struct old_record record;

		if (size > start && read_record(&layout, bytes + start, size - start, &record))
			return true;
	}
	return false;
}

/* Reads the first record of the frame at `at`, and returns where the frame ends at the latest. */
static size_t read_frame(const struct old_layout *layout, const struct old_file *file, size_t at,
			 struct old_record *record)
{
	size_t start = at + frame_header_size(layout), end = file->size;
	struct old_layout found;

	if (start > file->size)
		return 0;
	if (layout->year == 2007)
		end = MIN(end, start + old_integer(layout, file->bytes + at + SEQUENCE_SIZE, 4));
	record->sequence = (uint32_t)old_integer(layout, file->bytes + at, SEQUENCE_SIZE);
	if (at || !old_header(file->bytes, file->size, &found))
		return read_record(layout, file->bytes + start, end - start, record) ? end : 0;
	record->is_header = true;
	record->end = file->bytes + start + file_header_size(layout);
	return MAX(end, start + file_header_size(layout));
}

static bool follows_on(const struct old_record *last, const struct old_record *next)
{
	return last->end && next->sequence - last->sequence - 1 < LONGEST_SEQUENCE_GAP &&
	       (last->is_header || next->ts - last->ts + LONGEST_PAUSE_NS < 2 * LONGEST_PAUSE_NS);
}

/* A frame of 2006 has no length: it ends in a NUL, but a further record may begin with one too. */
static bool ends_2006_frame(const struct old_layout *layout, const struct old_file *file)
{
	struct old_record next = { 0 };

	if (file->at == file->size || file->bytes[file->at])
		return file->at == file->size;
	return (read_frame(layout, file, file->at + 1, &next) &&
		follows_on(&file->record, &next)) ||
	       !read_record(layout, file->bytes + file->at, file->size - file->at, &next);
}

/* Whether the file ends after this record, or goes on with a frame that follows on. */
static bool is_confirmed(const struct old_layout *layout, const struct old_file *file,
			 const struct old_record *record)
{
	size_t end = (size_t)(record->end - file->bytes) + (layout->year == 2006);
	struct old_record next = { 0 };

	/* Bytes that are out of step often look like a total of 0. */
	if (record->lacks_total)
		return false;
	return end == file->size ||
	       (read_frame(layout, file, end, &next) && follows_on(record, &next));
}

static bool take(struct old_file *file, const struct old_record *record)
{
	file->record = *record;
	file->at = (size_t)(record->end - file->bytes);
	return true;
}

bool old_next(const struct old_layout *layout, struct old_file *file)
{
	struct old_record record = file->record;

	file->damaged_bytes = 0;
	if (file->frame_end && layout->year == 2006 && ends_2006_frame(layout, file))
		file->at += file->at < file->size;
	else if (file->at < file->frame_end &&
		 read_record(layout, file->bytes + file->at, file->frame_end - file->at, &record))
		return take(file, &record);
	for (file->damaged_offset = file->at; file->at < file->size; file->at++) {
		file->frame_end = read_frame(layout, file, file->at, &record);
		if (file->frame_end &&
		    (!file->damaged_bytes || follows_on(&file->record, &record) ||
		     is_confirmed(layout, file, &record)))
			return take(file, &record);
		file->damaged_bytes++;
	}
	file->frame_end = 0;
	return false;
}
