/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/remote_requests.h"

/* Beyond this many, a part is added to an earlier one with its chain, and so loses its place. */
#define PARTS_IN_ORDER 16

struct collection {
	struct remote_requests *remote;
	struct text *host;
};

static const struct actor *copy_of_actor(const struct collection *collection,
					 const struct actor *actor)
{
	struct text *host = actor->host ?: collection->host;
	uint64_t key = map_text_key(map_pair_key(text_key(host), actor->is.tid), actor->is.comm,
				    actor->is.comm_size);
	struct actor *copy = map_get(&collection->remote->actors, key);

	if (!copy) {
		map_put(&collection->remote->actors, key, copy = NEW(struct actor));
		*copy = (struct actor){ actor->is, .file = text_hold(actor->file),
					.arguments = text_hold(actor->arguments),
					.host = text_hold(host) };
		copy->is.cgroup = cgroup_hold(copy->is.cgroup);
	}
	return copy;
}

/* A stack does not outlive its trace. */
static const struct call_label *copy_of_call(struct remote_requests *remote,
					     const struct call_label *call)
{
	if (!call)
		return NULL;
	uint64_t key = map_pair_key(call->syscall, text_key(call->path));
	struct call_label *copy = map_get(&remote->calls, key);

	if (!copy) {
		map_put(&remote->calls, key, copy = NEW(struct call_label));
		*copy = (struct call_label){ call->syscall, text_hold(call->path) };
	}
	return copy;
}

static struct path_node *copy_of_chain(const struct collection *collection,
				       const struct path_node *node)
{
	struct path_node *parent = node->parent ? copy_of_chain(collection, node->parent) : NULL;
	struct path_step step = node->step;

	step.actor = copy_of_actor(collection, step.actor);
	step.call = copy_of_call(collection->remote, step.call);
	return path_tree_add(&collection->remote->tree, parent, &step);
}

static void take(void *context, const struct path_part *part)
{
	struct remote_requests *remote = ((struct collection *)context)->remote;
	struct remote_part kept = { copy_of_chain(context, part->leaf)->id,
				    part->end - part->start };
	size_t count = remote->walked.count;

	for (size_t i = count; i-- && (i + 1 == count || count >= PARTS_IN_ORDER);) {
		if (remote->walked.items[i].leaf == kept.leaf) {
			remote->walked.items[i].ns += kept.ns;
			return;
		}
	}
	vector_push(&remote->walked, kept);
}

void remote_requests_add(struct remote_requests *remote, struct walker *walker,
			 struct question question, const struct turn *turn, const char *host)
{
	uint64_t key = map_text_key(0, host, strlen(host));
	struct collection collection = { remote, map_get(&remote->hosts, key) };

	if (!collection.host)
		map_put(&remote->hosts, key, collection.host = text_create(string_value(host)));
	question.take = take;
	question.context = &collection;
	remote->walked.count = 0;
	walk_path(walker, &question);
	size_t size = remote->walked.count * sizeof(struct remote_part);
	struct remote_request *request = xrealloc(NULL, sizeof(*request) + size);

	*request = (struct remote_request){ collection.host,
					    (turn->first_sent ?: question.until) - question.since,
					    remote->walked.count };
	if (size)
		memcpy(request->parts, remote->walked.items, size);
	free(map_put(&remote->by_query, map_pair_key(turn->connection->id, turn->position),
		     request));
}

const struct remote_request *remote_request_of(const struct remote_requests *remote,
					       const struct connection *connection)
{
	return remote ? map_get(&remote->by_query,
				map_pair_key(connection->id, connection->query.position))
		      : NULL;
}

uint64_t remote_stages(const struct remote_request *request, struct histories *histories,
		       const struct query *query)
{
	uint64_t answered = query->asked.at + request->first_byte_ns;
	struct stage stage = { .end = query->asked.at +
				      (MAX(query->first_answered, answered) - answered) / 2 };
	uint64_t stages = stages_add(histories, 0, &stage);

	for (size_t i = request->count; i--;) {
		stage = (struct stage){ STAGE_REMOTE, .end = stage.end + request->parts[i].ns,
					.other = request->parts[i].leaf };
		stages = stages_add(histories, stages, &stage);
	}
	return stages;
}

static void actor_destroy(void *pointer)
{
	struct actor *actor = pointer;

	text_release(actor->host);
	actors_free(actor);
}

static void call_destroy(void *call)
{
	text_release(((struct call_label *)call)->path);
	free(call);
}

static void host_destroy(void *host)
{
	text_release(host);
}

void remote_requests_free(struct remote_requests *remote)
{
	path_tree_free(&remote->tree);
	map_free(&remote->actors, actor_destroy);
	map_free(&remote->calls, call_destroy);
	map_free(&remote->hosts, host_destroy);
	map_free(&remote->by_query, free);
	free(remote->walked.items);
	*remote = (struct remote_requests){ 0 };
}
