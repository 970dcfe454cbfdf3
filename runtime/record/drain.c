/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/drain.h"

#include <stdlib.h>
#include <unistd.h>

#include "record/misses.h"
#include "record/preamble.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define SWAP(place, expected, value)                                                               \
	__atomic_compare_exchange_n(&(place), expected, value, false, __ATOMIC_SEQ_CST,            \
				    __ATOMIC_ACQUIRE)

#define EPOCH_BITS (3 * RING_EPOCH)
#define LOSS_BITS (RING_EPOCH - 1)
#define COMMIT_POLLS 2000
#define FINISH_TRIES 2000
#define LAST_SLICES_SIZE 8192

/* Records have 48 bits of time, so a limit that all pass must not be too far from any. */
#define FAR_AHEAD_NS (LKET_TIME_MASK / 4)

struct cpu_reader {
	struct ring *ring;
	struct stream *stream;
	uint32_t position;
	uint32_t end;		 /* of what can be read, as last seen */
	uint64_t complete_until; /* no record before this time is still to come, as last seen */
	bool is_closed;
	uint64_t last_loss; /* events that the ring had lost when it was closed for good */
	uint64_t abandoned;
};

static uint64_t limit_from(const struct drain *drain, uint32_t position)
{
	return (position + drain->ring_size) << RING_POSITION_SHIFT;
}

void drain_prepare(struct drain *drain, struct programs *programs, uint64_t ring_size)
{
	*drain = (struct drain){ .programs = programs,
				 .ring_size = ring_size,
				 .readers = xcalloc(programs->cpus, sizeof(*drain->readers)) };
	for (uint32_t cpu = 0; cpu < programs->cpus; cpu++) {
		drain->readers[cpu].ring = programs_ring(programs, cpu);
		drain->readers[cpu].ring->state = RING_CLOSED;
		drain->readers[cpu].ring->limit = limit_from(drain, 0);
	}
}

static uint32_t position_of(uint64_t state)
{
	return (uint32_t)(state >> RING_POSITION_SHIFT);
}

/* Makes a writer that has read the clock, but not yet reserved its record, read it again. */
static void change_epoch(struct ring *ring)
{
	__u64 state = LOAD(ring->state), next;

	do
		next = (state & ~EPOCH_BITS) | ((state + RING_EPOCH) & EPOCH_BITS);
	while (!SWAP(ring->state, &state, next));
}

/* Waits a little for a moment at which no record is half written. */
static bool find_committed_state(struct ring *ring, uint64_t *state)
{
	for (int look = 0; look < COMMIT_POLLS; look++) {
		uint32_t committed = 0;

		for (int writer = 0; writer < WRITERS; writer++)
			committed += LOAD(ring->committed[writer]);
		*state = LOAD(ring->state);
		if (position_of(*state) == (committed & RING_POSITION_MASK))
			return true;
	}
	return false;
}

static const struct lket_record *record_at(const struct drain *drain,
					   const struct cpu_reader *reader, uint32_t position)
{
	return (const void *)(reader->ring->data + (position & (drain->ring_size - 1)));
}

static void look_for_binaries(void *context)
{
	struct drain *drain = context;

	for (uint32_t cpu = 0; cpu < drain->programs->cpus; cpu++) {
		struct cpu_reader *reader = &drain->readers[cpu];
		uint64_t state;
		uint32_t end = find_committed_state(reader->ring, &state) ? position_of(state)
									  : reader->end;

		for (uint32_t at = reader->position; at != end;) {
			const struct lket_record *record = record_at(drain, reader, at);

			if ((uint16_t)record->stamp == LKET_ID_BINARY)
				traced_files_load(&drain->stacks.files, (const void *)record);
			at = (at + record->total_size) & RING_POSITION_MASK;
		}
	}
}

void drain_start(struct drain *drain, struct sink *sink)
{
	drain->sink = sink;
	drain->stacks.programs = drain->stacks.files.programs = drain->programs;
	drain->stacks.look_ahead = look_for_binaries;
	drain->stacks.context = drain;
	vector_for_each(hook, &drain->programs->hooks)
		hook_new_misses(hook);
	drain->misses_checked = sink->horizon;
	for (uint32_t cpu = 0; cpu < drain->programs->cpus; cpu++) {
		drain->readers[cpu].stream = &sink->streams[cpu];
		drain->readers[cpu].abandoned = LOAD(drain->readers[cpu].ring->abandoned);
		STORE(drain->readers[cpu].ring->state, RING_EPOCH);
	}
}

void drain_free(struct drain *drain)
{
	call_stacks_free(&drain->stacks);
	free(drain->readers);
	free(drain->new_devices.items);
}

static void release(struct drain *drain, struct cpu_reader *reader)
{
	sink_flush(drain->sink);
	STORE(reader->ring->limit, limit_from(drain, reader->position));
}

