/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/services.h"

/* A slow request takes so many times as long as a usual one. */
#define TIMES_THE_USUAL 4
#define MOST_HOPS 64

struct listed_request {
	uint64_t start, end;
	uint32_t previous, stages; /* by how many ids earlier they are */
	uint64_t server;	   /* by serial */
};

_Static_assert(sizeof(struct listed_request) == SPOOL_RECORD_SIZE, "a request fills a record");

enum share_of {
	OF_SERVICE,
	OF_SLOW,
	OF_SUBJECT,
	SHARES_OF
};

struct services {
	struct operations *operations;
	struct map by_key;
	VECTOR(struct service *) all;

	VECTOR(struct leaf_time { uint64_t ns[SHARES_OF]; }) times; /* by the leaf's id */
	code_sample_list samples[SHARES_OF];

	/* Of the request that is being walked. */
	bool is_slow;
	code_sample_list own_samples;
};

static struct service *service_of(struct services *services, const struct service_request *request)
{
	const struct identity *server = &request->turn->server;
	uint64_t key = service_key_of(request);
	struct service *service = map_get(&services->by_key, key);

	if (!service) {
		map_put(&services->by_key, key, service = NEW(struct service));
		vector_push(&services->all, service);

		service->address = text_hold(request->service);
		service->server = *request->process;
		service->server.cgroup = cgroup_hold(server->cgroup);
	}
	return service;
}

void services_add(struct services *services, const struct service_request *request,
		  const struct question *question)
{
	struct histories *histories = services->operations->evidence->histories;
	struct service *service = service_of(services, request);
	enum turn_kind kind = request->turn->kind;

	service->counts[kind]++;
	service->doubted += request->turn->doubts;
	if (kind == TURN_REQUEST || kind == TURN_LONG_POLL)
		distribution_add(kind == TURN_REQUEST ? &service->times : &service->polls,
				 request->ns.number);
	if (!request->operation)
		return;
	for (size_t i = 0; i < REQUEST_PHASES; i++)
		service->phase_ns[i] += request->phases[i].number;
	service->total_ns += request->ns.number;
	service->explained++;
	struct listed_request listed = { question->since, question->until,
					 histories_distance_to(histories, service->latest),
					 histories_distance_to(histories, question->stages),
					 question->history->serial };

	*(struct listed_request *)spool_append(&histories->spool) = listed;
	service->latest = histories->spool.next_id - 1;
}

/*
 * The usual request is the median one, unless most are slow. Where there are delays that are worth
 * advice, a spread among the quick ones must not hide them.
 */
static uint64_t shortest_slow(const struct service *service)
{
	const struct distribution *times = &service->times;
	uint64_t most = service->explained > times->count ? UINT64_MAX : times->most;
	uint64_t least = most >= SHORTEST_FOR_ADVICE_NS ? SHORTEST_FOR_ADVICE_NS : 0;
	uint64_t by_median = TIMES_THE_USUAL * distribution_percentile(times, 500);
	uint64_t by_quick = TIMES_THE_USUAL * distribution_percentile(times, 100);

	if (!times->count)
		return UINT64_MAX;
	return MAX(by_median / TIMES_THE_USUAL >= MAX(by_quick, SHORTEST_FOR_ADVICE_NS) ? by_quick
											: by_median,
		   least);
}

static void take(void *context, const struct path_part *part)
{
	struct services *services = context;

	while (services->times.count <= part->leaf->id)
		vector_push(&services->times, (struct leaf_time){ 0 });
	for (enum share_of of = 0; of < SHARES_OF; of++)
		services->times.items[part->leaf->id].ns[of] +=
			of != OF_SLOW || services->is_slow ? part->end - part->start : 0;
}

static void walk_requests(struct services *services, struct service *service)
{
	const struct evidence *evidence = services->operations->evidence;
	const struct listed_request *found;

	for (uint64_t id = service->latest;
	     id && (found = spool_get(&evidence->histories->spool, id));) {
		struct listed_request it = *found;

		services->is_slow = it.end - it.start >= service->slow_from;
		service->slow += services->is_slow;
		walk_path(evidence->walker,
			  &(struct question){ history_by_serial(evidence->histories, it.server),
					      it.start, it.end, .take = take, .context = services,
					      .samples = &services->own_samples,
					      .stages = id - it.stages, .most_hops = MOST_HOPS });
		vector_for_each(sample, &services->own_samples)
			for (enum share_of of = 0; of < SHARES_OF; of++)
				if (of != OF_SLOW || services->is_slow)
					code_samples_add(&services->samples[of], *sample);
		services->own_samples.count = 0;
		id = it.previous ? id - it.previous : 0;
	}
}

/* Moves those times into the tree, and returns them as a subject. */
static struct report_subject subject_of(struct services *services, enum share_of of,
					const struct service *service, size_t requests)
{
	struct report_subject subject = { SUBJECT_IS_REQUESTS, &service->server,
					  .requests = requests,
					  .tree = &services->operations->evidence->walker->tree,
					  .samples = &services->samples[of] };

	for (size_t i = 0; i < services->times.count; i++) {
		subject.ns += subject.tree->nodes.items[i]->ns = services->times.items[i].ns[of];
		services->times.items[i].ns[of] = 0;
	}
	subject.longest_ns = subject.ns;
	return subject;
}

static int busiest_first(const void *a, const void *b)
{
	const struct service *first = *(struct service *const *)a,
			     *second = *(struct service *const *)b;

	if (first->total_ns != second->total_ns)
		return first->total_ns > second->total_ns ? -1 : 1;
	return strcmp(first->address->bytes, second->address->bytes)
		       ?: (int)(first->server.pid - second->server.pid);
}

void services_report(struct services *services, struct report_subject *subject)
{
	const struct listener *listener = services->operations->listener;
	bool has_other_processes = false;
	size_t count = 0;

	vector_sort(&services->all, busiest_first);
	vector_for_each(it, &services->all) {
		struct service *service = *it;

		service->slow_from = shortest_slow(service);
		services->samples[OF_SERVICE].count = services->samples[OF_SLOW].count = 0;
		walk_requests(services, service);
		count += service->explained;
		has_other_processes |=
			service->explained &&
			strcmp(service->server.comm, services->all.items[0]->server.comm) != 0;
		struct report_subject part =
			subject_of(services, OF_SERVICE, service, service->explained);

		NOTIFY(listener, service, service, &part, false);
		part = subject_of(services, OF_SLOW, service, service->slow);
		if (service->slow)
			NOTIFY(listener, service, service, &part, true);
	}
	if (count && subject) {
		*subject = subject_of(services, OF_SUBJECT, *services->all.items, count);
		subject->has_other_processes = has_other_processes;
	} else if (count) {
		subject_of(services, OF_SLOW, *services->all.items, 0);
	}
}

struct services *services_create(struct operations *operations)
{
	struct services *services = NEW(struct services);

	services->operations = operations;
	return services;
}

void services_destroy(struct services *services)
{
	if (!services)
		return;
	vector_for_each(service, &services->all) {
		text_release((*service)->address);
		cgroup_release((*service)->server.cgroup);
		distribution_free(&(*service)->times);
		distribution_free(&(*service)->polls);
		free(*service);
	}
	map_free(&services->by_key, NULL);
	free(services->all.items);
	free(services->times.items);
	for (enum share_of of = 0; of < SHARES_OF; of++)
		free(services->samples[of].items);
	free(services->own_samples.items);
	free(services);
}
