/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Things counted by name, in bounded memory: when there are too many, the lightest are pooled. */
#ifndef LKET_GROUPS_H
#define LKET_GROUPS_H

#include "explain/causes.h"
#include "model/distribution.h"
#include "reader/text.h"

struct group {
	struct text *name;
	uint64_t count, weight;
	struct distribution *times;	     /* NULL unless groups_add_time() is used */
	uint64_t activities[ACTIVITY_COUNT]; /* from groups_add_activities() */
};

typedef VECTOR(struct group *) group_list;

#define RECENT_GROUPS 32

struct groups {
	struct map by_key;
	struct group *pool; /* NULL until it is needed */
	struct recent_group {
		uint64_t key;
		struct group *group;
	} recent[RECENT_GROUPS];
};

struct group *groups_add_time(struct groups *groups, struct value name, uint64_t ns);
void group_add_time(struct group *group, uint64_t ns);

/* The same for a name that takes long to spell. `its_key` is a hash of all that it is made of. */
#define groups_add_time_by_key(groups, its_key, name, ns)                                          \
	do {                                                                                       \
		uint64_t key = (its_key);                                                          \
		struct recent_group *recent = &(groups)->recent[key % RECENT_GROUPS];              \
                                                                                                   \
		if (recent->group && recent->key == key)                                           \
			group_add_time(recent->group, ns);                                         \
		else                                                                               \
			*recent = (struct recent_group){ key, groups_add_time(groups, name, ns) }; \
	} while (0)

void groups_add_one(struct groups *groups, struct value name);

/* Idle time has no weight. */
void groups_add_activities(struct groups *groups, struct value name,
			   const uint64_t ns[ACTIVITY_COUNT]);

/* Heaviest first, with the pool last. The caller frees the list's items. */
group_list groups_sorted(const struct groups *groups);
void groups_free(struct groups *groups);

#endif
