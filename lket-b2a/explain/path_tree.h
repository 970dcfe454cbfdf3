/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The chains of a critical path, as a tree in which equal beginnings are shared.
 *
 * A node is something that one thread did. If that was a wait for another task, the node is a hop,
 * and its children are what that task did meanwhile. Time is only ever given to the other nodes,
 * the leaves. So a leaf with its ancestors is one chain, from the subject to the end.
 */
#ifndef LKET_EXPLAIN_PATH_TREE_H
#define LKET_EXPLAIN_PATH_TREE_H

#include "explain/history.h"

/* What tells a node from its siblings. */
struct path_step {
	const struct actor *actor;
	struct blame *blame;
	const struct call_label *call; /* NULL outside a call */

	/* Of a hop. */
	struct blame *unfollowed; /* what the wait is called where the other task shows nothing */
	enum wait_kind wait;
	bool is_relay;
};

enum chain_state {
	CHAIN_UNDECIDED,
	CHAIN_BUSY, /* someone on it was working, or was plainly held up */
	CHAIN_IDLE, /* it leads to a task with nothing to do */
};

struct path_node {
	struct path_step step;
	struct path_node *parent; /* NULL for what the subject itself did */
	uint32_t id;		  /* its index among the tree's nodes */
	enum chain_state state;
	uint64_t ns; /* of the subject's path */

	/* The first node on its chain that is no wait for a child, and the node after that. */
	struct path_node *first_own, *after_first_own;
	struct blame *whole; /* see path_node_blame() */
};

/* A zeroed one is empty, but needs `blames`. */
struct path_tree {
	struct blames *blames;
	VECTOR(struct path_node *) nodes; /* each after its parent */
	struct map by_key, groups;
	VECTOR(const struct path_node *) chain;
};

static inline bool path_node_is_hop(const struct path_node *node)
{
	return node->step.unfollowed;
}

/* Finds or adds that child. `parent` may be NULL. */
struct path_node *path_tree_add(struct path_tree *tree, struct path_node *parent,
				const struct path_step *step);

/* The leaf that stands for the hop's wait as such. NULL for no hop. */
struct path_node *path_tree_unfollowed(struct path_tree *tree, const struct path_node *hop);

/*
 * Adds the whole chain of `leaf` below `parent`. With `by_name`, it keeps only the names of the
 * tasks, so that many chains become one.
 */
struct path_node *path_tree_graft(struct path_tree *tree, struct path_node *parent,
				  const struct path_node *leaf, bool by_name);

/*
 * A leaf's chain as one blame: its first wait, the last hop and the root. What a child does counts
 * as its parent's own doing, so waits for children are passed over. The tree holds the result.
 */
struct blame *path_node_blame(struct path_tree *tree, struct path_node *leaf);

/* Leaves it empty. */
void path_tree_free(struct path_tree *tree);

#endif
