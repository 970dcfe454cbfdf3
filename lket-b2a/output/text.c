/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One line for each event, for people. */
#include "format/linux_names.h"
#include "output/memo.h"
#include "output/writer.h"
#include "reader/present.h"
#include "spelling.h"

#define SECOND 1000000000
#define ID_WIDTH 7
#define WIDEST_EVENT_COLUMN 36

enum spelling {
	AS_NUMBER,
	AS_HEX,
	AS_NAME, /* by way of a memo */
	AS_ANYTHING,
};

struct column {
	struct snippet label;
	uint8_t index, spelling;
	bool varies_by_cpu;
};

struct layout {
	struct snippet name; /* empty if it does not fit */
	size_t count;
	struct column columns[];
};

/* Ids, sectors and sizes recur in all the events of one I/O. */
struct spelled_number {
	uint64_t number;
	char bytes[22];
	uint8_t size, style;
};

#define MEMOS 2048
#define NUMBER_BITS 7

struct text_output {
	struct writer writer;
	int event_width; /* 0 until the trace's first event */
	struct layout *layouts[MAX_EVENT_TYPES];
	struct memo names[MEMOS], tasks[MEMOS / 4];
	struct spelled_number numbers[1 << NUMBER_BITS];
	uint64_t second; /* of the last line */
	struct snippet second_text;
};

static struct output *create(const struct output_options *options)
{
	return writer_create(sizeof(struct text_output), options);
}

static void end_trace(struct output *output)
{
	struct text_output *text = (struct text_output *)output;

	for (size_t i = 0; i < MAX_EVENT_TYPES; i++)
		free(text->layouts[i]);
	memset(&text->event_width, 0, sizeof(*text) - offsetof(struct text_output, event_width));
}

static void measure_names(struct text_output *text)
{
	vector_for_each(type, &text->writer.output.trace->types)
		if (type_is_event(*type))
			text->event_width = MAX(text->event_width, MIN((int)strlen((*type)->name),
								       WIDEST_EVENT_COLUMN));
	if (text->writer.is_terminal)
		writer_printf(&text->writer, "%14s %3s  %*s %*s %-15s %-*s %s\n", "SECONDS", "CPU",
			      ID_WIDTH, "PID", ID_WIDTH, "TID", "COMM", text->event_width, "EVENT",
			      "FIELDS");
}

static inline char *put_nanoseconds(char *at, uint64_t ns)
{
	*at = (char)('0' + ns / (SECOND / 10));
	return put_zero_padded(at + 1, (uint32_t)(ns % (SECOND / 10)), 8);
}

static char *put_time(char *at, const struct trace *trace, uint64_t ts, int width)
{
	uint64_t since = ts >= trace->started ? ts - trace->started : trace->started - ts;

	if (ts < trace->started) {
		*at++ = '-';
		width--;
	}
	at = put_right_aligned(at, since / SECOND, width);
	*at++ = '.';
	return put_nanoseconds(at, since % SECOND);
}

static char *put_column(char *at, struct value number, int width)
{
	if (number.kind)
		return put_right_aligned(at, number.number, width + 1);
	memset(at, ' ', (size_t)width);
	at[width] = '-';
	return at + width + 1;
}

static char *put_name_column(char *at, struct value name, int width)
{
	*at++ = ' ';
	return put_padding(at, put_escaped(at, name.kind ? name : string_value("-"), ESCAPE_QUOTED),
			   width);
}

/* These only repeat the field before them. */
static bool only_repeats(const struct field *field)
{
	return !field_is_shown(field) || field->hint == HINT_MAJOR || field->hint == HINT_MINOR ||
	       field->hint == HINT_SYSCALL_NUMBER;
}

static bool goes_without_saying(const struct field *field, uint64_t number)
{
	uint64_t abi = LKET_SYSCALL_ABI(number);

	return (field->hint == HINT_SYSCALL_ABI &&
		(abi == LKET_ABI_X86_64 || abi == LKET_ABI_ARM64)) ||
	       (field->hint == HINT_FLAGS && !number);
}

static char *put_label(char *at, const struct field *field)
{
	*at++ = ' ';
	return field->hint == HINT_SYSCALL
		       ? at
		       : put_literal(put_escaped(at, string_value(field->name), ESCAPE_QUOTED),
				     "=");
}

