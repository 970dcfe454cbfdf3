/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of system calls, for every ABI that a trace can hold. */
#ifndef LKET_SYSCALLS_H
#define LKET_SYSCALLS_H

#include <stdint.h>

/* `syscall` is as LKET_SYSCALL() makes it. Both return NULL for one that they do not know. */
const char *syscall_name(uint16_t syscall);
const char *syscall_abi_name(uint16_t syscall);

#endif
