/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Probes on the few functions that have no tracepoint. stap's own kprobes need a System.map, which
 * Debian does not ship, so these go to the kernel directly.
 *
 * An entry is probed through ftrace, because a kprobe is skipped in an interrupt that lands inside
 * another. Only a return needs a kprobe.
 *
 * Some tracepoints are probed in the same way: those whose headers stap lacks, those that seldom
 * record anything, and those that can fire inside a probe, which stap would count as a loss.
 */
#ifndef LKET_MODULE_FUNCTION_PROBES_H
#define LKET_MODULE_FUNCTION_PROBES_H

#include <linux/ftrace.h>
#include <linux/kprobes.h>

#include "format/framing.h"
#include "format/generated/events.h"
#include "module/bodies.h"
#include "module/descriptions.h"
#include "module/kernel.h"
#include "module/packets.h"
#include "module/records.h"
#include "module/stream.h"

/* Enough for every thread that can be waiting in a page fault at once, on most machines. */
#define LKET_RETURNS_AWAITED 1024

struct lket_function_probe {
	u16 event;
	char *function;	      /* or the tracepoint */
	const char *beside;   /* if set, a symbol in the function's module, which is awaited */
	int (*prepare)(void); /* may be NULL; returns 0 or a negative error number */
	bool awaits_module;
	bool claimed; /* the compiler may have listed it more than once */
	int status;   /* of its registration */

	struct tracepoint *after_stap; /* if set, the tracepoint, on which stap's probes go first */

	/* A probe has exactly one of these three. */
	void *on_tracepoint;
	void (*on_entry)(unsigned long first_argument, unsigned long second_argument);
	struct kretprobe returning;

#ifdef LKET_HAS_FUNCTION_HOOKS
	struct ftrace_ops hook;
#endif
};

/* Listed in a section by the functions that a script reaches, as with LKET_USES. */
asm(".pushsection .data.lket_probes, \"aw\"; .balign 8; lket_probes_first:;"
    ".subsection 2; lket_probes_end:; .popsection");
extern struct lket_function_probe *lket_probes_first[], *lket_probes_end[];

#define LKET_USES_FUNCTION_PROBE(probe)                                                            \
	asm volatile(".pushsection .data.lket_probes, 1, \"aw\"; .quad %c0; .popsection"           \
		     :                                                                             \
		     : "i"(&(probe)))

#define lket_for_each_function_probe(probe)                                                        \
	for (struct lket_function_probe **at = lket_probes_first, *probe; at < lket_probes_end;    \
	     at++)                                                                                 \
		if ((probe = *at))

/* Defines lket_NAME_probe. What follows is its handler, with the tracepoint's parameters. */
#define LKET_TRACEPOINT_PROBE(name, its_event, tracepoint, ...)                                    \
	static void lket_on_##name(void *unused, ##__VA_ARGS__);                                   \
	static struct lket_function_probe lket_##name##_probe = {                                  \
		.event = its_event, .function = tracepoint, .on_tracepoint = lket_on_##name        \
	};                                                                                         \
	static void lket_on_##name(void *unused, ##__VA_ARGS__)

/* stap's own, which also follow modules as they come and go. */
int stp_tracepoint_probe_register(const char *name, void *probe, void *data);
int stp_tracepoint_probe_unregister(const char *name, void *probe, void *data);

#ifdef LKET_HAS_FUNCTION_HOOKS
static void lket_on_function(unsigned long at, unsigned long caller, struct ftrace_ops *hook,
			     struct ftrace_regs *registers)
{
	struct lket_function_probe *probe = container_of(hook, struct lket_function_probe, hook);

	LKET_RECORD(probe->event, probe->on_entry(lket_hooked_argument(registers, 0),
						  lket_hooked_argument(registers, 1)));
}

/* By its address. Given a name, ftrace would look up every function of every module to compare it.
 */
static int lket_hook_function(struct lket_function_probe *probe)
{
	unsigned long address = kallsyms_lookup_name(probe->function);

	/* An empty filter would hook every function. */
	if (!address)
		return -ENOENT;
	probe->hook.func = lket_on_function;
	probe->hook.flags = LKET_HOOK_FLAGS | FTRACE_OPS_FL_RECURSION;
	return ftrace_set_filter_ip(&probe->hook, address, false, true)
		       ?: register_ftrace_function(&probe->hook);
}

