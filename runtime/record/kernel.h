/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds out what the running kernel offers.
 *
 * Distributions backport features, so the answers come from the kernel's BTF and not from its
 * version: whether a tracepoint, function or member exists, in the kernel itself or in a module.
 * Only function probes are tested by loading a program. The results decide which programs are
 * loaded, and fill in the settings that CO-RE cannot supply, such as the place of the preempt
 * count.
 */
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

/* Both fail with a message that says what to do about it. */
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
/* The same for structure members without which the event's programs load, but do not work. */
char *kernel_lacks_members(const struct kernel *kernel, uint16_t event);

/* Whether it is loaded or built in. */
bool kernel_has_module(const char *module);
bool kernel_has_function(const struct kernel *kernel, const char *name);
bool kernel_preempts_programs(const struct kernel *kernel);
bool kernel_has_typedef(const struct kernel *kernel, const char *name);
bool kernel_has_enumerator(const struct kernel *kernel, const char *name);

/* The BTF id of bpf_rdonly_cast(), or 0; see bpf/reading.h. */
uint32_t kernel_cast_function(const struct kernel *kernel);

/* Returns a descriptor of the module's BTF, or -errno. */
int kernel_open_module_types(const char *module);

/*
 * A small BTF with only the kernel's definitions of the types in `ours`, which is all that CO-RE
 * needs. NULL if memory runs out.
 */
struct btf *kernel_excerpt(struct kernel *kernel, const struct btf *ours,
			   const string_list *modules);

/* Sets what the programs need to know of this kernel and CO-RE cannot tell them. */
void kernel_fill_settings(const struct kernel *kernel, struct settings *settings);

/*
 * Fills `io_flags` of struct tables, which translates a request's flags. Warns of a flag whose bit
 * is outside the table's range in this kernel.
 */
void kernel_fill_io_flags(const struct kernel *kernel, __u8 table[], size_t size);

/* CLOCK_MONOTONIC as the programs read it, whatever time namespace we are in. */
uint64_t kernel_now(void);

#endif
