/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/call_operations.h"

#include "reader/present.h"

static bool waited_for_storage(const struct tally *time)
{
	vector_for_each(share, &time->shares)
		if (causes[blame_cause(blame_root(share->blame))].is_storage)
			return time->slept_uninterruptibly;
	return false;
}

/* Most of its time would lie in the holes, where the thread may have done anything. */
static bool is_mostly_unseen(const struct model *model, const struct tally *time)
{
	return losses_between(model->losses, SUBJECT_SYSCALLS, time->start, time->at).ns >
	       (time->at - time->start) / 2;
}

void report_call(struct operations *operations, struct task *task, const struct call *call,
		 struct tally *time, bool is_unfinished)
{
	const struct model *model = operations->evidence->model;
	enum call_class class = call_class_of(call->syscall);
	struct scratch scratch;
	struct value name = present_syscall(call->syscall, &scratch);
	const struct latest_bio *latest = bios_latest(model->bios, task);
	/* A copy between two files is put down to the one that it last did I/O for. */
	bool is_others = class == CALL_MOVES_DATA && latest->file &&
			 latest->queued >= time->start && latest->file == call_other_file(call)->id;
	const struct call_file *file = is_others ? call_other_file(call) : call_file(call);
	struct operation operation = {
		.kind = OPERATION_SYSCALL,
		.task = call->task,
		.cpu = call->cpu,
		.path = is_others ? file->path : call_path(call),
		.result = call->result,
		.devices = { file->device },
		.is_io = class < CALL_AWAITS_EVENTS &&
			 ((class == CALL_MOVES_DATA && file->is_on_storage) ||
			  waited_for_storage(time)),
		.is_duplicate = class == CALL_AWAITS_ASYNC_IO &&
				asyncs_seen_from(model->asyncs, call->task.pid),
		.is_unfinished = is_unfinished,
		.began_before = call->began_before,
	};

	if ((call->is_doubtful || is_unfinished) && is_mostly_unseen(model, time))
		return;
	if (name.kind)
		memcpy(operation.name, name.text, MIN(name.size, sizeof(operation.name) - 1));
	operations_report(operations, task, &operation, time);
}
