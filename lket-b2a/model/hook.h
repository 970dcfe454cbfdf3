/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A hook is a list of functions that want to hear of one kind of fact. It lets a part of the
 * analysis tell those above it without knowing them. They run in the order in which they were
 * added.
 */
#ifndef LKET_MODEL_HOOK_H
#define LKET_MODEL_HOOK_H

#include "common/memory.h"

#define HOOK(type)                                                                                 \
	VECTOR(struct {                                                                            \
		void (*run)(void *context, type *fact);                                            \
		void *context;                                                                     \
	})

#define hook_add(hook, function, its_context)                                                      \
	vector_push(hook, (__typeof__(*(hook)->items)){ function, its_context })

#define hook_run(hook, fact)                                                                       \
	do {                                                                                       \
		for (size_t listener = 0; listener < (hook)->count; listener++)                    \
			(hook)->items[listener].run((hook)->items[listener].context, fact);        \
	} while (0)

#endif