/* The slow path of scan_records(), for a record that is out of order or a control record. */
static void handle_unusual_record(struct drain *drain, struct lket_record *record,
				  uint64_t latest_stamp, uint64_t floor)
{
	/*
	 * The epoch has two bits, so a writer that stalls through four changes can still commit an
	 * old time. Times have only 48 bits, and that one would be read as far in the future. Give
	 * it the time of the record before.
	 */
	if ((int64_t)((record->stamp | UINT16_MAX) - latest_stamp) < 0)
		record->stamp = (latest_stamp & ~(uint64_t)UINT16_MAX) | (uint16_t)record->stamp;
	if (LKET_ID_GROUP(record->stamp) == LKET_ID_GROUP(LKET_ID_DESCRIBE)) {
		uint64_t time = lket_record_time(record, floor);

		drain->sink->events--;
		if ((uint16_t)record->stamp == LKET_ID_BINARY)
			traced_files_fill_build_id(&drain->stacks.files, (void *)record);
		if ((uint16_t)record->stamp == LKET_ID_THREAD_STACK)
			call_stacks_resolve(&drain->stacks, (void *)record, time);
		if ((uint16_t)record->stamp == LKET_ID_SAMPLE)
			call_stacks_resolve_sample(&drain->stacks, (void *)record, time);
		if ((uint16_t)record->stamp == LKET_ID_DEVICE)
			vector_push(&drain->new_devices, ((struct lket_device *)record)->device);
	}
}

/*
 * Returns the size of the records that begin within `limit` and are older than `until`. Sets
 * `*time` to the last one's.
 */
static size_t scan_records(struct drain *drain, __u8 *payload, size_t limit, uint64_t until,
			   uint64_t *time)
{
	uint64_t stamp = *time << 16, count = 0;
	__u8 *at = payload;

	for (__u8 *end = payload + limit; at < end; count++) {
		struct lket_record *record = (void *)at;

		/* Another CPU has written them, and each size leads to the next record. */
		__builtin_prefetch(at + 16 * CACHE_LINE);
		if ((int64_t)(record->stamp - (until << 16)) >= 0)
			break;
		if (__builtin_expect((int64_t)(record->stamp - stamp) < 0 ||
					     (uint8_t)record->stamp ==
						     LKET_ID_GROUP(LKET_ID_DESCRIBE),
				     0))
			handle_unusual_record(drain, record, stamp, *time);
		stamp = record->stamp;
		at += record->total_size;
	}
	drain->sink->events += count;
	*time = lket_record_time(&(struct lket_record){ .stamp = stamp }, *time);
	return (size_t)(at - payload);
}

/* Writes the records that are older than `until`, straight from the ring. */
static void write_records(struct drain *drain, struct cpu_reader *reader, uint64_t until)
{
	uint32_t end = reader->end;

	while (reader->position != end && reader->stream->floor < until) {
		size_t offset = reader->position & (drain->ring_size - 1);
		size_t limit = MIN((end - reader->position) & RING_POSITION_MASK,
				   MIN(drain->ring_size - offset, PACKET_PAYLOAD));
		__u8 *payload = reader->ring->data + offset;
		uint64_t latest = reader->stream->floor;
		size_t size = scan_records(drain, payload, limit, until, &latest);

		if (!size)
			break;
		bool is_full = sink_add_packet(drain->sink, reader->stream, payload, size);

		reader->stream->floor = latest;
		reader->position = (reader->position + size) & RING_POSITION_MASK;
		if (is_full)
			release(drain, reader);
	}
	release(drain, reader);
}

static void write_loss(struct drain *drain, struct cpu_reader *reader, uint64_t count,
		       uint64_t until)
{
	struct lket_loss loss;

	fill_loss(&loss, LKET_LOSS_REASON_BUFFER_FULL, count, reader->stream->floor, until, 0);
	reader->stream->dropped += count;
	drain->sink->lost += count;
	sink_add_packet(drain->sink, reader->stream, &loss, sizeof(loss));
	sink_flush(drain->sink);
}

/*
 * Reopens a ring that is closed and empty, and records what it lost. Any new loss makes the swap
 * fail, so none can be later than the time that is recorded.
 */
static void reopen(struct drain *drain, struct cpu_reader *reader)
{
	__u64 state = LOAD(reader->ring->state), now;

	do
		now = kernel_now();
	while (!SWAP(reader->ring->state, &state, state & ~LOSS_BITS));
	if ((state & LOSS_BITS) / RING_ONE_LOST)
		write_loss(drain, reader, (state & LOSS_BITS) / RING_ONE_LOST, now);
}

