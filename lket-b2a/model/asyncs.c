/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/asyncs.h"

/* Processes are remembered by their pid modulo this, which bounds the memory. */
#define PROCESS_SLOTS 65536

struct submitter {
	uint64_t id, serial; /* of the I/O that it is submitting; the latter is 0 for none */
	uint64_t link_id, link_serial;	       /* of the one that the next is to be linked behind */
	uint64_t follower_id, follower_serial; /* of the one whose leader ended last */
	bool links_other_op;		       /* which may be one that registers a file */
};

static struct submitter *submitter_of(const struct asyncs *asyncs, struct task *task)
{
	return task_data(asyncs->feed, task, asyncs->task_offset);
}

struct async *asyncs_find(const struct asyncs *asyncs, uint64_t id, uint64_t serial)
{
	struct async *async = serial ? map_get(&asyncs->in_flight, id) : NULL;

	return async && async->serial == serial ? async : NULL;
}

struct async *asyncs_owner(const struct asyncs *asyncs, struct task *task, struct value io,
			   uint64_t cached)
{
	const struct submitter *submitter = submitter_of(asyncs, task);

	if (io.kind)
		return map_get(&asyncs->in_flight, io.number);
	struct async *async = asyncs_find(asyncs, submitter->id, submitter->serial);

	if (async)
		return async;
	/* A follower is issued whenever its thread next can, which may be in any call. */
	async = asyncs_find(asyncs, submitter->follower_id, submitter->follower_serial);
	return async && cached && cached == lket_file_itself(async->file) ? async : NULL;
}

bool asyncs_seen_from(const struct asyncs *asyncs, uint32_t pid)
{
	return (uintptr_t)map_get(&asyncs->processes, pid % PROCESS_SLOTS) == pid + 1ull;
}

static void end(struct asyncs *asyncs, struct async_end ending)
{
	struct async *async = ending.async;
	struct task *task = tasks_find(&asyncs->feed->trace->tasks, async->task.tid);

	hook_run(&asyncs->ended, &ending);
	if (async->next_serial && task && ending.time && !ending.may_go_on) {
		submitter_of(asyncs, task)->follower_id = async->next_id;
		submitter_of(asyncs, task)->follower_serial = async->next_serial;
	}
	free(async);
}

/* One that fails is completed whatever it has asked for. */
static bool is_quietly_over(const struct async *async)
{
	return async->flags & LKET_ASYNC_FLAG_SKIP_SUCCESS && async->has_moved_data &&
	       !async->bios_in_flight && !async->has_failed &&
	       (async->op == LKET_ASYNC_OP_READ || async->op == LKET_ASYNC_OP_WRITE);
}

static void give_up(struct asyncs *asyncs, struct async *async)
{
	if (!async)
		return;
	bool is_quiet = async->flags & LKET_ASYNC_FLAG_SKIP_SUCCESS && !async->bios_in_flight;

	asyncs->feed->unpaired.async += !is_quiet;
	end(asyncs, (struct async_end){ async, is_quiet ? async->seen_until : 0,
					.may_go_on = !is_quietly_over(async) });
}

static void turn_away(struct asyncs *asyncs, struct task *task)
{
	struct submitter *submitter = submitter_of(asyncs, task);
	struct async *async = asyncs_find(asyncs, submitter->id, submitter->serial);

	submitter->serial = 0;
	if (async && is_quietly_over(async))
		end(asyncs, (struct async_end){ map_remove(&asyncs->in_flight, async->id),
						async->seen_until });
}

void asyncs_end_bio(struct asyncs *asyncs, struct async *async, const struct event *event,
		    bool is_data, int error)
{
	if (!async)
		return;
	async->bios_in_flight -= is_data;
	async->has_moved_data |= is_data;
	async->has_failed |= error != 0;
	async->seen_until = event->ts;
	if (!is_quietly_over(async))
		return;
	struct task *task = tasks_find(&asyncs->feed->trace->tasks, async->task.tid);

	/* Until its thread has turned away, there may be more bios to come. */
	if (!task || submitter_of(asyncs, task)->serial != async->serial)
		end(asyncs,
		    (struct async_end){ map_remove(&asyncs->in_flight, async->id), event->ts });
}

