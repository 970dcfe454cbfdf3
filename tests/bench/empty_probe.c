/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * HOOK... COMMAND: runs the command with a program that does nothing on each hook, which is a
 * tracepoint or else a function. That is the least that any recorder on those hooks costs.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>

static bool attach(const char *hook, enum bpf_attach_type type)
{
	const struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV },
					    { .code = BPF_JMP | BPF_EXIT } };
	int id = libbpf_find_vmlinux_btf_id(hook, type);
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = type,
		    .attach_btf_id = (unsigned)id);

	return id > 0 &&
	       bpf_raw_tracepoint_open(NULL, bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "GPL",
							   nothing, 2, &options)) >= 0;
}

int main(int count, char **arguments)
{
	libbpf_set_print(NULL);
	for (int i = 1; i < count - 1; i++) {
		if (!attach(arguments[i], BPF_TRACE_RAW_TP) &&
		    !attach(arguments[i], BPF_TRACE_FENTRY)) {
			fprintf(stderr, "cannot attach to %s\n", arguments[i]);
			return 1;
		}
	}
	return count < 2 || system(arguments[count - 1]);
}
