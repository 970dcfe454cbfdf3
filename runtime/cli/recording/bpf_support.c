/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/bpf_support.h"

#include <string.h>

#include "probes/markers.h"
#include "record/known_hangs.h"
#include "record/programs.h"
#include "record/refusals.h"

/* With no `settings` it takes every event, and otherwise the default ones. */
static bool survey(struct programs *programs, struct settings *settings, struct error *error)
{
	struct kernel *kernel = kernel_open(error);
	bool selected[CATALOG_SIZE];

	if (!kernel)
		return false;
	bool is_usable = check_features(kernel, error);

	for (size_t i = 0; i < CATALOG_SIZE; i++)
		selected[i] = !settings || catalog_traits(&catalog[i])->is_default;
	if (is_usable)
		programs_survey(programs, kernel, selected);
	if (is_usable && settings) {
		kernel_fill_settings(kernel, settings);
		settings->copies_to_maps = !user_copies_can_hang(kernel);
		programs_fill_settings(programs, settings);
	}
	kernel_close(kernel);
	return is_usable;
}

bool bpf_find_lacks(char *lacks[CATALOG_SIZE], bool with_modules, struct error *error)
{
	struct programs programs;

	if (!survey(&programs, NULL, error))
		return false;
	vector_for_each(hook, &programs.hooks)
		if ((with_modules ? hook->wanted && hook->missing_reason : hook_is_missed(hook)) &&
		    !lacks[hook->event - catalog])
			lacks[hook->event - catalog] = xasprintf(
				"%s: %s",
				!hook->awaits_module && programs_offer(&programs, hook->event)
					? "only in part"
					: "unavailable",
				hook->missing_reason);
	programs_free(&programs);
	return true;
}

bool bpf_try_loading(bool refused[CATALOG_SIZE], struct error *error)
{
	struct settings settings = { .ring_size = RING_SMALLEST };
	struct programs programs;

	if (!kernel_check_privilege(error) || !survey(&programs, &settings, error))
		return false;
	bool loaded = programs_load(&programs, &settings, -1, error);

	vector_for_each(hook, &programs.hooks)
		if (hook->is_refused && hook->event)
			refused[hook->event - catalog] = true;
	programs_free(&programs);
	return loaded;
}

bool bpf_list_markers(const char *pattern, struct error *error)
{
	struct probe_request request;
	bool listed = probe_request_parse(&request, PROBE_MARKER, pattern, error) &&
		      print_markers(&request, error);

	probe_request_free(&request);
	return listed;
}
