/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/critical_path.h"

#include "kernel/interrupts.h"

#define MOST_ROWS 200

struct builder {
	struct critical_path *path;
	const uint64_t *totals;		       /* of each node, with all below it */
	struct map branches, instances, calls; /* the second has indexes from 1, the third sums */
};

static uint64_t key_of_name(const struct actor *actor)
{
	return map_text_key(actor->is.by_worker, actor->is.comm, actor->is.comm_size);
}

/* Each pipe and Unix socket has a number of its own, which says nothing. */
static uint64_t key_of_wait(const struct blame *wait)
{
	bool is_numbered = wait->object && strstr(wait->object->bytes, ":[");

	return map_pair_key((uintptr_t)wait->reason, is_numbered ? 0 : text_key(wait->object));
}

/* Adds to the sum under that key, and returns the new sum. */
static uint64_t add_to_sum(struct map *sums, uint64_t key, uint64_t ns)
{
	ns += (uintptr_t)map_get(sums, key);
	map_put(sums, key, (void *)(uintptr_t)ns);
	return ns;
}

static uint64_t key_of_call(const struct call_label *call)
{
	return map_pair_key(call->syscall, text_key(call->path));
}

/* A thread is one instance through its execs. It goes by the program that it ran last. */
static void add_instance(struct builder *builder, struct branch *branch, const struct actor *actor,
			 uint64_t ns)
{
	uint64_t key = map_pair_key((uintptr_t)branch, actor->is.tid);
	uintptr_t place = (uintptr_t)map_get(&builder->instances, key);

	if (!place) {
		vector_push(&branch->instances, (struct instance_time){ actor });
		map_put(&builder->instances, key, (void *)(place = branch->instances.count));
	}
	struct instance_time *instance = &branch->instances.items[place - 1];

	instance->actor = actor->since > instance->actor->since ? actor : instance->actor;
	instance->ns += ns;
}

static struct branch *add_to_branch(struct builder *builder, struct branch *parent,
				    enum branch_kind kind, uint64_t key, struct path_node *node,
				    uint64_t ns)
{
	struct branch *branch =
		map_get(&builder->branches, key = map_pair_key((uintptr_t)parent + kind, key));

	if (!branch) {
		map_put(&builder->branches, key, branch = NEW(struct branch));
		*branch = (struct branch){ kind, parent,
					   parent ? parent->depth + (kind == BRANCH_TASK) : 0,
					   .node = node };
		vector_push(&builder->path->all, branch);
		vector_push(parent ? &parent->branches : &builder->path->tops, branch);
	}
	branch->several_culprits |=
		branch->node->step.blame->task.pid != node->step.blame->task.pid;
	if (ns > branch->node_ns) {
		branch->node = node;
		branch->node_ns = ns;
	}
	branch->ns += ns;
	const struct path_node *own = kind == BRANCH_TASK ? node->parent : node;

	if (own)
		vector_push(
			&branch->nodes,
			(struct node_time){ own, ns, own == node ? ns : builder->totals[own->id] });
	if (kind != BRANCH_CAUSE)
		add_instance(builder, branch, node->step.actor, ns);
	else if (node->step.call &&
		 (ns = add_to_sum(&builder->calls, key + key_of_call(node->step.call), ns)) >
			 branch->call_ns) {
		branch->call = node->step.call;
		branch->call_ns = ns;
	}
	return branch;
}

/* A command is never idle: it has not finished. */
static bool is_idle(const struct critical_path *path, const struct path_node *leaf)
{
	return path->subject.kind == SUBJECT_IS_THREADS && leaf->state == CHAIN_IDLE &&
	       (leaf->parent || blame_activity(leaf->step.blame) == ACTIVITY_IDLE);
}

bool branch_follows_link(const struct branch *tasks)
{
	const struct branch *waiter = tasks->parent;

	if (tasks->depth < 2 || (branch_is_own_task(tasks) && branch_is_own_task(waiter)))
		return false;
	const struct blame *wait = branch_wait(tasks)->blame, *before = branch_wait(waiter)->blame;

	return key_of_name(waiter->node->step.actor) !=
		       key_of_name(waiter->parent->node->step.actor) ||
	       blame_cause(wait) != CAUSE_LOCK || blame_cause(before) != CAUSE_LOCK ||
	       text_key(wait->object) != text_key(before->object);
}

static void set_links_keys(struct branch *tasks)
{
	const struct branch *parent = tasks->parent;

	if (parent)
		tasks->earlier_links_key =
			branch_follows_link(tasks) ? parent->links_key : parent->earlier_links_key;
	uint64_t wait = !parent			    ? 0
			: branch_is_own_task(tasks) ? 1
						    : key_of_wait(branch_wait(tasks)->blame);

	tasks->links_key =
		map_pair_key(tasks->earlier_links_key, key_of_name(tasks->node->step.actor) + wait);
}

