/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/refusals.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

#include "common/buffer.h"
#include "common/files.h"

#define USE_THE_TAPSET "or use `lket stap`"

bool check_features(const struct kernel *kernel, struct error *error)
{
	static const char *const helpers[] = { "get_current_task_btf",
					       "task_pt_regs",
					       "loop",
					       "snprintf",
					       "strncmp",
					       "find_vma",
					       "get_attach_cookie",
					       "copy_from_user_task" };
	struct buffer lacks = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++) {
		AUTO_FREE char *number = xasprintf("BPF_FUNC_%s", helpers[i]);

		if (!kernel_has_enumerator(kernel, number))
			buffer_printf(&lacks, "%sbpf_%s", lacks.size ? ", " : "", helpers[i]);
	}
	AUTO_FREE char *listed = lacks.bytes;

	if (listed)
		return fail(error,
			    "this kernel is too old: it lacks the BPF helpers %s; boot a newer "
			    "one (Linux 6.1 has them all)",
			    listed);
	/*
	 * Test for a type, because some builds leave the tracing code's functions out of the BTF.
	 */
	if (!kernel_has_typedef(kernel, "btf_trace_sched_switch"))
		return fail(error, "this kernel is built without CONFIG_BPF_EVENTS; boot one that "
				   "has it, " USE_THE_TAPSET);
	return true;
}

/* Lockdown takes away the helper that reads the kernel's memory. Its file may not be mounted. */
static bool is_locked_down(void)
{
	return file_contains("/sys/kernel/security/lockdown", "[confidentiality]") ||
	       (libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_probe_read_user, NULL) > 0 &&
		!libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_probe_read_kernel, NULL));
}

bool explain_refusal(int number, struct error *error)
{
	AUTO_FREE char *jit = read_line("/proc/sys/net/core/bpf_jit_enable");

	if (is_locked_down())
		return fail(error, "the kernel is in lockdown (confidentiality), which keeps BPF "
				   "from reading its memory; boot with lockdown=integrity");
	if (number == ENOMEM || number == E2BIG)
		return fail(error, "not enough memory for the buffers; try a smaller --buffer");
	if (number == EPERM)
		return fail(error, "the kernel does not permit BPF tracing here; run as root, "
				   "outside any user namespace or seccomp filter");
	if (jit && *jit == '0')
		return fail(error, "the programs need the BPF JIT, which is off; run: "
				   "sysctl net.core.bpf_jit_enable=1");
	return fail(error, "the kernel refused the BPF programs (%s); LKET_DEBUG=1 shows why",
		    strerror(number));
}
