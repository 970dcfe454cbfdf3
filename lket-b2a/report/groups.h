/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Things counted by name, in bounded memory: when there are too many, the lightest are pooled. */
#ifndef LKET_GROUPS_H
#define LKET_GROUPS_H

#include "explain/causes.h"
#include "reader/text.h"
#include "report/distribution.h"

struct group {
	struct text *name;
	uint64_t count, weight;
	struct distribution *times;	     /* NULL unless groups_add_time() is used */
	uint64_t activities[ACTIVITY_COUNT]; /* from groups_add_activities() */
};

typedef VECTOR(struct group *) group_list;

struct groups {
	struct map by_key;
	struct group *pool; /* NULL until it is needed */
};

void groups_add_time(struct groups *groups, struct value name, uint64_t ns);
void groups_add_one(struct groups *groups, struct value name);

/* Idle time has no weight. */
void groups_add_activities(struct groups *groups, struct value name,
			   const uint64_t ns[ACTIVITY_COUNT]);

/* Heaviest first, with the pool last. The caller frees the list's items. */
group_list groups_sorted(const struct groups *groups);
void groups_free(struct groups *groups);

#endif
