/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tracks which of the packets that were sent staprun has written out.
 *
 * staprun has a thread for each CPU's buffer. The threads take turns in the order of sending, but
 * wait at most 2 seconds for one that gets no CPU time. That thread's packets then come out after
 * later ones. So the horizon may pass a packet only once it is known to be out.
 */
#ifndef LKET_MODULE_DELIVERY_H
#define LKET_MODULE_DELIVERY_H

#include "module/stream.h"

/* How many sub-buffers each CPU had begun at the last call of lket_mark_packets(). */
static DEFINE_PER_CPU(size_t, lket_marked_subbuffers);

static struct rchan_buf *lket_buffer_of(int cpu)
{
	return per_cpu(lket_cpu_stream, cpu)
		       ? _stp_get_rchan_subbuf(_stp_relay_data.rchan->buf, cpu)
		       : NULL;
}

/* A switch counts the sub-buffer before it clears the offset, so this is never too low. */
static size_t lket_subbuffers_begun(struct rchan_buf *buffer)
{
	bool is_filling = smp_load_acquire(&buffer->offset);

	return READ_ONCE(buffer->subbufs_produced) + is_filling;
}

static void lket_mark_packets(void)
{
	struct rchan_buf *buffer;
	int cpu;

	for_each_online_cpu(cpu)
		if ((buffer = lket_buffer_of(cpu)))
			per_cpu(lket_marked_subbuffers, cpu) = lket_subbuffers_begun(buffer);
}

/* A thread has passed a packet on once it reads a later one, or waits for one. */
static bool lket_marked_packets_are_out(void)
{
	struct rchan_buf *buffer;
	int cpu;

	for_each_online_cpu(cpu) {
		if (!(buffer = lket_buffer_of(cpu)))
			continue;
		size_t begun = lket_subbuffers_begun(buffer);
		size_t consumed = smp_load_acquire(&buffer->subbufs_consumed);

		if (consumed <= per_cpu(lket_marked_subbuffers, cpu) &&
		    (consumed < begun || !waitqueue_active(&buffer->read_wait)))
			return false;
	}
	return true;
}

static size_t lket_unread(void)
{
	struct rchan_buf *buffer;
	size_t unread = 0;
	int cpu;

	for_each_online_cpu(cpu)
		if ((buffer = lket_buffer_of(cpu))) {
			size_t consumed = smp_load_acquire(&buffer->subbufs_consumed);

			unread += lket_subbuffers_begun(buffer) - consumed;
		}
	return unread;
}

/* staprun stops reading the moment the module is done, whatever is left. So wait for it. */
static bool lket_wait_for_reader(void)
{
	unsigned long deadline = jiffies + 5 * HZ;
	size_t least = SIZE_MAX;

	for (lket_mark_packets(); !lket_marked_packets_are_out(); msleep(2)) {
		size_t unread = lket_unread();

		if (unread < least) {
			least = unread;
			deadline = jiffies + 5 * HZ;
		}
		if (!atomic_read(&_stp_ctl_attached) || time_after(jiffies, deadline))
			return !unread;
	}
	return true;
}

#endif
