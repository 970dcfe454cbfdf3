/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The paths of a trace's cgroups.
 *
 * A live trace meets new cgroups without end, so unused ones are dropped by mark and sweep. But a
 * task's identity is copied to many places without reference counting. So an entry is never freed
 * while the trace lasts, only reused under a new serial number. A stale reference then has the
 * wrong serial number, and reads as "unknown".
 */
#ifndef LKET_CGROUP_NAMES_H
#define LKET_CGROUP_NAMES_H

#include "format/framing.h"
#include "reader/text.h"

/* Beyond this, a trace could take any amount of memory. */
#define MAX_CGROUPS (1 << 20)

struct cgroup {
	uint64_t id;
	struct text *path;
	uint32_t serial, holders;
	bool is_in_use;
};

/* A zeroed one is no cgroup. */
struct cgroup_ref {
	uint32_t serial;
	struct cgroup *entry;
} __attribute__((packed, aligned(4)));

struct cgroup_names {
	struct map by_id;
	VECTOR(struct cgroup *) spare;
	uint64_t latest_of_class[LKET_CGROUP_SLOTS];
	size_t kept;	  /* how many survived the last sweep */
	uint64_t unnamed; /* names beyond the limit */
};

void cgroup_names_add(struct cgroup_names *names, uint64_t id, struct value path);
struct cgroup_ref cgroup_names_find(const struct cgroup_names *names, uint64_t id);
void cgroup_names_free(struct cgroup_names *names);

static inline bool cgroup_names_have_grown(const struct cgroup_names *names)
{
	return names->by_id.count > names->kept + MAX(names->kept, LKET_CGROUP_SLOTS) / 4;
}

/* Forgets each that is not held, and has not been marked since the sweep before. */
void cgroup_names_sweep(struct cgroup_names *names);

/* NULL if it is not known. It is valid until the next event, or while the reference is held. */
static inline struct text *cgroup_path(struct cgroup_ref cgroup)
{
	return cgroup.entry && cgroup.entry->serial == cgroup.serial ? cgroup.entry->path : NULL;
}

/* Whether it is in a hierarchy of version 1, whose files have other names. */
static inline bool cgroup_is_v1(struct cgroup_ref cgroup)
{
	return cgroup_path(cgroup) && cgroup.entry->id >> LKET_HIERARCHY_SHIFT;
}

static inline void cgroup_mark(struct cgroup_ref cgroup)
{
	if (cgroup_path(cgroup))
		cgroup.entry->is_in_use = true;
}

/* The result is valid until it is released, even after the trace. */
static inline struct cgroup_ref cgroup_hold(struct cgroup_ref cgroup)
{
	if (!cgroup_path(cgroup))
		return (struct cgroup_ref){ 0 };
	cgroup.entry->holders++;
	return cgroup;
}

void cgroup_release(struct cgroup_ref cgroup);

#endif
