/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/kernel.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/files.h"
#include "common/map.h"
#include "common/memory.h"
#include "record/type_index.h"

#define BTF_FOLDER "/sys/kernel/btf"

struct kernel {
	struct type_index *types;
	struct map modules;  /* their types, by name */
	int function_probes; /* 0 until tried; then 1 if they work, or else -errno */
};

struct kernel *kernel_open(struct error *error)
{
	libbpf_set_print(NULL);
	struct btf *btf = btf__parse_raw(BTF_FOLDER "/vmlinux");

	if (!btf) {
		error_set(error,
			  "cannot read " BTF_FOLDER "/vmlinux (%m); mount /sys, boot a kernel "
			  "built with CONFIG_DEBUG_INFO_BTF, or use `lket stap`");
		return NULL;
	}
	struct kernel *kernel = NEW(struct kernel);

	kernel->types = type_index_create(btf);
	return kernel;
}

/* NULL unless it is loaded. */
static const struct type_index *module_types(struct kernel *kernel, const char *module)
{
	uint64_t key = map_text_key(0, module, strlen(module));
	AUTO_FREE char *path = xasprintf(BTF_FOLDER "/%s", module);
	struct type_index *types = map_get(&kernel->modules, key);
	struct btf *btf = types ? NULL : btf__parse_raw_split(path, kernel->types->btf);

	if (btf)
		map_put(&kernel->modules, key, types = type_index_create(btf));
	return types;
}

/*
 * A module that is built in has a folder too, if it has parameters. One that is still starting
 * counts as not there yet.
 */
bool kernel_has_module(const char *module)
{
	AUTO_FREE char *folder = xasprintf("/sys/module/%s", module);
	AUTO_FREE char *state = read_line("%s/initstate", folder);

	return state ? !strcmp(state, "live") : !access(folder, F_OK);
}

void kernel_close(struct kernel *kernel)
{
	map_free(&kernel->modules, type_index_destroy);
	type_index_destroy(kernel->types);
	free(kernel);
}

bool kernel_check_privilege(struct error *error)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = { 0 };

	syscall(SYS_capget, &header, sets);
	uint64_t held = (uint64_t)sets[1].effective << 32 | sets[0].effective;

	return held >> CAP_SYS_ADMIN & 1 || (held >> CAP_BPF & 1 && held >> CAP_PERFMON & 1) ||
	       fail(error, "recording needs root, or CAP_BPF and CAP_PERFMON; run it with sudo");
}

/* Some kernels have tracepoints for BPF but no function probes. An empty program tells quickly. */
static int try_function_probe(uint32_t function)
{
	static const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						       { .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_FENTRY,
		    .attach_btf_id = function);
	int fd = bpf_prog_load(BPF_PROG_TYPE_TRACING, "lket_empty", "GPL", return_zero,
			       ARRAY_SIZE(return_zero), &options);

	if (fd < 0)
		return fd;
#ifdef __aarch64__ /* where they may load, and yet not attach */
	int link = bpf_raw_tracepoint_open(NULL, fd);

	close(fd);
	if ((fd = link) < 0)
		return fd;
#endif
	close(fd);
	return 1;
}

static char *function_probe_refusal(struct kernel *kernel, uint32_t function)
{
	struct error unprivileged = { 0 };

	if (!kernel->function_probes && kernel_check_privilege(&unprivileged))
		kernel->function_probes = try_function_probe(function);
	return kernel->function_probes >= 0 ? NULL
					    : xasprintf("the kernel refuses function probes (%s)",
							strerror(-kernel->function_probes));
}

static char *kprobe_refusal(void)
{
	return access("/sys/bus/event_source/devices/kprobe", F_OK)
		       ? xstrdup("the kernel has no kprobes")
		       : NULL;
}

bool kernel_has_typedef(const struct kernel *kernel, const char *name)
{
	return type_index_find(kernel->types, name, BTF_KIND_TYPEDEF, 0);
}

bool kernel_has_function(const struct kernel *kernel, const char *name)
{
	return type_index_find(kernel->types, name, BTF_KIND_FUNC, 0);
}

static bool has_member(const struct kernel *kernel, const char *structure, const char *member)
{
	return type_index_member_offset(kernel->types, structure, member) >= 0;
}

/* Without cfs_rq.throttle_count, the programs would conclude that the kernel has no CPU quotas. */
char *kernel_lacks_members(const struct kernel *kernel, uint16_t event)
{
	return event == LKET_ID_QUOTA_THROTTLE && has_member(kernel, "cfs_bandwidth", "quota") &&
			       !has_member(kernel, "cfs_rq", "throttle_count")
		       ? xstrdup("the kernel has no member cfs_rq.throttle_count")
		       : NULL;
}

static bool is_tracepoint(const char *section)
{
	return !strncmp(section, "tp_btf/", strlen("tp_btf/"));
}

