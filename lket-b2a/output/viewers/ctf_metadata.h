/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text that describes a CTF trace, and the binary layouts that it promises. */
#ifndef LKET_CTF_METADATA_H
#define LKET_CTF_METADATA_H

#include "common/buffer.h"
#include "output/viewers/ctf_names.h"

#define CTF_MAGIC 0xC1FC1FC1

enum ctf_stream_class {
	CTF_ON_CPU,
	CTF_ON_NO_CPU, /* its packets end before `cpu` */
};

struct ctf_packet {
	uint32_t magic, stream_class;
	uint64_t stream;
	uint64_t begin, end, content_bits, packet_bits, discarded;
	uint32_t cpu;
} LKET_PACKED;

struct ctf_event_header {
	uint32_t id;
	uint64_t ts;
} LKET_PACKED;

void ctf_describe_trace(struct buffer *text, const struct trace *trace);

/* Fields that are NULL are left out. Numbers of the context have 32 bits, and others 64. */
void ctf_describe_event(struct buffer *text, uint32_t id, enum ctf_stream_class stream_class,
			const struct ctf_field context[], size_t context_count,
			const struct ctf_event *event);

#endif
