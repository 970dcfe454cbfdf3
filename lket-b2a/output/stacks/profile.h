/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up the weight of each distinct stack, for the outputs that show stacks. */
#ifndef LKET_PROFILE_H
#define LKET_PROFILE_H

#include "common/buffer.h"
#include "output/stacks/off_cpu.h"
#include "output/writer.h"

enum weighing {
	BY_DEFAULT,
	BY_COUNT,
	BY_BYTES,
	BY_TIME_OFF_CPU,
	BY_WAIT, /* the time of slow operations, by cause */
	BY_FIELD,
};

#define KERNEL_SUFFIX "_[k]"
#define CAUSE_SUFFIX "_[cause]"

struct weighted_stack {
	uint64_t weight;
	char frames[]; /* outermost first, with ; between; see the suffixes */
};

typedef VECTOR(struct weighted_stack *) stack_list;

/* How events of one type count. Each member is a field's index, or NO_FIELD. */
struct stack_fields {
	uint8_t user, kernel, weight;
	uint8_t next_task, woken_task, state;
	bool is_tracepoint;  /* the kernel's own event for a switch */
	bool were_asked_for; /* the stacks, unlike those that every long sleep has */
	size_t count;	     /* of the type's fields */
};

struct profile {
	struct writer writer;
	enum weighing weighing;
	const char *field;
	VECTOR(struct stack_fields) fields; /* by the type's index */
	bool has_switch_stacks;
	struct map stacks;
	struct off_cpu off_cpu;
	struct buffer frames;
};

struct output *profile_create(const struct output_options *options);
void profile_begin_trace(struct output *output);
void profile_event(struct output *output, const struct event *event, const struct notes *notes);
void profile_hidden_event(struct output *output, const struct event *event);
void profile_end_trace(struct output *output);
void profile_destroy(struct output *output);

/* In the order of their frames. Sets the error if there are none. The caller frees the items. */
stack_list profile_sorted(struct profile *profile);

#define PROFILE_FUNCTIONS                                                                          \
	.create = profile_create, .destroy = profile_destroy, .begin_trace = profile_begin_trace,  \
	.event = profile_event, .hidden_event = profile_hidden_event,                              \
	.end_trace = profile_end_trace

#endif
