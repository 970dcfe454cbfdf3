/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the wire format of protocol buffers. */
#ifndef LKET_PROTOBUF_H
#define LKET_PROTOBUF_H

#include "common/buffer.h"
#include "format/value.h"

void proto_number(struct buffer *out, unsigned field, uint64_t number);
void proto_fixed64(struct buffer *out, unsigned field, uint64_t number);

/* Valid UTF-8, whatever the value holds. Bytes become hex digits. */
void proto_text(struct buffer *out, unsigned field, struct value text);

/* What is written between these two is the field's message. */
size_t proto_begin(struct buffer *out, unsigned field);
void proto_end(struct buffer *out, size_t begun);

#endif
