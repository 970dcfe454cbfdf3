/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/calls.h"

#include "format/syscalls.h"

struct caller {
	bool in_call;
	bool has_called;     /* any call of its has been seen */
	bool is_noted;	     /* the recorder has said that it is traced */
	bool is_unseen;	     /* a script is leaving its calls out */
	uint64_t resumed_at; /* 0 unless its call is resumed */
	struct call call;
};

static struct caller *caller_of(const struct calls *calls, struct task *task)
{
	return task_data(calls->feed, task, calls->task_offset);
}

static bool is_light(const struct calls *calls)
{
	return trace_is_light(calls->feed->trace);
}

bool calls_are_recorded(const struct calls *calls)
{
	return is_light(calls) || (is_recorded(calls->feed, LKET_ID_SYSCALL_ENTRY) &&
				   is_recorded(calls->feed, LKET_ID_SYSCALL_RETURN));
}

const struct call *call_of(const struct calls *calls, struct task *task)
{
	const struct caller *caller = caller_of(calls, task);

	return caller->in_call && !caller->resumed_at ? &caller->call : NULL;
}

const struct call *calls_latest(const struct calls *calls, struct task *task)
{
	const struct caller *caller = caller_of(calls, task);

	return caller->in_call ? &caller->call : NULL;
}

bool calls_are_unseen(const struct calls *calls, struct task *task)
{
	return caller_of(calls, task)->is_unseen;
}

static void report_pair(struct calls *calls, const struct call *call)
{
	if ((!call->start && !call->end) || call->is_partial)
		return;
	calls->feed->unpaired.syscalls +=
		call->start ? !call->end && call_class_of(call->syscall) != CALL_EXITS
			    : is_recorded(calls->feed, LKET_ID_SYSCALL_ENTRY);
	hook_run(&calls->paired, call);
}

static void report_halves(struct calls *calls, const struct call *call, const struct event *end)
{
	struct call first = *call;
	struct call second = { .end = call->end,
			       .task = end->task->is,
			       .cpu = end->cpu,
			       .syscall = call->syscall,
			       .result = call->result };

	first.end = 0;
	first.result = NULL_VALUE;
	report_pair(calls, &first);
	report_pair(calls, &second);
}

/* `end` is NULL if the return was not seen. */
static void leave(struct calls *calls, struct task *task, const struct event *end)
{
	struct caller *caller = caller_of(calls, task);
	struct call *call = &caller->call;

	if (!caller->in_call)
		return;
	if (map_get(&calls->executing, call->task.pid) == task)
		map_remove(&calls->executing, call->task.pid);
	if (caller->resumed_at) {
		call->end = caller->resumed_at;
		call->is_doubtful = holes_can_hide_an_end(losses_between(
			calls->losses, SUBJECT_SYSCALLS, call->known_since, call->end));
	}
	if (end && call->is_doubtful)
		report_halves(calls, call, end);
	else
		report_pair(calls, call);
	hook_run(&calls->left, (&(struct call_change){ task, call }));
	for (size_t i = 0; i < 2; i++) {
		text_release(call->files[i].path);
		text_release(call->paths[i]);
		text_release(call->full_paths[i]);
	}
	caller->in_call = false;
	caller->resumed_at = 0;
}

void calls_end_resumed(struct calls *calls, struct task *task)
{
	if (caller_of(calls, task)->resumed_at)
		leave(calls, task, NULL);
}

static struct call_file file_of(const struct calls *calls, uint64_t id)
{
	const struct file *file = id ? objects_file(&calls->feed->trace->objects, id) : NULL;

	if (!file)
		return (struct call_file){ .id = lket_file_itself(id) };
	return (struct call_file){
		text_hold(file->path), lket_file_itself(id), file_device(file),
		file->file_system,     file->type,	     file_is_on_storage(file)
	};
}

static struct call *open_call(struct calls *calls, struct task *task, uint32_t cpu,
			      uint16_t syscall, uint64_t file_id)
{
	struct caller *caller = caller_of(calls, task);

	caller->in_call = caller->has_called = true;
	caller->is_unseen = false;
	caller->call = (struct call){ .task = task->is,
				      .cpu = cpu,
				      .syscall = syscall,
				      .is_partial = is_light(calls),
				      .files = { file_of(calls, file_id) } };
	return &caller->call;
}

static void take_second_file(const struct calls *calls, struct call *call, uint64_t id)
{
	call->files[1] = file_of(calls, id);
	call->works_on_second =
		call_class_of(call->syscall) == CALL_MOVES_DATA && call->files[1].is_on_storage &&
		(!call->files[0].is_on_storage || call_reads_second_descriptor(call->syscall));
}

