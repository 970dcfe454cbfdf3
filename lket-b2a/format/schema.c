/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/schema.h"

#include <stdlib.h>

static const struct {
	const char *name;
	enum field_type type;
	uint8_t width;
} types[] = {
	{ "INT8", FIELD_SIGNED, 1 },	 { "INT16", FIELD_SIGNED, 2 },
	{ "INT32", FIELD_SIGNED, 4 },	 { "INT64", FIELD_SIGNED, 8 },
	{ "UINT8", FIELD_UNSIGNED, 1 },	 { "UINT16", FIELD_UNSIGNED, 2 },
	{ "UINT32", FIELD_UNSIGNED, 4 }, { "UINT64", FIELD_UNSIGNED, 8 },
	{ "STRING", FIELD_STRING, 0 },	 { "TEXT", FIELD_TEXT, 0 },
	{ "BYTES", FIELD_BYTES, 0 },	 { "STACK", FIELD_STACK, 0 },
	{ "PRESENT", FIELD_PRESENT, 1 }, { "SAME", FIELD_SAME, 0 },
};

static const char *const hint_names[] = {
	[HINT_NONE] = "",
	[HINT_HEX] = "hex",
	[HINT_ID] = "id",
	[HINT_ERRNO] = "errno",
	[HINT_TIME] = "time",
	[HINT_WEIGHT] = "weight",
	[HINT_SYSCALL_FLAGS] = "syscall_flags",
	[HINT_SYSCALL_NUMBER] = "syscall_number",
	[HINT_MAJOR] = "major",
	[HINT_MINOR] = "minor",
	[HINT_PID] = "pid",
	[HINT_ENUM] = "enum",
	[HINT_FLAGS] = "flags",
	[HINT_SYSCALL] = "syscall",
	[HINT_SYSCALL_ABI] = "syscall_abi",
	[HINT_EVENT] = "event",
	[HINT_DEVICE] = "device",
	[HINT_SCHEDULER] = "scheduler",
	[HINT_COMM] = "comm",
	[HINT_FILE] = "file",
	[HINT_STACK] = "stack",
	[HINT_CGROUP] = "cgroup",
};

static size_t count_items(const char *list)
{
	size_t count = *list != '\0';

	while ((list = strchr(list, ':'))) {
		list++;
		count++;
	}
	return count;
}

static char *take_item(const char **list)
{
	size_t size = strcspn(*list, ":");
	char *item = xstrndup(*list, size);

	*list += size + ((*list)[size] == ':');
	return item;
}

static bool is_integer(const struct field *field)
{
	return field->type == FIELD_SIGNED || field->type == FIELD_UNSIGNED ||
	       field->type == FIELD_SAME;
}

static void parse_type(struct field *field, const struct field *previous)
{
	size_t size = strlen(field->type_name);

	field->optional = size && field->type_name[size - 1] == '?';
	field->type_name[size - field->optional] = '\0';
	field->type = FIELD_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(field->type_name, types[i].name)) {
			field->type = types[i].type;
			field->width = types[i].width;
		}
	}
	if (field->type == FIELD_SAME && (!previous || !is_integer(previous)))
		field->type = FIELD_UNKNOWN;
}

/* `at` is "(1=a,2=b)". */
static void parse_labels(struct field *field, char *at)
{
	while ((*at == '(' || *at == ',') && field->labels.count < MAX_LABELS) {
		uint64_t number = strtoull(at + 1, &at, 10);

		if (*at++ != '=')
			return;
		size_t size = strcspn(at, ",)");

		vector_push(&field->labels,
			    (struct label){ number, text_value(at, MIN(size, LKET_MAX_NAME)) });
		at += size;
	}
}

static void parse_hint(struct field *field)
{
	size_t size = strcspn(field->hint_text, "(");

	for (size_t i = 0; is_integer(field) && i < ARRAY_SIZE(hint_names); i++)
		if (strlen(hint_names[i]) == size && !memcmp(field->hint_text, hint_names[i], size))
			field->hint = (enum hint)i;
	if (field->type == FIELD_STACK && !strcmp(field->hint_text, "code"))
		field->hint = HINT_CODE;
	parse_labels(field, field->hint_text + size);
}

static size_t find_field(const struct event_type *type, const char *name, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (field_is_shown(&type->fields.items[i]) &&
		    !strcmp(type->fields.items[i].name, name))
			return i;
	return NO_FIELD;
}

static char *unique_name(const struct event_type *type, const char *wanted)
{
	char *name = xstrndup(wanted, LKET_MAX_NAME);

	for (int number = 2; find_field(type, name, type->fields.count) != NO_FIELD; number++) {
		free(name);
		name = xasprintf("%.*s_%d", LKET_MAX_NAME, wanted, number);
	}
	return name;
}

