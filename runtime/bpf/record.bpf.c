/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All BPF programs, as one object so that no linker is needed. A program's name begins with that of
 * its event, with _ for the dot. Those that begin with follow_ always run, and those that begin
 * with probe_ run wherever the user asks.
 */
#include "bpf/block_programs.h"
#include "bpf/device_programs.h"
#include "bpf/file_programs.h"
#include "bpf/probe_programs.h"
#include "bpf/syscall_programs.h"
#include "bpf/task_programs.h"

char licence[] SEC("license") = "GPL";