struct attach_point kernel_find_hook(struct kernel *kernel, const char *section, const char *module)
{
	AUTO_FREE char *name = xasprintf("%s%s", is_tracepoint(section) ? "btf_trace_" : "",
					 strchr(section, '/') + 1);
	unsigned kind = is_tracepoint(section) ? BTF_KIND_TYPEDEF : BTF_KIND_FUNC;
	uint32_t id = type_index_find(kernel->types, name, kind, 0);
	const struct type_index *loaded =
		!id && module && kernel_has_module(module) ? module_types(kernel, module) : NULL;

	return loaded ? (struct attach_point){ type_index_find(loaded, name, kind, 0), module }
		      : (struct attach_point){ id };
}

char *kernel_lacks(struct kernel *kernel, const char *section, const char *module)
{
	struct attach_point point = kernel_find_hook(kernel, section, module);

	if (!point.id && module && !point.module)
		return xasprintf(kernel_has_module(module)
					 ? "the kernel has no BTF for this hook of %s"
					 : "%s is neither built in nor loaded",
				 module);
	if (!point.id)
		return xasprintf("the kernel has no %s %s",
				 is_tracepoint(section) ? "tracepoint" : "function",
				 strchr(section, '/') + 1);
	if (is_tracepoint(section))
		return NULL;
	/* Test with a function of the kernel itself, for which no module's BTF is needed. */
	if (point.module)
		point = kernel_find_hook(kernel, "fentry/vfs_read", NULL);
	return *section == 'k' ? kprobe_refusal() : function_probe_refusal(kernel, point.id);
}

int kernel_open_module_types(const char *module)
{
	for (uint32_t id = 0; !bpf_btf_get_next_id(id, &id);) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
		uint32_t size = sizeof(info);
		int fd = bpf_btf_get_fd_by_id(id);

		if (fd < 0)
			continue;
		if (!bpf_obj_get_info_by_fd(fd, &info, &size) && info.kernel_btf &&
		    !strcmp(name, module))
			return fd;
		close(fd);
	}
	return -errno;
}

/* Modules count only for the types that the kernel itself lacks. */
struct btf *kernel_excerpt(struct kernel *kernel, const struct btf *ours,
			   const string_list *modules)
{
	struct btf *excerpt = btf__new_empty();
	AUTO_FREE struct map *copies = xcalloc(modules->count + 1, sizeof(*copies));

	for (uint32_t id = 1; excerpt && id < btf__type_cnt(ours); id++) {
		const struct btf_type *type = btf__type_by_id(ours, id);
		const char *full = btf__name_by_offset(ours, type->name_off);
		const char *shape = strstr(full, "___");
		AUTO_FREE char *name =
			xstrndup(full, shape ? (size_t)(shape - full) : strlen(full));

		if ((!btf_is_composite(type) && !btf_is_enum(type) && !btf_is_typedef(type)) ||
		    type_index_copy(kernel->types, name, btf_kind(type), excerpt, copies))
			continue;
		for (size_t i = 0; i < modules->count; i++) {
			const struct type_index *loaded = module_types(kernel, modules->items[i]);

			if (loaded)
				type_index_copy(loaded, name, btf_kind(type), excerpt,
						&copies[i + 1]);
		}
	}
	for (size_t i = 0; i <= modules->count; i++)
		map_free(&copies[i], NULL);
	return excerpt;
}

/* -1 if there is no such variable, or no such member of it. */
static int64_t per_cpu_offset(const struct btf *btf, const struct btf_type *section,
			      const char *variable, const char *member)
{
	for (int i = 0; i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *placed = &btf_var_secinfos(section)[i];
		const struct btf_type *type = btf__type_by_id(btf, placed->type);
		int64_t offset = placed->offset;

		if (strcmp(btf__name_by_offset(btf, type->name_off), variable) != 0)
			continue;
		if (!member)
			return offset;
		/* The member is in the first of some nested unions and structs without names. */
		for (type = btf__type_by_id(btf, type->type);
		     btf_is_composite(type) && btf_vlen(type);
		     type = btf__type_by_id(btf, btf_members(type)->type))
			for (int j = 0; j < btf_vlen(type); j++)
				if (!strcmp(btf__name_by_offset(btf, btf_members(type)[j].name_off),
					    member))
					return offset + btf_member_bit_offset(type, j) / 8;
	}
	return -1;
}

static void find_preempt_count(const struct type_index *types, struct settings *settings)
{
	const struct btf *btf = types->btf;
	uint32_t id = type_index_find(types, ".data..percpu", BTF_KIND_DATASEC, 0);

	settings->hardirq_mask = 0x00FF0000;
	if (!id)
		return;
	const struct btf_type *section = btf__type_by_id(btf, id);
	int64_t queue = per_cpu_offset(btf, section, "runqueues", NULL);
	int64_t count = per_cpu_offset(btf, section, "__preempt_count", NULL);

	if (count < 0)
		count = per_cpu_offset(btf, section, "pcpu_hot", "preempt_count");
	if (queue >= 0 && count >= 0)
		settings->preempt_count_offset = count - queue;
	/*
	 * Kernels with this variable count nested interrupt disabling in the preempt count, which
	 * moves the hardirq bits up.
	 */
	if (per_cpu_offset(btf, section, "local_interrupt_disable_state", NULL) >= 0)
		settings->hardirq_mask = 0x7F000000;
}

