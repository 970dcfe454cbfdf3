/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/metadata.h"

#include <inttypes.h>
#include <stdio.h>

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

void metadata_add_control_types(struct trace *trace)
{
	for (size_t i = 0; i < ARRAY_SIZE(control_types); i++)
		add_type(trace, control_types[i].id, control_types[i].name, control_types[i].lists);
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

static void apply_description(struct trace *trace, uint16_t kind, const struct value *values)
{
	uint16_t id = (uint16_t)values[0].number;
	struct event_type *type = trace->by_id[id];
	struct field_lists lists = { string_of(&values[2]), string_of(&values[3]),
				     string_of(&values[4]) };
	struct error error = { 0 };

	if (LKET_ID_GROUP(id) <= LKET_ID_GROUP(LKET_ID_DESCRIBE))
		return;
	/* Descriptions are repeated. The first one wins, and a type in use cannot be extended. */
	if (kind == LKET_ID_DESCRIBE && !type)
		add_type(trace, id, string_of(&values[1]), lists);
	else if (kind == LKET_ID_EXTEND && type && !type->extended && !type->count &&
		 !event_type_extend(type, lists, &error))
		warn(&trace->warnings, "the fields added to %s are unusable: %s", type->name,
		     error.text);
}

static void apply_header(struct trace *trace, const struct value *values)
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

static void apply_device(struct trace *trace, const struct value *values)
{
	struct value name = values[4];
	uint32_t partition = (uint32_t)values[3].number;
	char full_name[LKET_MAX_NAME + 16];

	if (name.size) {
		size_t size = MIN(name.size, LKET_MAX_NAME);
		bool ends_in_digit = name.text[size - 1] >= '0' && name.text[size - 1] <= '9';

		memcpy(full_name, name.text, size);
		if (partition)
			size += (size_t)sprintf(full_name + size, "%s%" PRIu32,
						ends_in_digit ? "p" : "", partition);
		name = text_value(full_name, size);
	}
	objects_name_device(&trace->objects,
			    (struct device){ .number = (uint32_t)values[0].number,
					     .disk = (uint32_t)values[1].number,
					     .depth = (uint32_t)values[2].number,
					     .name = text_create(name),
					     .scheduler = text_create(values[5]) });
}

static void apply_missing(struct trace *trace, const struct value *values)
{
	vector_for_each(missing, &trace->missing)
		if (!strcmp(missing->name, string_of(&values[0])))
			return;
	if (trace->missing.count < MAX_MISSING)
		vector_push(&trace->missing,
			    (struct missing_event){ xstrdup(string_of(&values[0])),
						    xstrdup(string_of(&values[1])) });
}

static void apply_dirtier(struct trace *trace, const struct value *values)
{
	struct task task = { .is = { .tid = (uint32_t)values[1].number,
				     .pid = (uint32_t)values[2].number,
				     .ppid = (uint32_t)values[3].number,
				     .has_tid = true,
				     .known = values[4].kind } };

	task_rename(&task, values[4]);
	objects_note_dirtier(&trace->objects, values[0].number, &task.is);
}

static void apply_cgroup(struct trace *trace, const struct value *values)
{
	struct cgroup_names *names = &trace->objects.cgroups;

	cgroup_names_add(names, values[0].number, values[1]);
	if (!trace->tasks.memory_ns || !cgroup_names_have_grown(names))
		return;
	map_for_each(slot, &trace->tasks.by_tid)
		cgroup_mark(((struct task *)slot->value)->is.cgroup);
	cgroup_names_sweep(names);
}

void metadata_apply(struct trace *trace, uint16_t id, const struct value *values)
{
	switch (id) {
	case LKET_ID_DESCRIBE:
	case LKET_ID_EXTEND:
		apply_description(trace, id, values);
		break;
	case LKET_ID_BEGIN:
		apply_header(trace, values);
		break;
	case LKET_ID_TASK:
		tasks_name(&trace->tasks, (uint32_t)values[0].number, (uint32_t)values[1].number,
			   (uint32_t)values[2].number, values[3].number, values[4]);
		break;
	case LKET_ID_DEVICE:
		apply_device(trace, values);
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
					      (uint16_t)values[4].number, text_create(values[5]),
					      text_create(values[6]), (uint32_t)values[7].number });
		break;
	case LKET_ID_MEMBERSHIP:
		tasks_get(&trace->tasks, (uint32_t)values[0].number, LKET_NO_CPU)->is.cgroup =
			cgroup_names_find(&trace->objects.cgroups, values[1].number);
		break;
	case LKET_ID_ALIAS:
		objects_name_alias(&trace->objects, (uint32_t)values[0].number, values[1]);
		break;
	case LKET_ID_TRIGGER:
		trace->trigger = (struct dump_trigger){ true, (uint8_t)values[1].number,
							(uint32_t)values[2].number,
							values[3].number, values[4].number };
		break;
	case LKET_ID_STOP:
		text_release(trace->stop.comm);
		trace->stop = (struct stop){ (uint8_t)values[0].number,	 values[1].number,
					     (uint32_t)values[2].number, (uint32_t)values[3].number,
					     text_create(values[4]),	 trace->stop.time };
		break;
	case LKET_ID_STACK:
		objects_name_stack(&trace->objects, values[0].number, values[1]);
		break;
	case LKET_ID_CALL_STACK:
		call_stacks_name(&trace->call_stacks, &trace->code, values[0].number, values[1]);
		break;
	case LKET_ID_FRAME:
		code_name_frame(&trace->code, values);
		break;
	case LKET_ID_OPTIONS:
		trace->stacks_from = values[0].number;
		trace->checkpoints_every = values[1].number;
		break;
	case LKET_ID_CGROUP:
		apply_cgroup(trace, values);
		break;
	case LKET_ID_BINARY:
		code_name_binary(&trace->code, (uint32_t)values[0].number, values[3], values[4]);
		break;
	case LKET_ID_DIRTIER:
		apply_dirtier(trace, values);
		break;
	case LKET_ID_MISSING:
		apply_missing(trace, values);
		break;
	default:
		break;
	}
}
