/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/tasks.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "format/framing.h"

/* Idle tasks share tid 0, so they are kept under keys that no tid has. */
#define IDLE_KEY(cpu) (1ull << 32 | (cpu))

static struct task *add(struct tasks *tasks, uint64_t key)
{
	struct task *task = NEW(struct task);

	task->serial = ++tasks->count;
	map_put(&tasks->by_tid, key, task);
	return task;
}

static bool is_other_thread(const struct task *task)
{
	return task->is.known && task->is.pid != task->is.tid;
}

static void join_process(struct tasks *tasks, struct task *task)
{
	if (is_other_thread(task) &&
	    (task->next_thread = map_put(&tasks->other_threads, task->is.pid, task)))
		task->next_thread->previous_thread = task;
}

static void leave_process(struct tasks *tasks, struct task *task)
{
	if (!is_other_thread(task))
		return;
	if (task->next_thread)
		task->next_thread->previous_thread = task->previous_thread;
	if (task->previous_thread)
		task->previous_thread->next_thread = task->next_thread;
	else if (task->next_thread)
		map_put(&tasks->other_threads, task->is.pid, task->next_thread);
	else
		map_remove(&tasks->other_threads, task->is.pid);
	task->next_thread = task->previous_thread = NULL;
}

static void forget(struct tasks *tasks, struct task *task)
{
	leave_process(tasks, task);
	if (tasks->on_forget)
		tasks->on_forget(tasks->context, task);
	free(task);
}

static int by_serial(const void *a, const void *b)
{
	return (*(struct task *const *)a)->serial < (*(struct task *const *)b)->serial ? -1 : 1;
}

task_list tasks_in_order(const struct tasks *tasks)
{
	task_list all = { 0 };

	map_for_each(slot, &tasks->by_tid)
		vector_push(&all, slot->value);
	vector_sort(&all, by_serial);
	return all;
}

void tasks_forget_all(struct tasks *tasks)
{
	task_list all = tasks_in_order(tasks);

	map_free(&tasks->by_tid, NULL);
	vector_for_each(task, &all)
		forget(tasks, *task);
	free(all.items);
	map_free(&tasks->other_threads, NULL);
}

struct task *tasks_add_unknown(struct tasks *tasks, uint32_t tid)
{
	if (tid >= LKET_MAX_TIDS)
		return &tasks->no_task;
	struct task *task = add(tasks, tid);

	task->is = (struct identity){ .tid = tid, .has_tid = true };
	return task;
}

struct task *tasks_idle(struct tasks *tasks, uint32_t cpu)
{
	if (cpu >= LKET_MAX_CPUS)
		return &tasks->no_task;
	struct task *task = map_get(&tasks->by_tid, IDLE_KEY(cpu));

	if (!task) {
		task = add(tasks, IDLE_KEY(cpu));
		task->is = (struct identity){ .has_tid = true, .known = true };
		task->is.comm_size = (uint8_t)sprintf(task->is.comm, "swapper/%u", cpu);
	}
	return task;
}

void task_rename(struct task *task, struct value comm)
{
	if (comm.kind != VALUE_TEXT)
		return;
	task->is.comm_size = (uint8_t)MIN(comm.size, COMM_SIZE);
	memset(task->is.comm, 0, sizeof(task->is.comm));
	memcpy(task->is.comm, comm.text, task->is.comm_size);
}

void tasks_name(struct tasks *tasks, uint32_t tid, uint32_t pid, uint32_t ppid, uint64_t started,
		struct value comm)
{
	if (!tid || tid >= LKET_MAX_TIDS)
		return;
	struct task *task = tasks_get(tasks, tid, 0);

	/*
	 * A thread that execs takes over its leader's tid. The old leader's last events may come
	 * after that, and must not bring back the older task.
	 */
	if (task->is.known && task->is.pid == pid && started && started < task->started)
		return;
	if (task->is.known && task->started != started) {
		forget(tasks, map_remove(&tasks->by_tid, tid));
		task = tasks_add_unknown(tasks, tid);
	}
	if (!task->is.known || task->is.pid != pid) {
		leave_process(tasks, task);
		task->is.known = true;
		task->is.pid = pid;
		join_process(tasks, task);
	}
	task->is.ppid = ppid;
	task->started = started;
	task->is.nameless = !comm.kind;
	task_rename(task, comm);
}

static void remember_exit(struct tasks *tasks, uint32_t tid)
{
	tasks->exited[tasks->exits++ % EXITED_TASKS_KEPT] = tid;
}

void tasks_exit(struct tasks *tasks, struct task *task, uint64_t time)
{
	for (uint64_t end = tasks->exits; tasks->exits_forgotten < end;) {
		uint32_t tid = tasks->exited[tasks->exits_forgotten % EXITED_TASKS_KEPT];
		struct task *oldest = map_get(&tasks->by_tid, tid);
		bool has_ended = oldest && oldest != task && oldest->ended;
		bool is_full = tasks->exits - tasks->exits_forgotten == EXITED_TASKS_KEPT;

		if (!is_full &&
		    (!tasks->memory_ns || (has_ended && oldest->ended + tasks->memory_ns > time)))
			break;
		tasks->exits_forgotten++;
		if (has_ended && (is_full || oldest->is_dead))
			forget(tasks, map_remove(&tasks->by_tid, tid));
		else if (has_ended)
			remember_exit(tasks, tid);
	}
	remember_exit(tasks, task->is.tid);
	task->ended = time;
}
