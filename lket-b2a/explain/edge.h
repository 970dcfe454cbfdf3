/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An edge says that a thread's sleep was a wait for another task. The critical path follows it. */
#ifndef LKET_EXPLAIN_EDGE_H
#define LKET_EXPLAIN_EDGE_H

#include <stdint.h>

#include "explain/blame.h"

enum edge_kind {
	EDGE_NONE,
	EDGE_TASK,    /* the target matters only for as long as the wait */
	EDGE_CHILD,   /* the thread started the target, and waited for it to finish */
	EDGE_PIPE,    /* the same as a child if the target descends from the path, else as a task */
	EDGE_SIBLING, /* the same as a child if the target then exits, else as a task */
	EDGE_RELAY,   /* as a task, but the target only passes things on: its idling is no cause */
	EDGE_HOLDERS, /* the target is the list of those who held a lock in turn */
	EDGE_REQUEST, /* the target is the list of stages of the request that the thread has made */
};

static inline bool edge_leads_to_list(enum edge_kind kind)
{
	return kind == EDGE_HOLDERS || kind == EDGE_REQUEST;
}

/* What the events show of the sleeper's own state. Whether the wait matters is for who asks. */
enum wait_kind {
	WAIT_HELD_UP,	/* it had work, as under a lock or with a request out */
	WAIT_IN_JOB,	/* it seems to have been in the middle of something */
	WAIT_UNCLEAR,	/* it seems to have been between two jobs */
	WAIT_FOR_CHILD, /* or for a thread to exit */
	WAIT_FOR_WORK,	/* it was waiting for a connection or a request */
};

struct edge {
	enum edge_kind kind;
	enum wait_kind wait;
	uint64_t target;     /* a task's serial, or the id of the last record in a list */
	struct blame *blame; /* what the wait is called where it is followed; it names no task */
};

#endif