static void take_path(struct call *call, size_t which, struct value path)
{
	const struct call_file *folder = &call->files[which];

	if (call->paths[which] || !path.kind)
		return;
	call->paths[which] = text_create(path);
	if (folder->type != LKET_FILE_TYPE_DIRECTORY || !folder->path || !path.size ||
	    *path.text == '/')
		return;
	AUTO_FREE char *full =
		xasprintf("%s/%.*s", folder->path->size > 1 ? folder->path->bytes : "",
			  (int)path.size, path.text);

	call->full_paths[which] = text_create(string_value(full));
}

static void announce(struct calls *calls, struct task *task)
{
	hook_run(&calls->entered, (&(struct call_change){ task, &caller_of(calls, task)->call }));
}

static uint16_t syscall_of(const struct calls *calls, struct fields fields)
{
	const struct value *first = fields.event->values;

	if (!calls->feed->trace->is_original)
		return (uint16_t)NUMBER(fields, name);
	return fields.event->type->own_fields && first->kind == VALUE_TEXT
		       ? syscall_by_name(first->text, first->size)
		       : LKET_NO_SYSCALL;
}

static void on_entry(void *context, struct fields fields)
{
	struct calls *calls = context;
	struct task *task = fields.event->task;

	leave(calls, task, NULL);
	struct call *call = open_call(calls, task, fields.event->cpu, syscall_of(calls, fields),
				      NUMBER(fields, file));

	call->start = call->known_since = fields.event->ts;
	call->fd = VALUE(fields, fd);
	call->size = VALUE(fields, size);
	call->offset = VALUE(fields, offset);
	call->flags = VALUE(fields, flags);
	call->fd2 = VALUE(fields, fd2);
	if (NUMBER(fields, file2))
		take_second_file(calls, call, NUMBER(fields, file2));
	take_path(call, 0, VALUE(fields, path));
	take_path(call, 1, VALUE(fields, path2));
	if (call->task.known && syscall_is_exec(call->syscall))
		map_put(&calls->executing, call->task.pid, task);
	announce(calls, task);
}

/* A thread that execs takes over its leader's tid, and returns under that. */
static void adopt_exec(struct calls *calls, struct task *task)
{
	struct task *former = map_get(&calls->executing, task->is.pid);
	struct caller *leader = caller_of(calls, task);

	if (!former || former == task || (leader->in_call && syscall_is_exec(leader->call.syscall)))
		return;
	struct caller *caller = caller_of(calls, former);

	leave(calls, task, NULL);
	map_remove(&calls->executing, task->is.pid);
	hook_run(&calls->left, (&(struct call_change){ former, &caller->call }));
	caller->in_call = false;
	leader->call = caller->call;
	leader->in_call = true;
	announce(calls, task);
}

static bool answers(uint16_t returned, uint16_t entered)
{
	return returned == entered || LKET_SYSCALL_NUMBER(returned) == LKET_NO_SYSCALL ||
	       (syscall_is_exec(returned) && syscall_is_exec(entered));
}

/* For a return that is the thread's first event. One that joined --cgroup later has no note. */
static bool was_in_call_at_start(const struct calls *calls, struct task *task)
{
	return is_recorded(calls->feed, LKET_ID_SYSCALL_ENTRY) &&
	       task->started < calls->feed->since &&
	       !losses_since(calls->losses, SUBJECT_SYSCALLS, 0) &&
	       (!calls->has_notes || caller_of(calls, task)->is_noted);
}

static void on_return(void *context, struct fields fields)
{
	struct calls *calls = context;
	const struct event *event = fields.event;
	struct caller *caller = caller_of(calls, event->task);
	struct call *call = &caller->call;
	uint16_t syscall = syscall_of(calls, fields);
	bool succeeded = !NUMBER(fields, ret), is_first = !caller->has_called;

	caller->has_called = true;
	caller->is_unseen = false;
	if (succeeded && syscall_is_exec(syscall))
		adopt_exec(calls, event->task);
	if (caller->in_call && !answers(syscall, call->syscall))
		leave(calls, event->task, NULL);
	if (!caller->in_call) {
		/* A child's return from the call that made it belongs to its parent's call. */
		if (is_first && succeeded && call_makes_task(syscall))
			return;
		open_call(calls, event->task, event->cpu, syscall, 0);
		call->began_before = is_first && was_in_call_at_start(calls, event->task);
		call->known_since = call->began_before ? calls->feed->since : 0;
		announce(calls, event->task);
	}
	if (!call->start)
		call->cpu = event->cpu;
	take_path(call, 0, VALUE(fields, path));
	take_path(call, 1, VALUE(fields, path2));
	call->end = event->ts;
	call->result = VALUE(fields, ret);
	call->is_doubtful = call->known_since &&
			    holes_can_hide_an_end(losses_between(calls->losses, SUBJECT_SYSCALLS,
								 call->known_since, call->end));
	if (!call->is_doubtful)
		calls->feed->notes.duration = duration_of(call->start, call->end);
	leave(calls, event->task, event);
}