bool kernel_has_enumerator(const struct kernel *kernel, const char *name)
{
	return type_index_enumerator(kernel->types, name, UINT32_MAX) != UINT32_MAX;
}

/* Only PREEMPT_RT has this member. */
bool kernel_preempts_programs(const struct kernel *kernel)
{
	return has_member(kernel, "task_struct", "softirq_disable_cnt");
}

uint32_t kernel_cast_function(const struct kernel *kernel)
{
	return type_index_find(kernel->types, "bpf_rdonly_cast", BTF_KIND_FUNC, 0);
}

static bool lies_after(const struct kernel *kernel, const char *structure, const char *first,
		       const char *second, int64_t distance)
{
	int64_t offset = type_index_member_offset(kernel->types, structure, first);

	return offset >= 0 &&
	       type_index_member_offset(kernel->types, structure, second) == offset + distance;
}

/*
 * Whether the layout is the one that bpf/open_files.h assumes. A kernel may be built with
 * randomized structures.
 */
static bool has_usual_files(const struct kernel *kernel)
{
	return lies_after(kernel, "path", "mnt", "dentry", 8) &&
	       lies_after(kernel, "file", "f_path", "f_inode", 16) &&
	       lies_after(kernel, "dentry", "d_hash", "d_parent", 16) &&
	       lies_after(kernel, "dentry", "d_parent", "d_name", 8);
}

void kernel_fill_settings(const struct kernel *kernel, struct settings *settings)
{
	settings->page_shift = (uint32_t)__builtin_ctz((unsigned)getpagesize());
	settings->memory_pages = (uint64_t)sysconf(_SC_PHYS_PAGES);
	find_preempt_count(kernel->types, settings);
	/* While it was a macro, it was always bit 4. */
	settings->flush_step_bit = type_index_enumerator(kernel->types, "__RQF_FLUSH_SEQ", 4);
	/* BLK_STS_ZONE_RESOURCE was removed when zone write plugging was added. */
	settings->has_zone_resource = !kernel_has_enumerator(kernel, "BIO_ZONE_WRITE_PLUGGING");
	settings->has_fallbacks = kernel_preempts_programs(kernel);
#ifdef __aarch64__
	settings->sees_returns =
		settings->is_light && !has_member(kernel, "task_struct", "rseq_event_mask");
#endif
	settings->can_cast = kernel_cast_function(kernel) != 0;
	settings->reads_files_in_blocks = !settings->can_cast && has_usual_files(kernel);
#define FIND_CAST_TYPE(name)                                                                       \
	settings->type_of_##name = type_index_find(kernel->types, #name, BTF_KIND_STRUCT, 0);
	CAST_TYPES(FIND_CAST_TYPE)
}

void kernel_fill_io_flags(const struct kernel *kernel, __u8 table[], size_t size)
{
	static const struct {
		const char *in_kernel, *name;
		__u8 flag;
	} flags[] = { { "__REQ_SYNC", "sync", LKET_IO_SYNC },
		      { "__REQ_META", "meta", LKET_IO_META },
		      { "__REQ_FUA", "fua", LKET_IO_FUA },
		      { "__REQ_PREFLUSH", "preflush", LKET_IO_PREFLUSH },
		      { "__REQ_RAHEAD", "readahead", LKET_IO_READAHEAD } };

	memset(table, 0, size);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		uint32_t bit =
			type_index_enumerator(kernel->types, flags[i].in_kernel, 0) - FIRST_IO_FLAG;

		if (bit >= 32 || 1ull << bit >= size) {
			say("not recording the request flag `%s`: this kernel has %s where this "
			    "lket does not look",
			    flags[i].name, flags[i].in_kernel);
			continue;
		}
		for (size_t bits = 0; bits < size; bits++)
			table[bits] |= bits >> bit & 1 ? flags[i].flag : 0;
	}
}

static int64_t time_namespace_offset(void)
{
	AUTO_FREE char *line = read_line("/proc/self/timens_offsets");
	char *at = line ? strchr(line, ' ') : NULL;

	if (!at)
		return 0;
	int64_t seconds = strtoll(at, &at, 10);

	return seconds * 1000000000 + strtoll(at, NULL, 10);
}

uint64_t kernel_now(void)
{
	static int64_t offset = INT64_MIN;
	struct timespec now;

	if (offset == INT64_MIN)
		offset = time_namespace_offset();
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec - offset);
}
