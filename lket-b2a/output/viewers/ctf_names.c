/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/viewers/ctf_names.h"

#include <stdio.h>

enum derivation {
	NUMBER,
	TEXT,
	PRIORITY,
	STATE,
	SECTORS,
	RWBS,
	NOTHING,
	/* Of the task in the field, or of the event's own if no field is named. */
	TID,
	PID,
	PPID,
	COMM,
};

#define REQUEST_FIELDS                                                                             \
	{                                                                                          \
		{ "dev", NUMBER, "device" }, { "sector", NUMBER, "sector" },                       \
			{ "nr_sector", SECTORS, "bytes" },                                         \
		{                                                                                  \
			"rwbs", RWBS, "op"                                                         \
		}                                                                                  \
	}

static const struct renaming {
	const char *event, *name;
	struct {
		const char *name;
		enum derivation how;
		const char *from;
	} fields[MAX_COMPASS_FIELDS];
} renamings[] = {
	{ "syscall.entry", "sys_" },
	{ "syscall.return", "exit_syscall" },
	{ "tskdispatch.ctxswitch",
	  "sched_switch",
	  { { "prev_comm", COMM },
	    { "prev_tid", TID },
	    { "prev_prio", PRIORITY, "prev_prio" },
	    { "prev_state", STATE, "prev_state" },
	    { "next_comm", COMM, "next_tid" },
	    { "next_tid", NUMBER, "next_tid" },
	    { "next_prio", PRIORITY, "next_prio" } } },
	{ "tskdispatch.wakeup",
	  "sched_wakeup",
	  { { "comm", COMM, "target_tid" },
	    { "tid", NUMBER, "target_tid" },
	    { "prio", PRIORITY, "target_prio" },
	    { "target_cpu", NUMBER, "target_cpu" } } },
	{ "process.fork",
	  "sched_process_fork",
	  { { "parent_comm", COMM },
	    { "parent_tid", TID },
	    { "parent_pid", PID },
	    { "child_comm", COMM } } },
	{ "process.execve",
	  "sched_process_exec",
	  { { "filename", TEXT, "path" }, { "tid", TID } } },
	{ "process.exit", "sched_process_exit", { { "comm", COMM }, { "tid", TID } } },
	{ "process.snapshot",
	  "lttng_statedump_process_state",
	  { { "tid", NUMBER, "task_tid" },
	    { "pid", PID, "task_tid" },
	    { "ppid", PPID, "task_tid" },
	    { "name", COMM, "task_tid" },
	    { "status", NOTHING } } },
	{ "ioscheduler.elv_add_request", "block_rq_insert", REQUEST_FIELDS },
	{ "ioscheduler.elv_next_request", "block_rq_issue", REQUEST_FIELDS },
	{ "ioscheduler.elv_completed_request", "block_rq_complete", REQUEST_FIELDS },
};

struct ctf_naming ctf_naming_of(const struct trace *trace, const struct event_type *type)
{
	struct ctf_naming naming = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(renamings) && !trace->is_original; i++)
		if (!strcmp(renamings[i].event, type->name))
			naming.renaming = &renamings[i];
	for (size_t i = 0; naming.renaming && i < MAX_COMPASS_FIELDS; i++) {
		const __typeof__(*naming.renaming->fields) *field = &naming.renaming->fields[i];

		naming.sources[i] =
			(uint8_t)(!field->from	       ? NO_FIELD
				  : field->how == TEXT ? event_type_text(type, field->from)
						       : event_type_number(type, field->from));
		for (size_t own = 0; field->name && own < type->own_fields; own++)
			naming.replaced[own] |= !strcmp(type->fields.items[own].name, field->name);
	}
	return naming;
}

static int64_t kernel_state(uint64_t state)
{
	static const int states[] = { [LKET_TASK_STATE_SLEEPING] = 1,
				      [LKET_TASK_STATE_UNINTERRUPTIBLE] = 2,
				      [LKET_TASK_STATE_STOPPED] = 4,
				      [LKET_TASK_STATE_DEAD] = 64,
				      [LKET_TASK_STATE_IDLE] = 1026 };

	return state < ARRAY_SIZE(states) ? states[state] : 0;
}

static int64_t rwbs(uint64_t op)
{
	static const int bits[] = {
		[LKET_OP_READ] = 4,	  [LKET_OP_WRITE] = 1,	      [LKET_OP_FLUSH] = 256,
		[LKET_OP_DISCARD] = 2,	  [LKET_OP_SECURE_ERASE] = 2, [LKET_OP_WRITE_ZEROES] = 1,
		[LKET_OP_ZONE_APPEND] = 1
	};

	return op < ARRAY_SIZE(bits) ? bits[op] : 0;
}

/* The viewer needs every one of these, so what is unknown is 0 or empty. */
static struct value derive(enum derivation how, struct value from, const struct identity *task)
{
	int64_t number = (int64_t)from.number;

	switch (how) {
	case TEXT:
		return from.kind ? from : string_value("");
	case COMM:
		return text_value(task->comm, task->comm_size);
	case PRIORITY:
		return signed_value((int64_t)(from.number - 100));
	case STATE:
		return signed_value(kernel_state(from.number));
	case SECTORS:
		return signed_value(number / 512);
	case RWBS:
		return signed_value(rwbs(from.number));
	case TID:
		return signed_value(task->tid);
	case PID:
		return signed_value(task->pid);
	case PPID:
		return signed_value(task->ppid);
	default:
		return signed_value(number);
	}
}

static void name_event(const struct renaming *renaming, const struct event *event,
		       struct ctf_event *renamed)
{
	const char *name = event->type->name;

	if (!renaming) {
		/* The viewer takes every sys_ for a syscall. */
		stpcpy(stpcpy(renamed->name, strncmp(name, "sys_", 4) ? "" : "lket."), name);
	} else if (renaming == renamings) {
		struct value call = present_syscall(
			(uint16_t)event->values[event_type_number(event->type, "name")].number,
			renamed->scratch);

		stpcpy(stpcpy(renamed->name, renaming->name), call.kind ? call.text : "unknown");
	} else {
		stpcpy(renamed->name, renaming->name);
	}
}

void ctf_rename(struct trace *trace, const struct ctf_naming *naming, const struct event *event,
		struct ctf_event *renamed)
{
	const struct renaming *renaming = naming->renaming;
	struct ctf_field *next = renamed->fields;

	name_event(renaming, event, renamed);
	for (size_t i = 0; renaming && i < MAX_COMPASS_FIELDS && renaming->fields[i].name; i++) {
		struct value from = event->values[naming->sources[i]];
		const struct task *task = event->task;

		if (renaming->fields[i].how >= TID && from.kind)
			task = tasks_get(&trace->tasks, (uint32_t)from.number, event->cpu);
		*next++ = (struct ctf_field){ renaming->fields[i].name,
					      derive(renaming->fields[i].how, from, &task->is) };
	}
	for (size_t i = 0; i < event->type->fields.count; i++) {
		const struct field *field = &event->type->fields.items[i];

		if (field_is_shown(field) && !naming->replaced[i])
			*next++ = (struct ctf_field){
				field->name, present(trace, event, i, &renamed->scratch[i]),
				field->hint == HINT_HEX || field->hint == HINT_ID
			};
	}
	*next++ = (struct ctf_field){ "undecoded", event->undecoded };
	renamed->count = (size_t)(next - renamed->fields);
}
