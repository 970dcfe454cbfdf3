/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/session.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/planners.h"
#include "record/blocked.h"
#include "record/filters.h"
#include "record/known_hangs.h"
#include "record/preamble.h"
#include "record/refusals.h"
#include "record/signals.h"

/* A CPU that does nothing but syscalls fills 32 MiB in a tenth of a second. */
#define DEFAULT_RING (32 << 20)
#define SMALLEST_DEFAULT_RING (2 << 20)
#define DEFAULT_TOTAL (256 << 20)

/* A CPU that does nothing but switch tasks fills this in the same time. */
#define DEFAULT_LIGHT_RING (4 << 20)

static uint64_t default_ring_size(uint32_t cpus, bool is_light)
{
	uint64_t size = is_light ? DEFAULT_LIGHT_RING : DEFAULT_RING;

	while (size > SMALLEST_DEFAULT_RING && size * cpus > DEFAULT_TOTAL)
		size /= 2;
	return size;
}

static bool load(struct session *session, struct settings *settings, struct error *error)
{
	const struct record_options *options = session->options;
	struct kernel *kernel = kernel_open(error);
	__u8 io_flags[sizeof(session->programs.tables->io_flags)];
	struct stat cgroup;

	if (!kernel)
		return false;
	if (!check_features(kernel, error)) {
		kernel_close(kernel);
		return false;
	}
	programs_survey(&session->programs, kernel, options->selection.events);
	programs_want_probes(&session->programs, &session->plan);
	kernel_fill_settings(kernel, settings);
	settings->copies_to_maps = !user_copies_can_hang(kernel);
	if (!settings->copies_to_maps) {
		session->programs.unsafe_copies =
			"no path argument, string of a probe, arguments of a program "
			"or stack of a call, as " USER_COPIES_HANG;
		settings->stacks_from_ns = 0;
	}
	kernel_fill_io_flags(kernel, io_flags, sizeof(io_flags));
	kernel_close(kernel);
	programs_fill_settings(&session->programs, settings);
	settings->ring_size =
		options->buffer_size ? options->buffer_size
				     : default_ring_size(session->programs.cpus, options->is_light);
	if (getrandom(settings->key, sizeof(settings->key), 0) < 0)
		return fail(error, "cannot get random numbers: %m");
	int cgroup_fd = options->cgroup ? filters_open_cgroup(options->cgroup, error) : -1;

	if (options->cgroup && cgroup_fd < 0)
		return false;
	settings->cgroup_id = fstat(cgroup_fd, &cgroup) ? 0 : cgroup.st_ino;
	bool loaded = programs_load(&session->programs, settings, cgroup_fd, error);

	if (cgroup_fd >= 0)
		close(cgroup_fd);
	if (loaded)
		memcpy(session->programs.tables->io_flags, io_flags, sizeof(io_flags));
	return loaded;
}

/* Sets `*target` to the first traced process, unless all are. */
static bool set_scopes(struct session *session, const task_list *tasks, uint32_t *target,
		       struct error *error)
{
	__u8 *scopes = session->programs.tables->scopes;

	vector_for_each(pid, &session->options->pids) {
		uint32_t process = process_of(tasks, *pid);

		if (!process)
			return fail(error, "there is no process %u", *pid);
		scopes[process] = LKET_SCOPE_TRACED;
		*target = *target ? *target : process;
		vector_for_each(task, tasks)
			if (task->tid == process)
				vector_push(&session->target_fds,
					    (int)syscall(SYS_pidfd_open, task->local_tid, 0));
	}
	if (session->command.pid) {
		uint32_t process = process_of(tasks, (uint32_t)session->command.pid);

		scopes[process] = LKET_SCOPE_TRACED_FROM_EXEC;
		*target = session->options->all_processes ? 0 : process;
	}
	scopes[process_of(tasks, (uint32_t)getpid())] = LKET_SCOPE_TRACER;
	if (session->options->viewer)
		scopes[process_of(tasks, (uint32_t)session->options->viewer)] = LKET_SCOPE_TRACER;
	scopes[0] = LKET_SCOPE_UNTRACED;
	return true;
}

/* One line for each cause, with the events that it takes away. */
static void warn_of_missing_events(const struct programs *programs)
{
	const struct hook *first = programs->hooks.items, *end = first + programs->hooks.count;

	for (const struct hook *hook = first; hook < end; hook++) {
		AUTO_FREE char *events = NULL;

		for (const struct hook *other = first; hook_is_missed(hook) && other < end;
		     other++) {
			if (!hook_is_missed(other) ||
			    strcmp(other->missing_reason, hook->missing_reason) != 0)
				continue;
			if (other < hook)
				break;
			if (events && strstr(events, other->event->name))
				continue;
			AUTO_FREE char *so_far = events;

			events = xasprintf("%s%s%s%s", so_far ? so_far : "", so_far ? ", " : "",
					   programs_offer(programs, other->event) ? "part of " : "",
					   other->event->name);
		}
		if (events)
			say("not recording %s: %s", events, hook->missing_reason);
	}
	if (programs->unsafe_copies)
		say("recording %s", programs->unsafe_copies);
}

