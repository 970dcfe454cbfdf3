/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/walk.h"

/* With more chains in sums, only far longer jumps get one, until the shorter ones are dropped. */
#define MANY_SUMMED_CHAINS 200000
#define LOWEST_LEVEL_WHEN_FULL 9
#define MOST_CHAINS_IN_SUM 48
#define MOST_NESTING 64

#define MANY_NODES 20000
#define MOST_GENERATIONS 64

/* Two paths whose lengths differ by less than one such part are equally good answers. */
#define PARTS_OF_TIE 100

/* One task on the chain that is being followed, the holders of one lock, or one request. */
struct frame {
	struct history *history; /* NULL for a list of holders or of stages */
	uint64_t list;
	struct path_node *hop;	 /* the wait that leads here, or NULL */
	uint64_t floor;		 /* the frame ends when the walk is back at this time */
	uint64_t waits_since;	 /* the start of its own wait, while a later frame follows that */
	uint64_t all_wait_since; /* from when all the earlier frames wait */
	bool is_bystander;	 /* it, or an earlier one, was not set off by the path */
	bool is_request;
	struct walk_mark hidden; /* the mark that its history had */
};

struct walk {
	struct walker *walker;
	const struct question *question;
	struct path_tree *tree;
	VECTOR(struct frame) frames;
	uint64_t time;	   /* everything after this is done */
	uint64_t unsummed; /* the stretch whose sum this walk is making, or 0 */
};

/* Where the time of one jump went. A leaf of NULL is a lock with no known holder. */
struct sum {
	uint8_t level;
	uint64_t start;	   /* a jump gets shorter when the history that it leads to is dropped */
	uint64_t valid_at; /* 0, unless it has a period that had not ended at that time */
	VECTOR(struct summed_chain {
		struct path_node *leaf;
		uint64_t ns;
		uint32_t requests;
	})
	chains;
	code_sample_list samples;
};

static void run(struct walk *walk);

static struct frame *last_frame(const struct walk *walk)
{
	return &walk->frames.items[walk->frames.count - 1];
}

static void push(struct walk *walk, struct frame frame)
{
	if (frame.history) {
		frame.hidden = frame.history->mark;
		frame.history->mark = (struct walk_mark){ walk, walk->frames.count };
	}
	vector_push(&walk->frames, frame);
}

static void pop_to(struct walk *walk, size_t count)
{
	for (; walk->frames.count > count; walk->frames.count--)
		if (last_frame(walk)->history)
			last_frame(walk)->history->mark = last_frame(walk)->hidden;
}

static const struct frame *frame_of(const struct walk *walk, const struct history *history)
{
	return history->mark.walk == walk ? &walk->frames.items[history->mark.frame] : NULL;
}

static void emit(struct walk *walk, struct path_node *leaf, uint64_t start, uint32_t requests,
		 bool is_sum)
{
	const struct path_node *first = walk->frames.count > 1 ? walk->frames.items[1].hop : NULL;

	if (walk->question->judge && first && first->step.wait == WAIT_IN_JOB &&
	    leaf->state == CHAIN_IDLE)
		leaf = path_tree_unfollowed(walk->tree, first);
	walk->question->take(walk->question->context,
			     &(struct path_part){ leaf, start, walk->time, requests, is_sum });
	walk->time = start;
}

static void add_to_sum(void *context, const struct path_part *part)
{
	struct sum *sum = context;

	vector_for_each(chain, &sum->chains) {
		if (chain->leaf == part->leaf) {
			chain->ns += part->end - part->start;
			chain->requests += part->requests;
			return;
		}
	}
	vector_push(&sum->chains,
		    (struct summed_chain){ part->leaf, part->end - part->start, part->requests });
}

static int longest_first(const void *a, const void *b)
{
	const struct summed_chain *first = a, *second = b;

	if (first->ns != second->ns)
		return first->ns > second->ns ? -1 : 1;
	return (first->leaf ? first->leaf->id + 1 : 0) < (second->leaf ? second->leaf->id + 1 : 0)
		       ? -1
		       : 1;
}

