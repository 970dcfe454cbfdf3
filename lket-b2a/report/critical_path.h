/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The subject's critical path as the report shows it. Tasks of one name are taken together, and the
 * tree is cut down here, once, to what every output shows.
 */
#ifndef LKET_REPORT_CRITICAL_PATH_H
#define LKET_REPORT_CRITICAL_PATH_H

#include "report/breakdown.h"
#include "report/step_code.h"

/* What is small is left out of the tree, gets no headline, and gets no advice. */
#define PARTS_FOR_LINE 50
#define PARTS_FOR_HEADLINE 10

/* Tasks that are all busy take turns on the CPUs, so a wait for one has to be this part of the
 * time. */
#define PARTS_FOR_CPU 4

enum branch_kind {
	BRANCH_TASK,  /* tasks of one name that were waited for in one way */
	BRANCH_CAUSE, /* their own time with one cause */
	BRANCH_ROW,   /* of that, the time with one resource and culprit */
};

typedef VECTOR(struct branch *) branch_list;

struct instance_time {
	const struct actor *actor;
	uint64_t ns;
};

struct branch {
	enum branch_kind kind;
	struct branch *parent; /* NULL for the subject's own threads */
	size_t depth;	       /* the number of hops that lead to it */
	uint64_t ns, idle_ns;  /* with all that is below it; the latter is part of the former */

	/* The longest of its nodes. For tasks, its parent is the wait that leads to them. */
	struct path_node *node;
	uint64_t node_ns;
	bool several_culprits; /* of a row: they share a name, and not a pid */

	/* Of tasks: equal for the chains that a headline gives in the same words. */
	uint64_t links_key, earlier_links_key;

	/* Of a cause: the call that has most of it, or NULL. */
	const struct call_label *call;
	uint64_t call_ns;

	/* Of tasks, these are of the waits that lead to them. Only what is shown has its code. */
	node_time_list nodes;
	step_code code;

	/* Of tasks and rows, longest first. */
	VECTOR(struct instance_time) instances;
	branch_list branches; /* longest first */
};

/* What the headline is about: the time with one cause whose chains have the same links. */
struct main_step {
	enum cause cause;
	uint64_t ns;
	uint64_t cause_ns;	       /* all the time with that cause, wherever it ends */
	const struct branch *tasks;    /* the end of its longest chain; NULL if there is no step */
	const struct actor *instance;  /* the one of those tasks that has most of it, if any */
	bool has_namesakes;	       /* other tasks on the path have that name */
	const struct call_label *call; /* in which most of its largest cause was spent, if any */
	uint64_t call_ns;
	struct breakdown did; /* what those tasks did */
	struct part parts;    /* of that */
	step_code code;	      /* of its largest cause */
};

struct critical_path {
	struct report_subject subject;
	struct branch **tasks_of_node;	/* by the node's id */
	branch_list all, tops;		/* the latter have no parent */
	branch_list rows;		/* the longest, longest first */
	uint64_t other_ns[CAUSE_COUNT]; /* of the rest of the rows */
	branch_list shown; /* the tasks and causes that are worth a line, each before its own */

	struct main_step work; /* of the time that was not idle */
	struct main_step idling;
	struct main_step
		hold_up; /* if the work is the subject's own doing, and this stands out too */
	bool is_idle;	 /* the work is too little for a headline */
	bool stands_out; /* it is enough to act on */

	/* The time that the verdict is chosen from, as blames. That is the hold-up if there is one.
	 */
	struct breakdown breakdown;
	struct part parts;
};

/* It is valid for as long as the subject is. If that has no list of samples, it gets no code. */
struct critical_path *critical_path_create(const struct report_subject *subject);
void critical_path_destroy(struct critical_path *path);

/* Whether a thread of that process is on enough of the path for a headline. */
bool critical_path_depends_on(const struct critical_path *path, uint32_t pid);

/* How much of it is what a step of another path is. */
uint64_t critical_path_time_like(const struct critical_path *path, const struct main_step *step);

static inline const struct main_step *critical_path_main(const struct critical_path *path)
{
	return path->is_idle ? &path->idling : &path->work;
}

/* The tasks that a branch is or belongs to. */
static inline const struct branch *branch_tasks(const struct branch *branch)
{
	while (branch->kind != BRANCH_TASK)
		branch = branch->parent;
	return branch;
}

/* The wait that leads to those tasks. NULL for the subject's own threads. */
static inline const struct path_step *branch_wait(const struct branch *tasks)
{
	return tasks->parent ? &tasks->node->parent->step : NULL;
}

static inline bool branch_is_own_task(const struct branch *tasks)
{
	return branch_wait(tasks)->blame->reason->is_for_own_task;
}

/*
 * Whether a headline names the task that waited for these. It leaves out a parent that only waited
 * for its child, and a namesake that was only ahead in the queue for the same thing.
 */
bool branch_follows_link(const struct branch *tasks);

/* Of a branch's tasks: the pid or the tid that they share, or NULL. */
struct value branch_pid(const struct branch *branch);
struct value branch_tid(const struct branch *branch);

/* The tasks that lead to these, and then these. The caller frees the list's items. */
branch_list branch_chain(const struct branch *tasks);

#endif