static char *put_result(char *at, struct value result)
{
	const char *name = errno_name((int64_t)result.number);

	if ((int64_t)result.number >= LKET_FIRST_ADDRESS)
		return put_hex(at, result.number);
	at = put_number(at, result);
	return name ? stpcpy(stpcpy(stpcpy(at, "("), name), ")") : at;
}

static char *put_hinted_number(char *at, const struct trace *trace, const struct event *event,
			       enum hint hint, struct value value)
{
	switch (hint) {
	case HINT_HEX:
	case HINT_ID:
		return put_hex(at, value.number);
	case HINT_ERRNO:
		return put_result(at, value);
	case HINT_TIME:
		return put_time(at, trace, value.number, 0);
	case HINT_SYSCALL_FLAGS:
		return spell_syscall_flags(at, (uint16_t)event->values[0].number, value.number);
	default:
		return put_number(at, value);
	}
}

static char *put_text(char *at, const struct field *field, uint64_t recorded, struct value value)
{
	bool is_free_text = field->hint == HINT_NONE || field->hint >= HINT_COMM;

	if (is_free_text)
		*at++ = '"';
	at = put_escaped(at, value, ESCAPE_QUOTED);
	if (is_free_text)
		*at++ = '"';
	if (field->hint == HINT_DEVICE && !memchr(value.text, ':', value.size)) {
		at = put_unsigned(put_literal(at, "("), LKET_DEVICE_MAJOR(recorded));
		at = put_unsigned(put_literal(at, ":"), LKET_DEVICE_MINOR(recorded));
		*at++ = ')';
	}
	return at;
}

static char *put_field(char *at, struct trace *trace, const struct event *event, size_t index)
{
	const struct field *field = &event->type->fields.items[index];
	struct scratch scratch;
	struct value value = present(trace, event, index, &scratch);

	if (!value.kind || goes_without_saying(field, event->values[index].number))
		return at;
	at = put_label(at, field);
	if (value.kind == VALUE_TEXT)
		return put_text(at, field, event->values[index].number, value);
	if (value.kind == VALUE_BYTES)
		return put_hex_bytes(at, value);
	return put_hinted_number(at, trace, event, field->hint, value);
}

static enum spelling spelling_of(const struct field *field)
{
	if (field->type != FIELD_SAME && !field->width)
		return AS_ANYTHING;
	if (field->hint == HINT_NONE || field->hint == HINT_WEIGHT)
		return AS_NUMBER;
	if (field->hint == HINT_HEX || field->hint == HINT_ID)
		return AS_HEX;
	return field->hint == HINT_ERRNO || field->hint >= HINT_PID ? AS_NAME : AS_ANYTHING;
}

/* `room` is only for scribbling on. */
static struct layout *make_layout(struct text_output *text, const struct event_type *type,
				  char *room)
{
	struct layout *layout =
		xcalloc(1, sizeof(*layout) + type->fields.count * sizeof(struct column));

	if (!text->event_width)
		measure_names(text);
	keep_snippet(&layout->name, room,
		     put_name_column(room, string_value(type->name), text->event_width));
	for (size_t i = 0; i < type->fields.count; i++) {
		const struct field *field = &type->fields.items[i];
		struct column *column = &layout->columns[layout->count];

		if (only_repeats(field))
			continue;
		*column = (struct column){ .index = (uint8_t)i,
					   .spelling = spelling_of(field),
					   .varies_by_cpu = field->hint == HINT_COMM ||
							    field->hint == HINT_PID };
		if (!keep_snippet(&column->label, room, put_label(room, field)))
			column->spelling = AS_ANYTHING;
		layout->count++;
	}
	return layout;
}

static inline char *put_stamp(char *at, struct text_output *text, uint64_t ts)
{
	const struct trace *trace = text->writer.output.trace;
	uint64_t since = ts - trace->started;

	if (ts < trace->started || since / SECOND != text->second || !text->second_text.size) {
		char *end = put_time(at, trace, ts, 4);

		text->second = ts < trace->started ? UINT64_MAX : since / SECOND;
		keep_snippet(&text->second_text, at, end - 9);
		return end;
	}
	return put_nanoseconds(put_snippet(at, &text->second_text), since % SECOND);
}

