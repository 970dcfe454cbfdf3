/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Values as JSON. Bytes become a string of hex digits. */
#ifndef LKET_JSON_H
#define LKET_JSON_H

#include "output/writer.h"

static inline char *put_json(char *at, struct value value)
{
	if (!value.kind)
		return put_literal(at, "null");
	if (value_is_number(&value))
		return put_number(at, value);
	*at++ = '"';
	at = value.kind == VALUE_TEXT ? put_escaped(at, value, ESCAPE_JSON)
				      : put_hex_bytes(at, value);
	*at++ = '"';
	return at;
}

#endif
