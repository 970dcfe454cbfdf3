/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/top/view.h"

#include <inttypes.h>
#include <time.h>

#include "output/writer.h"
#include "report/verdict.h"

#define MOST_STUCK 5
#define SERVICE_WIDTH 28
#define NAME_WIDTH 23 /* a name of 15 and a pid of 6 */

/* Takes over the text. */
static void add(view *lines, enum line_kind kind, char *text)
{
	vector_push(lines, (struct view_line){ kind, escaped_copy(text) });
	free(text);
}

static void add_status(view *lines, const struct interval *interval, const struct trace *trace,
		       bool is_calm)
{
	time_t now = (time_t)((interval->until + (uint64_t)trace->realtime_offset) / 1000000000);
	size_t count = interval->waiters.by_key[GROUPED_BY_PROCESS].count;
	struct words waited = { 0 }, length = { 0 };
	char clock[32] = "";
	struct tm parts;

	if (trace->has_realtime && localtime_r(&now, &parts))
		strftime(clock, sizeof(clock), "%T  ", &parts);
	add(lines, LINE_STATUS,
	    xasprintf("%sat %.1f s  %zu process%s waited %s in %s  %" PRIu64 " stuck%s", clock,
		      trace_seconds(trace, interval->until), count, count == 1 ? "" : "es",
		      words_add_duration(&waited, interval->ns).text,
		      words_add_duration(&length, interval->until - interval->since).text,
		      interval->stuck_count, is_calm ? "  nothing stands out" : ""));
	if (interval->lost)
		add(lines, LINE_WARNING,
		    xasprintf("%" PRIu64 " event%s lost, so waits may be missing or unknown.",
			      interval->lost, interval->lost == 1 ? " was" : "s were"));
}

static void add_failures(view *lines, const struct failure_list *failures,
			 const struct trace *trace)
{
	struct words words;

	for (size_t i = 0; i < MIN(failures->groups.count, MOST_STUCK); i++)
		add(lines, failures->groups.items[i].leads ? LINE_STUCK : LINE_PLAIN,
		    xasprintf("FAILED%10s%s", "",
			      failure_sentence(&words, &failures->groups.items[i], trace).text));
	if (failures->groups.count > MOST_STUCK)
		add(lines, LINE_STUCK,
		    xasprintf("FAILED and %zu more", failures->groups.count - MOST_STUCK));
}

static void add_stuck(view *lines, const struct interval *interval)
{
	for (size_t i = 0; i < MIN(interval->stuck.count, MOST_STUCK); i++) {
		const struct kept_operation *kept = interval->stuck.items[i];
		struct operation operation = kept->operation;
		struct words age = { 0 }, words;

		operation.is_unfinished = false; /* that goes without saying */
		add(lines, LINE_STUCK,
		    xasprintf("STUCK %8s  %s", words_add_duration(&age, kept->ns).text,
			      operation_heading(&words, &operation).text));
		add(lines, LINE_PLAIN,
		    xasprintf("%16s%s", "", blame_activity_words(&words, operation.stuck_on).text));
	}
	if (interval->stuck_count > MOST_STUCK)
		add(lines, LINE_STUCK,
		    xasprintf("STUCK and %" PRIu64 " more", interval->stuck_count - MOST_STUCK));
}

static void add_waiter(view *lines, const struct interval *interval, const struct waiter *waiter)
{
	const struct waits *waits = waiter_waits(waiter);
	struct part parts = breakdown_parts(&waits->breakdown);
	struct verdict verdict = verdict_of(&parts);
	struct words waiting = { 0 }, longest = { 0 }, share = { 0 }, name, because;

	add(lines, waiter->standing < STANDS_USUAL ? LINE_WARNING : LINE_PLAIN,
	    xasprintf(
		    "%7s %8s  %-*s %4s %-9s %s",
		    words_add_percent(&waiting, waits->ns, interval->until - interval->since).text,
		    words_add_duration(&longest, waits->longest_ns).text, NAME_WIDTH,
		    waiter_name(&name, waiter).text,
		    words_add_percent(&share, verdict.cause->ns, parts.ns).text,
		    causes[verdict.cause->cause].name,
		    verdict_words(&because, verdict).kind ? because.bytes : "-"));
	part_free(&parts);
}

