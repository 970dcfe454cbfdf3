/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "original/packer.h"

#include <errno.h>

#include "common/files.h"

#define WAITING_SIZE (1 << 20)

static void send(struct packer *packer, struct packer_stream *stream)
{
	size_t index = (size_t)(stream - packer->streams);
	struct lket_packet header = { .trace = packer->trace,
				      .cpu = index == PACKER_CPUS ? LKET_NO_CPU : (uint32_t)index,
				      .sequence = stream->sequence,
				      .begin = stream->begin,
				      .horizon = packer->horizon };

	if (!stream->payload.size)
		return;
	lket_seal(&header, stream->payload.bytes, (uint32_t)stream->payload.size);
	if (!write_all(packer->fd, &header, sizeof(header)) ||
	    !write_all(packer->fd, stream->payload.bytes, stream->payload.size))
		packer->write_error = errno;
	stream->sequence++;
	buffer_free(&stream->payload);
}

static void send_all(struct packer *packer)
{
	for (size_t i = PACKER_CPUS + 1; i--;)
		send(packer, &packer->streams[i]);
	packer->horizon = packer->latest - MIN(packer->skew, packer->latest);
	packer->waiting = 0;
}

void packer_add(struct packer *packer, uint32_t cpu, uint64_t ts, uint16_t id, uint32_t tid,
		struct buffer *body, size_t own_size)
{
	struct packer_stream *stream = &packer->streams[MIN(cpu, PACKER_CPUS)];
	struct lket_record record = { .total_size = (uint16_t)(sizeof(record) + body->size),
				      .system_size = (uint16_t)(sizeof(record) + own_size),
				      .task = (uint32_t)packer->context << LKET_CONTEXT_SHIFT | tid,
				      .stamp = ts << 16 | id };

	if (stream->payload.size + record.total_size > LKET_MAX_PAYLOAD ||
	    ts - stream->begin > LKET_TIME_MASK)
		send(packer, stream);
	if (!stream->payload.size)
		stream->begin = ts;
	buffer_add(&stream->payload, &record, sizeof(record));
	buffer_add(&stream->payload, body->bytes, body->size);
	body->size = 0;
	packer->latest = MAX(packer->latest, ts);
	packer->waiting += record.total_size;
	if (packer->waiting >= WAITING_SIZE)
		send_all(packer);
}

void packer_finish(struct packer *packer)
{
	packer_add(packer, LKET_NO_CPU, packer->latest, LKET_ID_END, LKET_NO_TID,
		   &(struct buffer){ 0 }, 0);
	send_all(packer);
}
