/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/attach.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"
#include "common/threads.h"

/* The uprobe PMU takes the file offset of a marker's semaphore in the upper half of `config`. */
#define SEMAPHORE_SHIFT 32

#define EVERY_PROCESS (-1)
#define CLOSED_AT_ONCE 64

struct job {
	const struct plan *plan;
	struct probe_programs programs;
	number_list *fds;
	struct error *error;
};

static const char *name_of(const struct job *job, const struct planned_site *site)
{
	vector_for_each(event, &job->plan->events)
		if (event->id == site->site.event)
			return event->name;
	return "";
}

static bool describe_uprobe(const struct planned_site *site, struct perf_event_attr *event,
			    struct error *error)
{
	AUTO_FREE char *type = read_line("/sys/bus/event_source/devices/uprobe/type");

	if (!type)
		return fail(error, "the kernel has no uprobes (CONFIG_UPROBE_EVENTS)");
	event->type = (uint32_t)strtoul(type, NULL, 10);
	event->config = site->semaphore << SEMAPHORE_SHIFT;
	event->uprobe_path = (uintptr_t)site->path;
	event->probe_offset = site->offset;
	return true;
}

/* The program runs on every CPU, whichever one the event is opened for. */
static bool attach(struct job *job, uint32_t number, pid_t pid)
{
	const struct planned_site *site = &job->plan->sites.items[number];
	struct perf_event_attr event = { .type = PERF_TYPE_TRACEPOINT,
					 .size = sizeof(event),
					 .config = site->offset };
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = number);

	if (site->path && !describe_uprobe(site, &event, job->error))
		return false;
	int fd = (int)syscall(SYS_perf_event_open, &event, pid, pid == EVERY_PROCESS ? 0 : -1, -1,
			      PERF_FLAG_FD_CLOEXEC);
	int link = fd < 0 ? -1
			  : bpf_link_create(site->path ? job->programs.user_fd
						       : job->programs.kernel_fd,
					    fd, BPF_PERF_EVENT, &options);

	if (link < 0)
		error_set(job->error, "cannot attach to %s: %m", name_of(job, site));
	else
		vector_push(job->fds, link);
	if (fd >= 0)
		close(fd);
	return link >= 0;
}

/*
 * The probes of one instruction run in reverse order of attachment. An entry has to come before a
 * return, and the return of a function before that of one which has made a tail call to it.
 */
static int by_attach_order(const void *first, const void *second)
{
	const struct planned_site *a = *(void *const *)first, *b = *(void *const *)second;

	return a->is_return != b->is_return ? b->is_return - a->is_return
					    : (int)b->reach - (int)a->reach;
}

bool probes_attach(const struct plan *plan, struct probe_programs programs, const number_list *pids,
		   number_list *fds, struct error *error)
{
	struct job job = { plan, programs, fds, error };
	VECTOR(const struct planned_site *) sites = { 0 };
	bool is_attached = true;

	if (plan->sites.count)
		allow_many_files();
	vector_for_each(site, &plan->sites)
		vector_push(&sites, site);
	vector_sort(&sites, by_attach_order);
	for (size_t i = 0; is_attached && i < sites.count; i++) {
		const struct planned_site *site = sites.items[i];
		uint32_t number = (uint32_t)(site - plan->sites.items);
		size_t processes = site->path ? pids->count : 0;

		if (bpf_map_update_elem(programs.sites_fd, &number, &site->site, 0))
			is_attached = fail(error, "cannot prepare %s: %m", name_of(&job, site));
		for (size_t j = 0; is_attached && j < MAX(processes, 1); j++)
			is_attached =
				attach(&job, number, processes ? pids->items[j] : EVERY_PROCESS);
	}
	free(sites.items);
	return is_attached;
}

void probes_warn_of_silent(const struct plan *plan, struct probe_programs programs)
{
	const char *path = NULL;
	bool has_fired = false;

	for (uint32_t i = 0; i < plan->sites.count; i++) {
		const struct planned_site *site = &plan->sites.items[i];
		struct site now;

		path = site->is_return ? path : site->path;
		has_fired |= !site->path || bpf_map_lookup_elem(programs.sites_fd, &i, &now) ||
			     now.has_fired;
		if (i + 1 < plan->sites.count && site[1].typed == site->typed)
			continue;
		if (!has_fired)
			say("warning: %s never fired: no traced process ran that code in %s",
			    site->typed, path);
		has_fired = false;
	}
}

static void *close_link(void *fd)
{
	close(*(const int *)fd);
	return NULL;
}

/* Closing a link waits until no CPU is running its probe. Threads let those waits overlap. */
void probes_detach(number_list *fds)
{
	pthread_t threads[CLOSED_AT_ONCE];

	for (size_t next = 0; next < fds->count;) {
		size_t started = 0;

		for (; started < CLOSED_AT_ONCE && next < fds->count; next++)
			if (thread_start(&threads[started], close_link, &fds->items[next]))
				started++;
			else
				close_link(&fds->items[next]);
		while (started)
			pthread_join(threads[--started], NULL);
	}
	free(fds->items);
	*fds = (number_list){ 0 };
}
