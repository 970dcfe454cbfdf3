/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/bpf_support.h"

#include <string.h>

#include "probes/markers.h"
#include "record/programs.h"

static bool survey(struct programs *programs, bool all_events, struct error *error)
{
	struct kernel *kernel = kernel_open(error);
	bool selected[CATALOG_SIZE];

	if (!kernel)
		return false;
	memset(selected, all_events, sizeof(selected));
	programs_survey(programs, kernel, selected);
	kernel_close(kernel);
	return true;
}

bool bpf_find_lacks(char *lacks[CATALOG_SIZE], struct error *error)
{
	struct programs programs;

	if (!survey(&programs, true, error))
		return false;
	vector_for_each(hook, &programs.hooks)
		if (hook->wanted && hook->lack && !lacks[hook->event - catalog])
			lacks[hook->event - catalog] =
				xasprintf("%s: %s",
					  programs_offer(&programs, hook->event) ? "only in part"
										 : "unavailable",
					  hook->lack);
	programs_free(&programs);
	return true;
}

bool bpf_try_loading(struct error *error)
{
	struct settings settings = { .ring_size = RING_SMALLEST };
	struct programs programs;

	if (!kernel_check_privilege(error) || !survey(&programs, false, error))
		return false;
	bool loaded = programs_load(&programs, &settings, -1, error);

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
