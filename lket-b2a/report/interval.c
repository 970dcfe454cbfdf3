/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/interval.h"

#include "report/stuck.h"

/* A wait on a socket or a futex may pass for idle until it ends. All of it is counted then. */
static uint64_t counted_until(const struct interval *interval, const struct operation *operation)
{
	return operation->kind == OPERATION_ASYNC
		       ? interval->since
		       : (uintptr_t)map_get(&interval->counted_before, operation->task.tid);
}

/* How much of the step, which begins `at`, lies after that time. Sums are spread evenly. */
static uint64_t part_after(const struct operation *operation, uint64_t at, uint64_t ns,
			   uint64_t time)
{
	struct period sums = operation->in_sums;

	if (at < sums.since || at + ns > sums.until || time <= sums.since || time >= sums.until)
		return MIN(ns, at + ns - MIN(at + ns, time));
	return (uint64_t)((double)ns * (double)(sums.until - time) /
			  (double)(sums.until - sums.since));
}

void interval_add(struct interval *interval, const struct operation *operation)
{
	const struct identity *task = &operation->task;
	uint64_t ns = operation_counted_ns(operation), at = operation->start;
	uint64_t from = counted_until(interval, operation), until = from;

	interval->waiters.is_live = true;
	if (operation->is_unfinished && ns >= STUCK_LIVE_NS && may_be_stuck(operation, ns) &&
	    !(interval->is_of_machine && is_set_aside(operation))) {
		longest_offer(&interval->stuck, operation, ns);
		interval->stuck_count++;
	}
	for (const struct share *step = operation->steps;
	     ns && step < operation->steps + operation->step_count; at += step++->ns) {
		struct share part = { part_after(operation, at, step->ns, from), step->blame };
		uint64_t inside =
			MIN(part.ns, part_after(operation, at, step->ns, interval->since));

		if (!part.ns || !share_is_waited(operation, step))
			continue;
		until = at + step->ns;
		waiters_add(&interval->waiters, operation, ns,
			    (struct waited){ part, until, inside });
		interval->by_cause[blame_cause(part.blame)] += part.ns;
		interval->ns += inside;
	}
	if (operation->is_unfinished && operation->kind != OPERATION_ASYNC &&
	    until > (uintptr_t)map_get(&interval->counted, task->tid))
		map_put(&interval->counted, task->tid, (void *)(uintptr_t)until);
}

void interval_add_request(struct interval *interval, const struct service_request *request)
{
	const struct turn *turn = request->turn;
	uint64_t key = service_key_of(request);
	struct interval_service *service = map_get(&interval->services, key);

	if (!service) {
		map_put(&interval->services, key, service = NEW(struct interval_service));
		service->address = text_hold(request->service);
		service->breakdown.is_one_of_many = true;
		memcpy(service->comm, request->process->comm, COMM_SIZE);
	}
	service->counts[turn->kind]++;
	if (request->operation)
		breakdown_add_operation(&service->breakdown, request->operation);
	if (turn->kind != TURN_REQUEST)
		return;
	distribution_add(&service->times, request->ns.number);
	for (size_t i = 0; i < REQUEST_PHASES; i++)
		service->phase_ns[i] += request->phases[i].number;
}

static int busiest_first(const void *a, const void *b)
{
	const struct interval_service *first = *(struct interval_service *const *)a,
				      *second = *(struct interval_service *const *)b;

	if (first->breakdown.total != second->breakdown.total)
		return first->breakdown.total > second->breakdown.total ? -1 : 1;
	return strcmp(first->address->bytes, second->address->bytes);
}

interval_service_list interval_services(const struct interval *interval)
{
	interval_service_list services = { 0 };

	map_for_each(slot, &interval->services)
		vector_push(&services, slot->value);
	vector_sort(&services, busiest_first);
	return services;
}

static void service_destroy(void *pointer)
{
	struct interval_service *service = pointer;

	text_release(service->address);
	distribution_free(&service->times);
	breakdown_free(&service->breakdown);
	free(service);
}

void interval_free(struct interval *interval)
{
	map_free(&interval->services, service_destroy);
	waiters_free(&interval->waiters);
	longest_free(&interval->stuck);
	map_free(&interval->counted_before, NULL);
	map_free(&interval->counted, NULL);
	*interval = (struct interval){ 0 };
}

void interval_next(struct interval *interval)
{
	struct interval next = { .since = interval->until,
				 .is_of_machine = interval->is_of_machine,
				 .counted_before = interval->counted };

	interval->counted = (struct map){ 0 };
	interval_free(interval);
	*interval = next;
}
