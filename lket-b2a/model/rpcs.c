/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/rpcs.h"

#include <ctype.h>
#include <inttypes.h>

#define SLOTS 4096

struct caller {
	struct rpc *latest, *last_ended;
	uint64_t next_id, next_file; /* the nfs group's event comes just before its call begins */
};

struct tables {
	struct rpc *ended_by_id[SLOTS], *ended_by_file[SLOTS], *open_by_file[SLOTS];
	struct serving by_xid[SLOTS];
};

struct rpcs {
	struct feed *feed;
	size_t task_offset;
	struct map open;       /* by id */
	struct tables *tables; /* NULL until it is needed */
};

static void release(void *pointer)
{
	struct rpc *rpc = pointer;

	if (!rpc || --rpc->holders)
		return;
	text_release(rpc->what);
	text_release(rpc->server);
	free(rpc);
}

static void replace(struct rpc **place, struct rpc *rpc)
{
	rpc->holders++;
	release(*place);
	*place = rpc;
}

static struct caller *caller_of(const struct rpcs *rpcs, struct task *task)
{
	return task_data(rpcs->feed, task, rpcs->task_offset);
}

static struct tables *tables_of(struct rpcs *rpcs)
{
	return rpcs->tables ? rpcs->tables : (rpcs->tables = NEW(struct tables));
}

static void on_file_part(void *rpcs, struct fields fields)
{
	struct caller *caller = caller_of(rpcs, fields.event->task);

	caller->next_id = NUMBER(fields, rpc);
	caller->next_file = NUMBER(fields, file);
}

static struct text *name_of(struct fields fields)
{
	struct value program = VALUE(fields, program), procedure = VALUE(fields, proc);
	AUTO_FREE char *name = xasprintf(
		"%.*sv%" PRIu64 " %.*s", program.kind ? (int)program.size : 3,
		program.kind ? program.text : "rpc", NUMBER(fields, version),
		procedure.kind ? (int)procedure.size : 4, procedure.kind ? procedure.text : "NULL");

	for (size_t i = 0; name[i] && i < (program.kind ? program.size : 3); i++)
		name[i] = (char)toupper((unsigned char)name[i]);
	return text_create(string_value(name));
}

static void on_begin(void *context, struct fields fields)
{
	struct rpcs *rpcs = context;
	struct caller *caller = caller_of(rpcs, fields.event->task);
	struct rpc *rpc = NEW(struct rpc);

	*rpc = (struct rpc){ .holders = 1,
			     .id = NUMBER(fields, rpc),
			     .file = caller->next_id == NUMBER(fields, rpc) ? caller->next_file : 0,
			     .tid = fields.event->task->is.tid,
			     .what = name_of(fields),
			     .server = text_create(VALUE(fields, server)),
			     .start = fields.event->ts };
	caller->next_id = 0;
	release(map_put(&rpcs->open, rpc->id, rpc));
	replace(&caller->latest, rpc);
	struct rpc **of_file = &tables_of(rpcs)->open_by_file[rpc->file % SLOTS];

	if (rpc->file && (!*of_file || (*of_file)->end || (*of_file)->file != rpc->file))
		replace(of_file, rpc);
}

/* A server may ask for a call to be repeated later. Then it goes on after its end. */
static void on_transmit(void *context, struct fields fields)
{
	struct rpcs *rpcs = context;
	uint64_t id = NUMBER(fields, rpc);
	struct rpc *rpc = map_get(&rpcs->open, id),
		   *ended = tables_of(rpcs)->ended_by_id[id % SLOTS];

	if (!rpc && ended && ended->id == id) {
		map_put(&rpcs->open, id, rpc = ended);
		rpc->holders++;
		rpc->replied = rpc->end = 0;
	}
	if (!rpc)
		return;
	rpc->xid = NUMBER32(fields, xid);
	rpc->last_sent = fields.event->ts;
	if (!rpc->attempts++)
		rpc->first_sent = rpc->last_sent;
}

