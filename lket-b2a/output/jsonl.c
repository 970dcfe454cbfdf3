/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One JSON object for each event. */
#include "output/json.h"
#include "reader/present.h"

static struct output *create(const struct output_options *options)
{
	return writer_create(sizeof(struct writer), options);
}

static void write_event(struct output *output, const struct event *event, const struct notes *notes)
{
	struct writer *writer = (struct writer *)output;
	const struct identity *task = &event->task->is;
	char *at = writer_reserve(writer);
	struct scratch scratch;
	bool first = true;

	at = put_unsigned(put_literal(at, "{\"ts\":"), event->ts);
	at = put_json(put_literal(at, ",\"cpu\":"), present_cpu(event->cpu));
	at = put_json(put_literal(at, ",\"pid\":"), identity_pid(task));
	at = put_json(put_literal(at, ",\"tid\":"), identity_tid(task));
	at = put_json(put_literal(at, ",\"ppid\":"), identity_ppid(task));
	at = put_json(put_literal(at, ",\"comm\":"), identity_comm(task));
	at = put_json(put_literal(at, ",\"context\":"), present_context(event->context));
	at = put_json(put_literal(at, ",\"event\":"), string_value(event->type->name));
	at = put_literal(at, ",\"fields\":{");
	for (size_t i = 0; i < event->type->fields.count; i++) {
		const struct field *field = &event->type->fields.items[i];

		if (!field_is_shown(field))
			continue;
		at = writer_renew(writer, first ? at : put_literal(at, ","));
		at = put_literal(put_json(at, string_value(field->name)), ":");
		at = put_json(at, present(output->trace, event, i, &scratch));
		first = false;
	}
	at = writer_renew(writer, put_literal(at, "}"));
	if (event->undecoded.kind)
		at = put_json(put_literal(at, ",\"undecoded\":"), event->undecoded);
	writer_commit(writer, put_literal(at, "}\n"));
}

const struct output_format jsonl_format = {
	.name = "jsonl",
	.extensions = " .jsonl .ndjson ",
	.summary = "one JSON object for each event",
	.shows_only_events = true,
	.create = create,
	.close = writer_close,
	.destroy = writer_destroy,
	.event = write_event,
	.idle = writer_flush,
};
