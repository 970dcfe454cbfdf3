/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/stage_builder.h"

/* Another request is named if it took such a part of a wait, and at least this long. */
#define PARTS_FOR_NAME 8
#define SHORTEST_NAMED_NS 1000000

struct builder builder_begin(struct request_paths *paths, const struct turn *turn,
			     struct thread_moment anchor, uint64_t until)
{
	const struct request_path *path = turn->explanation;

	return (struct builder){ paths,
				 paths->steps,
				 turn,
				 anchor,
				 until,
				 path->last_answer,
				 .found.stages = path->stages };
}

struct stretch_of_request builder_finish(struct builder *builder)
{
	while (builder->reversed.count) {
		const struct stage *stage = &builder->reversed.items[--builder->reversed.count];

		builder->found.stages =
			stages_add(builder->paths->histories, builder->found.stages, stage);
		blame_release(stage->blame);
		blame_release(stage->unfollowed);
	}
	free(builder->reversed.items);
	return builder->found;
}

void add_stage(struct builder *builder, struct stage stage)
{
	size_t count = builder->reversed.count;
	struct stage later = count ? builder->reversed.items[count - 1] : (struct stage){ 0 };

	if (!builder_lacks(builder, stage.start))
		return;
	stage.end = builder->at;
	builder->at = MAX(stage.start, builder->anchor.at);
	if (count && later.kind == stage.kind && later.thread == stage.thread &&
	    later.other == stage.other && later.blame == stage.blame)
		return;
	blame_hold(stage.blame);
	blame_hold(stage.unfollowed);
	vector_push(&builder->reversed, stage);
}

void add_own(struct builder *builder, uint32_t thread, uint64_t since)
{
	add_stage(builder, (struct stage){ STAGE_OWN, since, .thread = thread });
}

void add_blamed(struct builder *builder, struct stage stage, struct blame_spec spec)
{
	if (!builder_lacks(builder, stage.start))
		return;
	stage.blame = blames_get(builder->paths->blames, &spec);
	add_stage(builder, stage);
	blame_release(stage.blame);
}

void add_behind_one(struct builder *builder, struct behind behind, uint64_t since,
		    struct text *client)
{
	const struct connection *connection = builder->turn->connection;

	add_blamed(builder, (struct stage){ STAGE_BEHIND, since, 0, behind.keeper, behind.busy },
		   (struct blame_spec){ behind.reason, .object = client,
					.detail = connection_service(connection) });
}

/* Bisects the wait for the requests that took at least `least_ns` of it. */
static void add_behind_named(struct builder *builder, struct behind behind, uint64_t since,
			     uint64_t least_ns)
{
	if (builder->at < since + least_ns) {
		add_behind_one(builder, behind, since, NULL);
		return;
	}
	struct period run;
	uint64_t middle = since + (builder->at - since) / 2;
	uint32_t other =
		server_turn_at(builder->steps, (struct thread_moment){ middle, behind.busy }, &run);
	const struct first_client *client = &builder->paths->clients[other % CLIENTS_KEPT];

	run.since = MAX(run.since, since);
	run.until = MIN(MIN(run.until, builder->at), client->answered ?: UINT64_MAX);
	if (!other || other == builder->turn->id || client->turn != other ||
	    run.until < run.since + least_ns) {
		add_behind_named(builder, behind, middle, least_ns);
	} else {
		struct text *name = *client->comm ? text_create(string_value(client->comm))
						  : text_hold(client->host);

		add_behind_named(builder, behind, run.until, least_ns);
		add_behind_one(builder, behind, run.since, name);
		text_release(name);
	}
	add_behind_named(builder, behind, since, least_ns);
}

void add_behind(struct builder *builder, struct behind behind, uint64_t since)
{
	since = MAX(since, builder->anchor.at);
	if (builder_lacks(builder, since))
		add_behind_named(builder, behind, since,
				 MAX((builder->at - since) / PARTS_FOR_NAME, SHORTEST_NAMED_NS));
}
