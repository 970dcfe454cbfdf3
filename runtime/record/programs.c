/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/programs.h"

#include <assert.h>
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"
#include "common/parse.h"
#include "record/refusals.h"

static struct hook *find_hook(const struct programs *programs, const char *name)
{
	vector_for_each(hook, &programs->hooks)
		if (!strcmp(hook->row->name, name))
			return hook;
	return NULL;
}

/*
 * Where two programs are alternatives, only one stays wanted, so that the other is not reported as
 * missing.
 */
static void choose_between_alternatives(struct programs *programs)
{
	vector_for_each(hook, &programs->hooks) {
		struct hook *newer = hook->row->alternative_to
					     ? find_hook(programs, hook->row->alternative_to)
					     : NULL;

		if (!newer)
			continue;
		const struct hook *better =
			hook->row->yields_to ? find_hook(programs, hook->row->yields_to) : NULL;
		bool is_vacant = newer->missing_reason && (!better || better->missing_reason);

		(is_vacant && !hook->missing_reason ? newer : hook)->wanted = false;
	}
}

static void check_availability(struct hook *hook, struct kernel *kernel, const char *section)
{
	const struct event_traits *traits = catalog_traits(hook->event);
	const char *needed = hook->row->needs ?: section;

	hook->missing_reason = kernel_lacks(kernel, needed, traits->module);
	if (!hook->missing_reason)
		hook->missing_reason = kernel_lacks_members(kernel, hook->event->id);
	hook->wanted = !hook->missing_reason || !hook->row->is_optional;
	hook->awaits_module = hook->missing_reason && traits->module &&
			      !kernel_find_hook(kernel, needed, traits->module).id &&
			      !kernel_has_module(traits->module);
}

/* The highest number and not the count, because the numbers may have holes. */
static uint32_t cpu_numbers(void)
{
	AUTO_FREE char *list = read_line("/sys/devices/system/cpu/possible");
	const char *last = list ? list + strlen(list) : NULL;

	while (last && last > list && !strchr(",-", last[-1]))
		last--;
	return last ? (uint32_t)strtoul(last, NULL, 10) + 1 : 1;
}

static struct object_image *fit_image(struct kernel *kernel)
{
	string_list modules = { 0 };
	const char *last = "";

	/* The programs have no hook in these, but read their structures. */
	string_list_split(&modules, "btrfs,unix");
	for (const struct catalog_event *event = catalog; event < catalog + CATALOG_SIZE; event++)
		if (catalog_traits(event)->module &&
		    strcmp(catalog_traits(event)->module, last) != 0)
			string_list_split(&modules, last = catalog_traits(event)->module);
	struct object_image *image = object_image_create(kernel, &modules);

	string_list_free(&modules);
	return image;
}

void programs_survey(struct programs *programs, struct kernel *kernel,
		     const bool selected[CATALOG_SIZE])
{
	struct bpf_program *program;

	*programs = (struct programs){ .image = fit_image(kernel), .cpus = cpu_numbers() };
	programs->object = object_open(programs->image);
	if (!programs->object)
		return;
	bpf_object__for_each_program(program, programs->object) {
		struct hook hook = { .row = program_table_find(bpf_program__name(program)) };
		const char *section = bpf_program__section_name(program);

		assert(hook.row);
		hook.event = catalog_find(hook.row->event);
		hook.wanted = hook.event ? selected[hook.event - catalog] : !hook_is_probe(&hook);
		hook.wanted |=
			hook.row->also_for && selected[catalog_find(hook.row->also_for) - catalog];
		if (hook.event && hook.wanted)
			check_availability(&hook, kernel, section);
		if (hook.wanted && hook.row->role <= TAKES_STACKS)
			object_image_set_attach_target(
				programs->image, hook.row->name,
				kernel_find_hook(kernel, section,
						 hook.event ? catalog_traits(hook.event)->module
							    : NULL));
		vector_push(&programs->hooks, hook);
	}
	choose_between_alternatives(programs);
}

void programs_want_probes(struct programs *programs, const struct plan *plan)
{
	programs->sites = (uint32_t)plan->sites.count;
	programs->has_returns = plan->returns;
	vector_for_each(site, &plan->sites)
		vector_for_each(hook, &programs->hooks)
			hook->wanted |= hook->row->role ==
					(site->path ? PROBES_USER_CODE : PROBES_TRACEPOINTS);
}

