/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of the original LKET, in its layouts of June 2006 and August 2007. */
#ifndef LKET_ORIGINAL_FRAMES_H
#define LKET_ORIGINAL_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum old_clock {
	OLD_CYCLES = 1,
	OLD_MICROSECONDS,
	OLD_NANOSECONDS,
};

struct old_layout {
	int year;
	bool big_endian;
	uint8_t clock;
	uint32_t khz;
};

struct old_record {
	uint32_t sequence;
	bool is_header; /* the file header, which only takes up a sequence number */
	bool lacks_total;
	uint64_t ts;
	uint32_t pid, ppid, tid;
	uint8_t group, hook, cpu;
	const char *system, *user, *end; /* where the two kinds of fields begin and end */
};

/* One CPU's file. */
struct old_file {
	const char *name, *bytes;
	size_t size;

	size_t at, frame_end; /* the latter is 0 between frames */
	struct old_record record;
	size_t damaged_offset, damaged_bytes; /* before the record, or before the end */
};

#define OLD_HEADER_SIZE 23

/* Whether the first bytes of a file hold the header, which gives the layout. */
bool old_header(const char *bytes, size_t size, struct old_layout *layout);

/* Whether they hold the start of an event in some layout. */
bool old_begins_with_event(const char *bytes, size_t size);

uint64_t old_integer(const struct old_layout *layout, const char *bytes, size_t width);

/* Moves `file->record` on, past any damage. Returns false at the end. */
bool old_next(const struct old_layout *layout, struct old_file *file);

#endif
