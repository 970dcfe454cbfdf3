/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses, loads and attaches the embedded BPF programs.
 *
 * Each program has a hook here, and a row in program_table.c. programs_survey() marks those that
 * the selected events need, and notes why any cannot run on this kernel. programs_load() loads the
 * rest and maps their rings and tables. If the verifier refuses a program, it is found by bisection
 * and left out, so that the recording loses only its event. On PREEMPT_RT, further copies of the
 * object are loaded on the same maps, as fallbacks. programs_attach() then starts them.
 */
#ifndef LKET_PROGRAMS_H
#define LKET_PROGRAMS_H

#include "bpf/samples.h"
#include "format/catalog.h"
#include "probes/attach.h"
#include "record/object.h"
#include "record/program_table.h"

/* Another copy of a program, for when the kernel skips the first; see bpf/program.h. */
struct fallback {
	struct bpf_program *program; /* NULL for none */
	struct bpf_link *link;
};

/* One program, and the place in the kernel where it runs. */
struct hook {
	const struct program_row *row;
	const struct catalog_event *event; /* NULL for one that records none */
	bool wanted;
	bool is_covered;      /* another program records its event */
	bool awaits_module;   /* it cannot run until its module is loaded */
	char *missing_reason; /* why it cannot run, or NULL */
	struct bpf_program *program;
	struct bpf_link *link;
	struct fallback fallbacks[MAX_FALLBACKS];
	const uint64_t *fallback_runs; /* how often they have run; NULL if there are none */
	bool is_refused;	       /* by the verifier, though the kernel has the hook */
	bool has_misses;
	int64_t misses; /* as last reported */
};

struct programs {
	VECTOR(struct hook) hooks;
	struct object_image *image;
	struct bpf_object *object, *fallbacks[MAX_FALLBACKS]; /* the latter may be NULL */
	struct tables *tables;
	uint64_t *fallback_runs; /* a page */
	char *rings;
	size_t ring_stride;
	uint32_t cpus; /* all that can ever be online */
	int wakeups_fd;
	uint32_t sites;
	bool has_returns;	      /* some of the sites are function returns */
	struct stack_sample *samples; /* NULL without --stacks */
	const char *unsafe_copies;    /* why no user memory is copied into maps, or NULL */

	/* The programs for modules that were loaded during the recording. They share its maps. */
	VECTOR(struct programs *) later;
	const struct programs *shares_maps_of;
};

/* Lists the hooks of the selected events, and notes which of them the kernel lacks. */
void programs_survey(struct programs *programs, struct kernel *kernel,
		     const bool selected[CATALOG_SIZE]);

/* Tells the programs which of the others run. */
void programs_fill_settings(struct programs *programs, struct settings *settings);

/* Also loads the programs that the plan needs. */
void programs_want_probes(struct programs *programs, const struct plan *plan);
struct probe_programs programs_for_probes(const struct programs *programs);

/*
 * `cgroup_fd` may be -1. If the kernel refuses an event's program, its hook gets a
 * `missing_reason`, and the rest are still loaded.
 */
bool programs_load(struct programs *programs, const struct settings *settings, int cgroup_fd,
		   struct error *error);

int programs_fd(const struct programs *programs, const char *name);

/* Returns a descriptor, or -1. Reading it runs the named program on each task in turn. */
int programs_walk_tasks(struct programs *programs, const char *name, struct error *error);

bool programs_attach(struct programs *programs, struct error *error);
void programs_free(struct programs *programs);

/* Whether any hook of the event can run, or will once its module is loaded. */
bool programs_offer(const struct programs *programs, const struct catalog_event *event);

/* Whether the machine may have events that it would have recorded. */
static inline bool hook_is_missed(const struct hook *hook)
{
	return hook->wanted && hook->missing_reason && !hook->awaits_module;
}

static inline bool hook_is_probe(const struct hook *hook)
{
	return hook->row->role == PROBES_USER_CODE || hook->row->role == PROBES_TRACEPOINTS;
}

static inline struct ring *programs_ring(const struct programs *programs, uint32_t cpu)
{
	return (struct ring *)(programs->rings + cpu * programs->ring_stride);
}

#endif
