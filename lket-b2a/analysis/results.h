/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the analysis finds. A time of 0 is one that the trace does not show. */
#ifndef LKET_RESULTS_H
#define LKET_RESULTS_H

#include "reader/trace.h"

struct call {
	uint64_t start, end;
	struct identity task;
	uint32_t cpu;
	uint16_t syscall;
	struct value fd, size, offset, flags, result;
	struct text *file; /* behind `fd` */
	uint8_t file_type;
	uint32_t file_device;
	uint64_t file_id;
	struct text *path, *path2;
};

static inline struct value duration_of(uint64_t start, uint64_t end)
{
	return number_if(start && end >= start, end - start);
}

/* The path that a call was given, or else that of its descriptor. */
static inline struct text *call_path(const struct call *call)
{
	return call->path && (call->path->size || !call->file) ? call->path : call->file;
}

/* What a request and a bio have in common. */
struct transfer {
	uint32_t device, partition; /* 0 for none */
	uint8_t op;		    /* enum lket_op */
	struct value sector;
	uint32_t bytes;
	struct identity submitter;
	uint32_t cpu; /* where it was submitted, or else first seen */
	struct text *path, *cgroup;
	uint64_t start, end;
	int error;
	bool timed; /* its start was seen, and no event was lost since */
};

const char *op_name(uint8_t op);

struct request {
	struct transfer is;
	uint64_t id;
	uint64_t allocated, inserted, first_issue, last_issue;
	uint32_t attempts, bios;
};

/* A bio on a device that makes no requests: one layer of a stack, as a rule. */
struct layer {
	struct transfer is;
	uint32_t lower_device; /* 0 if it passed nothing down */
};

/* One attempt at a SCSI command. */
struct command {
	struct transfer is;
	uint64_t request;
	uint64_t host, channel, target, lun;
	const char *outcome; /* done, timeout or refused; NULL if it was not seen to end */
	struct value opcode, result, status, host_status, sense_key, asc, ascq;
};

enum cause {
	CAUSE_RUNNING,
	CAUSE_RUNQUEUE,
	CAUSE_THROTTLE,
	CAUSE_TAG,
	CAUSE_QUEUE,
	CAUSE_STACKED,
	CAUSE_DEVICE,
	CAUSE_RETRY,
	CAUSE_JOURNAL,
	CAUSE_SLEEP,
	CAUSE_UNKNOWN,
	CAUSE_COUNT,
};

extern const char *const cause_names[CAUSE_COUNT];

/* A stretch of time, or a sum of stretches, with one explanation. */
struct share {
	uint64_t ns;
	struct text *blame; /* may be NULL */
	uint32_t requests;  /* how many it waited behind, if that is the story */
	uint8_t cause;
};

#define BLAME_SIZE 512

/* The whole of what a share blames, in words. It may point into `buffer`. */
struct value share_blame(const struct share *share, char buffer[BLAME_SIZE]);

enum operation_kind {
	OPERATION_SYSCALL,
	OPERATION_FAULT,
	OPERATION_ASYNC,
	OPERATION_SPAN,
};

extern const char *const operation_kind_names[];

#define MAX_SHARES 32
#define MAX_STEPS 48

struct operation {
	uint64_t id; /* from 1 if it waited or was slow, else 0 */
	enum operation_kind kind;
	char name[LKET_MAX_NAME + 1];
	uint16_t event;	  /* that began it, if it is a span */
	uint64_t span_id; /* of the span that it is, or the innermost that it is in; or 0 */
	uint64_t start, end;
	struct identity task;
	uint32_t cpu;
	struct text *path;
	struct value result;
	uint32_t devices[2]; /* that of its file, and that of its last I/O; 0 for none */
	bool is_io;	     /* as opposed to waiting for time, a peer or other operations */

	const struct share *shares; /* they add up to the duration, largest first */
	size_t share_count;
	const struct share *steps; /* the first of its stretches, in order */
	size_t step_count;
};

/* From an application's event to the one that answers it. */
struct span {
	uint64_t id, parent_id; /* the latter is 0 for none */
	uint16_t event;
	struct text *name, *provider;
	struct text *text; /* the first string among its fields */
	uint64_t start, end;
	struct identity task;
	uint32_t cpu, end_tid, depth;
	struct value key, result;
	bool nests; /* it began and ended in one thread, outside any call, and after all within it
		     */

	const struct operation *operation; /* NULL unless it is timed and causes are wanted */
	struct {
		char name[32];
		struct text *path;
		uint64_t ns; /* 0 if nothing in it waited */
	} longest_wait;
};

/* --span: two events that pair up although their names do not say so. */
struct span_rule {
	char *name, *begin, *end;
	char *begin_key, *end_key; /* fields that are equal in a pair; NULL to pair by thread */
	bool was_used[2];	   /* to close, to open */
};

typedef VECTOR(struct span_rule) span_rule_list;

/* Events whose other half is not in the trace. A few are usual, at its start and its end. */
struct unpaired {
	uint64_t syscalls, block, scsi, async, spans;
};

/* What is known of an event beyond its own fields. */
struct notes {
	struct value duration;	      /* of what this event ends */
	const struct identity *owner; /* for whom it happens, if not for its own task */
};

/* Any of the functions may be NULL. */
struct listener {
	void *context;
	void (*call)(void *context, const struct call *call);
	void (*request)(void *context, const struct request *request);
	void (*layer)(void *context, const struct layer *layer);
	void (*command)(void *context, const struct command *command);
	void (*operation)(void *context, const struct operation *operation);
	void (*span)(void *context, const struct span *span);
	void (*unpaired)(void *context, const struct unpaired *unpaired); /* once, at the end */
	void (*task)(void *context, const struct task *task);
};

#define NOTIFY(listener, kind, ...)                                                                \
	((listener)->kind ? (listener)->kind((listener)->context, __VA_ARGS__) : (void)0)

#endif