static void lket_unhook_function(struct lket_function_probe *probe)
{
	if (!probe->status)
		unregister_ftrace_function(&probe->hook);
	ftrace_free_filter(&probe->hook);
}
#else
#define lket_hook_function(probe) (-EOPNOTSUPP)
#define lket_unhook_function(probe) ((void)0)
#endif

static int lket_register_function_probe(struct lket_function_probe *probe)
{
	if (probe->after_stap)
		return tracepoint_probe_register_prio(probe->after_stap, probe->on_tracepoint, NULL,
						      0);
	if (probe->on_tracepoint)
		return stp_tracepoint_probe_register(probe->function, probe->on_tracepoint, NULL);
	if (probe->on_entry)
		return lket_hook_function(probe);
	probe->returning.kp.symbol_name = probe->function;
	probe->returning.maxactive = LKET_RETURNS_AWAITED;
	return register_kretprobe(&probe->returning);
}

static void lket_arm_function_probe(struct lket_function_probe *probe)
{
	/* ftrace would not notice if the module were replaced, so it is held meanwhile. */
	probe->awaits_module = probe->beside && !__symbol_get(probe->beside);
	if (probe->awaits_module)
		return;
	probe->status =
		(probe->prepare ? probe->prepare() : 0) ?: lket_register_function_probe(probe);
	if (probe->status)
		_stp_warn("LKET: not recording all of %s: cannot probe %s (error %d)",
			  lket_find_built_in(probe->event)->name, probe->function, probe->status);
}

/* Modules may be loaded side by side. */
static DEFINE_MUTEX(lket_arming_lock);

static int lket_on_module(struct notifier_block *unused, unsigned long state, void *module)
{
	mutex_lock(&lket_arming_lock);
	lket_for_each_function_probe(probe)
		if (state == MODULE_STATE_LIVE && probe->awaits_module)
			lket_arm_function_probe(probe);
	mutex_unlock(&lket_arming_lock);
	return NOTIFY_OK;
}

static struct notifier_block lket_module_notifier = { .notifier_call = lket_on_module };

static void lket_register_function_probes(void)
{
	register_module_notifier(&lket_module_notifier);
	mutex_lock(&lket_arming_lock);
	lket_for_each_function_probe(probe) {
		if (probe->claimed) {
			*at = NULL;
			continue;
		}
		probe->claimed = true;
		lket_arm_function_probe(probe);
	}
	mutex_unlock(&lket_arming_lock);
}

static void lket_unregister_function_probes(void)
{
	unregister_module_notifier(&lket_module_notifier);
	lket_for_each_function_probe(probe) {
		if (probe->awaits_module)
			continue;
		if (probe->on_entry)
			lket_unhook_function(probe);
		else if (!probe->status && probe->after_stap)
			tracepoint_probe_unregister(probe->after_stap, probe->on_tracepoint, NULL);
		else if (!probe->status && probe->on_tracepoint)
			stp_tracepoint_probe_unregister(probe->function, probe->on_tracepoint,
							NULL);
		else if (!probe->status)
			unregister_kretprobe(&probe->returning);
		if (probe->beside)
			__symbol_put(probe->beside);
	}
	/* No handler may still be running when the streams are freed. */
	if (lket_probes_end - lket_probes_first)
		tracepoint_synchronize_unregister();
}

static u32 lket_function_probe_misses(void)
{
	u32 misses = 0;

	lket_for_each_function_probe(probe)
		misses += probe->returning.nmissed + probe->returning.kp.nmissed;
	return misses;
}

/* An event counts as recorded if a tracepoint or any of its function probes gives it. */
static bool lket_is_recorded(u16 event)
{
	lket_for_each_function_probe(probe)
		if (probe->event == event && !probe->status && lket_has_body(event))
			return true;
	return lket_is_used(event);
}

static void lket_describe_missing(struct lket_stream *stream)
{
	char reason[96];

	lket_for_each_function_probe(probe) {
		if (!probe->status)
			continue;
		struct lket_record *record =
			lket_append(stream, LKET_ID_MISSING, sizeof(struct lket_missing));

		snprintf(reason, sizeof(reason), "cannot probe %s", probe->function);
		lket_put_string(stream, record, lket_find_built_in(probe->event)->name);
		lket_put_string(stream, record, reason);
		lket_commit(stream, 0);
	}
}

#endif
