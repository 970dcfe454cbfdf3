/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/trace.h"

#include <inttypes.h>
#include <stdio.h>

#include "reader/follow.h"

#define GAP_REPORTS 10
#define MAX_MISSING 256

/* The records of group 1 have fixed layouts, so their fields are taken by position. */
static const struct {
	uint16_t id;
	const char *name;
	struct field_lists lists;
} control_types[] = {
#define CONTROL_TYPE(id, name, group, types, names, hints, summary)                                \
	{ id, name, { types, names, hints } },
	LKET_CONTROL_EVENTS(CONTROL_TYPE)
};

static void add_type(struct trace *trace, uint16_t id, const char *name, struct field_lists lists)
{
	struct error error = { 0 };
	struct event_type *type;

	if (trace->types.count == ARRAY_SIZE(control_types) + MAX_DESCRIBED_TYPES) {
		error_set(&trace->error, "the trace describes more than %d event types",
			  MAX_DESCRIBED_TYPES);
	} else if (!(type = event_type_create(id, name, lists, &error))) {
		warn(&trace->warnings, "the description of %s is unusable: %s", name, error.text);
	} else {
		type->index = trace->types.count;
		trace->by_id[id] = type;
		vector_push(&trace->types, type);
	}
}

void trace_destroy(struct trace *trace)
{
	lookahead_destroy(trace->lookahead);
	trace->tasks.on_forget = NULL;
	tasks_forget_all(&trace->tasks);
	objects_free(&trace->objects);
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
	free(trace);
}

const struct event_type *trace_type(const struct trace *trace, const char *name)
{
	vector_for_each(type, &trace->types)
		if (!strcmp((*type)->name, name))
			return *type;
	return NULL;
}

/* A STRING field keeps its NUL in the packet. */
static const char *string_of(const struct value *value)
{
	return value->kind == VALUE_TEXT ? value->text : "";
}

static char *copy_of(const struct value *value)
{
	return value->kind ? xstrdup(string_of(value)) : NULL;
}

static void absorb_description(struct trace *trace, uint16_t kind, const struct value *values)
{
	uint16_t id = (uint16_t)values[0].number;
	struct event_type *type = trace->by_id[id];
	struct field_lists lists = { string_of(&values[2]), string_of(&values[3]),
				     string_of(&values[4]) };
	struct error error = { 0 };

	if (LKET_ID_GROUP(id) <= LKET_ID_GROUP(LKET_ID_DESCRIBE))
		return;
	/* Descriptions are repeated. The first stands, and a type is fixed once it is in use. */
	if (kind == LKET_ID_DESCRIBE && !type)
		add_type(trace, id, string_of(&values[1]), lists);
	else if (kind == LKET_ID_EXTEND && type && !type->extended && !type->count &&
		 !event_type_extend(type, lists, &error))
		warn(&trace->warnings, "the fields added to %s are unusable: %s", type->name,
		     error.text);
}

static void absorb_header(struct trace *trace, const struct value *values)
{
	if (trace->has_header)
		return;
	trace->has_header = true;
	trace->started = values[0].number;
	trace->realtime_offset = (int64_t)values[1].number;
	trace->cpus = (uint32_t)values[2].number;
	trace->target = (uint32_t)values[3].number;
	trace->recorder = copy_of(&values[4]);
	trace->host = copy_of(&values[5]);
	trace->kernel = copy_of(&values[6]);
	trace->machine = copy_of(&values[7]);
	trace->has_realtime = trace->realtime_offset != INT64_MIN;
	trace->is_original = !strncmp(string_of(&values[4]), "original", 8);
}

static void absorb_device(struct trace *trace, const struct value *values)
{
	struct value name = values[4];
	uint32_t partition = (uint32_t)values[3].number;
	char spelled[LKET_MAX_NAME + 16];

	if (name.size) {
		size_t size = MIN(name.size, LKET_MAX_NAME);
		bool ends_in_digit = name.text[size - 1] >= '0' && name.text[size - 1] <= '9';

		memcpy(spelled, name.text, size);
		if (partition)
			size += (size_t)sprintf(spelled + size, "%s%" PRIu32,
						ends_in_digit ? "p" : "", partition);
		name = text_value(spelled, size);
	}
	objects_name_device(&trace->objects,
			    (struct device){ .number = (uint32_t)values[0].number,
					     .disk = (uint32_t)values[1].number,
					     .depth = (uint32_t)values[2].number,
					     .name = text_create(name),
					     .scheduler = text_create(values[5]) });
}

static void absorb_missing(struct trace *trace, const struct value *values)
{
	vector_for_each(missing, &trace->missing)
		if (!strcmp(missing->name, string_of(&values[0])))
			return;
	if (trace->missing.count < MAX_MISSING)
		vector_push(&trace->missing,
			    (struct missing_event){ xstrdup(string_of(&values[0])),
						    xstrdup(string_of(&values[1])) });
}