static bool is_slow(const struct interval_service *service)
{
	return service->times.most >= NOTICEABLE_NS;
}

static void add_service(view *lines, const struct interval_service *service)
{
	struct part parts = breakdown_parts(&service->breakdown);
	struct words figures, cause, name = { 0 };

	words_add_format(&name, "%s %s", service->address->bytes, service->comm);
	add(lines, is_slow(service) ? LINE_WARNING : LINE_PLAIN,
	    xasprintf("%s%-*s %s", service_figures(&figures, &service->times).text, SERVICE_WIDTH,
		      name.bytes, parts.ns ? verdict_in_brief(&cause, &parts).text : "-"));
	if (service_untimed(&cause, service->counts, NULL).kind)
		add(lines, LINE_PLAIN, xasprintf("%18snot in those figures: %s", "", cause.bytes));
	part_free(&parts);
}

static void add_services(view *lines, const interval_service_list *services, size_t most)
{
	add(lines, LINE_TITLE,
	    xasprintf(" REQUESTS      P50      P99      MAX  %-*s MAIN CAUSE", SERVICE_WIDTH,
		      "SERVICE"));
	for (size_t i = 0; i < MIN(services->count, most); i++)
		add_service(lines, services->items[i]);
	if (services->count > most)
		add(lines, LINE_PLAIN, xasprintf("%18sand %zu more", "", services->count - most));
}

static void add_waiters(view *lines, const struct interval *interval, const waiter_list *waiters,
			enum grouping grouping, size_t most)
{
	if (waiters->count)
		add(lines, LINE_TITLE,
		    xasprintf("WAITING  LONGEST  %-*s MAIN CAUSE     ON, AND BECAUSE OF",
			      NAME_WIDTH,
			      grouping == GROUPED_BY_PROCESS ? "PROCESS" : "CONTAINER"));
	for (size_t i = 0; i < MIN(waiters->count, most); i++)
		add_waiter(lines, interval, waiters->items[i]);
	if (waiters->count > most)
		add(lines, LINE_PLAIN, xasprintf("%18sand %zu more", "", waiters->count - most));
}

view view_of(const struct interval *interval, const struct failure_list *failures,
	     const struct trace *trace, enum top_view which, size_t most)
{
	enum grouping grouping = grouping_of(which);
	interval_service_list services = interval_services(interval);
	bool has_slow_service = false;
	waiter_list waiters = interval_waiters(interval, grouping);
	view lines = { 0 };
	struct words culprit;

	vector_for_each(service, &services)
		has_slow_service |= which == VIEW_OF_SERVICES && is_slow(*service);
	add_status(&lines, interval, trace,
		   !has_slow_service && !interval->stuck_count && !interval->lost &&
			   !(failures->groups.count && failures->groups.items->leads) &&
			   !(waiters.count && waiters.items[0]->standing < STANDS_USUAL));
	add_failures(&lines, failures, trace);
	add_stuck(&lines, interval);
	if (waiters_shared_culprit(&culprit, &waiters).kind)
		add(&lines, LINE_WARNING, xasprintf("CULPRIT%9s%s", "", culprit.bytes));
	if (which == VIEW_OF_SERVICES)
		add_services(&lines, &services, most);
	else
		add_waiters(&lines, interval, &waiters, grouping, most);
	free(services.items);
	free(waiters.items);
	return lines;
}

void view_free(view *lines)
{
	vector_for_each(line, lines)
		free(line->text);
	free(lines->items);
	*lines = (view){ 0 };
}