static bool add_fields(struct event_type *type, struct field_lists lists, struct error *error)
{
	size_t count = count_items(lists.types);

	if (count != count_items(lists.names))
		return fail(error, "%zu types but %zu names", count, count_items(lists.names));
	if (count > LKET_MAX_FIELDS)
		return fail(error, "%zu fields, above the limit of %d", count, LKET_MAX_FIELDS);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *name = take_item(&lists.names);
		struct field field = { .name = unique_name(type, name),
				       .type_name = take_item(&lists.types),
				       .hint_text = take_item(&lists.hints) };

		parse_type(&field, i ? &type->fields.items[type->fields.count - 1] : NULL);
		parse_hint(&field);
		vector_push(&type->fields, field);
	}
	return true;
}

/* Takes the leading integers, unless a later field depends on one of them. */
static void find_fixed_fields(struct event_type *type)
{
	struct fixed_field fixed = { 0 };
	unsigned next_bit = 0;

	vector_for_each(field, &type->fields) {
		bool is_leading = field == type->fields.items + type->fixed.count;

		if (field->optional && (!is_leading || !field->width || !(uint8_t)next_bit ||
					field->type == FIELD_PRESENT)) {
			type->fixed.count = type->fixed_size = 0;
			return;
		}
		if (!is_leading || (!field->width && field->type != FIELD_SAME))
			continue;
		if (field->width) {
			fixed.mask = UINT64_MAX >> (64 - 8 * field->width);
			fixed.sign = field->type == FIELD_SIGNED ? fixed.mask / 2 + 1 : 0;
			fixed.kind = field->type == FIELD_SIGNED ? VALUE_SIGNED : VALUE_UNSIGNED;
			fixed.offset = (uint16_t)type->fixed_size;
			fixed.present_bit = field->optional ? (uint8_t)next_bit : 0;
			next_bit <<= field->optional;
			type->fixed_size += field->width;
		}
		vector_push(&type->fixed, fixed);
		if (field->type == FIELD_PRESENT) {
			fixed.present_offset = fixed.offset;
			next_bit = 1;
		}
	}
}

struct event_type *event_type_create(uint16_t id, const char *name, struct field_lists lists,
				     struct error *error)
{
	struct event_type *type = NEW(struct event_type);

	type->id = id;
	type->name = xstrndup(name, LKET_MAX_NAME);
	if (!add_fields(type, lists, error)) {
		event_type_destroy(type);
		return NULL;
	}
	type->own_fields = type->fields.count;
	find_fixed_fields(type);
	return type;
}

bool event_type_extend(struct event_type *type, struct field_lists lists, struct error *error)
{
	type->extended = true;
	return add_fields(type, lists, error);
}

void event_type_destroy(struct event_type *type)
{
	vector_for_each(field, &type->fields) {
		free(field->name);
		free(field->type_name);
		free(field->hint_text);
		free(field->labels.items);
	}
	free(type->fields.items);
	free(type->fixed.items);
	free(type->name);
	free(type);
}

size_t event_type_field(const struct event_type *type, const char *name)
{
	return find_field(type, name, type->fields.count);
}

size_t event_type_number(const struct event_type *type, const char *name)
{
	size_t index = find_field(type, name, type->own_fields);

	return index != NO_FIELD && is_integer(&type->fields.items[index]) ? index : NO_FIELD;
}

size_t event_type_text(const struct event_type *type, const char *name)
{
	size_t index = find_field(type, name, type->own_fields);

	if (index == NO_FIELD)
		return NO_FIELD;
	enum field_type found = type->fields.items[index].type;

	return found == FIELD_STRING || found == FIELD_TEXT ? index : NO_FIELD;
}

enum value_kind field_kind(const struct field *field)
{
	if (field->hint >= HINT_ENUM || field->type == FIELD_STRING || field->type == FIELD_TEXT)
		return VALUE_TEXT;
	if (!is_integer(field))
		return VALUE_BYTES;
	return field->type == FIELD_UNSIGNED && field->width == 8 && field->hint != HINT_ID
		       ? VALUE_UNSIGNED
		       : VALUE_SIGNED;
}

struct cursor {
	const char *at, *end;
};

/* Reads 8 bytes whatever the width: packets are allocated with that much to spare. */
static inline bool take_integer(struct cursor *cursor, unsigned width, bool is_signed,
				uint64_t *number)
{
	unsigned unused_bits = 64 - 8 * width;

	if ((size_t)(cursor->end - cursor->at) < width)
		return false;
	memcpy(number, cursor->at, sizeof(*number));
	*number <<= unused_bits;
	*number = is_signed ? (uint64_t)((int64_t)*number >> unused_bits) : *number >> unused_bits;
	cursor->at += width;
	return true;
}