/* The shorter chains keep only their tasks' names. If that is not enough, they are not followed. */
static void shorten_sum(struct path_tree *tree, struct sum *sum)
{
	for (int round = 0; round < 2 && sum->chains.count > MOST_CHAINS_IN_SUM; round++) {
		size_t count = sum->chains.count;

		vector_sort(&sum->chains, longest_first);
		sum->chains.count = round ? MOST_CHAINS_IN_SUM - 1 : MOST_CHAINS_IN_SUM / 4;
		for (size_t i = sum->chains.count; i < count; i++) {
			struct summed_chain chain = sum->chains.items[i];

			add_to_sum(sum,
				   &(struct path_part){
					   round ? NULL
						 : path_tree_graft(tree, NULL, chain.leaf, true),
					   0, chain.ns, chain.requests });
		}
	}
}

static void sum_destroy(void *sum)
{
	if (!sum)
		return;
	free(((struct sum *)sum)->chains.items);
	free(((struct sum *)sum)->samples.items);
	free(sum);
}

/* A sum itself takes about as much memory as four chains. */
static size_t weight_of(const struct sum *sum)
{
	return sum->chains.count + 4 + sum->samples.capacity;
}

static const struct sum *sum_of_jump(struct walk *outer, const struct stretch_view *view)
{
	struct walker *walker = outer->walker;
	const struct frame *frame = last_frame(outer);
	uint64_t reads = walker->reader.present_reads;
	struct sum *sum = map_get(&walker->sums, view->id);

	if (sum && sum->start == view->jump_start &&
	    (!sum->valid_at || sum->valid_at == walker->reader.presents_at)) {
		walker->reader.present_reads += !!sum->valid_at;
		return sum;
	}
	if (walker->nesting >= MOST_NESTING ||
	    (walker->summed_chains > MANY_SUMMED_CHAINS && view->level < LOWEST_LEVEL_WHEN_FULL))
		return NULL;
	struct question question = { .take = add_to_sum,
				     .context = sum = NEW(struct sum),
				     .most_hops = outer->question->most_hops };
	struct walk walk = { walker, &question, &walker->tree_of_sums, .time = outer->time,
			     .unsummed = view->id };

	question.samples = &sum->samples;
	push(&walk, (struct frame){ frame->history, frame->list, .floor = view->jump_start,
				    .is_bystander = true });
	run(&walk);
	shorten_sum(&walker->tree_of_sums, sum);
	code_samples_merge(&sum->samples);
	sum->valid_at = reads != walker->reader.present_reads ? walker->reader.presents_at : 0;
	sum->level = view->level;
	sum->start = view->jump_start;
	walker->sums_paid_at += 1 << LOWEST_LONG_LEVEL;
	sum->chains.items =
		xrealloc(sum->chains.items, sum->chains.count * sizeof(*sum->chains.items));
	sum->chains.capacity = sum->chains.count;
	walker->summed_chains += weight_of(sum);
	sum_destroy(map_put(&walker->sums, view->id, sum));
	return sum;
}

/* A sum knows nothing of the chain that leads to it. That matters only while one of it is awake. */
static bool take_sum(struct walk *walk, const struct stretch_view *view)
{
	const struct frame *frame = last_frame(walk);

	if (!view->id || view->id == walk->unsummed || walk->question->needs_order ||
	    view->jump_start >= walk->time ||
	    view->jump_start < MAX(frame->floor, frame->all_wait_since) ||
	    !(frame->is_bystander || (walk->frames.count == 1 && walk->question->may_sum_own_time)))
		return false;
	const struct sum *sum = sum_of_jump(walk, view);

	for (size_t i = 0; sum && i < sum->chains.count; i++) {
		const struct summed_chain *chain = &sum->chains.items[i];

		/* With no hop to stand for it, what was not followed has no known cause. */
		struct path_node *leaf =
			chain->leaf || frame->hop || !frame->history
				? path_tree_graft(walk->tree, frame->hop, chain->leaf, false)
				: path_tree_add(
					  walk->tree, NULL,
					  &(struct path_step){ frame->history->actor,
							       walk->walker->reader.forgotten });

		emit(walk, leaf, walk->time - chain->ns, chain->requests, true);
	}
	for (size_t i = 0; sum && walk->question->samples && i < sum->samples.count; i++) {
		struct code_sample sample = sum->samples.items[i];

		sample.node = path_tree_graft(walk->tree, frame->hop, sample.node, false);
		code_samples_add(walk->question->samples, sample);
	}
	return sum;
}