static bool can_run(const struct hook *hook)
{
	return hook->wanted && !hook->missing_reason;
}

void programs_fill_settings(struct programs *programs, struct settings *settings)
{
	struct hook *members = find_hook(programs, "block_member");
	bool sees_io = false;

	if (!members)
		return;
	vector_for_each(hook, &programs->hooks) {
		hook->wanted &= settings->trigger_ns || !hook->row->is_for_trigger;
		hook->wanted &= settings->stacks_from_ns || !hook->row->is_for_stacks;
		sees_io |= hook->event && can_run(hook) &&
			   catalog_traits(hook->event)->subject == SUBJECT_BLOCK;
	}
	if (find_hook(programs, "follow_return"))
		find_hook(programs, "follow_return")->wanted = settings->sees_returns;
	find_hook(programs, "stack_at_entry")->wanted &= !settings->is_light;
	settings->sees_completions = can_run(find_hook(programs, "async_complete"));
	find_hook(programs, "follow_queue")->wanted =
		sees_io && !can_run(find_hook(programs, "block_queue"));
	find_hook(programs, "follow_remap")->wanted =
		sees_io && !can_run(find_hook(programs, "block_remap"));
	const struct hook *accept_by_kprobe = find_hook(programs, "socket_accept_by_kprobe");

	settings->accepts_at_return = can_run(find_hook(programs, "socket_state")) &&
				      !can_run(find_hook(programs, "socket_accept")) &&
				      !(accept_by_kprobe && can_run(accept_by_kprobe));
	settings->lists_members = can_run(members);
	settings->sees_quotas = can_run(find_hook(programs, "quota_throttle"));
	settings->sees_refaults = can_run(find_hook(programs, "memory_refault"));
	settings->sees_deliveries = can_run(find_hook(programs, "interrupt_delivery"));
	settings->sees_softirqs = can_run(find_hook(programs, "interrupt_soft_entry")) &&
				  can_run(find_hook(programs, "interrupt_soft_exit"));
	settings->sees_moves = can_run(find_hook(programs, "follow_move"));
	find_hook(programs, "quota_throttle")->is_covered =
		can_run(find_hook(programs, "tskdispatch_ctxswitch"));
	find_hook(programs, "tskdispatch_ctxswitch")->is_covered =
		can_run(find_hook(programs, "syscall_blocked"));
	members->is_covered = can_run(find_hook(programs, "ioscheduler_elv_next_request"));
}

static int map_fd(const struct programs *programs, const char *name)
{
	return bpf_object__find_map_fd_by_name(programs->object, name);
}

static void share_maps(struct bpf_object *object, const struct programs *owner)
{
	struct bpf_map *map;

	bpf_object__for_each_map(map, object) if (!strstr(bpf_map__name(map), ".rodata"))
		bpf_map__reuse_fd(map, map_fd(owner, bpf_map__name(map)));
}

static void set_up(struct bpf_object *object, const struct programs *programs,
		   struct settings settings)
{
	struct bpf_map *rings = bpf_object__find_map_by_name(object, "rings");

	bpf_map__set_value_size(rings, (uint32_t)programs->ring_stride);
	bpf_map__set_max_entries(rings, programs->cpus);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "sites"),
				 MAX(programs->sites, 1));
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "function_calls"),
				 programs->has_returns ? MAX_OPEN_CALLS : 1);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "samples"),
				 settings.stacks_from_ns ? SAMPLES : 1);
	settings.ring_mask = settings.ring_size - 1;
	settings.quarter_mask = settings.ring_size / 4 - 1;
	settings.filters_calls = settings.by_cgroup || settings.by_syscall || settings.trigger_ns;
	bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.settings"),
				   &settings, sizeof(settings));
}

/*
 * Loads the programs that always run, and the events' programs from `first` up to `end`. Returns 0
 * or -errno.
 */