static void absorb_dirtier(struct trace *trace, const struct value *values)
{
	struct task task = { .is = { .tid = (uint32_t)values[1].number,
				     .pid = (uint32_t)values[2].number,
				     .ppid = (uint32_t)values[3].number,
				     .has_tid = true,
				     .known = values[4].kind } };

	task_rename(&task, values[4]);
	objects_note_dirtier(&trace->objects, values[0].number, &task.is);
}

static void absorb(struct trace *trace, uint16_t id, const struct value *values)
{
	switch (id) {
	case LKET_ID_DESCRIBE:
	case LKET_ID_EXTEND:
		absorb_description(trace, id, values);
		break;
	case LKET_ID_BEGIN:
		absorb_header(trace, values);
		break;
	case LKET_ID_TASK:
		tasks_name(&trace->tasks, (uint32_t)values[0].number, (uint32_t)values[1].number,
			   (uint32_t)values[2].number, values[3].number, values[4]);
		break;
	case LKET_ID_DEVICE:
		absorb_device(trace, values);
		break;
	case LKET_ID_FILE:
		objects_name_file(&trace->objects,
				  (struct file){ .id = values[0].number,
						 .device = (uint32_t)values[1].number,
						 .inode = values[2].number,
						 .type = (uint8_t)values[3].number,
						 .path = text_create(values[4]),
						 .file_system = (uint32_t)values[5].number,
						 .special_device = (uint32_t)values[6].number });
		break;
	case LKET_ID_SOCKET:
		objects_name_socket(
			&trace->objects, values[0].number,
			(struct socket_ends){ true, (uint8_t)values[2].number, values[1].number,
					      (uint16_t)values[3].number,
					      (uint16_t)values[4].number, text_create(values[5]) });
		break;
	case LKET_ID_MEMBERSHIP:
		tasks_get(&trace->tasks, (uint32_t)values[0].number, LKET_NO_CPU)->is.cgroup =
			map_get(&trace->objects.cgroups, values[1].number);
		break;
	case LKET_ID_ALIAS:
		objects_name_alias(&trace->objects, (uint32_t)values[0].number, values[1]);
		break;
	case LKET_ID_TRIGGER:
		trace->trigger = (struct dump_trigger){ true, (uint8_t)values[1].number,
							(uint32_t)values[2].number,
							values[3].number, values[4].number };
		break;
	case LKET_ID_STACK:
		objects_name_stack(&trace->objects, values[0].number, values[1]);
		break;
	case LKET_ID_CGROUP:
		objects_name_cgroup(&trace->objects, values[0].number, values[1]);
		break;
	case LKET_ID_BINARY:
		code_name_binary(&trace->code, (uint32_t)values[0].number, values[3], values[4]);
		break;
	case LKET_ID_DIRTIER:
		absorb_dirtier(trace, values);
		break;
	case LKET_ID_MISSING:
		absorb_missing(trace, values);
		break;
	default:
		break;
	}
}

/* Between two headers lies one whole copy of the descriptions. */
static bool preview(void *context, const struct lket_record *record)
{
	struct trace *trace = context;
	uint16_t id = (uint16_t)record->stamp;
	struct value values[MAX_VALUES];

	if (id == LKET_ID_BEGIN && trace->has_header)
		return false;
	if (id != LKET_ID_BEGIN && id != LKET_ID_DESCRIBE && id != LKET_ID_EXTEND)
		return true;
	AUTO_FREE struct lket_record *copy =
		memcpy(xcalloc(1, record->total_size + 8u), record, record->total_size);

	if (event_type_decode(trace->by_id[id], copy, values) != UNDECODABLE)
		absorb(trace, id, values);
	return true;
}

/* In a database, a later part that is loaded by itself must not take the place of the others. */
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
	for (size_t i = 0; i < ARRAY_SIZE(control_types); i++)
		add_type(trace, control_types[i].id, control_types[i].name, control_types[i].lists);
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
	/* One with no count only says what this reading lacks, and is no part of the recording. */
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
			 id == LKET_ID_OMITTED || id == LKET_ID_PAUSED;
	if (event->is_note) {
		event->task = &trace->tasks.no_task;
		follow_choice(&trace->choices, trace->by_id, &trace->tasks, event);
	} else {
		trace->naming++;
		absorb(trace, id, event->values);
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
		lookahead_fix_type(trace->lookahead, type);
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
		code_forget_some(&trace->code);
	event->loss = NULL;
	event->is_note = false;
	event->undecoded = event->values[NO_FIELD] = NULL_VALUE;
	while (!error_is_set(&trace->error) && (next = lookahead_next(trace->lookahead))) {
		event->ts = next->time;
		event->cpu = next->cpu;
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
	       !objects->unnamed_stacks && !objects->unnamed_cgroups && !objects->unnamed_devices &&
	       !trace->code.unnamed_binaries && !trace->undescribed && !trace->undecodable &&
	       !error_is_set(&trace->error);
}