/* Returns whether the task is on the chain, and awake. The walk then goes on in its frame. */
static bool return_to(struct walk *walk, const struct history *history)
{
	const struct frame *frame = frame_of(walk, history);

	if (!frame || frame == last_frame(walk) || walk->time > frame->waits_since)
		return false;
	pop_to(walk, (size_t)(frame - walk->frames.items) + 1);
	return true;
}

/* Before a thread began, the path was in the thread that started it. */
static bool go_to_creator(struct walk *walk)
{
	struct frame frame = *last_frame(walk);
	struct history *creator =
		history_by_serial(walk->walker->reader.histories, frame.history->parent);

	if (!creator ||
	    (!frame.hop && !frame.is_bystander && !walk->question->goes_back_to_creator))
		return false;
	if (return_to(walk, creator))
		return true;
	if (frame_of(walk, creator))
		return false;
	pop_to(walk, walk->frames.count - 1);
	frame.history = creator;
	push(walk, frame);
	return true;
}

static bool descends_from_chain(const struct walk *walk, const struct history *history)
{
	for (int count = 0; history && count < MOST_GENERATIONS; count++) {
		if (frame_of(walk, history))
			return true;
		history = history_by_serial(walk->walker->reader.histories, history->parent);
	}
	return false;
}

/*
 * Many runtimes join through a lock or a condition. Then a thread's last act before it exits is to
 * wake its creator.
 */
static bool is_join(const struct walk *walk, const struct edge *edge, const struct history *target)
{
	return edge->kind == EDGE_SIBLING && target->exited_at && last_frame(walk)->history &&
	       target->parent == last_frame(walk)->history->serial &&
	       target->slept_until <= walk->time && !target->was_killed &&
	       !last_frame(walk)->is_bystander;
}

/*
 * A helper is often told to stop, by a flag or a packet that no event shows, and then waited for.
 * Its life until then held nobody up. That is likely if it ends as soon as it next wakes from
 * idling. A thread can also see a flag, at once or after its next pause.
 */
static bool may_have_been_told_to_stop(const struct walk *walk, const struct history *target,
				       uint64_t waited_since)
{
	bool is_thread = target->actor->is.tid != target->actor->is.pid;

	if (!target->exited_at || target->slept_until > walk->time)
		return false;
	if (is_thread && walk->time - waited_since <
				 (walk->time - MIN(target->begin, walk->time)) / PARTS_OF_TIE)
		return true;
	if (target->slept_before > waited_since)
		return false;
	return target->last_sleep == SLEPT_FOR_INPUT ||
	       (target->last_sleep == SLEPT_FOR_TIMER && is_thread && target->slept_before);
}

static bool was_set_off(const struct walk *walk, const struct stretch_view *view,
			const struct history *target)
{
	const struct edge *edge = &view->edge;

	if (!target || last_frame(walk)->is_bystander)
		return false;
	if (edge->kind == EDGE_PIPE)
		return descends_from_chain(walk, target);
	return (edge->kind == EDGE_CHILD || is_join(walk, edge, target)) &&
	       !may_have_been_told_to_stop(walk, target, view->start);
}

