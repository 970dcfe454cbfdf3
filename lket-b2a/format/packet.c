/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/packet.h"

#include <string.h>

enum packet_check packet_check(const char *bytes, size_t size, struct lket_packet *header)
{
	static const uint32_t magic = LKET_MAGIC;

	if (memcmp(bytes, &magic, size < sizeof(magic) ? size : sizeof(magic)) != 0)
		return PACKET_INVALID;
	if (size < sizeof(*header))
		return PACKET_INCOMPLETE;
	memcpy(header, bytes, sizeof(*header));
	if (header->major != LKET_MAJOR || header->header_size < sizeof(*header) ||
	    header->header_size > MAX_PACKET_HEADER || header->payload_size > LKET_MAX_PAYLOAD)
		return PACKET_INVALID;
	if (size < packet_size(header))
		return PACKET_INCOMPLETE;
	return header->checksum == lket_checksum(bytes, header->header_size,
						 bytes + header->header_size, header->payload_size)
		       ? PACKET_WHOLE
		       : PACKET_INVALID;
}

size_t packet_frame_size(const char *packet, size_t gap, const struct lket_packet *header)
{
	uint32_t length;

	if (gap < 8)
		return 0;
	memcpy(&length, packet - sizeof(length), sizeof(length));
	if (length != packet_size(header))
		return 0;
	return gap >= 12 && !memcmp(packet - 12, "\xF0\x9F\xA9\xBA", 4) ? 12 : 8;
}
