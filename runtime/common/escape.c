/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Returns the length of the UTF-8 character at `at`, or 0 if there is none. */
static size_t decode(const unsigned char *at, size_t left, uint32_t *character)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t size = *at >= 0xF8 ? 0 : *at >= 0xF0 ? 4 : *at >= 0xE0 ? 3 : *at >= 0xC0 ? 2 : 0;

	*character = *at;
	if (*at < 0x80)
		return 1;
	if (!size || size > left)
		return 0;
	*character &= 0x7Fu >> size;
	for (size_t i = 1; i < size; i++) {
		if ((at[i] & 0xC0) != 0x80)
			return 0;
		*character = *character << 6 | (at[i] & 0x3F);
	}
	bool surrogate = *character >= 0xD800 && *character <= 0xDFFF;

	return *character < smallest[size] || *character > 0x10FFFF || surrogate ? 0 : size;
}

static bool is_terminal_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7F && character <= 0x9F) ||
	       (character >= 0x2028 && character <= 0x202E) ||
	       (character >= 0x2066 && character <= 0x2069);
}

static char *put_hex(char *to, const char *prefix, uint32_t value, int digits)
{
	to = stpcpy(to, prefix);
	while (digits--)
		*to++ = "0123456789abcdef"[value >> 4 * digits & 0xF];
	return to;
}

char *escape(char *to, const char *text, size_t size, enum escape_style style)
{
	const unsigned char *at = (const unsigned char *)text, *end = at + size;
	bool for_terminal = style == ESCAPE_MESSAGE || style == ESCAPE_QUOTED;
	bool is_json = style == ESCAPE_JSON || style == ESCAPE_JSON_AGAIN;
	bool is_again = style == ESCAPE_JSON_AGAIN || style == ESCAPE_CELL_AGAIN;
	bool is_cell = style == ESCAPE_CELL || style == ESCAPE_CELL_AGAIN;
	bool quoted = style == ESCAPE_QUOTED || is_json;

	while (at < end) {
		if (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\') {
			*to++ = (char)*at++;
			continue;
		}
		uint32_t character;
		size_t length = decode(at, (size_t)(end - at), &character);
		bool ambiguous = !is_again && *at == '\\' && at + 1 < end && at[1] == 'x';
		bool is_unsafe = for_terminal || (is_cell && !strchr("\t\r\n", *at))
					 ? is_terminal_control(character)
					 : !*at;

		if (!length || is_unsafe || (ambiguous && !for_terminal)) {
			to = put_hex(to, is_json ? "\\\\x" : "\\x", *at++, 2);
		} else if (is_json && is_terminal_control(character)) {
			to = put_hex(to, "\\u", character, 4);
			at += length;
		} else {
			if (quoted && (*at == '"' || *at == '\\'))
				*to++ = '\\';
			to = mempcpy(to, at, length);
			at += length;
		}
	}
	return to;
}