static void on_blocked(void *context, struct fields fields)
{
	struct calls *calls = context;
	struct task *task = fields.event->task;
	struct caller *caller = caller_of(calls, task);
	uint16_t syscall = (uint16_t)NUMBER(fields, name);

	if (NUMBER(fields, goes_on) && caller->resumed_at && caller->call.syscall == syscall &&
	    !losses_since(calls->losses, SUBJECT_SYSCALLS, caller->resumed_at)) {
		caller->resumed_at = 0;
		hook_run(&calls->blocked_again, (&(struct call_change){ task, &caller->call }));
		return;
	}
	leave(calls, task, NULL);
	struct call *call =
		open_call(calls, task, fields.event->cpu, syscall, NUMBER(fields, file));

	call->known_since = fields.event->ts;
	call->fd = VALUE(fields, fd);
	call->has_asked = NUMBER(fields, asked);
	if (NUMBER(fields, file2))
		take_second_file(calls, call, NUMBER(fields, file2));
	take_path(call, 0, VALUE(fields, path));
	announce(calls, task);
}

void calls_resume(struct calls *calls, struct task *task, uint64_t ts)
{
	struct caller *caller = caller_of(calls, task);

	if (!call_of(calls, task) || !is_light(calls))
		return;
	caller->resumed_at = ts;
	hook_run(&calls->resumed, (&(struct call_change){ task, &caller->call }));
}

/* A thread that leaves its CPU with no word of its call is not in one. */
static void on_switch(void *context, struct fields fields)
{
	struct calls *calls = context;
	struct task *next = feed_task(calls->feed, fields, NUMBER(fields, next_tid));

	calls_end_resumed(calls, fields.event->task);
	calls_end_resumed(calls, next);
	caller_of(calls, next)->has_called = true;
	calls_resume(calls, next, fields.event->ts);
}

static void on_note(void *context, struct fields fields)
{
	struct calls *calls = context;
	struct task *task = feed_task(calls->feed, fields, NUMBER(fields, tid));
	struct caller *caller = caller_of(calls, task);

	calls->has_notes = true;
	caller->is_noted |= NUMBER(fields, traced);
	if (caller->has_called || !VALUE(fields, syscall).kind ||
	    (!is_recorded(calls->feed, LKET_ID_SYSCALL_ENTRY) && !is_light(calls)) ||
	    task->started >= calls->feed->since)
		return;
	struct call *call = open_call(calls, task, LKET_NO_CPU, (uint16_t)NUMBER(fields, syscall),
				      NUMBER(fields, file));

	call->began_before = true;
	call->known_since = VALUE(fields, entered).kind
				    ? MIN(NUMBER(fields, entered), fields.event->ts)
				    : calls->feed->since;
	announce(calls, task);
}

/*
 * Another of the script's probes may keep the very event that one leaves out. So an entry in the
 * middle of a call says nothing, and after a return the call may still get its end.
 */
static void on_omitted(void *context, struct fields fields)
{
	struct calls *calls = context;
	uint64_t id = NUMBER(fields, event);

	if (id != LKET_ID_SYSCALL_ENTRY && id != LKET_ID_SYSCALL_RETURN)
		return;
	struct task *task = feed_task(calls->feed, fields, NUMBER(fields, tid));
	struct caller *caller = caller_of(calls, task);

	if (id == LKET_ID_SYSCALL_ENTRY && caller->is_unseen)
		leave(calls, task, NULL);
	caller->is_unseen |= id == LKET_ID_SYSCALL_RETURN || !caller->in_call;
	caller->has_called = true;
}

static void on_task_ending(void *context, struct task *task)
{
	if (task->analysis)
		leave(context, task, NULL);
}

struct calls *calls_create(struct feed *feed, const struct losses *losses)
{
	static const struct subscription events[] = {
		{ LKET_ID_SYSCALL_ENTRY, on_entry, .takes_original = true },
		{ LKET_ID_SYSCALL_RETURN, on_return, .takes_original = true },
		{ LKET_ID_SYSCALL_BLOCKED, on_blocked },
		{ LKET_ID_TSKDISPATCH_CTXSWITCH, on_switch, .only_with = LKET_ID_SYSCALL_BLOCKED },
		{ LKET_ID_THREAD_STATE, on_note },
		{ LKET_ID_OMITTED, on_omitted },
		{ 0 },
	};
	struct calls *calls = NEW(struct calls);

	calls->feed = feed;
	calls->losses = losses;
	calls->task_offset = feed_reserve_in_tasks(feed, sizeof(struct caller));
	feed_subscribe(feed, events, calls);
	hook_add(&feed->task_ending, on_task_ending, calls);
	return calls;
}

void calls_destroy(struct calls *calls)
{
	map_free(&calls->executing, NULL);
	free(calls->entered.items);
	free(calls->left.items);
	free(calls->resumed.items);
	free(calls->blocked_again.items);
	free(calls->paired.items);
	free(calls);
}
