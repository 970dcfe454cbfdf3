/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known of a trace, as of the event that was last read. */
#ifndef LKET_TRACE_TABLES_H
#define LKET_TRACE_TABLES_H

#include "reader/call_stacks.h"
#include "reader/choices.h"
#include "reader/coverage.h"
#include "reader/event.h"
#include "reader/lookahead.h"
#include "reader/objects.h"

#define MAX_DESCRIBED_TYPES 4096

/* Including the control types, which are one group. */
#define MAX_EVENT_TYPES (MAX_DESCRIBED_TYPES + 256)

/* An event that the recorder was asked for and the kernel does not offer. */
struct missing_event {
	char *name, *reason;
};

/* What set off a flight dump. */
struct dump_trigger {
	bool is_known;
	uint8_t kind; /* enum lket_trigger_kind */
	uint32_t tid;
	uint64_t since, until; /* of the slow operation; the latter is 0 if it had not ended */
};

/* Why the recording stopped. It is zeroed if the trace does not say. */
struct stop {
	uint8_t reason;	    /* enum lket_stop_reason */
	bool command_runs;  /* the traced command had not ended */
	uint32_t survivors; /* the processes that it left running, if it had */
	uint32_t pid;	    /* of the oldest of those */
	struct text *comm;
	uint64_t time; /* of the first such record */
};

struct trace {
	uint64_t id; /* a part of a recording that lacks its start has one of its own */
	const struct outline *outline;
	uint64_t started, latest;
	uint64_t cut_at; /* from when events may be missing at its end, or 0 */
	bool has_header, has_realtime;
	bool is_original; /* its events only share their names with ours */
	int64_t realtime_offset;
	uint32_t cpus, target; /* 0 if unknown, and for all */
	char *recorder, *host, *kernel, *machine;
	struct dump_trigger trigger;
	struct stop stop;
	struct choices choices;
	uint64_t stacks_from;	    /* operations this slow have user stacks; 0 if none do */
	uint64_t checkpoints_every; /* 0 unless it was recorded to be followed live */

	VECTOR(struct event_type *) types;
	VECTOR(struct missing_event) missing;
	struct tasks tasks;
	struct objects objects;
	struct code code;
	struct call_stacks call_stacks;

	uint64_t missed_stacks; /* that the recorder could not take */

	uint64_t naming; /* incremented whenever a name may have changed, to invalidate caches */
	uint64_t events;
	uint64_t dropped, skipped; /* by the recorder */
	struct coverage coverage;
	uint64_t repeated_events, repeated_losses; /* of those, the ones that were repeats */
	uint64_t missing_packets, gaps;
	struct period gap_time; /* from the first of those to the end of the last */
	bool has_holes;		/* it has a loss whose reason is damage */
	uint64_t undescribed, undecodable;
	uint16_t first_undescribed;

	struct lookahead *lookahead;
	struct event_type *by_id[1 << 16];
	struct loss loss;
	uint64_t calls_lost_until; /* calls that were entered before may have returned unseen */
	string_list warnings;
	struct error error;
};

#endif
