/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/kernel.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/files.h"
#include "common/map.h"
#include "common/memory.h"

#define BTF_FOLDER "/sys/kernel/btf"

struct kernel {
	struct btf *btf;
	struct map modules;  /* their BTF, by name */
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

	kernel->btf = btf;
	return kernel;
}

/* NULL unless it is loaded. */
static const struct btf *module_btf(struct kernel *kernel, const char *module)
{
	uint64_t key = map_text_key(0, module, strlen(module));
	AUTO_FREE char *path = xasprintf(BTF_FOLDER "/%s", module);
	struct btf *btf = map_get(&kernel->modules, key);

	if (!btf && (btf = btf__parse_raw_split(path, kernel->btf)))
		map_put(&kernel->modules, key, btf);
	return btf;
}

/* A module that is built in has a folder too, if it has parameters. */
bool kernel_has_module(const char *module)
{
	AUTO_FREE char *folder = xasprintf("/sys/module/%s", module);

	return !access(folder, F_OK);
}

void kernel_close(struct kernel *kernel)
{
	map_for_each(slot, &kernel->modules)
		btf__free(slot->value);
	map_free(&kernel->modules, NULL);
	btf__free(kernel->btf);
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
static int try_function_probe(int function)
{
	static const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						       { .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_FENTRY,
		    .attach_btf_id = (uint32_t)function);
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

static char *function_probe_refusal(struct kernel *kernel, int function)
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
	return btf__find_by_name_kind(kernel->btf, name, BTF_KIND_TYPEDEF) > 0;
}

char *kernel_lacks(struct kernel *kernel, const char *section, const char *module)
{
	const char *hook = strchr(section, '/') + 1;
	bool is_tracepoint = !strncmp(section, "tp_btf/", strlen("tp_btf/"));
	AUTO_FREE char *name = xasprintf("%s%s", is_tracepoint ? "btf_trace_" : "", hook);
	unsigned kind = is_tracepoint ? BTF_KIND_TYPEDEF : BTF_KIND_FUNC;
	const struct btf *loaded = module ? module_btf(kernel, module) : NULL;
	int id = btf__find_by_name_kind(loaded ? loaded : kernel->btf, name, kind);

	/* One of the kernel's own functions tells as well, and needs no module's BTF to load. */
	if (id > 0 && !is_tracepoint && loaded)
		id = btf__find_by_name_kind(kernel->btf, "vfs_read", kind);
	if (id > 0)
		return is_tracepoint	 ? NULL
		       : *section == 'k' ? kprobe_refusal()
					 : function_probe_refusal(kernel, id);
	if (module && !loaded)
		return xasprintf("%s is neither built in nor loaded", module);
	return xasprintf("the kernel has no %s %s", is_tracepoint ? "tracepoint" : "function",
			 hook);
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

static void find_preempt_count(const struct btf *btf, struct settings *settings)
{
	int id = btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC);

	settings->hardirq_mask = 0x00FF0000;
	if (id <= 0)
		return;
	const struct btf_type *section = btf__type_by_id(btf, id);
	int64_t queue = per_cpu_offset(btf, section, "runqueues", NULL);
	int64_t count = per_cpu_offset(btf, section, "__preempt_count", NULL);

	if (count < 0)
		count = per_cpu_offset(btf, section, "pcpu_hot", "preempt_count");
	if (queue >= 0 && count >= 0)
		settings->preempt_count_offset = count - queue;
	/* Kernels that count how often interrupts are disabled keep that count where hard irqs
	 * were. */
	if (per_cpu_offset(btf, section, "local_interrupt_disable_state", NULL) >= 0)
		settings->hardirq_mask = 0x7F000000;
}

/* Unlike CO-RE, this also looks into enums that have no name. */
static uint32_t enumerator(const struct btf *btf, const char *name, uint32_t otherwise)
{
	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++)
			if (!strcmp(btf__name_by_offset(btf, btf_enum(type)[i].name_off), name))
				return (uint32_t)btf_enum(type)[i].val;
	}
	return otherwise;
}

bool kernel_has_enumerator(const struct kernel *kernel, const char *name)
{
	return enumerator(kernel->btf, name, UINT32_MAX) != UINT32_MAX;
}

static bool has_member(const struct btf *btf, const char *structure, const char *member)
{
	int id = btf__find_by_name_kind(btf, structure, BTF_KIND_STRUCT);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (!strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off), member))
			return true;
	return false;
}

void kernel_fill_settings(const struct kernel *kernel, struct settings *settings)
{
	settings->page_shift = (uint32_t)__builtin_ctz((unsigned)getpagesize());
	find_preempt_count(kernel->btf, settings);
	/* While it was a macro, it was always bit 4. */
	settings->flush_step_bit = enumerator(kernel->btf, "__RQF_FLUSH_SEQ", 4);
	/* The status went when this came. */
	settings->has_zone_resource = !kernel_has_enumerator(kernel, "BIO_ZONE_WRITE_PLUGGING");
	/* Only PREEMPT_RT has this member. */
	settings->has_understudies = has_member(kernel->btf, "task_struct", "softirq_disable_cnt");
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
		uint32_t bit = enumerator(kernel->btf, flags[i].in_kernel, 0) - FIRST_IO_FLAG;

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
