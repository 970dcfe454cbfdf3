/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes nested JSON, and sees to its commas. `key` is NULL in a list. */
#ifndef LKET_JSON_WRITER_H
#define LKET_JSON_WRITER_H

#include "output/writer.h"

struct json {
	struct writer *writer;
	bool needs_comma;
	bool is_in_html; /* so no name may end the script */
};

void json_put(struct json *json, const char *key, struct value value);
void json_count(struct json *json, const char *key, uint64_t number);
void json_real(struct json *json, const char *key, double number);
void json_flag(struct json *json, const char *key, bool flag);

/* From 0 to 1, or null if the whole is nothing. */
void json_share(struct json *json, const char *key, uint64_t ns, uint64_t whole);

/* Frees the list. */
void json_strings(struct json *json, const char *key, string_list *strings);

void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

#endif