static void build_branches(struct critical_path *path)
{
	struct path_node **nodes = path->subject.tree->nodes.items;
	size_t count = path->subject.tree->nodes.count;
	AUTO_FREE uint64_t *totals = xcalloc(count + 1, sizeof(*totals));
	struct branch **tasks = path->tasks_of_node = xcalloc(count + 1, sizeof(struct branch *));
	struct builder builder = { path, totals };

	for (size_t i = count; i--;) {
		totals[i] += nodes[i]->ns;
		if (nodes[i]->parent)
			totals[nodes[i]->parent->id] += totals[i];
	}
	for (size_t i = 0; i < count; i++) {
		struct path_node *node = nodes[i], *hop = node->parent;

		if (!totals[i])
			continue;
		tasks[i] = add_to_branch(&builder, hop ? tasks[hop->id] : NULL, BRANCH_TASK,
					 key_of_name(node->step.actor) +
						 (hop ? key_of_wait(hop->step.blame) : 0),
					 node, totals[i]);
		set_links_keys(tasks[i]);
		if (!node->ns)
			continue;
		struct branch *cause = add_to_branch(
			&builder, tasks[i], BRANCH_CAUSE,
			2 * blame_cause(node->step.blame) + is_idle(path, node), node, node->ns);

		add_to_branch(&builder, cause, BRANCH_ROW, blame_key_by_names(node->step.blame),
			      node, node->ns)
			->idle_ns += is_idle(path, node) ? node->ns : 0;
	}
	map_free(&builder.branches, NULL);
	map_free(&builder.instances, NULL);
	map_free(&builder.calls, NULL);
}

static int longest_branch_first(const void *a, const void *b)
{
	const struct branch *first = *(struct branch *const *)a,
			    *second = *(struct branch *const *)b;

	if (first->ns != second->ns)
		return first->ns > second->ns ? -1 : 1;
	return first->node->id < second->node->id ? -1 : 1;
}

static int longest_instance_first(const void *a, const void *b)
{
	const struct instance_time *first = a, *second = b;

	if (first->ns != second->ns)
		return first->ns > second->ns ? -1 : 1;
	return (first->actor->is.tid > second->actor->is.tid) -
	       (first->actor->is.tid < second->actor->is.tid);
}

static void sort_branches(struct critical_path *path)
{
	for (size_t i = path->all.count; i--;) {
		struct branch *branch = path->all.items[i];

		if (branch->parent)
			branch->parent->idle_ns += branch->idle_ns;
		if (branch->kind == BRANCH_ROW)
			vector_push(&path->rows, branch);
		vector_sort(&branch->branches, longest_branch_first);
		vector_sort(&branch->instances, longest_instance_first);
	}
	vector_sort(&path->tops, longest_branch_first);
	vector_sort(&path->rows, longest_branch_first);
}

static enum cause first_cause_of(const struct path_node *leaf)
{
	return blame_cause(leaf->first_own->step.blame);
}

/* What a program does by its own choice, or that any program has some of. */
static bool is_ordinary(enum cause cause)
{
	return cause == CAUSE_RUNNING || cause == CAUSE_SLEEP || cause == CAUSE_UNKNOWN;
}

/*
 * Some I/O belongs to any computation, and these causes do not. Interrupts are unusual from the
 * load on at which the recorders keep them.
 */
static bool stands_out(const struct critical_path *path, const struct main_step *step,
		       enum cause cause, uint64_t ns)
{
	uint64_t parts = step != &path->hold_up	    ? PARTS_FOR_HEADLINE
			 : cause == CAUSE_RUNQUEUE  ? PARTS_FOR_CPU
			 : cause == CAUSE_INTERRUPT ? LKET_PARTS_FOR_INTERRUPT_LOAD
			 : cause == CAUSE_STOPPED || cause == CAUSE_QUOTA ? PARTS_FOR_LINE
									  : PARTS_FOR_HEADLINE;

	if (path->subject.kind == SUBJECT_IS_REQUESTS &&
	    ns < MAX(NOTICEABLE_NS, path->subject.requests * SHORTEST_FOR_ADVICE_NS / 2))
		return false;
	return ns >= MAX(path->subject.longest_ns / parts, SHORTEST_FOR_ADVICE_NS);
}

