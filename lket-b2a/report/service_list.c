/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/service_list.h"

#include <inttypes.h>

#include "report/cgroups.h"
#include "report/headline.h"
#include "report/path_words.h"

void service_list_add(service_list *services, const struct service *service,
		      const struct report_subject *requests, bool are_slow)
{
	if (!are_slow)
		vector_push(services,
			    (struct listed_service){ service, critical_path_create(requests) });
	else if (service->slow < service->explained)
		services->items[services->count - 1].slow = critical_path_create(requests);
}

void service_list_free(service_list *services)
{
	vector_for_each(listed, services) {
		critical_path_destroy(listed->all);
		critical_path_destroy(listed->slow);
	}
	free(services->items);
}

const struct critical_path *service_path(const struct listed_service *listed)
{
	const struct critical_path *slow = listed->slow;

	return slow && (slow->subject.ns >= listed->all->subject.ns / PARTS_FOR_HEADLINE ||
			(slow->stands_out && !listed->all->stands_out))
		       ? slow
		       : listed->all;
}

static uint64_t time_that_stands_out(const struct listed_service *listed)
{
	return service_path(listed)->stands_out ? service_path(listed)->work.cause_ns : 0;
}

const struct listed_service *service_list_first(const service_list *services)
{
	const struct listed_service *first = services->items;

	vector_for_each(listed, services)
		if (time_that_stands_out(listed) > time_that_stands_out(first))
			first = listed;
	return first && first->all->subject.ns ? first : NULL;
}

struct value service_name(struct words *words, const struct service *service)
{
	struct value container =
		cgroup_container(text_as_value(cgroup_path(service->server.cgroup)));

	words->size = 0;
	words_add(words, text_as_value(service->address));
	words_add_string(words, " ");
	words_add_name(words, &service->server);
	words_add_string(words, container.kind ? " in " : "");
	return words_add(words, container);
}

static void add_count(struct words *words, uint64_t count, enum turn_kind kind)
{
	words_add_format(words, "%" PRIu64 " %s", count,
			 count == 1 ? turn_kinds[kind].one : turn_kinds[kind].several);
}

static void add_times(struct words *words, const struct distribution *times)
{
	words_add_string(words, times->count > 1 ? ": median " : ", in ");
	words_add_time(words, distribution_percentile(times, 500));
	if (times->count < 2)
		return;
	words_add_string(words, ", p99 ");
	words_add_time(words, distribution_percentile(times, 990));
	words_add_string(words, ", slowest ");
	words_add_time(words, times->most);
}

struct value service_headline(struct words *words, const struct listed_service *listed)
{
	const struct service *service = listed->service;
	const struct critical_path *path = service_path(listed);
	uint64_t waiting = service->explained - service->times.count;

	words->size = 0;
	words_add_name(words, &service->server);
	words_add_string(words, " answered ");
	add_count(words, service->times.count, TURN_REQUEST);
	words_add_string(words, " on ");
	words_add(words, text_as_value(service->address));
	if (service->times.count)
		add_times(words, &service->times);
	if (waiting)
		words_add_format(words, "; %" PRIu64 " more waited in vain", waiting);
	if (service->doubted > service->times.count / PARTS_FOR_LINE)
		words_add_format(words,
				 ". But %" PRIu64
				 " of those may have been multiplexed, and then took longer",
				 MIN(service->doubted, service->times.count));
	if (service->counts[TURN_PIPELINED] + service->counts[TURN_MULTIPLEXED] >
	    service->explained)
		words_add_string(words, ". Most of its requests overlap on their connections, so "
					"the trace cannot tell how long they took");
	else if (!path->stands_out)
		words_add_string(words, ". Nothing stands out");
	if (!path->stands_out && path != listed->slow)
		return words_add_string(words, ".");
	if (path == listed->slow) {
		words_add_format(words,
				 service->slow == 1 ? ". The slow one"
						    : ". The %" PRIu64 " slow ones",
				 service->slow);
		words_add_string(words, " took ");
	} else {
		words_add_string(words, service->explained == 1 ? ". It took " : ". All took ");
	}
	words_add_time(words, path->subject.ns);
	words_add_string(words, ". ");
	return path_add_steps(words, path);
}

struct value service_contrast(struct words *words, const struct listed_service *listed)
{
	const struct service *service = listed->service;
	const struct critical_path *slow = listed->slow;

	words->size = 0;
	if (service_path(listed) != slow || !slow->stands_out)
		return NULL_VALUE;
	uint64_t ns = critical_path_time_like(slow, &slow->work);
	uint64_t all = critical_path_time_like(listed->all, &slow->work);

	words_add_string(words, "A slow request, of ");
	words_add_time(words, MIN(service->slow_from, slow->subject.ns / service->slow));
	words_add_string(words, " or more, spent ");
	words_add_time(words, ns / service->slow);
	words_add_string(words, " on that step, and a usual one ");
	if (all > ns)
		words_add_time(words, (all - ns) / (service->explained - service->slow));
	return words_add_string(words, all > ns ? "." : "no time.");
}

struct value service_path_title(struct words *words, const struct listed_service *listed)
{
	words->size = 0;
	words_add_format(words, "The critical path of the %srequests to ",
			 service_path(listed) == listed->slow ? "slow " : "");
	return words_add(words, text_as_value(listed->service->address));
}

struct value service_in_brief(struct words *words, const struct listed_service *listed)
{
	const struct service *service = listed->service;
	const struct critical_path *path = service_path(listed);
	struct part parts = path->parts;
	struct words cause;

	words->size = 0;
	parts.ns = path->subject.ns;
	if (path->stands_out) {
		if (path == listed->slow)
			words_add_format(words, "%" PRIu64 " slow: ", service->slow);
		return words_add(words, verdict_in_brief(&cause, &parts));
	}
	for (size_t i = 0; service->total_ns && i < REQUEST_PHASES; i++) {
		if (!service->phase_ns[i])
			continue;
		words_add_string(words, words->size ? ", " : "");
		words_add_percent(words, service->phase_ns[i], service->total_ns);
		words_add_format(words, " %s", request_phase_words[i]);
	}
	return words->size ? words_add_string(words, "") : NULL_VALUE;
}

struct value service_untimed(struct words *words, const uint64_t counts[TURN_KIND_COUNT],
			     const struct distribution *polls)
{
	words->size = 0;
	for (enum turn_kind kind = TURN_REQUEST + 1; kind < TURN_KIND_COUNT; kind++) {
		if (!counts[kind])
			continue;
		words_add_string(words, words->size ? ", " : "");
		add_count(words, counts[kind], kind);
		if (kind != TURN_LONG_POLL || !polls)
			continue;
		words_add_string(words, " (median ");
		words_add_time(words, distribution_percentile(polls, 500));
		words_add_string(words, ")");
	}
	return words->size ? words_add_string(words, "") : NULL_VALUE;
}

const char service_columns[] = " requests      p50      p99      max  ";

struct value service_figures(struct words *words, const struct distribution *times)
{
	static const unsigned permilles[] = { 500, 990, 1000 };

	words->size = 0;
	words_add_format(words, "%9" PRIu64, times->count);
	for (size_t i = 0; i < ARRAY_SIZE(permilles); i++) {
		struct words time = { 0 };

		words_add_format(words, "%9s",
				 times->count
					 ? words_add_duration(&time, distribution_percentile(
									     times, permilles[i]))
						   .text
					 : "-");
	}
	return words_add_string(words, "  ");
}
