/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/quotas.h"

#include <inttypes.h>

#define THROTTLINGS_KEPT 16

struct limited_cgroup {
	struct text *path, *limit;
	uint64_t quota_us, period_us;
	struct period latest[THROTTLINGS_KEPT]; /* a ring */
	uint64_t count;
	bool is_v1;
};

/* What the thread's own latest event said. */
struct throttled {
	uint64_t cgroup_key;
	struct period time;
};

struct quotas {
	struct feed *feed;
	size_t task_offset;
	struct map by_path; /* a path's key */
	size_t kept;	    /* when the old ones were last forgotten */
};

bool cgroup_is_within(const struct text *cgroup, const struct text *ancestor)
{
	return cgroup && ancestor && cgroup->size >= ancestor->size &&
	       !memcmp(cgroup->bytes, ancestor->bytes, ancestor->size) &&
	       (ancestor->size == 1 || cgroup->size == ancestor->size ||
		cgroup->bytes[ancestor->size] == '/');
}

static void destroy(void *pointer)
{
	struct limited_cgroup *cgroup = pointer;

	text_release(cgroup->path);
	text_release(cgroup->limit);
	free(cgroup);
}

/* A live trace meets new cgroups without end. */
static void forget_old(struct quotas *quotas)
{
	uint64_t memory_ns = quotas->feed->trace->tasks.memory_ns;
	struct map kept = { 0 };

	if (!memory_ns || quotas->by_path.count <= 2 * quotas->kept)
		return;
	map_for_each(slot, &quotas->by_path) {
		struct limited_cgroup *cgroup = slot->value;
		uint64_t until = cgroup->latest[(cgroup->count - 1) % THROTTLINGS_KEPT].until;

		if (quotas->feed->now - MIN(until, quotas->feed->now) > memory_ns)
			destroy(cgroup);
		else
			map_put(&kept, slot->key, cgroup);
	}
	map_free(&quotas->by_path, NULL);
	quotas->by_path = kept;
	quotas->kept = kept.count;
}

static uint64_t key_of(const struct text *path)
{
	return path ? map_text_key(0, path->bytes, path->size) : 0;
}

static struct limited_cgroup *cgroup_of(struct quotas *quotas, struct fields fields)
{
	struct cgroup_ref named =
		cgroup_names_find(&quotas->feed->trace->objects.cgroups, NUMBER(fields, cgroup));
	struct text *path = cgroup_path(named);
	struct limited_cgroup *cgroup = map_get(&quotas->by_path, key_of(path));

	if (!cgroup) {
		forget_old(quotas);
		map_put(&quotas->by_path, key_of(path), cgroup = NEW(struct limited_cgroup));
		cgroup->path = text_hold(path);
	}
	cgroup->is_v1 = cgroup_is_v1(named);
	if (cgroup->quota_us != NUMBER(fields, quota_us) ||
	    cgroup->period_us != NUMBER(fields, period_us)) {
		cgroup->quota_us = NUMBER(fields, quota_us);
		cgroup->period_us = NUMBER(fields, period_us);
		AUTO_FREE char *limit =
			xasprintf("%" PRIu64 " %" PRIu64, cgroup->quota_us, cgroup->period_us);

		text_replace(&cgroup->limit, text_create(string_value(limit)));
	}
	return cgroup;
}

/* A note matters only where there has been no event, and so it began before the trace. */
static void on_throttle(void *context, struct fields fields)
{
	struct quotas *quotas = context;
	struct limited_cgroup *cgroup = cgroup_of(quotas, fields);
	struct task *task = feed_task(quotas->feed, fields, NUMBER(fields, task_tid));
	struct throttled *own = task_data(quotas->feed, task, quotas->task_offset);
	struct period time = { fields.event->ts, NUMBER(fields, until) };
	struct period *last = &cgroup->latest[(cgroup->count - 1) % THROTTLINGS_KEPT];

	if (fields.event->is_note && cgroup->count)
		return;
	if (fields.event->is_note)
		time.since = quotas->feed->since;
	*own = (struct throttled){ key_of(cgroup->path), time };
	if (cgroup->count && time.since < last->until)
		last->until = MIN(last->until, time.until);
	else
		cgroup->latest[cgroup->count++ % THROTTLINGS_KEPT] = time;
}

static void offer(struct throttling *first, const struct limited_cgroup *cgroup, struct period time)
{
	if (!first->until || time.since < first->since)
		*first = (struct throttling){ time.since, time.until, cgroup->path, cgroup->limit,
					      cgroup->is_v1 };
}

struct throttling quotas_next(const struct quotas *quotas, struct task *task, uint64_t since,
			      uint64_t at, uint64_t until, bool has_ended)
{
	struct throttling first = { 0 };

	if (!quotas->by_path.count)
		return first;
	const struct throttled *own = task_data(quotas->feed, task, quotas->task_offset);
	const struct text *path = cgroup_path(task->is.cgroup);
	const struct limited_cgroup *its = map_get(&quotas->by_path, own->cgroup_key);

	/* Its own event comes a moment before or after the switch. */
	if (its && own->time.until > at && own->time.since < until && at == since)
		offer(&first, its, own->time);
	for (size_t size = 1; path && size <= path->size; size++) {
		const struct limited_cgroup *cgroup =
			size == 1 || size == path->size || path->bytes[size] == '/'
				? map_get(&quotas->by_path, map_text_key(0, path->bytes, size))
				: NULL;

		for (size_t i = 0; cgroup && i < MIN(cgroup->count, THROTTLINGS_KEPT); i++)
			if (cgroup->latest[i].until > at &&
			    (has_ended ? cgroup->latest[i].until <= until
				       : cgroup->latest[i].since < until))
				offer(&first, cgroup, cgroup->latest[i]);
	}
	return first;
}

struct quotas *quotas_create(struct feed *feed)
{
	static const struct subscription events[] = { { LKET_ID_QUOTA_THROTTLE, on_throttle },
						      { LKET_ID_THROTTLED, on_throttle },
						      { 0 } };
	struct quotas *quotas = NEW(struct quotas);

	*quotas = (struct quotas){ feed, feed_reserve_in_tasks(feed, sizeof(struct throttled)) };
	feed_subscribe(feed, events, quotas);
	return quotas;
}

void quotas_destroy(struct quotas *quotas)
{
	map_free(&quotas->by_path, destroy);
	free(quotas);
}
