/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the running kernel offers, as its BTF and our privileges tell. */
#ifndef LKET_RECORD_KERNEL_H
#define LKET_RECORD_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#include "bpf/shared.h"
#include "common/message.h"

struct kernel;

/* Both fail with one line that names the cure. */
struct kernel *kernel_open(struct error *error);
bool kernel_check_privilege(struct error *error);

void kernel_close(struct kernel *kernel);

/*
 * NULL if a program of that section can be attached. Otherwise why not, for the caller to free.
 * `module` is where the hook may be, or NULL.
 */
char *kernel_lacks(struct kernel *kernel, const char *section, const char *module);
bool kernel_has_module(const char *module);
bool kernel_has_typedef(const struct kernel *kernel, const char *name);
bool kernel_has_enumerator(const struct kernel *kernel, const char *name);

/* Sets what the programs need to know of this kernel and CO-RE cannot tell them. */
void kernel_fill_settings(const struct kernel *kernel, struct settings *settings);

/* Fills the table of that name in struct tables. Warns of a flag that this kernel has moved out. */
void kernel_fill_io_flags(const struct kernel *kernel, __u8 table[], size_t size);

/* CLOCK_MONOTONIC as the programs read it, whatever time namespace we are in. */
uint64_t kernel_now(void);

#endif
