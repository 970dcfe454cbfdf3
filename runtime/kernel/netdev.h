/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads network packets. */
#ifndef LKET_KERNEL_NETDEV_H
#define LKET_KERNEL_NETDEV_H

#ifndef __bpf__
#include <linux/netdevice.h>
#endif

#include "kernel/values.h"

/* For netdev.receive and netdev.transmit, which have the same fields. The packet is typed. */
#define LKET_READ_PACKET(event, packet)                                                            \
	(LKET_UNPACKED((event)->length) = (packet)->len,                                           \
	 LKET_UNPACKED((event)->protocol) = __builtin_bswap16((packet)->protocol),                 \
	 LKET_UNPACKED((event)->buffer_size) = (packet)->truesize)

#endif