static bool take_string(struct cursor *cursor, struct value *value)
{
	const char *end = memchr(cursor->at, '\0', (size_t)(cursor->end - cursor->at));

	if (!end)
		return false;
	*value = text_value(cursor->at, (size_t)(end - cursor->at));
	cursor->at = end + 1;
	return true;
}

static bool take_counted(struct cursor *cursor, enum value_kind kind, struct value *value)
{
	uint64_t word;

	*value = NULL_VALUE;
	if (!take_integer(cursor, 2, false, &word))
		return false;
	if (word == LKET_LENGTH_NULL)
		return true;
	*value = (struct value){ .kind = kind,
				 .cut = word & LKET_LENGTH_CUT,
				 .size = word & LKET_LENGTH_MASK,
				 .text = cursor->at };
	if (value->size > (size_t)(cursor->end - cursor->at))
		return false;
	cursor->at += value->size;
	return true;
}

/* Returns how many fields it read before the bytes ended, or -1 if they ended inside one. */
static inline long decode_fields(const struct field *fields, size_t count, struct cursor *cursor,
				 struct value *values)
{
	uint64_t present = 0;

	for (size_t i = 0; i < count; i++) {
		const struct field *field = &fields[i];
		struct value *value = &values[i];
		bool whole;

		if (field->type == FIELD_SAME) {
			*value = value[-1];
			continue;
		}
		if (cursor->at == cursor->end || field->type == FIELD_UNKNOWN) {
			cursor->at = cursor->end;
			return (long)i;
		}
		if (field->width) {
			bool is_signed = field->type == FIELD_SIGNED;

			*value = is_signed ? signed_value(0) : unsigned_value(0);
			whole = take_integer(cursor, field->width, is_signed, &value->number);
			if (field->type == FIELD_PRESENT)
				present = value->number;
		} else if (field->type == FIELD_STRING) {
			whole = take_string(cursor, value);
		} else {
			whole = take_counted(cursor,
					     field->type == FIELD_TEXT ? VALUE_TEXT : VALUE_BYTES,
					     value);
		}
		if (!whole)
			return -1;
		if (field->optional) {
			if (!(present & 1))
				*value = NULL_VALUE;
			present >>= 1;
		}
	}
	return (long)count;
}

/* How many of the fixed fields a record of that size has, if it ends between two; or else 0. */
static inline size_t fixed_within(const struct event_type *type, size_t size)
{
	size_t count = type->fixed.count;

	if (size >= type->fixed_size)
		return count;
	while (count && type->fixed.items[count - 1].offset >= size)
		count--;
	return count < type->fixed.count && type->fixed.items[count].offset == size ? count : 0;
}

static inline void decode_fixed(const struct event_type *type, size_t count, const char *bytes,
				struct value *value)
{
	for (const struct fixed_field *field = type->fixed.items, *end = field + count; field < end;
	     field++, value++) {
		uint64_t word, head = field->kind; /* the first word of a value, in one store */

		memcpy(&word, bytes + field->offset, sizeof(word));
		word = ((word & field->mask) ^ field->sign) - field->sign;
		if (field->present_bit && !(bytes[field->present_offset] & field->present_bit))
			head = word = 0;
		memcpy(value, &head, sizeof(head));
		value->number = word;
	}
}

enum decoding event_type_decode(const struct event_type *type, const struct lket_record *record,
				struct value values[])
{
	const char *start = (const char *)record;
	struct cursor own = { start + sizeof(*record), start + record->system_size };
	struct cursor added = { own.end, start + record->total_size };
	size_t added_count = type->fields.count - type->own_fields;
	size_t done = fixed_within(type, (size_t)(own.end - own.at));
	long read = 0;

	if (done) {
		decode_fixed(type, done, own.at, values);
		own.at = done < type->fixed.count ? own.end : own.at + type->fixed_size;
	}
	if (done < type->own_fields && (own.at < own.end || !done))
		read = decode_fields(type->fields.items + done, type->own_fields - done, &own,
				     values + done);
	if (read < 0)
		return UNDECODABLE;
	for (size_t i = done + (size_t)read; i < type->fields.count; i++)
		values[i] = NULL_VALUE;
	if (added.at == added.end)
		return added_count ? DECODED_BARE : DECODED;
	if (added_count &&
	    decode_fields(type->fields.items + type->own_fields, added_count, &added,
			  values + type->own_fields) == (long)added_count &&
	    added.at == added.end)
		return DECODED;
	for (size_t i = type->own_fields; i < type->fields.count; i++)
		values[i] = NULL_VALUE;
	return DECODED_MISMATCHED;
}
