/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * HOOK... COMMAND: runs the command with a program that does nothing on each hook, which is a
 * tracepoint or else a function. That is the least that any recorder on those hooks costs. With
 * a + before its name, the program reads the clock, which is the least that timing a wait takes.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>

static bool attach(const char *hook, enum bpf_attach_type type)
{
	const struct bpf_insn program[] = { { .code = BPF_JMP | BPF_CALL,
					      .imm = BPF_FUNC_ktime_get_ns },
					    { .code = BPF_ALU64 | BPF_MOV },
					    { .code = BPF_JMP | BPF_EXIT } };
	bool reads_clock = *hook == '+';
	int id = libbpf_find_vmlinux_btf_id(hook + reads_clock, type);
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = type,
		    .attach_btf_id = (unsigned)id);

	return id > 0 &&
	       bpf_raw_tracepoint_open(NULL, bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "GPL",
							   program + !reads_clock, 2 + reads_clock,
							   &options)) >= 0;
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
