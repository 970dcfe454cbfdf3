/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One line for each event, for people. */
#include "format/linux_names.h"
#include "output/writer.h"
#include "reader/present.h"

#define SECOND 1000000000
#define ID_WIDTH 7
#define WIDEST_EVENT_COLUMN 36

struct text_output {
	struct writer writer;
	int event_width; /* 0 until the trace's first event */
};

static struct output *create(const struct output_options *options)
{
	return writer_create(sizeof(struct text_output), options);
}

static void begin_trace(struct output *output)
{
	((struct text_output *)output)->event_width = 0;
}

static void lay_out(struct text_output *text)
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

static char *put_time(char *at, const struct trace *trace, uint64_t ts, int width)
{
	uint64_t since = ts >= trace->started ? ts - trace->started : trace->started - ts;

	if (ts < trace->started) {
		*at++ = '-';
		width--;
	}
	at = put_right_aligned(at, since / SECOND, width);
	*at++ = '.';
	return put_zero_padded(at, since % SECOND, 9);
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
static bool is_redundant(const struct field *field, const struct value *value)
{
	uint64_t abi = LKET_SYSCALL_ABI(value->number);

	return !field_is_shown(field) || field->hint == HINT_MAJOR || field->hint == HINT_MINOR ||
	       field->hint == HINT_SYSCALL_NUMBER ||
	       (field->hint == HINT_SYSCALL_ABI &&
		(abi == LKET_ABI_X86_64 || abi == LKET_ABI_ARM64)) ||
	       (field->hint == HINT_FLAGS && !value->number);
}

static char *put_result(char *at, struct value result)
{
	const char *name = errno_name((int64_t)result.number);

	/* Results this large are addresses. */
	if ((int64_t)result.number >= 1ll << 44)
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

	if (!value.kind)
		return at;
	*at++ = ' ';
	if (field->hint != HINT_SYSCALL) {
		at = put_escaped(at, string_value(field->name), ESCAPE_QUOTED);
		*at++ = '=';
	}
	if (value.kind == VALUE_TEXT)
		return put_text(at, field, event->values[index].number, value);
	if (value.kind == VALUE_BYTES)
		return put_hex_bytes(at, value);
	return put_hinted_number(at, trace, event, field->hint, value);
}

static void write_event(struct output *output, const struct event *event, const struct notes *notes)
{
	struct text_output *text = (struct text_output *)output;
	const struct identity *task = &event->task->is;

	if (!text->event_width)
		lay_out(text);
	char *at = put_time(writer_reserve(&text->writer), output->trace, event->ts, 4);

	at = put_column(at, present_cpu(event->cpu), 3);
	*at++ = " sh "[event->context];
	at = put_column(at, identity_pid(task), ID_WIDTH);
	at = put_column(at, identity_tid(task), ID_WIDTH);
	at = put_name_column(at, identity_comm(task), COMM_SIZE - 1);
	at = put_name_column(at, string_value(event->type->name), text->event_width);
	for (size_t i = 0; i < event->type->fields.count; i++)
		if (event->values[i].kind &&
		    !is_redundant(&event->type->fields.items[i], &event->values[i]))
			at = put_field(writer_renew(&text->writer, at), output->trace, event, i);
	at = writer_renew(&text->writer, at);
	if (event->undecoded.kind)
		at = put_hex_bytes(put_literal(at, " undecoded="), event->undecoded);
	if (notes->duration.kind)
		at = put_literal(put_duration(stpcpy(at, " <"), notes->duration.number), ">");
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
	.begin_trace = begin_trace,
	.event = write_event,
	.idle = writer_flush,
};