static int load_range(struct programs *programs, const struct settings *settings, size_t first,
		      size_t end)
{
	if (!programs->object || programs->ring_stride) {
		bpf_object__close(programs->object);
		programs->object = object_open(programs->image);
	}
	if (!programs->object)
		return -errno;
	programs->ring_stride = sizeof(struct ring) + settings->ring_size + RING_SLACK;
	set_up(programs->object, programs, *settings);
	if (programs->shares_maps_of)
		share_maps(programs->object, programs->shares_maps_of);
	for (size_t i = 0; i < programs->hooks.count; i++) {
		struct hook *hook = &programs->hooks.items[i];

		hook->program = bpf_object__find_program_by_name(programs->object, hook->row->name);
		bpf_program__set_autoload(hook->program,
					  can_run(hook) && !hook->is_covered &&
						  (!hook->event || (i >= first && i < end)));
	}
	return object_load(programs->image, programs->object);
}

/* One refused program fails them all, so find it by halving. */
static void find_refused(struct programs *programs, const struct settings *settings, size_t first,
			 size_t end)
{
	int status = load_range(programs, settings, first, end);

	if (status && end - first > 1) {
		find_refused(programs, settings, first, (first + end) / 2);
		find_refused(programs, settings, (first + end) / 2, end);
	} else if (status && !programs->hooks.items[first].missing_reason &&
		   !programs->hooks.items[first].row->is_relied_on) {
		programs->hooks.items[first].is_refused = true;
		programs->hooks.items[first].missing_reason =
			xasprintf("the kernel refused its program (%s)", strerror(-status));
	}
}

