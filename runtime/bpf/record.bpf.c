/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All BPF programs, as one object so that no linker is needed. record/program_table.c lists them.
 */
#include "bpf/block_programs.h"
#include "bpf/device_programs.h"
#include "bpf/failure_programs.h"
#include "bpf/fault_programs.h"
#include "bpf/file_programs.h"
#include "bpf/interrupt_programs.h"
#include "bpf/light_programs.h"
#include "bpf/lock_programs.h"
#include "bpf/memory_programs.h"
#include "bpf/network_programs.h"
#include "bpf/probe_programs.h"
#include "bpf/scsi_programs.h"
#include "bpf/socket_programs.h"
#include "bpf/stack_programs.h"
#include "bpf/syscall_programs.h"
#include "bpf/task_programs.h"
#include "bpf/wakeup_programs.h"
#include "bpf/walk_programs.h"

char licence[] SEC("license") = "GPL";
