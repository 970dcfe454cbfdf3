/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/trace.h"

#include <inttypes.h>
#include <stdio.h>

#include "reader/follow.h"
#include "reader/metadata.h"

#define GAP_REPORTS 10

void trace_destroy(struct trace *trace)
{
	lookahead_destroy(trace->lookahead);
	trace->tasks.on_forget = NULL;
	tasks_forget_all(&trace->tasks);
	objects_free(&trace->objects);
	call_stacks_free(&trace->call_stacks);
	code_free(&trace->code);
	vector_for_each(type, &trace->types)
		event_type_destroy(*type);
	vector_for_each(missing, &trace->missing) {
		free(missing->name);
		free(missing->reason);
	}
	string_list_free(&trace->warnings);
	coverage_free(&trace->coverage);
	free(trace->types.items);
	free(trace->missing.items);
	free(trace->recorder);
	free(trace->host);
	free(trace->kernel);
	free(trace->machine);
	text_release(trace->choices.mark);
	text_release(trace->stop.comm);
	free(trace);
}

const struct event_type *trace_type(const struct trace *trace, const char *name)
{
	vector_for_each(type, &trace->types)
		if (!strcmp((*type)->name, name))
			return *type;
	return NULL;
}

/*
 * Applies the descriptions in a record that is shown ahead of time. Stops at the second header,
 * because a complete copy of them lies between two.
 */
static bool preview(void *context, const struct lket_record *record)
{
	struct trace *trace = context;
	uint16_t id = (uint16_t)record->stamp;
	struct value values[MAX_VALUES];

	if (id == LKET_ID_BEGIN && trace->has_header)
		return false;
	if (id != LKET_ID_BEGIN && id != LKET_ID_DESCRIBE && id != LKET_ID_EXTEND &&
	    id != LKET_ID_OPTIONS)
		return true;
	AUTO_FREE struct lket_record *copy =
		memcpy(xcalloc(1, record->total_size + 8u), record, record->total_size);

	if (event_type_decode(trace->by_id[id], copy, values) != UNDECODABLE)
		metadata_apply(trace, id, values);
	return true;
}

/*
 * A part of a trace that lacks the beginning gets an id of its own. Otherwise, loading it into a
 * database would replace the parts that are already there.
 */
static uint64_t id_of(const struct outline *outline)
{
	const struct lket_packet *first =
		&(outline->beginning ? outline->beginning : outline->earliest)->first;

	if (!outline->beginning)
		return lket_mix(lket_mix(outline->trace, first->cpu), first->sequence) >> 11;
	return first->sequence ? lket_mix(outline->trace, first->sequence) >> 11 : outline->trace;
}

struct trace *trace_create(struct inputs *inputs, const struct outline *outline)
{
	struct trace *trace = NEW(struct trace);

	trace->lookahead = lookahead_create(inputs, outline, &trace->warnings, &trace->error);
	trace->outline = outline;
	trace->id = id_of(outline);
	trace->started = trace->latest = outline->earliest->first.begin;
	metadata_add_control_types(trace);
	merge_find_beginning(lookahead_merge(trace->lookahead), preview, trace);
	return trace;
}

enum {
	LOSS_PRESENT,
	LOSS_REASON,
	LOSS_COUNT,
	LOSS_UNTIL,
	LOSS_EVENT
};

