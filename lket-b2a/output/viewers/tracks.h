/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tracks of a Perfetto trace, and the slices, instants and counters on them. */
#ifndef LKET_TRACKS_H
#define LKET_TRACKS_H

#include "output/viewers/protobuf.h"
#include "output/writer.h"

enum track_event_type {
	SLICE_BEGIN = 1,
	SLICE_END,
	INSTANT,
	COUNTER,
};

struct tracks {
	struct writer writer;
	struct buffer packet;
	size_t packet_begun, message_begun;
	struct map known;     /* by what they show */
	struct map processes; /* their leaders as last seen, by pid */
	uint64_t count, packets;
};

/* Writes the processes, since the viewer keeps the first name that one is given. Then frees all. */
void tracks_finish(struct tracks *tracks);

/* A packet holds one message, in the TracePacket field `field`. `ts` may be 0 for none. */
struct buffer *tracks_begin_packet(struct tracks *tracks, unsigned field, uint64_t ts);
void tracks_end_packet(struct tracks *tracks);

/* These describe a track when it is first used, and return its uuid. `parent` may be 0. */
uint64_t track_of_thread(struct tracks *tracks, const struct identity *task);
uint64_t track_named(struct tracks *tracks, uint64_t parent, struct value name);
uint64_t track_counter(struct tracks *tracks, uint64_t parent, const char *name);

/*
 * A child of `parent` that is free from `start` on, since slices on one track must not overlap.
 * Callers come in the order of `end`.
 */
uint64_t track_lane(struct tracks *tracks, uint64_t parent, const char *name, uint64_t start,
		    uint64_t end);

/* Begins a packet, to which the next three add. */
void track_event(struct tracks *tracks, enum track_event_type type, uint64_t track, uint64_t ts,
		 struct value name);
void track_annotate(struct tracks *tracks, const char *name, struct value value);
void track_flow_out(struct tracks *tracks, uint64_t flow);
void track_flow_in(struct tracks *tracks, uint64_t flow);

/* Whole packets. */
void track_end_slice(struct tracks *tracks, uint64_t track, uint64_t ts);
void track_count(struct tracks *tracks, uint64_t track, uint64_t ts, uint64_t count);

#endif
