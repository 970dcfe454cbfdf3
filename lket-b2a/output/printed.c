/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a tapset script printed outside events, as it wrote it. */
#include "output/writer.h"

struct printed {
	struct writer writer;
	bool has_text;
};

static struct output *create(const struct output_options *options)
{
	return writer_create(sizeof(struct printed), options);
}

/* A script may print names that a traced process chose, which must not steer a terminal. */
static void write_for_terminal(struct writer *writer, struct value text)
{
	char *at = writer_reserve(writer);

	for (size_t start = 0, end = 0; start < text.size; start = ++end) {
		while (end < text.size && text.text[end] != '\n' && text.text[end] != '\t')
			end++;
		at = escape(at, text.text + start, end - start, ESCAPE_MESSAGE);
		if (end < text.size)
			*at++ = text.text[end];
	}
	writer_commit(writer, at);
}

static void write_event(struct output *output, const struct event *event, const struct notes *notes)
{
	struct printed *printed = (struct printed *)output;
	struct value text = event->values[0];

	if (event->type->id != LKET_ID_PRINT || text.kind != VALUE_TEXT)
		return;
	printed->has_text = true;
	if (printed->writer.is_terminal)
		write_for_terminal(&printed->writer, text);
	else
		writer_bytes(&printed->writer, text.text, text.size);
}

static void close_printed(struct output *output)
{
	if (!((struct printed *)output)->has_text && !output_failed(output) && !output->filters)
		say("warning: no script printed anything outside its events in this trace");
	writer_close(output);
}

const struct output_format printed_format = {
	.name = "printed",
	.extensions = "",
	.summary = "what a tapset script printed outside events",
	.shows_only_events = true,
	.create = create,
	.close = close_printed,
	.destroy = writer_destroy,
	.event = write_event,
	.idle = writer_flush,
};
