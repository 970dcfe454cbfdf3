/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/preamble.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "record/devices.h"

bool list_tasks(struct programs *programs, task_list *tasks, struct error *error)
{
	int fd = programs_walk_tasks(programs, "list_tasks", error);
	struct listed_task batch[256];
	ssize_t got;

	if (fd < 0)
		return false;
	while ((got = read(fd, batch, sizeof(batch))) > 0 || (got < 0 && errno == EAGAIN))
		for (ssize_t i = 0; i < got / (ssize_t)sizeof(*batch); i++)
			vector_push(tasks, batch[i]);
	if (got < 0)
		error_set(error, "cannot list the kernel's tasks: %m");
	close(fd);
	return !got;
}

bool tasks_are_hidden(void)
{
	static const ino_t first_namespace = 0xEFFFFFFC; /* PROC_PID_INIT_INO */
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino != first_namespace;
}

uint32_t process_of(const task_list *tasks, uint32_t local_tid)
{
	vector_for_each(task, tasks)
		if (task->local_tid == local_tid)
			return task->pid;
	return 0;
}

static void write_header(struct sink *sink, uint64_t started, uint32_t target)
{
	struct lket_begin *begin = sink_record(sink, LKET_ID_BEGIN, sizeof(*begin), 0);
	struct utsname system;
	struct timespec real;

	uname(&system);
	clock_gettime(CLOCK_REALTIME, &real);
	begin->realtime_offset = real.tv_sec * 1000000000 + real.tv_nsec - (int64_t)kernel_now();
	begin->started = started;
	begin->cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
	begin->target = target;
	sink_put_string(sink, "bpf");
	sink_put_string(sink, system.nodename);
	sink_put_string(sink, system.release);
	sink_put_string(sink, system.machine);
}

/* Both kinds of event have these members. */
#define DESCRIBE(sink, described)                                                                  \
	do {                                                                                       \
		((struct lket_describe *)sink_record(sink, LKET_ID_DESCRIBE,                       \
						     sizeof(struct lket_describe), 0))             \
			->event = (described)->id;                                                 \
		sink_put_string(sink, (described)->name);                                          \
		sink_put_string(sink, (described)->types);                                         \
		sink_put_string(sink, (described)->names);                                         \
		sink_put_string(sink, (described)->hints);                                         \
	} while (0)

static void write_missing(struct sink *sink, uint16_t event, const char *reason)
{
	sink_record(sink, LKET_ID_MISSING, sizeof(struct lket_missing), 0);
	sink_put_string(sink, catalog_find(event)->name);
	sink_put_string(sink, reason);
}

static void write_descriptions(struct sink *sink, const struct programs *programs,
			       const struct plan *plan)
{
	for (const struct catalog_event *event = catalog; event < catalog + CATALOG_SIZE; event++)
		if (programs_offer(programs, event))
			DESCRIBE(sink, event);
	vector_for_each(event, &plan->events)
		DESCRIBE(sink, event);
	vector_for_each(hook, &programs->hooks)
		if (hook_is_missed(hook))
			write_missing(sink, hook->event->id, hook->missing_reason);
	if (tasks_are_hidden())
		write_missing(sink, LKET_ID_PROCESS_SNAPSHOT, HIDDEN_TASKS);
	if (programs->unsafe_copies)
		write_missing(sink, LKET_ID_SYSCALL_ENTRY, programs->unsafe_copies);
}

static void write_task(struct sink *sink, const struct listed_task *task)
{
	struct lket_task *name = sink_record(sink, LKET_ID_TASK, sizeof(*name), 0);

	name->tid = task->tid;
	name->pid = task->pid;
	name->ppid = task->ppid;
	name->started = task->started;
	sink_put_text(sink, task->comm);
	struct lket_process_snapshot *event =
		sink_record(sink, LKET_ID_PROCESS_SNAPSHOT, sizeof(*event), 0);

	event->header.task = event->task_tid = task->tid;
	sink->events++;
}

void write_alias(struct sink *sink, uint32_t device)
{
	AUTO_FREE char *alias = block_device_alias(device);

	if (!alias)
		return;
	((struct lket_alias *)sink_record(sink, LKET_ID_ALIAS, sizeof(struct lket_alias), 0))
		->device = device;
	sink_put_text(sink, alias);
}

static void write_device(struct sink *sink, const struct block_device *device)
{
	struct lket_device *record = sink_record(sink, LKET_ID_DEVICE, sizeof(*record), 0);

	record->device = device->number;
	record->disk = device->disk;
	record->depth = device->depth;
	record->partition = device->partition;
	sink_put_text(sink, device->disk_name);
	sink_put_text(sink, device->scheduler);
	write_alias(sink, device->number);
}

static void write_options(struct sink *sink, const struct record_options *options)
{
	if (!options->stacks_from_ns && !options->checkpoint_ns)
		return;
	struct lket_options *record = sink_record(sink, LKET_ID_OPTIONS, sizeof(*record), 0);

	record->stacks_from = options->stacks_from_ns;
	record->checkpoints_every = options->checkpoint_ns;
}

void write_preamble(struct sink *sink, const struct record_options *options,
		    const struct programs *programs, const struct plan *plan, uint32_t target,
		    const struct sink *dump_of)
{
	/* Twice, so that damage to one packet cannot make the whole trace unreadable. */
	for (int copy = 0; copy < 2; copy++) {
		write_header(sink, sink->horizon, target);
		if (dump_of)
			((struct lket_dump *)sink_record(sink, LKET_ID_DUMP,
							 sizeof(struct lket_dump), 0))
				->recording = dump_of->trace;
		write_options(sink, options);
		write_descriptions(sink, programs, plan);
		sink_send_own(sink);
	}
}

void write_snapshot(struct sink *sink, const task_list *tasks)
{
	block_device_list devices = { 0 };

	block_devices_list(&devices);
	vector_for_each(device, &devices)
		write_device(sink, device);
	free(devices.items);
	vector_for_each(task, tasks)
		write_task(sink, task);
	sink_send_own(sink);
}
