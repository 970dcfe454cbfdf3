/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/text_fields.h"

#include "format/display.h"
#include "format/linux_names.h"
#include "reader/present.h"

char *put_time(char *at, const struct trace *trace, uint64_t ts, int width)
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

static bool goes_without_saying(const struct field *field, uint64_t number)
{
	uint64_t abi = LKET_SYSCALL_ABI(number);

	return (field->hint == HINT_SYSCALL_ABI &&
		(abi == LKET_ABI_X86_64 || abi == LKET_ABI_ARM64)) ||
	       (field->hint == HINT_FLAGS && !number);
}

char *put_label(char *at, const struct field *field)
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

char *put_field(char *at, struct trace *trace, const struct event *event, size_t index)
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