/* Notes how far the ring can be read. Returns a time before which no more records can come. */
static uint64_t look_at_ring(struct cpu_reader *reader, uint64_t now)
{
	uint64_t state;

	change_epoch(reader->ring);
	bool is_committed = find_committed_state(reader->ring, &state);

	reader->end = is_committed ? position_of(state) : reader->position;
	reader->is_closed = is_committed && state & RING_CLOSED;
	return is_committed ? now : reader->stream->floor;
}

/*
 * Writes new user stacks and device aliases. The recorder's own stream is still at the horizon, so
 * in time order these come before the records that refer to them.
 */
static void write_names(struct drain *drain)
{
	bool has_any = call_stacks_write(&drain->stacks, drain->sink) || drain->new_devices.count;

	vector_for_each(device, &drain->new_devices)
		write_alias(drain->sink, *device);
	if (has_any && drain->sink->own_used)
		sink_send_own(drain->sink);
	drain->new_devices.count = 0;
}

/* Writes all records that are older than `time`. A slice leaves the newer ones in the ring. */
static void drain_ring(struct drain *drain, struct cpu_reader *reader, uint64_t time, bool is_slice)
{
	write_records(drain, reader, is_slice ? time : reader->stream->floor + FAR_AHEAD_NS);
	write_names(drain);
	if (reader->position == reader->end) {
		if (reader->is_closed)
			reopen(drain, reader);
		if (reader->last_loss)
			write_loss(drain, reader, reader->last_loss, drain->misses_checked);
		reader->is_closed = false;
		reader->last_loss = 0;
	}
	reader->stream->floor = MAX(reader->stream->floor, time);
}

static size_t bytes_waiting(const struct drain *drain)
{
	size_t waiting = 0;

	for (uint32_t cpu = 0; cpu < drain->programs->cpus; cpu++)
		waiting += (drain->readers[cpu].end - drain->readers[cpu].position) &
			   RING_POSITION_MASK;
	return waiting;
}

/* Returns `time`, or an earlier one if the older records are more than about `max_bytes`. */
static uint64_t find_slice_end(const struct drain *drain, const struct cpu_reader *reader,
			       size_t max_bytes, uint64_t time)
{
	uint64_t floor = reader->stream->floor;

	for (uint32_t at = reader->position, passed = 0; at != reader->end;) {
		const struct lket_record *record = record_at(drain, reader, at);
		int64_t after_floor = (int64_t)(record->stamp - (floor << 16)) >> 16;
		uint64_t own_time = floor + (uint64_t)MAX(after_floor, 0);

		if (own_time >= time)
			break;
		if (passed >= max_bytes)
			return own_time + 1;
		passed += record->total_size;
		at = (at + record->total_size) & RING_POSITION_MASK;
	}
	return time;
}

/*
 * All CPUs advance to the same time in each slice, so a file can end or begin after any slice and
 * be complete up to that time.
 */
static void drain_in_slices(struct drain *drain, uint64_t reach)
{
	struct cpu_reader *first = drain->readers, *end = first + drain->programs->cpus;
	struct sink *sink = drain->sink;

	while (sink->horizon < reach &&
	       !(drain->is_disk_full = !trace_file_space_left(&sink->file))) {
		size_t size = drain->slice_size ?: LAST_SLICES_SIZE;
		uint64_t until = reach;

		/* Mostly all fits in one slice, and the records then need no walk to find its end.
		 */
		if (bytes_waiting(drain) > size * drain->programs->cpus)
			for (struct cpu_reader *reader = first; reader < end; reader++)
				until = find_slice_end(drain, reader, size, until);
		until = MAX(until, sink->horizon + 1);
		for (struct cpu_reader *reader = first; reader < end; reader++)
			drain_ring(drain, reader, until, true);
		sink->horizon = sink->own.floor = until;
		if (drain->after_slice)
			drain->after_slice(drain->context);
	}
}

/* Slices are also used if what waits may not fit on the disk, so that the trace can end cleanly. */
static bool needs_slices(const struct drain *drain)
{
	return drain->slice_size ||
	       bytes_waiting(drain) >= trace_file_space_left(&drain->sink->file);
}

/* Records skipped events. Their times are unknown, so the loss begins at the previous check. */
static void write_skips(struct drain *drain, uint64_t count, uint16_t event)
{
	struct sink *sink = drain->sink;

	if (!count)
		return;
	struct lket_loss *loss =
		sink_record(sink, LKET_ID_LOSS, sizeof(*loss), drain->misses_checked);

	fill_loss(loss, LKET_LOSS_REASON_SKIPPED, count, sink->own_latest, kernel_now(), event);
	sink->own.dropped += count;
	sink->lost += count;
	drain->skipped += count;
}

