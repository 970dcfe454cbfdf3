/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/attach.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"

/* How the kernel's uprobe source takes its settings. */
#define IS_RETURN 1
#define SEMAPHORE_SHIFT 32

#define EVERY_PROCESS (-1)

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
	event->config = site->semaphore << SEMAPHORE_SHIFT | (site->is_return ? IS_RETURN : 0);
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

bool probes_attach(const struct plan *plan, struct probe_programs programs, const number_list *pids,
		   number_list *fds, struct error *error)
{
	struct job job = { plan, programs, fds, error };

	if (plan->sites.count)
		allow_many_files();
	for (uint32_t i = 0; i < plan->sites.count; i++) {
		const struct planned_site *site = &plan->sites.items[i];
		size_t processes = site->path ? pids->count : 0;

		if (bpf_map_update_elem(programs.sites_fd, &i, &site->site, 0))
			return fail(error, "cannot prepare %s: %m", name_of(&job, site));
		for (size_t j = 0; j < MAX(processes, 1); j++)
			if (!attach(&job, i, processes ? pids->items[j] : EVERY_PROCESS))
				return false;
	}
	return true;
}

void probes_warn_of_silent(const struct plan *plan, struct probe_programs programs)
{
	bool has_fired = false;

	for (uint32_t i = 0; i < plan->sites.count; i++) {
		const struct planned_site *site = &plan->sites.items[i];
		struct site now;

		has_fired |= !site->path || bpf_map_lookup_elem(programs.sites_fd, &i, &now) ||
			     now.has_fired;
		if (i + 1 < plan->sites.count && site[1].typed == site->typed)
			continue;
		if (!has_fired)
			say("warning: %s never fired: no traced process ran that code in %s",
			    site->typed, site->path);
		has_fired = false;
	}
}

void probes_detach(number_list *fds)
{
	vector_for_each(fd, fds)
		close(*fd);
	free(fds->items);
	*fds = (number_list){ 0 };
}