static inline char *put_task(char *start, struct text_output *text, const struct event *event)
{
	const struct trace *trace = text->writer.output.trace;
	const struct identity *task = &event->task->is;
	uint64_t key = event->task->serial << 16 | (event->cpu & 0x3FFF) << 2 | event->context;
	struct memo *memo = &text->tasks[lket_mix(0, key) % ARRAY_SIZE(text->tasks)];

	if (recalls(memo, key, trace))
		return put_snippet(start, &memo->text);
	char *at = put_column(start, present_cpu(event->cpu), 3);

	*at++ = " sh "[event->context];
	at = put_column(at, identity_pid(task), ID_WIDTH);
	at = put_column(at, identity_tid(task), ID_WIDTH);
	return remember(memo, key, trace, start,
			put_name_column(at, identity_comm(task), COMM_SIZE - 1));
}

static inline char *put_name(char *at, struct text_output *text, const struct event *event,
			     const struct column *column)
{
	struct trace *trace = text->writer.output.trace;
	uint64_t seed = (uint64_t)column << 16 | (column->varies_by_cpu ? event->cpu & 0xFFFF : 0);
	uint64_t key = lket_mix(seed * 0x9E3779B97F4A7C15, event->values[column->index].number);
	struct memo *memo = &text->names[key % MEMOS];

	if (recalls(memo, key, trace))
		return put_snippet(at, &memo->text);
	at = writer_renew(&text->writer, at);
	return remember(memo, key, trace, at, put_field(at, trace, event, column->index));
}

static inline char *put_known_number(char *at, struct text_output *text, struct value value,
				     bool as_hex)
{
	struct spelled_number *known =
		&text->numbers[value.number * 0x9E3779B97F4A7C15 >> (64 - NUMBER_BITS)];
	uint8_t style = as_hex ? VALUE_TEXT : value.kind;

	if (known->number != value.number || known->style != style) {
		char *end = as_hex ? put_hex(at, value.number) : put_number(at, value);

		memcpy(known->bytes, at, sizeof(known->bytes));
		known->number = value.number;
		known->size = (uint8_t)(end - at);
		known->style = style;
		return end;
	}
	memcpy(at, (char *)known + sizeof(known->number), 24);
	return at + known->size;
}

static void write_event(struct output *output, const struct event *event, const struct notes *notes)
{
	struct text_output *text = (struct text_output *)output;
	struct layout **layout = &text->layouts[event->type->index];

	if (!*layout) {
		char room[ESCAPED_SIZE(2 * LKET_MAX_NAME)];

		*layout = make_layout(text, event->type, room);
	}
	char *at = put_task(put_stamp(writer_reserve(&text->writer), text, event->ts), text, event);

	at = (*layout)->name.size
		     ? put_snippet(at, &(*layout)->name)
		     : put_name_column(at, string_value(event->type->name), text->event_width);
	for (const struct column *column = (*layout)->columns, *end = column + (*layout)->count;
	     column < end; column++) {
		const struct value *value = &event->values[column->index];

		if (!value->kind)
			continue;
		if (column->spelling == AS_NAME)
			at = put_name(at, text, event, column);
		else if (column->spelling != AS_ANYTHING)
			at = put_known_number(put_snippet(at, &column->label), text, *value,
					      column->spelling == AS_HEX);
		else
			at = put_field(writer_renew(&text->writer, at), output->trace, event,
				       column->index);
	}
	if (event->undecoded.kind)
		at = put_hex_bytes(put_literal(writer_renew(&text->writer, at), " undecoded="),
				   event->undecoded);
	if (notes->duration.kind)
		at = put_literal(put_duration(put_literal(at, " <"), notes->duration.number), ">");
	*at++ = '\n';
	writer_commit(&text->writer, at);
}

const struct output_format text_format = {
	.name = "text",
	.extensions = " .txt ",
	.summary = "one line for each event",
	.create = create,
	.close = writer_close,
	.destroy = writer_destroy,
	.event = write_event,
	.end_trace = end_trace,
	.idle = writer_flush,
};