static void on_end(void *context, struct fields fields)
{
	struct rpcs *rpcs = context;
	struct rpc *rpc = map_remove(&rpcs->open, NUMBER(fields, rpc));

	if (!rpc)
		return;
	struct task *caller = tasks_find(&rpcs->feed->trace->tasks, rpc->tid);

	rpc->end = fields.event->ts;
	if (rpc->last_sent && NUMBER(fields, round_trip_ns))
		rpc->replied = rpc->last_sent +
			       MIN(NUMBER(fields, round_trip_ns), rpc->end - rpc->last_sent);
	if (caller)
		replace(&caller_of(rpcs, caller)->last_ended, rpc);
	if (rpc->file)
		replace(&rpcs->tables->ended_by_file[rpc->file % SLOTS], rpc);
	replace(&rpcs->tables->ended_by_id[rpc->id % SLOTS], rpc);
	release(rpc);
}

/* The server can be quicker than the client's own event, so the two meet only when asked about. */
static void on_serve(void *rpcs, struct fields fields)
{
	tables_of(rpcs)->by_xid[NUMBER(fields, xid) % SLOTS] =
		(struct serving){ NUMBER32(fields, xid), fields.event->task->is.tid,
				  fields.event->ts };
}

static void on_reply(void *rpcs, struct fields fields)
{
	struct serving *serving = &tables_of(rpcs)->by_xid[NUMBER(fields, xid) % SLOTS];

	if (serving->xid == NUMBER(fields, xid) && serving->tid == fields.event->task->is.tid)
		serving->until = fields.event->ts;
}

static const struct rpc *if_for(const struct rpc *rpc, uint64_t file, bool has_ended)
{
	return rpc && file && rpc->file == file && (rpc->end != 0) == has_ended ? rpc : NULL;
}

const struct rpc *rpcs_last_ended(const struct rpcs *rpcs, struct task *task, uint64_t file)
{
	if (!rpcs->tables)
		return NULL;
	const struct rpc *own = caller_of(rpcs, task)->last_ended;
	const struct rpc *of_file = if_for(rpcs->tables->ended_by_file[file % SLOTS], file, true);

	return own && own->end && (!of_file || own->end >= of_file->end) ? own : of_file;
}

const struct rpc *rpcs_open(const struct rpcs *rpcs, struct task *task, uint64_t file)
{
	if (!rpcs->open.count)
		return NULL;
	const struct rpc *own = caller_of(rpcs, task)->latest;

	return own && !own->end ? own
				: if_for(rpcs->tables->open_by_file[file % SLOTS], file, false);
}

const struct serving *rpcs_serving(const struct rpcs *rpcs, const struct rpc *rpc)
{
	const struct serving *serving = &rpcs->tables->by_xid[rpc->xid % SLOTS];

	return rpc->attempts && serving->xid == rpc->xid && serving->since >= rpc->start ? serving
											 : NULL;
}

static void on_task_freed(void *rpcs, struct task *task)
{
	release(caller_of(rpcs, task)->latest);
	release(caller_of(rpcs, task)->last_ended);
}

struct rpcs *rpcs_create(struct feed *feed)
{
	static const struct subscription events[] = {
		{ LKET_ID_NFS_READ, on_file_part },
		{ LKET_ID_NFS_WRITE, on_file_part },
		{ LKET_ID_NFS_COMMIT, on_file_part },
		{ LKET_ID_SUNRPC_BEGIN, on_begin },
		{ LKET_ID_SUNRPC_TRANSMIT, on_transmit },
		{ LKET_ID_SUNRPC_END, on_end },
		{ LKET_ID_SUNRPC_SERVE, on_serve },
		{ LKET_ID_SUNRPC_REPLY, on_reply },
		{ 0 },
	};
	struct rpcs *rpcs = NEW(struct rpcs);

	*rpcs = (struct rpcs){ feed, feed_reserve_in_tasks(feed, sizeof(struct caller)) };
	feed_subscribe(feed, events, rpcs);
	hook_add(&feed->task_freed, on_task_freed, rpcs);
	return rpcs;
}

void rpcs_destroy(struct rpcs *rpcs)
{
	map_free(&rpcs->open, release);
	for (size_t i = 0; rpcs->tables && i < SLOTS; i++) {
		release(rpcs->tables->ended_by_id[i]);
		release(rpcs->tables->ended_by_file[i]);
		release(rpcs->tables->open_by_file[i]);
	}
	free(rpcs->tables);
	free(rpcs);
}