static void on_submit(void *context, struct fields fields)
{
	struct asyncs *asyncs = context;
	const struct event *event = fields.event;
	struct submitter *submitter = submitter_of(asyncs, event->task);
	struct async *leader = asyncs_find(asyncs, submitter->link_id, submitter->link_serial);
	struct async *async = NEW(struct async);

	*async = (struct async){ .id = NUMBER(fields, io),
				 .serial = ++asyncs->count,
				 .start = event->ts,
				 .seen_until = event->ts,
				 .task = event->task->is,
				 .cpu = event->cpu,
				 .interface = (uint8_t)NUMBER(fields, interface),
				 .op = (uint8_t)NUMBER(fields, op),
				 .flags = (uint8_t)NUMBER(fields, flags),
				 .file = NUMBER(fields, file) };
	if (leader) {
		leader->next_id = async->id;
		leader->next_serial = async->serial;
		if (submitter->links_other_op && async->flags & LKET_ASYNC_FLAG_FIXED_FILE)
			async->file = 0;
	} else {
		turn_away(asyncs, event->task);
		submitter->id = async->id;
		submitter->serial = async->flags & LKET_ASYNC_FLAG_ASYNC ? 0 : async->serial;
		submitter->links_other_op = false;
	}
	submitter->links_other_op |= async->op == LKET_ASYNC_OP_OTHER;
	submitter->link_id = async->id;
	submitter->link_serial = async->flags & (LKET_ASYNC_FLAG_LINK | LKET_ASYNC_FLAG_HARDLINK)
					 ? async->serial
					 : 0;
	map_put(&asyncs->processes, async->task.pid % PROCESS_SLOTS,
		(void *)(async->task.pid + (uintptr_t)1));
	give_up(asyncs, map_put(&asyncs->in_flight, async->id, async));
}

/* The completions of processes that are not traced have no submission. */
static void on_complete(void *context, struct fields fields)
{
	struct asyncs *asyncs = context;
	const struct event *event = fields.event;
	struct async *async = map_remove(&asyncs->in_flight, NUMBER(fields, io));
	bool in_task = event->context == LKET_IN_TASK && event->task->is.tid;

	if (!async)
		return;
	note_owner(asyncs->feed, &async->task);
	asyncs->feed->notes.duration = duration_of(async->start, event->ts);
	end(asyncs,
	    (struct async_end){ async, event->ts, in_task ? event->task : NULL, VALUE(fields, ret),
				submitter_of(asyncs, event->task)->serial == async->serial });
}

static void on_call_left(void *context, const struct call_change *change)
{
	turn_away(context, change->task);
	submitter_of(context, change->task)->link_serial = 0;
}

static void on_call_entered(void *context, const struct call_change *change)
{
	if (change->call->is_partial &&
	    call_class_of(change->call->syscall) != CALL_AWAITS_ASYNC_IO)
		on_call_left(context, change);
}

struct asyncs *asyncs_create(struct feed *feed, struct calls *calls)
{
	static const struct subscription events[] = { { LKET_ID_ASYNC_SUBMIT, on_submit },
						      { LKET_ID_ASYNC_COMPLETE, on_complete },
						      { 0 } };
	struct asyncs *asyncs = NEW(struct asyncs);

	asyncs->feed = feed;
	asyncs->task_offset = feed_reserve_in_tasks(feed, sizeof(struct submitter));
	feed_subscribe(feed, events, asyncs);
	hook_add(&calls->entered, on_call_entered, asyncs);
	hook_add(&calls->left, on_call_left, asyncs);
	return asyncs;
}

void asyncs_finish(struct asyncs *asyncs)
{
	map_for_each(slot, &asyncs->in_flight)
		give_up(asyncs, slot->value);
	map_free(&asyncs->in_flight, NULL);
}

void asyncs_destroy(struct asyncs *asyncs)
{
	map_free(&asyncs->processes, NULL);
	free(asyncs->ended.items);
	free(asyncs);
}
