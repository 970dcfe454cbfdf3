/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The netdev and cpufreq groups. */
#include "bpf/kernel_types.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/ring.h"
#include "bpf/tasks.h"
#include "kernel/netdev.h"
#include "kernel/values.h"

#define PACKET_PROGRAM(hook, NAME, type)                                                           \
	PROGRAM("tp_btf/" hook, type)                                                              \
	{                                                                                          \
		struct sk_buff *packet = (void *)arguments[0];                                     \
                                                                                                   \
		EMIT_WITH_TEXT(NAME, type, in_any_context(), LKET_READ_PACKET(event, packet),      \
			       size = put_kernel_text(level, size,                                 \
						      lket_address_of(packet->dev->name), 16));    \
		return 0;                                                                          \
	}

PACKET_PROGRAM("netif_receive_skb", NETDEV_RECEIVE, netdev_receive)

PACKET_PROGRAM("net_dev_queue", NETDEV_TRANSMIT, netdev_transmit)

PROGRAM("tp_btf/cpu_frequency", cpufreq_change)
{
	u32 khz = arguments[0], cpu = arguments[1];

	EMIT(CPUFREQ_CHANGE, cpufreq_change, in_any_context(),
	     LKET_UNPACKED(event->target_cpu) = cpu, LKET_UNPACKED(event->khz) = khz);
	return 0;
}
