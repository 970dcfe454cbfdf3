/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Event types, as a trace describes them, and the decoding of records by them. */
#ifndef LKET_SCHEMA_H
#define LKET_SCHEMA_H

#include "common/memory.h"
#include "common/message.h"
#include "format/generated/events.h"
#include "format/value.h"

enum field_type {
	FIELD_SIGNED,
	FIELD_UNSIGNED,
	FIELD_STRING,
	FIELD_TEXT,
	FIELD_BYTES,
	FIELD_STACK,
	FIELD_PRESENT,
	FIELD_SAME,
	FIELD_UNKNOWN, /* from a later version: it and all after it are NULL */
};

enum hint {
	HINT_NONE,
	HINT_HEX,
	HINT_ID,
	HINT_ERRNO,
	HINT_TIME,
	HINT_WEIGHT,
	HINT_SYSCALL_FLAGS,
	HINT_SYSCALL_NUMBER,
	HINT_MAJOR,
	HINT_MINOR,
	HINT_PID,
	/* From here on, the number stands for text. */
	HINT_ENUM,
	HINT_FLAGS,
	HINT_SYSCALL,
	HINT_SYSCALL_ABI,
	HINT_EVENT,
	HINT_DEVICE,
	HINT_SCHEDULER,
	HINT_COMM,
	HINT_FILE,
	HINT_STACK,
	HINT_CGROUP,
	HINT_CODE, /* of a STACK */
};

#define MAX_LABELS 256

struct label {
	uint64_t number;
	struct value name;
};

struct field {
	char *name; /* unique within its event */
	char *type_name;
	char *hint_text;
	enum field_type type;
	enum hint hint;
	uint8_t width; /* of an integer */
	bool optional;
	VECTOR(struct label) labels;
};

#define MAX_VALUES (2 * LKET_MAX_FIELDS)

/* How to read an integer whose place is the same in every record. */
struct fixed_field {
	uint64_t mask, sign;
	uint16_t offset, present_offset;
	uint8_t present_bit, kind; /* the bit is 0 unless the field is optional */
};

struct event_type {
	uint16_t id;
	size_t index; /* counts the trace's types from 0 */
	char *name;
	VECTOR(struct field) fields; /* the event's own, then those that a script added */
	size_t own_fields;
	VECTOR(struct fixed_field) fixed; /* the first of the own fields, or none */
	size_t fixed_size;
	char apart[128]; /* a second thread reads those above, and must not share their cache lines
			  */
	bool extended;
	bool is_filtered;    /* the script has left some out */
	uint64_t count;	     /* events read so far */
	uint64_t repeated;   /* of those, the ones that the output had already */
	uint64_t mismatched; /* of those, the ones whose added bytes disagree with the fields */
	uint64_t bare;	     /* and the ones with no added bytes, though fields are registered */
};

/* The three colon-separated lists of a description. */
struct field_lists {
	const char *types, *names, *hints;
};

struct event_type *event_type_create(uint16_t id, const char *name, struct field_lists lists,
				     struct error *error);
bool event_type_extend(struct event_type *type, struct field_lists lists, struct error *error);
void event_type_destroy(struct event_type *type);

#define NO_FIELD MAX_VALUES

/* The index of one of the event's own fields if it yields that sort of value, or NO_FIELD. */
size_t event_type_number(const struct event_type *type, const char *name);
size_t event_type_text(const struct event_type *type, const char *name);

/* The index of any field, own or added, or NO_FIELD. */
size_t event_type_field(const struct event_type *type, const char *name);

/* The kind of value that readers of the field see, its hint applied. */
enum value_kind field_kind(const struct field *field);

static inline bool field_is_shown(const struct field *field)
{
	return field->type != FIELD_PRESENT;
}

enum decoding {
	DECODED,
	DECODED_BARE,	    /* the added fields are NULL */
	DECODED_MISMATCHED, /* likewise, and the added bytes are unexplained */
	UNDECODABLE,	    /* the event's own fields run past its end */
};

enum decoding event_type_decode(const struct event_type *type, const struct lket_record *record,
				struct value values[]);

#endif
