/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/viewers/protobuf.h"

#include "output/writer.h"

#define LONGEST_VARINT 10

enum wire_type {
	VARINT,
	FIXED64,
	WITH_LENGTH
};

static char *put_varint(char *at, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = (char)(number | 0x80);
	*at++ = (char)number;
	return at;
}

static char *begin_field(struct buffer *out, unsigned field, enum wire_type type)
{
	return put_varint(buffer_reserve(out, 2 * (size_t)LONGEST_VARINT), field << 3 | type);
}

void proto_number(struct buffer *out, unsigned field, uint64_t number)
{
	buffer_commit(out, put_varint(begin_field(out, field, VARINT), number));
}

void proto_fixed64(struct buffer *out, unsigned field, uint64_t number)
{
	buffer_commit(out, mempcpy(begin_field(out, field, FIXED64), &number, sizeof(number)));
}

void proto_text(struct buffer *out, unsigned field, struct value text)
{
	size_t begun = proto_begin(out, field);
	char *at = buffer_reserve(out, ESCAPED_SIZE(text.size + 1));

	if (text.kind)
		at = text.kind == VALUE_TEXT ? put_escaped(at, text, ESCAPE_DATA)
					     : put_hex_bytes(at, text);
	buffer_commit(out, at);
	proto_end(out, begun);
}

/* Leaves one byte for the length, which is enough for most messages. */
size_t proto_begin(struct buffer *out, unsigned field)
{
	buffer_commit(out, begin_field(out, field, WITH_LENGTH) + 1);
	return out->size;
}

void proto_end(struct buffer *out, size_t begun)
{
	char length[LONGEST_VARINT];
	size_t size = out->size - begun, extra = (size_t)(put_varint(length, size) - length) - 1;

	if (extra) {
		buffer_reserve(out, extra);
		memmove(out->bytes + begun + extra, out->bytes + begun, size);
		out->size += extra;
	}
	memcpy(out->bytes + begun - 1, length, extra + 1);
}