static bool begin_trace(struct session *session, const task_list *tasks, uint32_t target,
			struct error *error)
{
	const struct record_options *options = session->options;
	struct storage *storage = &session->storage;
	pid_t named_after = session->command.pid  ? session->command.pid
			    : options->pids.count ? (pid_t)options->pids.items[0]
						  : getpid();

	if ((session->signal_fd = signals_hold(error)) < 0)
		return false;
	storage->target = target;
	storage_open(storage, &session->drain, (uint32_t)named_after);
	session->started = session->modules.looked_at = storage->sink->horizon;
	write_snapshot(storage->sink, tasks);
	note_what_is_blocked_at_start(&session->drain);
	storage_wait_for_preamble(storage);
	if (!error_is_set(&storage->sink->error))
		warn_of_missing_events(&session->programs);
	if (options->all_processes && tasks_are_hidden())
		say("warning: " HIDDEN_TASKS);
	error_pass(error, &storage->sink->error);
	return !error_is_set(error);
}

static bool prepare_probes(struct session *session, struct error *error)
{
	const struct record_options *options = session->options;

	session->plan.with_stacks = options->with_stacks;
	vector_for_each(pid, &options->pids)
		vector_push(&session->plan.pids, (pid_t)*pid);
	return plan_probes(&session->plan, &options->probes, error);
}

static bool attach_probes(struct session *session, struct error *error)
{
	const struct record_options *options = session->options;
	number_list pids = { 0 };

	if (options->no_children && session->command.pid)
		vector_push(&pids, session->command.pid);
	for (size_t i = 0; options->no_children && i < options->pids.count; i++)
		vector_push(&pids, (pid_t)options->pids.items[i]);
	bool attached = probes_attach(&session->plan, programs_for_probes(&session->programs),
				      &pids, &session->probe_fds, error);

	free(pids.items);
	return attached;
}

bool session_start(struct session *session, struct error *error)
{
	const struct record_options *options = session->options;
	struct settings settings = { .all_processes = options->all_processes,
				     .by_cgroup = options->cgroup != NULL,
				     .is_light = options->is_light,
				     .with_arguments = options->with_arguments,
				     .trigger_ns = options->trigger_ns,
				     .stacks_from_ns = options->stacks_from_ns,
				     .by_syscall = options->syscalls.count > 0 };
	__u32 roles[2][LKET_SYSCALL_TABLE_SIZE + 1];
	task_list tasks = { 0 };
	uint32_t target = 0;

	if (!filters_fill_roles(roles, &options->syscalls, error))
		return false;
	settings.by_syscall |= filters_keep_chosen_calls(roles, &options->selection);
	filters_keep_chosen_procedures(&settings, &options->selection);
	vector_for_each(caveat, &options->selection.caveats)
		say("warning: %s", *caveat);
	if (!filters_find_devices(&settings, &options->devices, error) ||
	    !kernel_check_privilege(error) || !prepare_probes(session, error) ||
	    !load(session, &settings, error))
		return false;
	if (options->trigger_ns)
		filters_mark_forks(roles);
	memcpy(session->programs.tables->roles, roles, sizeof(roles));
	sampling_prepare(&session->sampling, &session->programs, settings.stacks_from_ns,
			 !options->needs_every_stack);
	drain_prepare(&session->drain, &session->programs, settings.ring_size);
	session->modules = (struct late_modules){ &session->programs, settings };
	session->storage = (struct storage){ options, &session->programs, &session->plan };
	/* A viewer has the terminal, and says itself what was lost. */
	session->storage.files = (struct file_settings){ output_thread_start(error),
							 options->compresses, !options->viewer };
	bool started = session->storage.files.thread &&
		       list_tasks(&session->programs, &tasks, error) &&
		       set_scopes(session, &tasks, &target, error) &&
		       programs_attach(&session->programs, error) &&
		       attach_probes(session, error) && begin_trace(session, &tasks, target, error);

	if (started)
		sampling_start(&session->sampling, &session->programs);
	free(tasks.items);
	return started;
}

void session_detach(struct session *session)
{
	sampling_stop(&session->sampling);
	late_modules_end(&session->modules);
	programs_free(&session->programs);
	probes_detach(&session->probe_fds);
}

void session_free(struct session *session)
{
	vector_for_each(fd, &session->target_fds)
		close(*fd);
	free(session->target_fds.items);
	drain_free(&session->drain);
	session_detach(session);
	plan_free(&session->plan);
	storage_free(&session->storage);
	free(session);
}
