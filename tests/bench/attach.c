// SPDX-License-Identifier: GPL-2.0-or-later
/* attach OBJECT COMMAND: runs the command while every program of the BPF object is attached. */
#include <bpf/libbpf.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
	struct bpf_object *object = count == 3 ? bpf_object__open(arguments[1]) : NULL;
	struct bpf_program *program;

	if (!object || bpf_object__load(object))
		return 1;
	bpf_object__for_each_program(program, object)
		if (!bpf_program__attach(program))
			return 1;
	return system(arguments[2]) != 0;
}