/* Returns false if the wait is not followed. `own` is the step for it as such. */
static bool follow(struct walk *walk, const struct stretch_view *view, const struct path_step *own)
{
	const struct question *question = walk->question;
	const struct edge *edge = &view->edge;
	struct frame *frame = last_frame(walk);
	struct history *target =
		edge_leads_to_list(edge->kind)
			? NULL
			: history_by_serial(walk->walker->reader.histories, edge->target);
	enum wait_kind wait = edge->wait;

	if ((!target && !edge_leads_to_list(edge->kind)) ||
	    (question->most_hops && walk->frames.count > question->most_hops))
		return false;
	if (walk->frames.count == 1 && !frame->is_bystander) {
		wait = question->judge ? question->judge(question->context, edge) : WAIT_HELD_UP;
		if (wait > WAIT_UNCLEAR)
			return false;
	}
	if (target && frame_of(walk, target))
		return return_to(walk, target);
	bool is_set_off = was_set_off(walk, view, target);
	struct frame next = { target,
			      edge->target,
			      frame->hop,
			      is_set_off ? frame->floor : MAX(frame->floor, view->start),
			      .all_wait_since = MAX(frame->all_wait_since, view->start),
			      .is_bystander = !is_set_off,
			      .is_request = edge->kind == EDGE_REQUEST };

	if (own)
		next.hop = path_tree_add(walk->tree, frame->hop,
					 &(struct path_step){ own->actor,
							      target && is_join(walk, edge, target)
								      ? walk->walker->for_thread
								      : edge->blame,
							      own->call, own->blame, wait,
							      edge->kind == EDGE_RELAY });
	frame->waits_since = view->start;
	push(walk, next);
	return true;
}

static void step_in_holders(struct walk *walk, struct frame *frame)
{
	struct stretch_view view = read_holders(&walk->walker->reader, &frame->list, walk->time);

	if (!take_sum(walk, &view) && !(view.edge.kind && follow(walk, &view, NULL)))
		emit(walk, path_tree_unfollowed(walk->tree, frame->hop),
		     MAX(view.start, frame->floor), 0, false);
}

static const struct actor *actor_before(const struct history *history, uint64_t time)
{
	const struct actor *actor = history->actor;

	while (actor->since >= time && actor->earlier)
		actor = actor->earlier;
	return actor;
}

/* Returns false if the stage's thread is forgotten, or is on the chain already. */
static bool enter_stage(struct walk *walk, const struct frame *frame, const struct stage *stage)
{
	struct history *history = history_by_serial(walk->walker->reader.histories, stage->thread);
	struct stretch_view view = { stage->start,
				     .edge = { EDGE_TASK, WAIT_HELD_UP, stage->thread } };

	if (!history)
		return false;
	if (stage->kind == STAGE_OWN)
		return !frame_of(walk, history) && follow(walk, &view, NULL);
	struct path_step own = { actor_before(history, walk->time),
				 stage->unfollowed ?: stage->blame };

	view.edge = (struct edge){ stage->kind == STAGE_QUERY ? EDGE_REQUEST : EDGE_TASK,
				   WAIT_HELD_UP, stage->other, stage->blame };
	if (stage->kind == STAGE_WAIT || !follow(walk, &view, &own))
		emit(walk, path_tree_add(walk->tree, frame->hop, &own),
		     MAX(stage->start, frame->floor), 0, false);
	return true;
}

static void step_in_request(struct walk *walk, struct frame *frame)
{
	struct walker *walker = walk->walker;
	struct stage stage = stages_read(walker->reader.histories, &frame->list, walk->time);
	struct path_node *leaf;

	if (stage.kind == STAGE_REMOTE)
		leaf = path_tree_graft(walk->tree, frame->hop,
				       walker->remote->nodes.items[stage.other], false);
	else if (stage.kind && enter_stage(walk, frame, &stage))
		return;
	else if (frame->hop)
		leaf = path_tree_unfollowed(walk->tree, frame->hop);
	else
		leaf = path_tree_add(walk->tree, NULL,
				     &(struct path_step){ walk->question->history->actor,
							  walker->reader.forgotten });
	emit(walk, leaf, MAX(stage.start, frame->floor), 0, stage.kind == STAGE_REMOTE);
}

