/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The plan: the events that probes will record, and the places where they are to be attached.
 *
 * Two generic BPF programs serve all probes, one for user code and one for tracepoints. A table
 * entry tells them what to record at each place (struct site, in bpf/sites.h). For each --usdt,
 * --uprobe and --tracepoint, a planner (markers.c, functions.c, tracepoints.c) finds the places and
 * makes a draft for each: an event name, and fields with the location of their values. plan_add()
 * turns a draft into a site and an event description. attach.c then attaches the sites.
 */
#ifndef LKET_PLAN_H
#define LKET_PLAN_H

#include <sys/types.h>

#include "bpf/sites.h"
#include "format/generated/events.h"
#include "probes/request.h"

/* One field, before it is described. */
struct planned_field {
	char name[LKET_MAX_NAME + 1];
	const char *hint;
	bool is_signed; /* as it is recorded */
	struct operand operand;
};

struct draft {
	char name[256];
	const char *origin; /* tells apart different things that get the same name */
	size_t count;
	struct planned_field fields[MAX_OPERANDS];
	const char *weight; /* "a" or "a*b", by name or as arg1; NULL for none */
};

struct planned_event {
	uint16_t id;
	char *name, *origin, *types, *names, *hints;
};

struct planned_site {
	char *path;	   /* NULL for a tracepoint */
	uint64_t file;	   /* equal for paths that lead to one file */
	const char *typed; /* the option that asked for it */
	uint64_t offset;   /* in the file, or the tracepoint's id */
	uint64_t semaphore;
	uint32_t function; /* see struct site */
	unsigned reach;	   /* of a return; see struct returns */
	bool is_return, is_machine_wide;
	struct site site;
};

struct plan {
	bool with_stacks;
	number_list pids; /* the processes in whose view files are looked up */
	VECTOR(struct planned_event) events;
	VECTOR(struct planned_site) sites;
	size_t returns; /* how many of the sites are returns */
};

void plan_free(struct plan *plan);

/* For the three kinds of probe. Returns NULL if the draft is full. */
struct planned_field *draft_add(struct draft *draft, const char *name, struct operand operand);

/* Gives the field the name and the type that the user asked for. */
void field_apply(struct planned_field *field, const struct argument *argument);

/*
 * Sites whose drafts have the same origin and fields share an event. A site that is known already
 * is left out.
 */
bool plan_add(struct plan *plan, const struct probe_request *request, const struct draft *draft,
	      struct planned_site site, struct error *error);

#endif
