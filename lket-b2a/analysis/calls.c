/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/calls.h"

#include "analysis/operations.h"
#include "analysis/scheduling.h"
#include "common/syscalls.h"

static bool is_named(uint16_t syscall, const char *prefix)
{
	const char *name = syscall_name(syscall);

	return name && *name == *prefix && !strncmp(name, prefix, strlen(prefix));
}

static bool is_exec(uint16_t syscall)
{
	return is_named(syscall, "execve");
}

static bool makes_task(uint16_t syscall)
{
	return is_named(syscall, "clone") || is_named(syscall, "fork") ||
	       is_named(syscall, "vfork");
}

static void report(struct analysis *analysis, struct thread *thread)
{
	struct call *call = &thread->call;

	if (map_get(&analysis->executing, call->task.pid) == thread)
		map_remove(&analysis->executing, call->task.pid);
	analysis->unpaired.syscalls += call->start ? !call->end && !is_named(call->syscall, "exit")
						   : is_recorded(analysis, LKET_ID_SYSCALL_ENTRY);
	NOTIFY(&analysis->listener, call, call);
	if (analysis->explains)
		operations_end_call(analysis, thread);
	text_release(call->file);
	text_release(call->path);
	text_release(call->path2);
	thread->in_call = false;
}

void calls_abandon(struct analysis *analysis, struct thread *thread)
{
	if (thread->in_call)
		report(analysis, thread);
}

static void open_call(struct thread *thread, const struct event *event, uint16_t syscall)
{
	thread->in_call = true;
	thread->call =
		(struct call){ .task = event->task->is, .cpu = event->cpu, .syscall = syscall };
}

enum {
	NAME,
	PATH,
	PATH2,
	FD,
	RESULT = FD,
	FILE_ID,
	SIZE,
	OFFSET,
	FLAGS
};

static uint16_t syscall_of(const struct analysis *analysis, struct fields fields)
{
	const struct value *first = fields.event->values;

	if (!analysis->trace->is_original)
		return (uint16_t)field_number(fields, NAME);
	return fields.event->type->own_fields && first->kind == VALUE_TEXT
		       ? syscall_by_name(first->text, first->size)
		       : LKET_NO_SYSCALL;
}

static void on_entry(struct analysis *analysis, struct fields fields)
{
	struct thread *thread = thread_of(fields.event->task);
	struct call *call = &thread->call;

	calls_abandon(analysis, thread);
	open_call(thread, fields.event, syscall_of(analysis, fields));
	thread->has_called = true;
	call->start = fields.event->ts;
	call->fd = *field_value(fields, FD);
	call->size = *field_value(fields, SIZE);
	call->offset = *field_value(fields, OFFSET);
	call->flags = *field_value(fields, FLAGS);
	call->path = text_create(*field_value(fields, PATH));
	call->path2 = text_create(*field_value(fields, PATH2));
	call->file_id = field_number(fields, FILE_ID);
	const struct file *file =
		call->file_id ? objects_file(&analysis->trace->objects, call->file_id) : NULL;

	if (file) {
		call->file = text_hold(file->path);
		call->file_type = file->type;
		call->file_device = file->device;
	}
	if (analysis->explains)
		operations_begin(analysis, thread, &thread->call_time, fields.event);
	if (call->task.known && is_exec(call->syscall))
		map_put(&analysis->executing, call->task.pid, thread);
}

/* A thread that execs takes over its leader's tid, and returns under that. */
static void adopt_exec(struct analysis *analysis, struct thread *leader)
{
	struct thread *caller = map_get(&analysis->executing, leader->task->is.pid);

	if (!caller || caller == leader || (leader->in_call && is_exec(leader->call.syscall)))
		return;
	calls_abandon(analysis, leader);
	map_remove(&analysis->executing, leader->task->is.pid);
	leader->call = caller->call;
	leader->in_call = true;
	caller->in_call = false;
	tally_clear(&caller->call_time);
}

/* After sigreturn the kernel no longer knows the number, and after an exec it says execve. */
static bool answers(uint16_t returned, uint16_t entered)
{
	return returned == entered || LKET_SYSCALL_NUMBER(returned) == LKET_NO_SYSCALL ||
	       (is_exec(returned) && is_exec(entered));
}

static void rename_return(struct fields fields, uint16_t syscall)
{
	const struct event_type *type = fields.event->type;

	for (size_t i = fields.indexes[NAME]; i < type->own_fields; i++) {
		if (i > fields.indexes[NAME] && type->fields.items[i].type != FIELD_SAME)
			break;
		fields.event->values[i] = unsigned_value(syscall);
	}
}

static void on_return(struct analysis *analysis, struct fields fields)
{
	struct thread *thread = thread_of(fields.event->task);
	struct call *call = &thread->call;
	uint16_t syscall = syscall_of(analysis, fields);
	bool succeeded = !field_number(fields, RESULT), is_first = !thread->has_called;

	thread->has_called = true;
	if (succeeded && is_exec(syscall))
		adopt_exec(analysis, thread);
	/* Across a hole, this may be the return of a later call of the same name. */
	if (thread->in_call && (!answers(syscall, call->syscall) ||
				losses_since(&analysis->losses, SUBJECT_SYSCALLS, call->start)))
		report(analysis, thread);
	if (!thread->in_call) {
		/* A child's return from the call that made it belongs to its parent's call. */
		if (is_first && succeeded && makes_task(syscall))
			return;
		open_call(thread, fields.event, syscall);
	}
	if (syscall != call->syscall)
		rename_return(fields, call->syscall);
	if (!call->path)
		call->path = text_create(*field_value(fields, PATH));
	if (!call->path2)
		call->path2 = text_create(*field_value(fields, PATH2));
	call->end = fields.event->ts;
	call->result = *field_value(fields, RESULT);
	if (analysis->explains)
		scheduling_saw_running(analysis, thread, fields.event);
	analysis->notes.duration = duration_of(call->start, call->end);
	report(analysis, thread);
}

const struct handler call_handlers[] = {
	{ "syscall.entry",
	  on_entry,
	  { "name", "$path", "$path2", "fd", "file", "size", "offset", "flags" } },
	{ "syscall.return", on_return, { "name", "$path", "$path2", "ret" } },
	{ 0 },
};
