/* SPDX-License-Identifier: GPL-2.0-or-later */
/* empty_probe COMMAND: runs it while a program that does nothing is on both ends of every syscall.
 */
#include <bpf/bpf.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
	static const struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						   { .code = BPF_JMP | BPF_EXIT } };
	int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "empty", "GPL", nothing, 2, NULL);

	if (count != 2 || bpf_raw_tracepoint_open("sys_enter", program) < 0 ||
	    bpf_raw_tracepoint_open("sys_exit", program) < 0)
		return 1;
	return system(arguments[1]) != 0;
}
