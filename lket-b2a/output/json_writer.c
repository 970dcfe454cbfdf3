/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/json_writer.h"

#include "output/json.h"

static void begin_item(struct json *json, const char *key)
{
	writer_printf(json->writer, "%s", json->needs_comma ? "," : "");
	if (key)
		writer_printf(json->writer, "\"%s\":", key);
	json->needs_comma = true;
}

void json_put(struct json *json, const char *key, struct value value)
{
	AUTO_FREE char *text = xcalloc(1, ESCAPED_SIZE(value.size + 32));

	begin_item(json, key);
	*put_json(text, value) = '\0';
	for (const char *at = text; *at;) {
		size_t size = strcspn(at, json->is_in_html ? "<" : "");

		writer_bytes(json->writer, at, size);
		at += size;
		if (*at && at++)
			writer_printf(json->writer, "\\u003c");
	}
}

void json_count(struct json *json, const char *key, uint64_t number)
{
	begin_item(json, key);
	writer_commit(json->writer, put_unsigned(writer_reserve(json->writer), number));
}

void json_flag(struct json *json, const char *key, bool flag)
{
	begin_item(json, key);
	writer_printf(json->writer, "%s", flag ? "true" : "false");
}

void json_share(struct json *json, const char *key, uint64_t ns, uint64_t whole)
{
	begin_item(json, key);
	writer_printf(json->writer, whole ? "%.4f" : "null", (double)ns / (double)MAX(whole, 1));
}

void json_open(struct json *json, const char *key, char bracket)
{
	begin_item(json, key);
	writer_printf(json->writer, "%c", bracket);
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	writer_printf(json->writer, "%c", bracket);
	json->needs_comma = true;
}

void json_real(struct json *json, const char *key, double number)
{
	begin_item(json, key);
	writer_printf(json->writer, "%.6g", number);
}

void json_strings(struct json *json, const char *key, string_list *strings)
{
	json_open(json, key, '[');
	vector_for_each(string, strings)
		json_put(json, NULL, string_value(*string));
	json_close(json, ']');
	string_list_free(strings);
}
