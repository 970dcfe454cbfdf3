/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/follow.h"

#include "format/syscalls.h"

void follow_process(struct tasks *tasks, const struct event *event)
{
	const struct event_type *type = event->type;

	if (type->id == LKET_ID_PROCESS_EXIT) {
		tasks_exit(tasks, event->task, event->ts);
	} else if (type->id == LKET_ID_PROCESS_RENAME) {
		uint32_t tid = (uint32_t)event->values[event_type_number(type, "task_tid")].number;

		task_rename(tasks_get(tasks, tid, event->cpu),
			    event->values[event_type_text(type, "new_name")]);
	} else if (type->id == LKET_ID_PROCESS_EXECVE) {
		uint32_t old = (uint32_t)event->values[event_type_number(type, "old_tid")].number;

		/* The leader has exited, and this thread lives on under its tid. */
		if (old && old != event->task->is.tid) {
			event->task->ended = 0;
			tasks_exit(tasks, tasks_get(tasks, old, 0), event->ts);
		}
	}
}

static void rename_return(struct event *event, uint16_t syscall)
{
	const struct event_type *type = event->type;

	for (size_t i = 0; i < type->own_fields && (!i || type->fields.items[i].type == FIELD_SAME);
	     i++)
		event->values[i] = unsigned_value(syscall);
	event->prepared = NULL; /* it was made from the old values */
}

/* After sigreturn the kernel no longer knows the number, and after any exec it says execve. */
void follow_syscall(struct tasks *tasks, struct event *event, uint64_t calls_lost_until)
{
	struct task *task = event->task;

	if (!event->type->own_fields || event->type->fields.items->hint != HINT_SYSCALL)
		return;
	uint16_t syscall = (uint16_t)event->values[0].number, entered = task->syscall;

	if (event->type->id == LKET_ID_SYSCALL_ENTRY) {
		/* The caller will return under the leader's tid. */
		struct task *leader =
			syscall_is_exec(syscall) ? map_get(&tasks->by_tid, task->is.pid) : NULL;

		if (leader)
			leader->exec_syscall = syscall;
		task->syscall = syscall;
		task->entered = event->ts;
		return;
	}
	task->syscall = 0;
	if (syscall_is_exec(syscall) && task->exec_syscall) {
		rename_return(event, task->exec_syscall);
		task->exec_syscall = 0;
	} else if (LKET_SYSCALL_NUMBER(syscall) == LKET_NO_SYSCALL && entered &&
		   task->entered > calls_lost_until) {
		rename_return(event, entered);
	}
}
