/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of the original lket-b2a, for the scripts that parse them. */
#include "output/writer.h"
#include "reader/present.h"

struct classic {
	struct writer writer;
	struct output_options options;
};

static struct output *create(const struct output_options *options)
{
	struct classic *classic = writer_create(sizeof(*classic), options);

	classic->options = *options;
	return &classic->writer.output;
}

static char *put_value(char *at, const char *label, struct value value)
{
	at = put_escaped(at, string_value(label), ESCAPE_MESSAGE);
	*at++ = ':';
	if (value_is_number(&value))
		return put_number(at, value);
	if (value.kind == VALUE_BYTES)
		return put_hex_bytes(at, value);
	return value.kind ? put_escaped(at, value, ESCAPE_MESSAGE) : at;
}

static void write_event(struct output *output, const struct event *event, const struct notes *notes)
{
	struct classic *classic = (struct classic *)output;
	struct writer *writer = &classic->writer;
	const struct identity *task = &event->task->is;
	const struct event_type *type = event->type;
	uint64_t us = (event->ts - MIN(event->ts, output->trace->started)) / 1000;
	char *at = put_literal(put_unsigned(writer_reserve(writer), us / 1000000), ".");
	struct scratch scratch;

	at = put_value(put_zero_padded(at, (uint32_t)(us % 1000000), 6), " CPU",
		       present_cpu(event->cpu));
	at = put_value(at, " TID", identity_tid(task));
	at = put_value(at, ", PID", identity_pid(task));
	at = put_literal(put_value(at, ", PPID", identity_ppid(task)), ",");
	if (!classic->options.hides_comms)
		at = put_value(at, " APPNAME", identity_comm(task));
	if (!classic->options.hides_names)
		at = put_value(at, " EVT_NAME", string_value(type->name));
	if (classic->options.shows_ids) {
		at = put_value(at, " HOOKGRP", signed_value(LKET_ID_GROUP(type->id)));
		at = put_value(at, " HOOKID", signed_value(LKET_ID_HOOK(type->id)));
	}
	*at++ = ' ';
	for (size_t i = 0; i < type->fields.count; i++) {
		struct value value = present(output->trace, event, i, &scratch);

		if (value.kind && field_is_shown(&type->fields.items[i]))
			at = put_literal(put_value(writer_renew(writer, at),
						   type->fields.items[i].name, value),
					 ",");
	}
	if (event->undecoded.kind)
		at = put_literal(put_value(writer_renew(writer, at), "undecoded", event->undecoded),
				 ",");
	writer_commit(writer, put_literal(at, "\n"));
}

const struct output_format classic_format = {
	.name = "classic",
	.extensions = " .out ",
	.summary = "the lines of the original lket-b2a",
	.shows_only_events = true,
	.create = create,
	.close = writer_close,
	.destroy = writer_destroy,
	.event = write_event,
	.idle = writer_flush,
};
