/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Everything that the report says, gathered from the analysis in bounded memory. */
#ifndef LKET_REPORT_SUMMARY_H
#define LKET_REPORT_SUMMARY_H

#include "report/change.h"
#include "report/critical_path.h"
#include "report/device_users.h"
#include "report/failure_list.h"
#include "report/groups.h"
#include "report/sample.h"
#include "report/service_list.h"
#include "report/timeline.h"
#include "report/waiters.h"

enum dimension {
	BY_SPAN,
	BY_DEVICE,
	BY_OPERATION,
	BY_PROCESS,
	BY_CONTAINER,
	BY_UNIT,
	BY_CGROUP,
	BY_CULPRITS_CGROUP, /* of the time that a task of another cgroup held up */
	BY_FILE,
	BY_CALL_SITE,
	BY_PHASE,
	DIMENSIONS
};

extern const char *const dimension_titles[DIMENSIONS];

#define LOSSES_KEPT 200

/* An operation counts if it is I/O, or else with the part of its time in which it was held up. */
struct summary {
	struct trace *trace;
	struct critical_path *path; /* of the subject, from the end of the trace on */
	bool is_of_operations;	    /* filters have chosen some, so the headline is about those */
	bool is_of_services;	    /* likewise */
	service_list services;
	longest_list slowest_requests;
	struct breakdown breakdown;
	struct distribution operations, requests;
	uint64_t io_operations; /* of those that count */
	struct groups by[DIMENSIONS];
	struct owner {
		const struct text *cgroup;
		struct value container, unit;
	} latest_owner; /* so that a path is not taken apart for every operation */
	struct groups errors;
	struct failure_list failures; /* ranked only after summary_finish() */
	struct waiters waiters;
	struct device_users device_users;
	longest_list slowest;
	longest_list slowest_spans; /* the `path` of each is its text */
	longest_list stuck;	    /* final only after summary_finish() */
	longest_list triggers;	    /* the first is what set off the dump */
	uint64_t stuck_for_long;    /* how many were, kept or not */
	uint64_t longest_whole;	    /* of the operations with both ends in the trace */
	uint64_t ns_with_stacks;

	/* NULL unless pictures are wanted. */
	struct timeline *timeline;
	struct sample *sample;

	/* NULL without a baseline, and the last until summary_finish(). */
	const struct classes *baseline;
	struct classes *classes;
	struct change *change;

	/* All the time of the traced threads. */
	struct groups processes;
	uint64_t thread_time[ACTIVITY_COUNT];
	uint64_t length; /* of the time that the filters leave, after summary_finish() */

	struct part parts;	       /* of the breakdown, after summary_finish() */
	waiter_list ranked[GROUPINGS]; /* of a whole machine, after summary_finish() */
	const struct kept_operation
		*outlier; /* one of the slowest, if the headline begins with that */
	struct breakdown of_outlier;
	struct part parts_of_outlier, parts_of_worst; /* the latter of the first in the ranking */
	const char *emptying_filter;		      /* the one that left no I/O, or NULL */
	struct unpaired unpaired;
	VECTOR(struct loss) losses;
	uint64_t lost_events;
	uint64_t lost_ns, lost_until; /* of the losses that took all of a CPU's events */
};

/* Sets `*listener`. `baseline` may be NULL. */
struct summary *summary_create(struct trace *trace, bool with_pictures,
			       const struct classes *baseline, struct listener *listener);
void summary_add_loss(struct summary *summary, const struct loss *loss);

/* `window` is the time that the filters leave. */
void summary_finish(struct summary *summary, struct period window);
void summary_destroy(struct summary *summary);

/* The service that the headline is about, or NULL. A dump is about what has set it off. */
static inline const struct listed_service *summary_leading_service(const struct summary *summary)
{
	const struct dump_trigger *trigger = &summary->trace->trigger;
	const struct listed_service *first = service_list_first(&summary->services);

	if (trigger->since)
		return trigger->kind == LKET_TRIGGER_KIND_SERVICE_REQUEST ? first : NULL;
	return summary->path->subject.kind == SUBJECT_IS_REQUESTS ? first : NULL;
}

/*
 * The path, if the headline is about that. It is about the operations for a whole machine, for a
 * dump that a slow one set off, for a trace without the scheduler's events, and for one of which a
 * part was reported already.
 */
static inline const struct critical_path *summary_leading_path(const struct summary *summary)
{
	const struct trace *trace = summary->trace;

	if (summary_leading_service(summary))
		return service_path(summary_leading_service(summary));
	return summary->path->subject.ns && summary->path->subject.kind != SUBJECT_IS_REQUESTS &&
			       !summary->is_of_operations && !trace->repeated_events &&
			       !trace->trigger.since &&
			       trace->by_id[LKET_ID_TSKDISPATCH_CTXSWITCH] && !trace->is_original
		       ? summary->path
		       : NULL;
}

/* Whether the headline is about the ranking of a machine's processes. A moment has none. */
static inline bool summary_leads_with_ranking(const struct summary *summary)
{
	return summary->path->subject.kind == SUBJECT_IS_MACHINE && !summary->is_of_operations &&
	       !summary->is_of_services && !summary_leading_service(summary) &&
	       summary->length >= NOTICEABLE_NS &&
	       summary->trace->by_id[LKET_ID_TSKDISPATCH_CTXSWITCH] && !summary->trace->is_original;
}

/* Beside that ranking: the first of the services, if its requests stand out; or NULL. */
static inline const struct listed_service *summary_slow_service(const struct summary *summary)
{
	const struct listed_service *first = service_list_first(&summary->services);

	return first && summary_leads_with_ranking(summary) && service_path(first)->stands_out
		       ? first
		       : NULL;
}

/* The first in that ranking, if it stands out; or NULL. */
static inline const struct waiter *summary_worst(const struct summary *summary)
{
	const waiter_list *ranked = &summary->ranked[GROUPED_BY_PROCESS];

	return ranked->count && ranked->items[0]->standing < STANDS_USUAL ? ranked->items[0] : NULL;
}

/* The time that the main finding is chosen from. */
static inline const struct part *summary_usual_parts(const struct summary *summary)
{
	return summary_leading_path(summary) ? &summary_leading_path(summary)->parts
	       : summary_worst(summary)	     ? &summary->parts_of_worst
					     : &summary->parts;
}

/* The same for the verdict and the advice. */
static inline const struct part *summary_leading_parts(const struct summary *summary)
{
	return summary->outlier ? &summary->parts_of_outlier : summary_usual_parts(summary);
}

const char *summary_path_title(struct words *words, const struct summary *summary);

/* Whether a dimension says enough to be shown to a reader. */
bool summary_shows(const struct summary *summary, enum dimension dimension);

/* The order in which to show a dimension's groups. The caller frees the list's items. */
group_list summary_rows(const struct summary *summary, enum dimension dimension);

#endif