void drain_note_unattached(struct drain *drain, uint16_t event, uint64_t since)
{
	struct sink *sink = drain->sink;
	struct lket_loss *loss = sink_record(sink, LKET_ID_LOSS, sizeof(*loss), since);

	fill_loss(loss, LKET_LOSS_REASON_UNATTACHED, 0, sink->own_latest, kernel_now(), event);
	loss->present &= ~LKET_LOSS_HAS_COUNT;
	sink_send_own(sink);
}

static void count_skips_of(struct drain *drain, struct programs *programs)
{
	vector_for_each(hook, &programs->hooks)
		write_skips(drain, hook_new_misses(hook), hook->event ? hook->event->id : 0);
}

static void count_skips(struct drain *drain, uint64_t now)
{
	count_skips_of(drain, drain->programs);
	vector_for_each(later, &drain->programs->later)
		count_skips_of(drain, *later);
	for (uint32_t cpu = 0; cpu < drain->programs->cpus; cpu++) {
		struct cpu_reader *reader = &drain->readers[cpu];
		uint64_t abandoned = LOAD(reader->ring->abandoned);

		write_skips(drain, abandoned - reader->abandoned, 0);
		reader->abandoned = abandoned;
	}
	if (drain->sink->own_used)
		sink_send_own(drain->sink);
	drain->misses_checked = now;
}

static void announce_horizon(struct drain *drain)
{
	struct sink *sink = drain->sink;

	if (sink->bytes == drain->bytes_announced)
		return;
	sink_send_own(sink);
	/* If a record is newer than this horizon, the next tick has to announce another. */
	drain->bytes_announced = sink->bytes;
	for (uint32_t cpu = 0; cpu < sink->cpus; cpu++)
		if (sink->streams[cpu].floor > sink->horizon)
			drain->bytes_announced = 0;
	trace_file_flush(&sink->file, &sink->error);
}

void drain_rings(struct drain *drain, bool is_tick)
{
	struct sink *sink = drain->sink;
	uint64_t now = kernel_now(), reach = now;

	if (drain->is_disk_full)
		return;
	drain->samples_seen = LOAD(drain->programs->tables->samples_begun);
	for (uint32_t cpu = 0; cpu < sink->cpus; cpu++) {
		drain->readers[cpu].complete_until = look_at_ring(&drain->readers[cpu], now);
		reach = MIN(reach, drain->readers[cpu].complete_until);
	}
	bool in_slices = needs_slices(drain);

	for (struct cpu_reader *it = drain->readers; !in_slices && it < drain->readers + sink->cpus;
	     it++)
		drain_ring(drain, it, it->complete_until, false);

	if (is_tick || in_slices)
		count_skips(drain, now);
	if (in_slices)
		drain_in_slices(drain, reach);
	if (is_tick && !drain->is_disk_full) {
		sink->horizon = sink->own.floor = MAX(sink->horizon, reach);
		announce_horizon(drain);
		call_stacks_tidy(&drain->stacks, now);
	}
}

bool drain_is_due(const struct drain *drain)
{
	for (uint32_t cpu = 0; cpu < drain->programs->cpus; cpu++) {
		const struct cpu_reader *reader = &drain->readers[cpu];
		uint32_t filled = position_of(LOAD(reader->ring->state)) - reader->position;

		if ((filled & RING_POSITION_MASK) > drain->ring_size / 4)
			return true;
	}
	return LOAD(drain->programs->tables->samples_begun) - drain->samples_seen > SAMPLES / 4;
}

uint64_t drain_finish(struct drain *drain)
{
	struct sink *sink = drain->sink;
	AUTO_FREE uint64_t *last_states = xcalloc(sink->cpus, sizeof(*last_states));
	uint64_t state;

	for (uint32_t cpu = 0; cpu < sink->cpus; cpu++)
		last_states[cpu] = __atomic_fetch_or(&drain->readers[cpu].ring->state, RING_CLOSED,
						     __ATOMIC_SEQ_CST);
	uint64_t now = kernel_now();

	if (drain->is_disk_full)
		return sink->horizon;
	count_skips(drain, now);
	for (uint32_t cpu = 0; cpu < sink->cpus; cpu++) {
		struct cpu_reader *reader = &drain->readers[cpu];

		for (int try = 0; !find_committed_state(reader->ring, &state); try++) {
			if (try == FINISH_TRIES) {
				error_set(&sink->error, "CPU %u never finished a record", cpu);
				return now;
			}
			usleep(1000);
		}
		reader->end = position_of(state);
		reader->is_closed = false;
		reader->last_loss = (last_states[cpu] & LOSS_BITS) / RING_ONE_LOST;
	}
	if (needs_slices(drain))
		drain_in_slices(drain, now);
	if (drain->is_disk_full)
		return sink->horizon;
	for (uint32_t cpu = 0; cpu < sink->cpus; cpu++)
		drain_ring(drain, &drain->readers[cpu], now, false);
	call_stacks_finish(&drain->stacks);
	write_names(drain);
	return now;
}