static void note_loss(struct trace *trace, struct event *event, uint64_t since)
{
	const struct value *values = event->values;
	struct loss *loss = &trace->loss;

	*loss = (struct loss){
		.reason = (uint8_t)values[LOSS_REASON].number,
		.cpu = event->cpu,
		.count = values[LOSS_COUNT],
		.since = since,
		.until = values[LOSS_UNTIL].kind ? values[LOSS_UNTIL].number : UINT64_MAX,
		.type = values[LOSS_EVENT].kind ? trace->by_id[values[LOSS_EVENT].number] : NULL,
	};
	if (loss->count.kind)
		*(loss->reason == LKET_LOSS_REASON_SKIPPED ? &trace->skipped : &trace->dropped) +=
			loss->count.number;
	if (!loss->type || LKET_ID_GROUP(loss->type->id) == LKET_ID_GROUP(LKET_ID_SYSCALL_ENTRY))
		trace->calls_lost_until = MAX(trace->calls_lost_until, loss->until);
	trace->has_holes |= loss->reason == LKET_LOSS_REASON_DAMAGED;
	event->loss = loss;
	/* A loss with no count only says what these files lack, so it is never a repeat. */
	event->is_repeat =
		loss->count.kind && !coverage_add(&trace->coverage, event->cpu, event->ts, false);
	trace->repeated_losses += event->is_repeat ? loss->count.number : 0;
}

static void report_gap(struct trace *trace, const struct upcoming *next)
{
	const struct gap *gap = next->gap;
	char stream[32] = "the recorder's own stream";

	if (gap->is_cut) {
		warn(&trace->warnings,
		     "the trace is cut: it has no end, and events from %.6f s on may be missing",
		     trace_seconds(trace, gap->since));
		return;
	}
	trace->missing_packets += gap->packets;
	trace->gap_time = (struct period){ trace->gaps ? trace->gap_time.since : gap->since,
					   MAX(trace->gap_time.until, gap->until) };
	if (next->cpu != LKET_NO_CPU)
		sprintf(stream, "CPU %" PRIu32, next->cpu);
	if (++trace->gaps <= GAP_REPORTS)
		warn(&trace->warnings,
		     "%" PRIu64 " packet%s of %s missing, between %.6f s and %.6f s", gap->packets,
		     PLURAL(gap->packets), stream, trace_seconds(trace, gap->since),
		     trace_seconds(trace, gap->until));
}

static void turn_gap_into_loss(struct trace *trace, const struct upcoming *next,
			       struct event *event)
{
	bool is_cut = next->gap->is_cut;

	report_gap(trace, next);
	if (is_cut)
		trace->cut_at = next->gap->since;
	else
		coverage_break(&trace->coverage, next->cpu);
	event->type = trace->by_id[LKET_ID_LOSS];
	event->task = &trace->tasks.no_task;
	event->context = LKET_IN_UNKNOWN;
	event->values[LOSS_REASON] =
		unsigned_value(is_cut ? LKET_LOSS_REASON_CUT : LKET_LOSS_REASON_DAMAGED);
	event->values[LOSS_UNTIL] = is_cut ? NULL_VALUE : unsigned_value(next->gap->until);
	event->values[LOSS_COUNT] = event->values[LOSS_EVENT] = NULL_VALUE;
	trace->by_id[LKET_ID_LOSS]->count++;
	note_loss(trace, event, next->gap->since);
}

/* Returns whether it is a note. Any other such record only describes or names something. */
static bool read_control(struct trace *trace, uint16_t id, struct event *event)
{
	event->is_note = id == LKET_ID_THREAD_STATE || id == LKET_ID_FUTEX ||
			 id == LKET_ID_SUSPENDED || id == LKET_ID_LOCK || id == LKET_ID_THROTTLED ||
			 id == LKET_ID_OMITTED || id == LKET_ID_PAUSED ||
			 id == LKET_ID_THREAD_STACK || id == LKET_ID_CHECKPOINT ||
			 id == LKET_ID_REFUSAL ||
			 (id >= LKET_ID_ARGUMENTS && id <= LKET_ID_INTERPRETER_LOCK);
	if (event->is_note) {

		event->task = &trace->tasks.no_task;
		follow_choice(&trace->choices, trace->by_id, &trace->tasks, event);
	} else {
		trace->naming++;
		metadata_apply(trace, id, event->values);
		if (id == LKET_ID_STOP && !trace->stop.time)
			trace->stop.time = event->ts;
	}
	return event->is_note;
}

static bool decode(struct trace *trace, struct event_type *type, const struct lket_record *record,
		   struct event *event)
{
	enum decoding decoding = event_type_decode(type, record, event->values);

