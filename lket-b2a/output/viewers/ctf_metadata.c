/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/viewers/ctf_metadata.h"

#include <ctype.h>
#include <inttypes.h>

#include "common/escape.h"

#define SECOND 1000000000

static void add_literal(struct buffer *text, const char *key, const char *value)
{
	AUTO_FREE char *valid = xrealloc(NULL, ESCAPED_SIZE(strlen(value)));
	const char *end = escape(valid, value, strlen(value), ESCAPE_MESSAGE);

	buffer_printf(text, "\t%s = \"", key);
	for (const char *at = valid; at < end; at++)
		buffer_printf(text, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
	buffer_printf(text, "\";\n");
}

static void describe_stream(struct buffer *text, enum ctf_stream_class stream_class)
{
	buffer_printf(text,
		      "stream {\n\tid = %d;\n"
		      "\tevent.header := struct { u32 id; time timestamp; };\n"
		      "\tpacket.context := struct {\n"
		      "\t\ttime timestamp_begin;\n\t\ttime timestamp_end;\n"
		      "\t\tu64 content_size;\n\t\tu64 packet_size;\n\t\tu64 events_discarded;\n"
		      "%s\t};\n};\n\n",
		      stream_class, stream_class == CTF_ON_CPU ? "\t\tu32 cpu_id;\n" : "");
}

void ctf_describe_trace(struct buffer *text, const struct trace *trace)
{
	int64_t offset = trace->has_realtime ? trace->realtime_offset : 0;
	int64_t seconds = offset / SECOND - (offset % SECOND < 0);

	buffer_printf(
		text,
		"/* CTF 1.8 */\n\n"
		"typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
		"typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
		"typealias integer { size = 64; align = 8; signed = true; } := s64;\n"
		"typealias integer { size = 64; align = 8; signed = false; base = 16; } := x64;\n\n"
		"trace {\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = le;\n"
		"\tpacket.header := struct { u32 magic; u32 stream_id; u64 stream_instance_id; };\n"
		"};\n\n"
		"env {\n\tdomain = \"kernel\";\n\ttracer_name = \"lket\";\n"
		"\ttracer_major = %d;\n\ttracer_minor = %d;\n\tsysname = \"Linux\";\n",
		LKET_MAJOR, LKET_MINOR);
	if (trace->host)
		add_literal(text, "hostname", trace->host);
	if (trace->kernel)
		add_literal(text, "kernel_release", trace->kernel);
	buffer_printf(text,
		      "};\n\nclock {\n\tname = monotonic;\n\tfreq = %d;\n\tabsolute = TRUE;\n"
		      "\toffset_s = %" PRId64 ";\n\toffset = %" PRId64 ";\n};\n\n"
		      "typealias integer { size = 64; align = 8; signed = false; "
		      "map = clock.monotonic.value; } := time;\n\n",
		      SECOND, seconds, (offset % SECOND + SECOND) % SECOND);
	describe_stream(text, CTF_ON_CPU);
	describe_stream(text, CTF_ON_NO_CPU);
}

/* Readers drop one leading underscore, which makes keywords safe as names. */
static void add_identifier(struct buffer *text, const char *name, struct map *taken)
{
	size_t start = text->size;

	buffer_printf(text, "_");
	for (; *name; name++)
		buffer_printf(text, "%c", isalnum((unsigned char)*name) ? *name : '_');
	size_t end = text->size;

	for (int number = 2;
	     map_put(taken, map_text_key(0, text->bytes + start, text->size - start), taken) ||
	     text->size == start + 1;
	     number++) {
		text->size = end;
		buffer_printf(text, "_%d", number);
	}
}

static void describe_fields(struct buffer *text, bool is_context, const struct ctf_field fields[],
			    size_t count)
{
	struct map taken = { 0 };

	buffer_printf(text, "\t%s := struct {\n", is_context ? "context" : "fields");
	for (const struct ctf_field *field = fields; field < fields + count; field++) {
		if (!field->value.kind)
			continue;
		buffer_printf(text, "\t\t%s ",
			      !value_is_number(&field->value)	  ? "string"
			      : is_context			  ? "u32"
			      : field->value.kind == VALUE_SIGNED ? "s64"
			      : field->is_hex			  ? "x64"
								  : "u64");
		add_identifier(text, field->name, &taken);
		buffer_printf(text, ";\n");
	}
	buffer_printf(text, "\t};\n");
	map_free(&taken, NULL);
}

void ctf_describe_event(struct buffer *text, uint32_t id, enum ctf_stream_class stream_class,
			const struct ctf_field context[], size_t context_count,
			const struct ctf_event *event)
{
	buffer_printf(text, "event {\n");
	add_literal(text, "name", event->name);
	buffer_printf(text, "\tid = %" PRIu32 ";\n\tstream_id = %d;\n", id, stream_class);
	describe_fields(text, true, context, context_count);
	describe_fields(text, false, event->fields, event->count);
	buffer_printf(text, "};\n\n");
}