static void find_largest_cause(const struct critical_path *path, struct main_step *step)
{
	uint64_t by_cause[CAUSE_COUNT] = { 0 };

	vector_for_each(row, &path->rows)
		if (!(*row)->idle_ns != (step == &path->idling))
			by_cause[first_cause_of((*row)->node)] += (*row)->ns;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		if (by_cause[cause] <= step->cause_ns ||
		    (step == &path->hold_up &&
		     (is_ordinary(cause) || !stands_out(path, step, cause, by_cause[cause]))))
			continue;
		step->cause = cause;
		step->cause_ns = by_cause[cause];
	}
}

static void describe_step(const struct critical_path *path, struct main_step *step,
			  enum cause cause, bool of_idle)
{
	const struct actor *named = step->tasks->node->step.actor;
	struct map sums = { 0 };
	struct {
		const struct call_label *call;
		uint64_t ns;
		node_time_list nodes;
	} longest[CAUSE_COUNT] = { 0 };

	vector_for_each(it, &path->subject.tree->nodes) {
		const struct path_node *node = *it;
		const struct call_label *call = node->step.call;

		if (!node->ns || strcmp(node->step.actor->is.comm, named->is.comm) != 0)
			continue;
		step->has_namesakes |= node->step.actor->is.tid != named->is.tid;
		if (is_idle(path, node) != of_idle || first_cause_of(node) != cause ||
		    path->tasks_of_node[node->id]->links_key != step->tasks->links_key)
			continue;
		breakdown_add(&step->did, &(struct share){ node->ns, node->step.blame });
		if (add_to_sum(&sums, (uintptr_t)node->step.actor, node->ns) > step->ns / 2 &&
		    !node->step.actor->is.is_several)
			step->instance = node->step.actor;
		enum cause own = blame_cause(node->step.blame);
		uint64_t ns = call ? add_to_sum(&sums, key_of_call(call) + own, node->ns) : 0;

		vector_push(&longest[own].nodes, (struct node_time){ node, node->ns, node->ns });
		if (ns > longest[own].ns) {
			longest[own].call = call;
			longest[own].ns = ns;
		}
	}
	map_free(&sums, NULL);
	step->parts = breakdown_parts(&step->did);
	const struct part *most = step->parts.parts.items;

	step->call_ns = most ? longest[most->cause].ns : 0;
	if (most && step->call_ns > most->ns / 2)
		step->call = longest[most->cause].call;
	if (most && path->subject.samples)
		step->code = step_code_of(&longest[most->cause].nodes, path->subject.samples);
	for (enum cause each = 0; each < CAUSE_COUNT; each++)
		free(longest[each].nodes.items);
}

static void find_main_step(const struct critical_path *path, struct main_step *step)
{
	bool of_idle = step == &path->idling;
	enum cause cause = step->cause;
	struct map by_links = { 0 }, by_chain = { 0 };
	uint64_t links = 0, longest_chain = 0;

	/* The first round finds the links, and the second their longest chain. */
	for (int round = 0; round < 2; round++) {
		vector_for_each(row, &path->rows) {
			const struct branch *tasks = branch_tasks(*row);
			uint64_t key = tasks->links_key, ns;

			if (!(*row)->idle_ns == of_idle || first_cause_of((*row)->node) != cause)
				continue;
			if (!round && (ns = add_to_sum(&by_links, key, (*row)->ns)) > step->ns) {
				step->ns = ns;
				links = key;
			} else if (round && key == links &&
				   (ns = add_to_sum(&by_chain, (uintptr_t)tasks, (*row)->ns)) >
					   longest_chain) {
				longest_chain = ns;
				step->tasks = tasks;
			}
		}
	}
	map_free(&by_links, NULL);
	map_free(&by_chain, NULL);
	if (step->tasks)
		describe_step(path, step, cause, of_idle);
}

static void choose_steps(struct critical_path *path)
{
	struct main_step *steps[] = { &path->work, &path->idling, &path->hold_up };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		find_largest_cause(path, steps[i]);
		if (steps[i] != &path->hold_up ||
		    (path->work.cause == CAUSE_RUNNING && steps[i]->cause_ns))
			find_main_step(path, steps[i]);
	}
	path->is_idle = path->idling.tasks &&
			path->work.cause_ns < MAX(path->subject.longest_ns / PARTS_FOR_HEADLINE, 1);
	path->stands_out = stands_out(path, &path->work, path->work.cause, path->work.cause_ns);
}

