/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of system calls, for every ABI that a trace can hold. */
#ifndef LKET_SYSCALLS_H
#define LKET_SYSCALLS_H

#include <stddef.h>
#include <stdint.h>

/* `syscall` is as LKET_SYSCALL() makes it. Both return NULL for one that they do not know. */
const char *syscall_name(uint16_t syscall);
const char *syscall_abi_name(uint16_t syscall);

/* A number, in no ABI, for a call that a trace gives only by name. It holds until the program ends.
 */
uint16_t syscall_by_name(const char *name, size_t size);

#endif
