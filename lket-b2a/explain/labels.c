/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/labels.h"

/* A blame takes some 250 bytes. From the first count on, only a long stretch gets a new label. */
#define MANY_BLAMES 65536
#define MOST_BLAMES_LABELLED 131072
#define LONG_STRETCH_NS 1000000
#define MOST_CALLS 65536

uint32_t labels_add_blame(struct labels *labels, struct blame *blame, uint64_t ns)
{
	uint32_t label = (uint32_t)(uintptr_t)map_get(&labels->blames_by_key, blame->key);
	struct blame *bare = blame_bare(blame_cause(blame), blame_activity(blame));

	if (label && blames_are_equal(labelled_blame(labels, label), blame))
		return label;
	if (blame != bare && labels->blames.count - labels->unused.count >=
				     (ns < LONG_STRETCH_NS ? MANY_BLAMES : MOST_BLAMES_LABELLED))
		return labels_add_blame(labels, bare, ns);
	if (!labels->unused.count) {
		vector_push(&labels->blames, (struct blame_label){ 0 });
		vector_push(&labels->unused, (uint32_t)labels->blames.count);
	}
	label = labels->unused.items[--labels->unused.count];
	labels->blames.items[label - 1].blame = blame_hold(blame);
	map_put(&labels->blames_by_key, blame->key, (void *)(uintptr_t)label);
	return label;
}

static uint32_t add_call(struct labels *labels, uint64_t key, struct call_label call)
{
	struct call_label *kept = NEW(struct call_label);

	*kept = call;
	vector_push(&labels->calls, kept);
	map_put(&labels->calls_by_key, key, (void *)(uintptr_t)labels->calls.count);
	return (uint32_t)labels->calls.count;
}

uint32_t label_of_call(struct labels *labels, struct call_label call)
{
	uint64_t key =
		lket_mix(map_pair_key(call.syscall, text_key(call.path)), (uintptr_t)call.stack);
	uint32_t label = (uint32_t)(uintptr_t)map_get(&labels->calls_by_key, key);

	if (label)
		return label;
	if (labels->calls.count >= MOST_CALLS / 4 * 3 && call.stack)
		return label_of_call(labels, (struct call_label){ call.syscall, call.path });
	if (labels->calls.count >= MOST_CALLS && call.path)
		return label_of_call(labels, (struct call_label){ call.syscall });
	return add_call(labels, key,
			(struct call_label){ call.syscall, text_hold(call.path), call.stack });
}

uint32_t label_of_owner(struct labels *labels, const struct identity *owner, bool by_name)
{
	by_name |= labels->calls.count >= MOST_CALLS / 2;
	uint64_t key = map_text_key(by_name ? 0 : owner->pid, owner->comm, owner->comm_size);
	uint32_t label = (uint32_t)(uintptr_t)map_get(&labels->calls_by_key, key);

	if (label || labels->calls.count >= MOST_CALLS)
		return label;
	struct actor *actor = NEW(struct actor);

	actor->is = *owner;
	actor->is.is_several = by_name;
	actor->is.tid = actor->is.pid = by_name ? 0 : owner->pid;
	actor->is.cgroup = by_name ? (struct cgroup_ref){ 0 } : cgroup_hold(owner->cgroup);
	return add_call(labels, key, (struct call_label){ .owner = actor });
}

void labels_forget_before(struct labels *labels, uint64_t time)
{
	for (uint32_t label = 1; label <= labels->blames.count; label++) {
		struct blame_label *it = &labels->blames.items[label - 1];

		if (!it->blame || it->used_at >= time)
			continue;
		map_remove(&labels->blames_by_key, it->blame->key);
		blame_release(it->blame);
		it->blame = NULL;
		vector_push(&labels->unused, label);
	}
}

void labels_free(struct labels *labels)
{
	vector_for_each(label, &labels->blames)
		blame_release(label->blame);
	vector_for_each(call, &labels->calls) {
		text_release((*call)->path);
		if ((*call)->owner)
			cgroup_release((*call)->owner->is.cgroup);
		free((*call)->owner);
		free(*call);
	}
	free(labels->blames.items);
	free(labels->unused.items);
	free(labels->calls.items);
	map_free(&labels->blames_by_key, NULL);
	map_free(&labels->calls_by_key, NULL);
}
