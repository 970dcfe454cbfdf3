/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/planners.h"

#include "probes/functions.h"
#include "probes/markers.h"
#include "probes/tracepoints.h"

bool plan_probes(struct plan *plan, const request_list *requests, struct error *error)
{
	static bool (*const planners[])(struct plan *, const struct probe_request *,
					struct error *) = {
		[PROBE_MARKER] = plan_markers,
		[PROBE_FUNCTION] = plan_functions,
		[PROBE_TRACEPOINT] = plan_tracepoints,
	};

	vector_for_each(request, requests)
		if (!planners[request->kind](plan, request, error))
			return false;
	return true;
}