/* Beside real work, the idle time of many threads would leave no line for it. */
static void choose_lines(struct critical_path *path)
{
	uint64_t idle_ns = 0;
	branch_list pending = { 0 };

	vector_for_each(top, &path->tops)
		idle_ns += (*top)->idle_ns;
	uint64_t least = path->subject.ns / PARTS_FOR_LINE;
	uint64_t least_work =
		MAX(path->subject.ns - idle_ns, path->subject.longest_ns) / PARTS_FOR_LINE;

	for (size_t i = path->tops.count; i--;)
		vector_push(&pending, path->tops.items[i]);
	while (pending.count) {
		struct branch *branch = pending.items[--pending.count];

		if (branch->ns - branch->idle_ns <= least_work && branch->ns <= least)
			continue;
		vector_push(&path->shown, branch);
		for (size_t i = branch->kind == BRANCH_TASK ? branch->branches.count : 0; i--;)
			vector_push(&pending, branch->branches.items[i]);
	}
	free(pending.items);
}

static bool is_beside_hold_up(const struct critical_path *path, enum cause cause)
{
	return is_ordinary(cause) || (cause == CAUSE_RUNQUEUE && path->hold_up.cause != cause);
}

/* Also for the waits that lead to it. */
static void find_code(const struct critical_path *path, struct branch *branch)
{
	for (; path->subject.samples && branch && branch->nodes.count; branch = branch->parent) {
		branch->code = step_code_of(&branch->nodes, path->subject.samples);
		branch->nodes.count = 0;
	}
}

struct critical_path *critical_path_create(const struct report_subject *subject)
{
	struct critical_path *path = NEW(struct critical_path);

	path->subject = *subject;
	if (subject->samples)
		code_samples_merge(subject->samples);
	build_branches(path);
	sort_branches(path);
	choose_steps(path);
	vector_for_each(node, &subject->tree->nodes)
		if ((*node)->ns && is_idle(path, *node) == path->is_idle &&
		    !(path->hold_up.tasks && is_beside_hold_up(path, first_cause_of(*node))))
			breakdown_add(&path->breakdown,
				      &(struct share){ (*node)->ns,
						       path_node_blame(subject->tree, *node) });
	path->parts = breakdown_parts(&path->breakdown);
	choose_lines(path);
	while (path->rows.count > MOST_ROWS) {
		const struct branch *row = path->rows.items[--path->rows.count];

		path->other_ns[blame_cause(row->node->step.blame)] += row->ns;
	}
	vector_for_each(branch, &path->shown)
		find_code(path, *branch);
	vector_for_each(row, &path->rows)
		find_code(path, *row);
	return path;
}

static void main_step_free(struct main_step *step)
{
	part_free(&step->parts);
	free(step->code.items);
	breakdown_free(&step->did);
}

void critical_path_destroy(struct critical_path *path)
{
	if (!path)
		return;
	vector_for_each(branch, &path->all) {
		free((*branch)->instances.items);
		free((*branch)->nodes.items);
		free((*branch)->code.items);
		free((*branch)->branches.items);
		free(*branch);
	}
	free(path->tasks_of_node);
	free(path->all.items);
	free(path->tops.items);
	free(path->rows.items);
	free(path->shown.items);
	main_step_free(&path->work);
	main_step_free(&path->idling);
	main_step_free(&path->hold_up);
	part_free(&path->parts);
	breakdown_free(&path->breakdown);
	free(path);
}

bool critical_path_depends_on(const struct critical_path *path, uint32_t pid)
{
	vector_for_each(branch, &path->all)
		vector_for_each(instance, &(*branch)->instances)
			if (instance->actor->is.pid == pid &&
			    instance->ns >= path->subject.longest_ns / PARTS_FOR_HEADLINE)
				return true;
	return false;
}

uint64_t critical_path_time_like(const struct critical_path *path, const struct main_step *step)
{
	uint64_t ns = 0;

	vector_for_each(branch, &path->all)
		if ((*branch)->kind == BRANCH_ROW &&
		    branch_tasks(*branch)->links_key == step->tasks->links_key &&
		    first_cause_of((*branch)->node) == step->cause)
			ns += (*branch)->ns;
	return ns;
}

struct value branch_pid(const struct branch *branch)
{
	const struct identity *first = &branch->instances.items->actor->is;

	vector_for_each(instance, &branch->instances)
		if (instance->actor->is.pid != first->pid)
			return NULL_VALUE;
	return identity_pid(first);
}

struct value branch_tid(const struct branch *branch)
{
	const struct identity *first = &branch->instances.items->actor->is;

	vector_for_each(instance, &branch->instances)
		if (instance->actor->is.tid != first->tid)
			return NULL_VALUE;
	return identity_tid(first);
}

branch_list branch_chain(const struct branch *tasks)
{
	branch_list chain = { xcalloc(tasks->depth + 1, sizeof(struct branch *)), tasks->depth + 1,
			      tasks->depth + 1 };

	for (size_t i = chain.count; tasks && i--; tasks = tasks->parent)
		chain.items[i] = (struct branch *)tasks;
	return chain;
}