	if (decoding == UNDECODABLE) {
		trace->undecodable++;
		return false;
	}
	if (!type->count)
		lookahead_freeze_type(trace->lookahead, type);
	if (decoding == DECODED || !type_is_event(type))
		return true;
	type->bare += decoding == DECODED_BARE;
	if (decoding == DECODED_MISMATCHED) {
		type->mismatched++;
		event->undecoded =
			(struct value){ .kind = VALUE_BYTES,
					.size = record->total_size - record->system_size,
					.text = (const char *)record + record->system_size };
	}
	return true;
}

/* Returns whether the record is an event. */
static inline bool read_record(struct trace *trace, const struct upcoming *next,
			       struct event *event)
{
	const struct lket_record *record = next->record;
	uint16_t id = (uint16_t)record->stamp;
	struct event_type *type = trace->by_id[id];

	if (!type) {
		if (LKET_ID_GROUP(id) != LKET_ID_GROUP(LKET_ID_DESCRIBE) && !trace->undescribed++)
			trace->first_undescribed = id;
		return false;
	}
	if (next->values)
		memcpy(event->values, next->values, type->fields.count * sizeof(*next->values));
	else if (!decode(trace, type, record, event))
		return false;
	event->type = type;
	if (!type_is_event(type))
		return read_control(trace, id, event);
	type->count++;
	event->task = tasks_get(&trace->tasks, record->task & LKET_TID_MASK, event->cpu);
	event->context = record->task >> LKET_CONTEXT_SHIFT;
	if (id == LKET_ID_LOSS) {
		event->context = LKET_IN_UNKNOWN;
		note_loss(trace, event, event->ts);
		return true;
	}
	if (id == LKET_ID_MARK)
		follow_choice(&trace->choices, trace->by_id, &trace->tasks, event);
	trace->events++;
	event->is_repeat = !coverage_add(&trace->coverage, event->cpu, event->ts, true);
	if (event->is_repeat) {
		type->repeated++;
		trace->repeated_events++;
	}
	if (LKET_ID_GROUP(id) == LKET_ID_GROUP(LKET_ID_PROCESS_EXIT) && !trace->is_original) {
		trace->naming++;
		follow_process(&trace->tasks, event);
	}
	if (LKET_ID_GROUP(id) == LKET_ID_GROUP(LKET_ID_SYSCALL_ENTRY) && !trace->is_original)
		follow_syscall(&trace->tasks, event, trace->calls_lost_until);
	return true;
}

bool trace_next(struct trace *trace, struct event *event)
{
	const struct upcoming *next;

	if (trace->code.bytes_remembered)
		code_trim_caches(&trace->code);
	event->loss = NULL;
	event->is_note = false;
	event->undecoded = event->values[NO_FIELD] = NULL_VALUE;
	while (!error_is_set(&trace->error) && (next = lookahead_next(trace->lookahead))) {
		event->ts = next->time;
		event->cpu = next->cpu;
		event->prepared = next->prepared;
		trace->latest = MAX(trace->latest, next->time);
		if (!next->record) {
			turn_gap_into_loss(trace, next, event);
			return true;
		}
		if (read_record(trace, next, event))
			return true;
	}
	return false;
}

void trace_stop(struct trace *trace)
{
	lookahead_stop(trace->lookahead);
}

bool trace_is_whole(const struct trace *trace)
{
	const struct merge_totals *totals = trace_totals(trace);
	const struct objects *objects = &trace->objects;

	return totals->ended && !totals->damaged_bytes && !trace->has_holes &&
	       !totals->late_packets && !totals->left_out_packets && !totals->unfinished_inputs &&
	       !objects->unnamed_stacks && !objects->cgroups.unnamed && !objects->unnamed_devices &&
	       !trace->code.unnamed_binaries && !trace->call_stacks.unnamed &&
	       !trace->undescribed && !trace->undecodable && !error_is_set(&trace->error) &&
	       trace->stop.reason != LKET_STOP_REASON_ERROR;
}
