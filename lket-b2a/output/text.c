/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One line for each event, for people.
 *
 * Most of a line does not depend on what the trace has named so far. The reader's thread spells
 * those runs of columns ahead when it has the time, and then only the names are put in here.
 */
#include "output/memo.h"
#include "output/text_fields.h"
#include "reader/present.h"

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
	uint8_t run; /* how many from this one on can be spelled ahead */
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

/* What one thread has spelled lately. */
struct speller {
	struct memo names[MEMOS];
	struct spelled_number numbers[1 << NUMBER_BITS];
	uint64_t second; /* of the last line */
	struct snippet second_text;
};

struct text_output {
	struct writer writer;
	int event_width; /* 0 until the trace's first event */
	struct memo tasks[MEMOS / 4];
	struct speller own;
	struct layout *layouts[MAX_EVENT_TYPES];

	/* The reader's thread has these, and reads no cache line that the other keeps writing. */
	struct trace *trace;
	uint64_t started;
	struct speller ahead;
	struct event event;
	char scribbles[WRITER_RESERVE_LIMIT];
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
	memset(&text->event_width, 0,
	       offsetof(struct text_output, event) - offsetof(struct text_output, event_width));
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

static bool needs_no_names(const struct field *field, const struct column *column)
{
	return column->spelling != AS_ANYTHING &&
	       (column->spelling != AS_NAME || field->hint == HINT_ERRNO ||
		(field->hint >= HINT_ENUM && field->hint <= HINT_SYSCALL_ABI));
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
	for (size_t i = layout->count, run = 0; i--;) {
		struct column *column = &layout->columns[i];

		run = needs_no_names(&type->fields.items[column->index], column) ? run + 1 : 0;
		column->run = (uint8_t)run;
	}
	return layout;
}

static inline char *put_stamp(char *at, struct speller *speller, const struct trace *trace,
			      uint64_t started, uint64_t ts)
{
	uint64_t since = ts - started;

	if (ts < started || since / SECOND != speller->second || !speller->second_text.size) {
		char *end = put_time(at, trace, ts, 4);

		speller->second = ts < started ? UINT64_MAX : since / SECOND;
		keep_snippet(&speller->second_text, at, end - 9);
		return end;
	}
	return put_nanoseconds(put_snippet(at, &speller->second_text), since % SECOND);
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
	struct memo *memo = &text->own.names[key % MEMOS];

	if (recalls(memo, key, trace))
		return put_snippet(at, &memo->text);
	at = writer_renew(&text->writer, at);
	return remember(memo, key, trace, at, put_field(at, trace, event, column->index));
}

static inline char *put_known_number(char *at, struct speller *speller, struct value value,
				     bool as_hex)
{
	struct spelled_number *known =
		&speller->numbers[value.number * 0x9E3779B97F4A7C15 >> (64 - NUMBER_BITS)];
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

/* NULL if it is too long for a memo. */
static inline char *put_constant_name(char *at, struct text_output *text,
				      const struct event_type *type, const struct value *values,
				      const struct column *column)
{
	uint64_t key =
		lket_mix((uint64_t)column * 0x9E3779B97F4A7C15, values[column->index].number);
	struct memo *memo = &text->ahead.names[key % MEMOS];

	if (memo->key != key || !memo->naming) {
		text->event.type = type;
		text->event.values[column->index] = values[column->index];
		if (!keep_snippet(
			    &memo->text, text->scribbles,
			    put_field(text->scribbles, text->trace, &text->event, column->index)))
			return NULL;
		memo->key = key;
		memo->naming = true;
	}
	return put_snippet(at, &memo->text);
}

/* A piece is its size, and then its text. */
typedef uint16_t piece_size;

static inline char *end_piece(char *piece, char *end)
{
	memcpy(piece, &(piece_size){ (piece_size)(end - piece - sizeof(piece_size)) },
	       sizeof(piece_size));
	return end;
}

static inline char *put_piece(char *at, const char **piece)
{
	piece_size size;

	memcpy(&size, *piece, sizeof(size));
	const char *bytes = *piece + sizeof(size);

	*piece = bytes + size;
	memcpy(at, bytes, 48);
	if (size > 48)
		memcpy(at, bytes, size);
	return at + size;
}

/* The time, and then each run of columns. It runs in the reader's thread. */
static char *spell_ahead(void *context, const struct event_type *type,
			 const struct upcoming *upcoming, char *at)
{
	struct text_output *text = context;
	const struct layout *layout =
		__atomic_load_n(&text->layouts[type->index], __ATOMIC_ACQUIRE);

	if (!layout)
		return NULL;
	at = end_piece(at, put_stamp(at + sizeof(piece_size), &text->ahead, text->trace,
				     text->started, upcoming->time));
	for (const struct column *column = layout->columns, *last = column + layout->count;
	     column < last;) {
		char *piece = at;

		if (!column->run) {
			column++;
			continue;
		}
		at += sizeof(piece_size);
		for (const struct column *end = column + column->run; column < end; column++) {
			const struct value *value = &upcoming->values[column->index];

			if (!value->kind)
				continue;
			if (column->spelling != AS_NAME)
				at = put_known_number(put_snippet(at, &column->label), &text->ahead,
						      *value, column->spelling == AS_HEX);
			else if (!(at = put_constant_name(at, text, type, upcoming->values,
							  column)))
				return NULL;
		}
		end_piece(piece, at);
	}
	return at;
}

static void add_layout(struct text_output *text, const struct event_type *type)
{
	struct trace *trace = text->writer.output.trace;
	char room[ESCAPED_SIZE(2 * LKET_MAX_NAME)];

	__atomic_store_n(&text->layouts[type->index], make_layout(text, type, room),
			 __ATOMIC_RELEASE);
	/* Times count from the start that the header gives. */
	if (trace->has_header && !text->trace) {
		text->trace = trace;
		text->started = trace->started;
		lookahead_prepare_with(trace->lookahead, (struct preparer){ spell_ahead, text });
	}
}

static void write_event(struct output *output, const struct event *event, const struct notes *notes)
{
	struct text_output *text = (struct text_output *)output;

	if (!text->layouts[event->type->index])
		add_layout(text, event->type);
	const struct layout *layout = text->layouts[event->type->index];
	const char *piece = event->prepared;
	char *at = writer_reserve(&text->writer);

	at = piece ? put_piece(at, &piece)
		   : put_stamp(at, &text->own, output->trace, output->trace->started, event->ts);
	at = put_task(at, text, event);
	at = layout->name.size
		     ? put_snippet(at, &layout->name)
		     : put_name_column(at, string_value(event->type->name), text->event_width);
	for (const struct column *column = layout->columns, *end = column + layout->count;
	     column < end; column++) {
		const struct value *value = &event->values[column->index];

		if (piece && column->run) {
			at = put_piece(at, &piece);
			column += column->run - 1;
		} else if (!value->kind) {
			continue;
		} else if (column->spelling == AS_NAME) {
			at = put_name(at, text, event, column);
		} else if (column->spelling != AS_ANYTHING) {
			at = put_known_number(put_snippet(at, &column->label), &text->own, *value,
					      column->spelling == AS_HEX);
		} else {
			at = put_field(writer_renew(&text->writer, at), output->trace, event,
				       column->index);
		}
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
	.shows_only_events = true,
	.create = create,
	.close = writer_close,
	.destroy = writer_destroy,
	.event = write_event,
	.end_trace = end_trace,
	.idle = writer_flush,
};
