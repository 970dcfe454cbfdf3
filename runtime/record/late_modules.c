/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/late_modules.h"

#include <stdlib.h>
#include <string.h>

#include "common/threads.h"

static bool select_arrivals(struct late_modules *modules)
{
	const char *last = "";
	bool has_come = false, has_any = false;

	memset(modules->selected, 0, sizeof(modules->selected));
	vector_for_each(hook, &modules->programs->hooks) {
		if (!hook->wanted || !hook->awaits_module)
			continue;
		if (strcmp(catalog_traits(hook->event)->module, last) != 0)
			has_come = kernel_has_module(last = catalog_traits(hook->event)->module);
		has_any |= modules->selected[hook->event - catalog] = has_come;
	}
	return has_any;
}

static void *load(void *context)
{
	struct late_modules *modules = context;
	struct programs *late = modules->loading;
	struct error error = { 0 };
	struct kernel *kernel = kernel_open(&error);

	if (kernel) {
		programs_survey(late, kernel, modules->selected);
		kernel_close(kernel);
		late->shares_maps_of = modules->programs;
		vector_for_each(hook, &late->hooks)
			hook->wanted &= hook->event != NULL;
		if (programs_load(late, &modules->settings, -1, &error))
			programs_attach(late, &error);
	}
	return error_is_set(&error) ? xstrdup(error.text) : NULL;
}

/*
 * Copies the outcome for each hook to the recording's own list, from which the preambles of later
 * files are written.
 */
static void adopt(struct late_modules *modules, const char *failure)
{
	struct programs *late = modules->loading;

	for (size_t i = 0; i < modules->programs->hooks.count; i++) {
		struct hook *hook = &modules->programs->hooks.items[i];

		if (!hook->awaits_module || !modules->selected[hook->event - catalog])
			continue;
		const char *missing_reason = failure ?: late->hooks.items[i].missing_reason;

		free(hook->missing_reason);
		hook->missing_reason = missing_reason ? xstrdup(missing_reason) : NULL;
		hook->awaits_module = false;
		hook->wanted = failure ? hook->wanted : late->hooks.items[i].wanted;
		if (hook->wanted && missing_reason)
			say("not recording %s: %s", hook->event->name, missing_reason);
	}
	vector_push(&modules->programs->later, late);
	modules->loading = NULL;
}

void late_modules_poll(struct late_modules *modules,
		       void (*missed)(void *context, uint16_t event, uint64_t since), void *context)
{
	AUTO_FREE void *failure = NULL;

	if (modules->loading && !pthread_tryjoin_np(modules->loader, &failure)) {
		adopt(modules, failure);
		for (size_t i = 0; i < CATALOG_SIZE; i++)
			if (modules->selected[i])
				missed(context, catalog[i].id, modules->missing_since);
	}
	if (modules->loading)
		return;
	modules->missing_since = modules->looked_at;
	modules->looked_at = kernel_now();
	if (!select_arrivals(modules))
		return;
	modules->loading = NEW(struct programs);
	if (!thread_start(&modules->loader, load, modules))
		adopt(modules, "cannot start a thread to load its program");
}

void late_modules_end(struct late_modules *modules)
{
	AUTO_FREE void *failure = NULL;

	if (modules->loading && !pthread_join(modules->loader, &failure))
		adopt(modules, failure);
}
