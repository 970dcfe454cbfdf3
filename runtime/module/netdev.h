/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records a network packet. */
#ifndef LKET_MODULE_NETDEV_H
#define LKET_MODULE_NETDEV_H

#include "kernel/netdev.h"
#include "module/open_event.h"
#include "module/records.h"
#include "module/stream.h"

#define LKET_OPEN_PACKET(event_name, event, packet)                                                \
	do {                                                                                       \
		struct lket_stream *stream = lket_enter();                                         \
                                                                                                   \
		LKET_OPEN(stream, event_name, event);                                              \
		LKET_READ_PACKET(event, packet);                                                   \
		lket_put_text(stream, &(event)->header, (packet)->dev->name, IFNAMSIZ);            \
	} while (0)

#endif