static void step_in_thread(struct walk *walk, const struct frame *frame)
{
	struct history *history = frame->history;
	const struct actor *actor = actor_before(history, walk->time);

	if (history->parent && walk->time <= history->begin && go_to_creator(walk))
		return;
	struct stretch_view view = read_thread(&walk->walker->reader, history, walk->time);

	/* What a kernel worker does is put down to whoever gave it the work. */
	struct path_step own = view.call && view.call->owner
				       ? (struct path_step){ view.call->owner, view.blame }
				       : (struct path_step){ actor, view.blame, view.call };

	uint64_t since = MAX(MAX(view.start, actor->since), frame->floor), until = walk->time;
	size_t depth = walk->frames.count;
	struct path_node *node;

	if (take_sum(walk, &view))
		return;
	if (view.edge.kind && follow(walk, &view, &own))
		node = walk->frames.count > depth ? last_frame(walk)->hop : NULL;
	else
		emit(walk, node = path_tree_add(walk->tree, frame->hop, &own), since, view.requests,
		     false);
	/* After a relay, the node may be another thread's. */
	if (history->samples.count && walk->question->samples && node && node->step.actor == actor)
		code_samples_take(walk->question->samples, history, since, until, node);
}

static void run(struct walk *walk)
{
	walk->walker->nesting++;
	while (walk->frames.count) {
		struct frame *frame = last_frame(walk);

		if (walk->time <= frame->floor)
			pop_to(walk, walk->frames.count - 1);
		else if (frame->history)
			step_in_thread(walk, frame);
		else if (frame->is_request)
			step_in_request(walk, frame);
		else
			step_in_holders(walk, frame);
	}
	walk->walker->nesting--;
	free(walk->frames.items);
}

/* A short jump is quickly summed again from its stretches, and a long one is not. */
static void forget_sums_below(struct walker *walker, int level)
{
	struct map all = walker->sums;

	walker->sums = (struct map){ 0 };
	walker->summed_chains = 0;
	map_for_each(slot, &all) {
		struct sum *sum = slot->value;

		if (sum->level < level) {
			sum_destroy(sum);
			continue;
		}
		map_put(&walker->sums, slot->key, sum);
		walker->summed_chains += weight_of(sum);
	}
	map_free(&all, NULL);
}

static void forget_all_sums(struct walker *walker)
{
	forget_sums_below(walker, UINT8_MAX);
	path_tree_free(&walker->tree_of_sums);
	walker->sums_paid_at = walker->reader.histories->spool.next_id;
}

/* All are dropped only once the trace has gone on for as long as it took to make them. */
static void limit_sums(struct walker *walker)
{
	if (walker->tree_of_sums.nodes.count > MANY_NODES &&
	    walker->reader.histories->spool.next_id > walker->sums_paid_at)
		forget_all_sums(walker);
	if (walker->summed_chains <= MANY_SUMMED_CHAINS)
		return;
	for (int level = LOWEST_LEVEL_WHEN_FULL; walker->summed_chains > MANY_SUMMED_CHAINS / 2;
	     level++)
		forget_sums_below(walker, level);
}

void walker_reset(struct walker *walker)
{
	forget_all_sums(walker);
	path_tree_free(&walker->tree);
	history_reader_refresh(&walker->reader, 0);
	walker->histories_forgotten = walker->reader.histories->forgotten;
}

void walk_path(struct walker *walker, const struct question *question)
{
	struct walk walk = { walker, question, &walker->tree, .time = question->until };

	if (!walker->nesting) {
		/* The tree points to the actors of histories. */
		if (walker->histories_forgotten != walker->reader.histories->forgotten)
			walker_reset(walker);
		if (!walker->keeps_tree && walker->tree.nodes.count > MANY_NODES)
			path_tree_free(&walker->tree);
		limit_sums(walker);
		history_reader_refresh(&walker->reader,
				       MAX(question->until,
					   walker->reader.histories->threads->feed->trace->latest));
	}
	push(&walk, question->stages
			    ? (struct frame){ NULL, question->stages, .floor = question->since,
					      .is_bystander = true, .is_request = true }
			    : (struct frame){ question->history, .floor = question->since });
	run(&walk);
}

void walker_init(struct walker *walker, struct histories *histories, struct blames *blames)
{
	*walker = (struct walker){ .tree.blames = blames,
				   .tree_of_sums.blames = blames,
				   .for_thread = blames_get(
					   blames, &(struct blame_spec){ &wait_for_thread }) };
	history_reader_init(&walker->reader, histories, blames);
}

void walker_free(struct walker *walker)
{
	walker_reset(walker);
	history_reader_free(&walker->reader);
	blame_release(walker->for_thread);
}
