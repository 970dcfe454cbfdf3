/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/operations.h"

#include "analysis/async.h"
#include "analysis/scheduling.h"
#include "analysis/spans.h"
#include "reader/present.h"

/* An operation that only ran is still worth a row if it ran this long. */
#define SLOW_NS 1000000

void operations_begin(struct analysis *analysis, struct thread *thread, struct tally *time,
		      const struct event *event)
{
	scheduling_saw_running(analysis, thread, event);
	tally_clear(time);
	time->start = time->at = event->ts;
}

static void sort_by_time(share_list *shares)
{
	for (size_t i = 1; i < shares->count; i++) {
		struct share moved = shares->items[i];
		size_t at = i;

		for (; at && shares->items[at - 1].ns < moved.ns; at--)
			shares->items[at] = shares->items[at - 1];
		shares->items[at] = moved;
	}
}

void operations_report(struct analysis *analysis, struct operation *operation, struct tally *time)
{
	bool waited = operation->kind == OPERATION_FAULT || operation->kind == OPERATION_ASYNC ||
		      time->at - time->start >= SLOW_NS;

	vector_for_each(share, &time->shares)
		waited |= share->cause != CAUSE_RUNNING &&
			  (share->cause != CAUSE_UNKNOWN || operation->is_io);
	sort_by_time(&time->shares);
	operation->id = waited || time->device ? ++analysis->operations : 0;
	operation->start = time->start;
	operation->end = time->at;
	operation->devices[1] = time->device;
	operation->shares = time->shares.items;
	operation->share_count = time->shares.count;
	operation->steps = time->steps.items;
	operation->step_count = time->steps.count;
	NOTIFY(&analysis->listener, operation, operation);
}

static void report_in_thread(struct analysis *analysis, struct thread *thread,
			     struct operation *operation, struct tally *time)
{
	operation->span_id = thread->spans.count ? spans_innermost(thread) : 0;
	operations_report(analysis, operation, time);
	if (operation->span_id)
		spans_add_operation(thread, operation);
}

static void add_last_stretch(struct analysis *analysis, const struct thread *thread,
			     struct tally *time, uint64_t end)
{
	story_begin(&analysis->story, MIN(thread->since, end), end);
	story_tell(&analysis->story, end, scheduling_running(analysis, thread));
	tally_add(time, &analysis->story);
}

enum call_class {
	UNCLASSED,
	MOVES_DATA, /* I/O if its file is on storage */
	MAY_DO_IO,  /* I/O if it waited for some */
	ONLY_WAITS, /* for time, a peer, or operations that are counted by themselves */
};

static bool is_among(struct value name, const char *prefixes)
{
	for (size_t size; (size = strcspn(prefixes, " "));
	     prefixes += size + (prefixes[size] == ' '))
		if (name.size >= size && !memcmp(name.text, prefixes, size))
			return true;
	return false;
}

static enum call_class class_of(struct analysis *analysis, uint16_t syscall, struct value name)
{
	uint8_t *class = &analysis->call_classes[syscall];

	if (*class)
		return *class;
	if (is_among(name,
		     "io_ poll ppoll select pselect _newselect epoll_ futex wait vfork clone pause "
		     "nanosleep clock_nanosleep rt_sig sched_ sem msg mq_ accept connect recv "
		     "sendto sendm flock fcntl restart_syscall"))
		*class = ONLY_WAITS;
	else if (is_among(name, "read pread write pwrite fsync fdatasync sync fallocate ftruncate "
				"copy_file_range sendfile splice getdents"))
		*class = MOVES_DATA;
	else
		*class = MAY_DO_IO;
	return *class;
}

static bool waited_for_storage(const struct tally *time)
{
	vector_for_each(share, &time->shares)
		if (share->cause >= CAUSE_THROTTLE && share->cause <= CAUSE_JOURNAL)
			return time->slept_uninterruptibly;
	return false;
}

void operations_end_call(struct analysis *analysis, struct thread *thread)
{
	const struct call *call = &thread->call;
	struct tally *time = &thread->call_time;
	struct scratch scratch;

	async_stop_submitting(thread);
	if (call->start && call->end >= call->start) {
		struct value name = present_syscall(call->syscall, &scratch);
		enum call_class class = class_of(analysis, call->syscall, name);
		struct operation operation = { .kind = OPERATION_SYSCALL,
					       .task = call->task,
					       .cpu = call->cpu,
					       .path = call_path(call),
					       .result = call->result,
					       .devices = { call->file_device } };

		/* A thread that took over its leader's tid has left its tally behind. */
		if (!time->start)
			time->start = time->at = call->start;
		add_last_stretch(analysis, thread, time, call->end);
		if (name.kind)
			memcpy(operation.name, name.text,
			       MIN(name.size, sizeof(operation.name) - 1));
		operation.is_io = class != ONLY_WAITS &&
				  ((class == MOVES_DATA && is_on_storage(call->file_type)) ||
				   waited_for_storage(time));
		report_in_thread(analysis, thread, &operation, time);
	}
	tally_clear(time);
}

static void on_fault(struct analysis *analysis, struct fields fields)
{
	struct thread *thread = thread_of(fields.event->task);

	operations_begin(analysis, thread, &thread->fault_time, fields.event);
	thread->fault_is_major = false;
}

enum {
	MAJOR,
	RETRY,
	FILE_ID
};

static void on_fault_end(struct analysis *analysis, struct fields fields)
{
	struct thread *thread = thread_of(fields.event->task);
	struct tally *time = &thread->fault_time;

	scheduling_saw_running(analysis, thread, fields.event);
	thread->fault_is_major |= field_number(fields, MAJOR);
	if (field_number(fields, RETRY))
		return;
	/* One that waits for a page that is being read already is not called major. */
	if (time->start && (thread->fault_is_major || time->device) &&
	    !losses_since(&analysis->losses, SUBJECT_SYSCALLS, time->start)) {
		const struct file *file =
			objects_file(&analysis->trace->objects, field_number(fields, FILE_ID));
		/* Inside a syscall, the time is that call's. */
		struct operation operation = { .kind = OPERATION_FAULT,
					       .name = "major fault",
					       .task = thread->task->is,
					       .cpu = fields.event->cpu,
					       .path = file ? file->path : NULL,
					       .devices = { file ? file->device : 0 },
					       .is_io = !thread->in_call };

		add_last_stretch(analysis, thread, time, fields.event->ts);
		report_in_thread(analysis, thread, &operation, time);
		analysis->notes.duration = duration_of(time->start, fields.event->ts);
	}
	tally_clear(time);
}

const struct handler fault_handlers[] = {
	{ "pagefault", on_fault },
	{ "pagefault_end", on_fault_end, { "major", "retry", "file" } },
	{ 0 },
};
