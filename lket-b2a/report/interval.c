/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/interval.h"

#include "report/cgroups.h"
#include "report/stuck.h"

/* As `docker ps` shows an id. */
#define SHORT_ID 12

/* Outside a container, that is its unit, or else its cgroup. */
static struct value container_of(const struct identity *task)
{
	struct value path = text_as_value(cgroup_path(task->cgroup)),
		     container = cgroup_container(path), unit = cgroup_unit(path);

	if (container.kind)
		return text_value(container.text, container.size == 64 ? SHORT_ID : container.size);
	return unit.kind ? unit : path.kind ? path : string_value("?");
}

static struct waiter *waiter_for(struct map *waiters, struct value name, uint32_t pid)
{
	uint64_t key = map_text_key(pid, name.text, name.size);
	struct waiter *waiter = map_get(waiters, key);

	if (waiter)
		return waiter;
	map_put(waiters, key, waiter = NEW(struct waiter));
	*waiter = (struct waiter){ text_create(name), pid, { .is_one_of_many = true } };
	return waiter;
}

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
	struct waiter *waiters[GROUPINGS] = { 0 };

	if (operation->is_unfinished && ns >= STUCK_LIVE_NS && may_be_stuck(operation, ns)) {
		longest_offer(&interval->stuck, operation, ns);
		interval->stuck_count++;
	}
	for (const struct share *step = operation->steps;
	     ns && step < operation->steps + operation->step_count; at += step++->ns) {
		struct share part = { part_after(operation, at, step->ns, from), step->blame };
		uint64_t inside =
			MIN(part.ns, part_after(operation, at, step->ns, interval->since));

		if (!part.ns || !share_counts(operation, step) ||
		    blame_cause(step->blame) == CAUSE_RUNNING)
			continue;
		until = at + step->ns;
		if (!*waiters) {
			waiters[GROUPED_BY_PROCESS] =
				waiter_for(&interval->waiters[GROUPED_BY_PROCESS],
					   string_value(task->known ? task->comm : "?"),
					   task->known ? task->pid : task->tid);
			waiters[GROUPED_BY_CONTAINER] = waiter_for(
				&interval->waiters[GROUPED_BY_CONTAINER], container_of(task), 0);
		}
		for (size_t i = 0; i < GROUPINGS; i++) {
			breakdown_add(&waiters[i]->breakdown, &part);
			waiters[i]->ns += inside;
			waiters[i]->longest_ns = MAX(waiters[i]->longest_ns, ns);
		}
		interval->by_cause[blame_cause(part.blame)] += part.ns;
		interval->ns += inside;
	}
	if (operation->is_unfinished && operation->kind != OPERATION_ASYNC &&
	    until > (uintptr_t)map_get(&interval->counted, task->tid))
		map_put(&interval->counted, task->tid, (void *)(uintptr_t)until);
}

static int most_first(const void *a, const void *b)
{
	const struct waiter *first = *(struct waiter *const *)a,
			    *second = *(struct waiter *const *)b;

	if (first->breakdown.total != second->breakdown.total)
		return first->breakdown.total > second->breakdown.total ? -1 : 1;
	return strcmp(first->name->bytes, second->name->bytes) ?: (int)(first->pid - second->pid);
}

waiter_list interval_waiters(const struct interval *interval, enum grouping grouping)
{
	waiter_list list = { 0 };

	map_for_each(slot, &interval->waiters[grouping])
		vector_push(&list, slot->value);
	vector_sort(&list, most_first);
	return list;
}

static void waiter_destroy(void *pointer)
{
	struct waiter *waiter = pointer;

	text_release(waiter->name);
	breakdown_free(&waiter->breakdown);
	free(waiter);
}

void interval_free(struct interval *interval)
{
	for (size_t i = 0; i < GROUPINGS; i++)
		map_free(&interval->waiters[i], waiter_destroy);
	longest_free(&interval->stuck);
	map_free(&interval->counted_before, NULL);
	map_free(&interval->counted, NULL);
	*interval = (struct interval){ 0 };
}

void interval_next(struct interval *interval)
{
	struct interval next = { .since = interval->until, .counted_before = interval->counted };

	interval->counted = (struct map){ 0 };
	interval_free(interval);
	*interval = next;
}
