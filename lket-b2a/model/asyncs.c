/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/asyncs.h"

/* Processes are remembered by their pid modulo this, which bounds the memory. */
#define PROCESS_SLOTS 65536

struct submitter {
	uint64_t id, serial; /* of the I/O that it is submitting; the latter is 0 for none */
};

static struct submitter *submitter_of(const struct asyncs *asyncs, struct task *task)
{
	return task_room(asyncs->feed, task, asyncs->room);
}

struct async *asyncs_find(const struct asyncs *asyncs, uint64_t id, uint64_t serial)
{
	struct async *async = serial ? map_get(&asyncs->in_flight, id) : NULL;

	return async && async->serial == serial ? async : NULL;
}

const struct async *asyncs_being_submitted(const struct asyncs *asyncs, struct task *task)
{
	const struct submitter *submitter = submitter_of(asyncs, task);

	return asyncs_find(asyncs, submitter->id, submitter->serial);
}

bool asyncs_seen_from(const struct asyncs *asyncs, uint32_t pid)
{
	return (uintptr_t)map_get(&asyncs->processes, pid % PROCESS_SLOTS) == pid + 1ull;
}

static void end(struct asyncs *asyncs, struct async_end ending)
{
	if (!ending.async)
		return;
	asyncs->feed->unpaired.async += !ending.event;
	hook_run(&asyncs->ended, &ending);
	free(ending.async);
}

static void on_submit(void *context, struct fields fields)
{
	struct asyncs *asyncs = context;
	const struct event *event = fields.event;
	struct async *async = NEW(struct async);

	*async = (struct async){ .id = NUMBER(fields, io),
				 .serial = ++asyncs->count,
				 .start = event->ts,
				 .task = event->task->is,
				 .cpu = event->cpu,
				 .interface = (uint8_t)NUMBER(fields, interface),
				 .op = (uint8_t)NUMBER(fields, op),
				 .file = NUMBER(fields, file) };
	*submitter_of(asyncs, event->task) = (struct submitter){ async->id, async->serial };
	map_put(&asyncs->processes, async->task.pid % PROCESS_SLOTS,
		(void *)(async->task.pid + (uintptr_t)1));
	end(asyncs, (struct async_end){ map_put(&asyncs->in_flight, async->id, async) });
}

/* The completions of processes that are not traced have no submission. */
static void on_complete(void *context, struct fields fields)
{
	struct asyncs *asyncs = context;
	struct async *async = map_remove(&asyncs->in_flight, NUMBER(fields, io));

	if (!async)
		return;
	note_owner(asyncs->feed, &async->task);
	asyncs->feed->notes.duration = duration_of(async->start, fields.event->ts);
	end(asyncs, (struct async_end){ async, fields.event, VALUE(fields, ret),
					submitter_of(asyncs, fields.event->task)->serial ==
						async->serial });
}

static void on_call_left(void *context, const struct call_change *change)
{
	submitter_of(context, change->task)->serial = 0;
}

struct asyncs *asyncs_create(struct feed *feed, struct calls *calls)
{
	static const struct subscription events[] = { { LKET_ID_ASYNC_SUBMIT, on_submit },
						      { LKET_ID_ASYNC_COMPLETE, on_complete },
						      { 0 } };
	struct asyncs *asyncs = NEW(struct asyncs);

	asyncs->feed = feed;
	asyncs->room = feed_reserve_in_tasks(feed, sizeof(struct submitter));
	feed_subscribe(feed, events, asyncs);
	hook_add(&calls->left, on_call_left, asyncs);
	return asyncs;
}

void asyncs_finish(struct asyncs *asyncs)
{
	map_for_each(slot, &asyncs->in_flight)
		end(asyncs, (struct async_end){ slot->value });
	map_free(&asyncs->in_flight, NULL);
}

void asyncs_destroy(struct asyncs *asyncs)
{
	map_free(&asyncs->processes, NULL);
	free(asyncs->ended.items);
	free(asyncs);
}
