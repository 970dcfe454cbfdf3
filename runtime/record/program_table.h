/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each BPF program is for. A program that is not listed here keeps the rest from loading. */
#ifndef LKET_PROGRAM_TABLE_H
#define LKET_PROGRAM_TABLE_H

#include <stdbool.h>
#include <stdint.h>

enum program_role {
	RECORDS_EVENT,
	KEEPS_TABLES, /* always runs, whatever the events */
	TAKES_STACKS, /* of slow operations; no event is lost if it is skipped */
	SAMPLES_CPUS, /* runs by a timer on each CPU */
	WALKS_TASKS,  /* runs when the recorder reads from it */
	PROBES_USER_CODE,
	PROBES_TRACEPOINTS,
};

struct program_row {
	const char *name;
	uint16_t event;
	uint16_t also_for;   /* another event that needs it to run, or 0 */
	bool is_for_trigger; /* it runs only with --trigger-slower */
	bool is_for_stacks;  /* it runs only with --stacks */
	bool is_optional;    /* a kernel that lacks its hook has nothing to record there */
	bool may_nest;	   /* it may be skipped in an interrupt, but has nothing to record there */
	bool is_atomic;	   /* its hook cannot be preempted, so it needs no fallback copy */
	bool is_relied_on; /* others are loaded for it, so the recording fails if the kernel refuses
			      it */
	enum program_role role;
	const char *needs;	    /* a section that the kernel must offer, if not its own */
	const char *alternative_to; /* the program whose place it takes where that cannot run */
	const char *yields_to;	    /* another alternative to that, which is preferred */
};

/* NULL if it is not listed. */
const struct program_row *program_table_find(const char *name);

#endif