static void *map_memory(const struct programs *programs, const char *name, size_t size)
{
	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map_fd(programs, name), 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static const uint64_t *fallback_run_counter(const struct programs *programs,
					    const struct hook *hook)
{
	AUTO_FREE char *name = xasprintf("%s_fallback_runs", hook->row->name);
	const struct btf *btf = bpf_object__btf(programs->object);
	const struct btf_type *section =
		btf__type_by_id(btf, (uint32_t)btf__find_by_name_kind(btf, FALLBACK_RUNS_SECTION,
								      BTF_KIND_DATASEC));
	int variable = btf__find_by_name_kind(btf, name, BTF_KIND_VAR);

	for (int i = 0; i < btf_vlen(section); i++)
		if ((int)btf_var_secinfos(section)[i].type == variable)
			return programs->fallback_runs +
			       btf_var_secinfos(section)[i].offset / sizeof(uint64_t);
	return NULL;
}

/* The same programs again, on the same maps. Returns 0 or -errno. */
static int load_fallbacks(struct programs *programs, struct settings settings, uint8_t copy)
{
	struct bpf_object *object = programs->fallbacks[copy - 1] = object_open(programs->image);

	if (!programs->fallback_runs)
		programs->fallback_runs =
			map_memory(programs, FALLBACK_RUNS_SECTION, (size_t)getpagesize());
	if (!object || !programs->fallback_runs)
		return -errno;
	settings.copy = copy;
	set_up(object, programs, settings);
	share_maps(object, programs);
	vector_for_each(hook, &programs->hooks) {
		struct bpf_program *program =
			bpf_object__find_program_by_name(object, hook->row->name);
		bool is_syscall = IS_SYSCALL_SECTION(bpf_program__section_name(program));
		bool is_needed = bpf_program__autoload(hook->program) && !hook->row->is_atomic &&
				 hook->row->role <= TAKES_STACKS &&
				 bpf_program__type(program) == BPF_PROG_TYPE_TRACING &&
				 copy <= FALLBACKS_OF(is_syscall);

		bpf_program__set_autoload(program, is_needed);
		if (is_needed) {
			hook->fallbacks[copy - 1].program = program;
			hook->fallback_runs = fallback_run_counter(programs, hook);
		}
	}
	return object_load(programs->image, object);
}

bool programs_load(struct programs *programs, const struct settings *settings, int cgroup_fd,
		   struct error *error)
{
	size_t count = programs->hooks.count;
	int status = load_range(programs, settings, 0, count);

	if (status && !load_range(programs, settings, 0, 0)) {
		find_refused(programs, settings, 0, count);
		status = load_range(programs, settings, 0, count);
	}
	for (uint8_t copy = 1; !status && settings->has_fallbacks && copy <= MAX_FALLBACKS; copy++)
		status = load_fallbacks(programs, *settings, copy);
	if (status)
		return explain_refusal(-status, error);
	if (programs->shares_maps_of)
		return true;
	programs->wakeups_fd = map_fd(programs, "wakeups");
	programs->tables = map_memory(programs, ".bss", sizeof(struct tables));
	programs->rings = map_memory(programs, "rings", programs->cpus * programs->ring_stride);
	if (settings->stacks_from_ns)
		programs->samples =
			map_memory(programs, "samples", SAMPLES * sizeof(struct stack_sample));
	if (!programs->tables || !programs->rings ||
	    (settings->stacks_from_ns && !programs->samples))
		return fail(error, "cannot map the buffers (%m); try a smaller --buffer");
	if (cgroup_fd >= 0 &&
	    bpf_map_update_elem(map_fd(programs, "traced_cgroup"), &(uint32_t){ 0 }, &cgroup_fd, 0))
		return fail(error, "--cgroup: that is not a folder of the cgroup2 file system");
	return true;
}

int programs_fd(const struct programs *programs, const char *name)
{
	return bpf_program__fd(find_hook(programs, name)->program);
}

struct probe_programs programs_for_probes(const struct programs *programs)
{
	return (struct probe_programs){ programs_fd(programs, "probe_in_user"),
					programs_fd(programs, "probe_in_kernel"),
					map_fd(programs, "sites") };
}

int programs_walk_tasks(struct programs *programs, const char *name, struct error *error)
{
	struct bpf_link *link = bpf_program__attach(find_hook(programs, name)->program);
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;

	if (fd < 0)
		error_set(error, "cannot list the kernel's tasks: %m");
	bpf_link__destroy(link);
	return fd;
}

/*
 * The fallback copies must run after the original. A tracepoint runs its programs in the order of
 * attachment, and a function probe in the reverse order.
 */
static void attach(struct hook *hook)
{
	struct fallback *all = hook->fallbacks;
	bool is_function = bpf_program__expected_attach_type(hook->program) != BPF_TRACE_RAW_TP;

	for (int i = MAX_FALLBACKS - 1; i >= 0; i--)
		if (all[i].program && is_function)
			all[i].link = bpf_program__attach(all[i].program);
	hook->link = bpf_program__attach(hook->program);
	for (int i = 0; i < MAX_FALLBACKS; i++)
		if (all[i].program && !is_function && hook->link)
			all[i].link = bpf_program__attach(all[i].program);
}

/*
 * Programs that record events are attached last, so that on a shared tracepoint they run after
 * those that keep the tables.
 */
bool programs_attach(struct programs *programs, struct error *error)
{
	for (int of_events = 0; of_events <= 1; of_events++) {
		vector_for_each(hook, &programs->hooks) {
			if (!can_run(hook) || hook->is_covered || hook->row->role > TAKES_STACKS ||
			    (hook->row->role == RECORDS_EVENT) != of_events)
				continue;
			attach(hook);
			if (!hook->link && (!hook->event || hook->row->is_relied_on))
				return fail(error, "cannot attach to %s: %m",
					    bpf_program__section_name(hook->program));
			if (!hook->link)
				hook->missing_reason =
					xasprintf("cannot attach to %s (%m)",
						  bpf_program__section_name(hook->program));
		}
	}
	return true;
}

void programs_free(struct programs *programs) /* NOLINT(misc-no-recursion): one level */
{
	vector_for_each(later, &programs->later) {
		programs_free(*later);
		free(*later);
	}
	free(programs->later.items);
	vector_for_each(hook, &programs->hooks) {
		for (int i = MAX_FALLBACKS - 1; i >= 0; i--)
			bpf_link__destroy(hook->fallbacks[i].link);
		bpf_link__destroy(hook->link);
		free(hook->missing_reason);
	}
	if (programs->tables)
		munmap(programs->tables, sizeof(struct tables));
	if (programs->rings)
		munmap(programs->rings, programs->cpus * programs->ring_stride);
	if (programs->samples)
		munmap(programs->samples, SAMPLES * sizeof(struct stack_sample));
	if (programs->fallback_runs)
		munmap(programs->fallback_runs, (size_t)getpagesize());
	for (int i = 0; i < MAX_FALLBACKS; i++)
		bpf_object__close(programs->fallbacks[i]);
	bpf_object__close(programs->object);
	object_image_destroy(programs->image);
	free(programs->hooks.items);
	*programs = (struct programs){ 0 };
}

bool programs_offer(const struct programs *programs, const struct catalog_event *event)
{
	vector_for_each(hook, &programs->hooks)
		if (hook->event == event && hook->wanted && !hook_is_missed(hook))
			return true;
	return event->id == LKET_ID_PROCESS_SNAPSHOT;
}
