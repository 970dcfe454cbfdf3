/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the running kernel offers, as its BTF and our privileges tell. */
#ifndef LKET_RECORD_KERNEL_H
#define LKET_RECORD_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#include "bpf/shared.h"
#include "common/memory.h"
#include "common/message.h"

struct btf;
struct kernel;

/* A tracepoint or a function, as BTF has it. */
struct attach_point {
	uint32_t id;	    /* 0 if there is none */
	const char *module; /* NULL unless it was looked for in that one */
};

/* Both fail with one line that names the cure. */
struct kernel *kernel_open(struct error *error);
bool kernel_check_privilege(struct error *error);

void kernel_close(struct kernel *kernel);

/*
 * NULL if a program of that section can be attached. Otherwise why not, for the caller to free.
 * `module` is where the hook may be, or NULL.
 */
char *kernel_lacks(struct kernel *kernel, const char *section, const char *module);
struct attach_point kernel_find_hook(struct kernel *kernel, const char *section,
				     const char *module);
/* The same for the members that the event's programs can be loaded without, but need. */
char *kernel_lacks_members(const struct kernel *kernel, uint16_t event);

/* Whether it is loaded or built in. */
bool kernel_has_module(const char *module);
bool kernel_has_function(const struct kernel *kernel, const char *name);
bool kernel_preempts_programs(const struct kernel *kernel);
bool kernel_has_typedef(const struct kernel *kernel, const char *name);
bool kernel_has_enumerator(const struct kernel *kernel, const char *name);

/* The id of the function that gives a number a type, or 0; see bpf/reading.h. */
uint32_t kernel_cast_function(const struct kernel *kernel);

/* Returns a descriptor of the module's BTF, or -errno. */
int kernel_open_module_types(const char *module);

/* The kernel's own shapes of our types, which is all that CO-RE needs. NULL without memory. */
struct btf *kernel_excerpt(struct kernel *kernel, const struct btf *ours,
			   const string_list *modules);

/* Sets what the programs need to know of this kernel and CO-RE cannot tell them. */
void kernel_fill_settings(const struct kernel *kernel, struct settings *settings);

/* Fills the table of that name in struct tables. Warns of a flag that this kernel has moved out. */
void kernel_fill_io_flags(const struct kernel *kernel, __u8 table[], size_t size);

/* CLOCK_MONOTONIC as the programs read it, whatever time namespace we are in. */
uint64_t kernel_now(void);

#endif
