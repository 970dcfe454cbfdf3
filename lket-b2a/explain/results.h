/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the analysis finds, and how an output asks for it. */
#ifndef LKET_EXPLAIN_RESULTS_H
#define LKET_EXPLAIN_RESULTS_H

#include "explain/code_samples.h"
#include "explain/walk.h"
#include "model/connections.h"
#include "model/distribution.h"
#include "model/scsi.h"
#include "model/spans.h"

enum operation_kind {
	OPERATION_SYSCALL,
	OPERATION_FAULT, /* a major one */
	OPERATION_ASYNC,
	OPERATION_SPAN,
	OPERATION_STALL,   /* a wait outside any syscall */
	OPERATION_COMMAND, /* the whole of the command that was traced */
	OPERATION_REQUEST, /* to a server, from its arrival to the end of its answer */
};

static const char *const operation_kind_names[] = { "syscall", "fault",	  "async",  "span",
						    "stall",   "command", "request" };

/* Held up for this long, an operation that an end of the trace cuts off is stuck. */
#define STUCK_NS 1000000000

/* Less than this in all is nothing that a user would notice. */
#define NOTICEABLE_NS 100000000ull

#define SHORTEST_FOR_ADVICE_NS 10000000

/* Something that a thread did or had done, with all of its time explained. */
struct operation {
	uint64_t id; /* from 1 if it waited or was slow, else 0 */
	enum operation_kind kind;
	char name[LKET_MAX_NAME + 1];
	uint16_t event;	     /* that began it, if it is a span */
	uint64_t span_id;    /* of the span that it is, or the innermost that it is in; or 0 */
	uint64_t start, end; /* of the part that is known */
	struct identity task;
	uint32_t cpu;
	struct text *path;
	struct value result;
	uint32_t devices[2]; /* that of its file, and that of its last I/O; 0 for none */

	bool is_io;		/* as opposed to waiting for time, a peer or other operations */
	bool is_long_in_kernel; /* it had a CPU for so long that this time counts too */
	bool is_duplicate; /* its time is also that of other operations, which are the ones to count
			    */
	bool is_unfinished;  /* when the trace ended */
	bool began_before;   /* the trace did */
	bool is_uncertain;   /* events are missing meanwhile */
	bool may_be_several; /* so many that they may hide its end and the next one's start */
	bool may_go_on;	     /* or its end is one that no trace shows */
	bool may_have_lost;  /* and not only because a script left them out */

	const struct share *shares; /* they add up to the duration, largest first */
	size_t share_count;
	const struct share *steps; /* its stretches in order; see tally.h */
	size_t step_count;
	struct period in_sums; /* the latest part whose steps are only sums, in no order */

	/* If it is unfinished or began before: what holds it up, or did so most. May be NULL. */
	struct blame *stuck_on;
	struct text *kernel_stack; /* functions with ; between, innermost first */

	struct call_stack *user_stack; /* NULL unless it was slow, and stacks were recorded */

	/* Of a span. */
	struct inner_wait {
		char name[32];
		struct text *path;
		uint64_t ns; /* 0 if nothing in it waited */
	} longest_wait;
};

/* Whether it has other operations within it, and all of its time counts. */
static inline bool operation_holds_others(enum operation_kind kind)
{
	return kind == OPERATION_SPAN || kind == OPERATION_COMMAND || kind == OPERATION_REQUEST;
}

/* Whether the share is part of what the report explains: all of an I/O, any other wait, and a long
 * time in the kernel. */
static inline bool share_counts(const struct operation *operation, const struct share *share)
{
	return !operation->is_duplicate &&
	       (operation->is_io || blame_activity(share->blame) == ACTIVITY_WAITING ||
		(operation->is_long_in_kernel && blame_cause(share->blame) == CAUSE_RUNNING));
}

/* Of those, the ones by which a process is ranked: all but the usual time on a CPU. */
static inline bool share_is_waited(const struct operation *operation, const struct share *share)
{
	return share_counts(operation, share) &&
	       (blame_cause(share->blame) != CAUSE_RUNNING ||
		(operation->is_long_in_kernel && share->blame->reason == &long_call));
}

static inline uint64_t operation_counted_ns(const struct operation *operation)
{
	uint64_t ns = 0;

	for (size_t i = 0; i < operation->share_count; i++)
		ns += share_counts(operation, &operation->shares[i]) ? operation->shares[i].ns : 0;
	return ns;
}

/* As opposed to one that was waiting for work then. */
static inline bool was_busy_at_trace_start(const struct operation *operation)
{
	return operation->began_before && operation->step_count &&
	       blame_activity(operation->steps->blame) != ACTIVITY_IDLE;
}

/* From the gravest to the least. */
enum failure_kind {
	FAILURE_OOM,	 /* the OOM killer ended a process */
	FAILURE_KILL,	 /* another signal did */
	FAILURE_ERROR,	 /* of a call or an I/O */
	FAILURE_TIMEOUT, /* a thread gave a wait up, or the kernel did */
};

static const char *const failure_kind_names[] = { "oom", "kill", "error", "timeout" };

/* Something that went wrong for a task. It holds nothing, and any part may be 0. */
struct failure {
	enum failure_kind kind;
	uint64_t ts;
	struct identity task;
	bool is_routine; /* it matters only if the task does */

	struct identity other; /* who sent the signal, or has the memory */
	uint8_t signal;
	bool by_kernel, was_handled; /* with the latter, the process then exited by itself */
	struct text *cgroup;	     /* that was at its limit */
	uint64_t limit_bytes, used_bytes;

	const char *name; /* of the call or the block operation; a constant */
	int error;
	struct text *path, *device;

	struct blame *waited_for;
	uint64_t ns;
};

/* All the time of a traced thread. */
struct thread_time {
	struct identity task;
	uint64_t ns[ACTIVITY_COUNT];
};

enum request_phase {
	PHASE_ACCEPT,
	PHASE_READ,
	PHASE_SERVE,
	PHASE_SEND,
	REQUEST_PHASES
};

static const char *const request_phase_names[] = { "accept", "read", "serve", "send" };
static const char *const request_phase_words[] = { "waiting to be accepted", "waiting to be read",
						   "being served", "being sent" };

/* A turn of a traced server. */
struct service_request {
	const struct turn *turn;
	struct text *service;
	const struct identity *process; /* of its server, whose threads may have other names */
	struct value ns, phases[REQUEST_PHASES]; /* those that hold for its kind; they add up */
	const struct operation *operation;	 /* NULL unless it is explained */
};

/* Equal for the requests of one service. Containers may each listen on the same address. */
static inline uint64_t service_key_of(const struct service_request *request)
{
	return map_pair_key(text_key(request->service),
			    text_key(cgroup_path(request->turn->server.cgroup)));
}

/* The requests to one listening address. It lasts as long as the analysis. */
struct service {
	struct text *address;
	struct identity server;	   /* the task that has served the first */
	struct distribution times; /* of the requests that were answered */
	uint64_t phase_ns[REQUEST_PHASES];
	uint64_t counts[TURN_KIND_COUNT];
	uint64_t doubted; /* of the timed ones, which may have been multiplexed after all */
	struct distribution polls; /* the times of its long polls */

	/* Of those that are explained, which are those and the long ones with no answer. */
	uint64_t total_ns, explained;
	uint64_t slow_from, slow; /* the latter is 0 if none differ from the usual ones */
	uint64_t latest;	  /* the analysis's own */
};

enum subject_kind {
	SUBJECT_IS_MACHINE, /* which has no clock */
	SUBJECT_IS_COMMAND,
	SUBJECT_IS_THREADS,
	SUBJECT_IS_REQUESTS,
};

static const char *const subject_kind_names[] = { "machine", "command", "threads", "requests" };

/* What the report is about. It lasts as long as the analysis. */
struct report_subject {
	enum subject_kind kind;
	const struct identity *task; /* the command, or the first of the threads; may be NULL */
	size_t threads, requests;
	bool has_other_processes; /* with other names than that task's */
	bool is_unfinished;
	uint64_t ns;		   /* its clock */
	uint64_t longest_ns;	   /* of one thread */
	struct path_tree *tree;	   /* the `ns` of its leaves add up to the clock */
	code_sample_list *samples; /* on its nodes; they last only while it is being reported */
};

/* The part of the trace that is asked about. */
struct scope {
	struct period window;
	bool (*chooses)(void *context,
			const struct identity *task); /* NULL with no filter by task */
	bool (*takes_request)(void *context, const struct service_request *request);
	void *context;
	bool is_of_services; /* a filter has chosen some */

	/* The requests of other machines: those that are known, and where this one's go. Or NULL.
	 */
	const struct remote_requests *remote;
	struct remote_requests *collected;
};

/* Any of the functions may be NULL. Waits are explained only if `operation` is not. */
struct listener {
	void *context;
	void (*call)(void *context, const struct call *call);
	void (*request)(void *context, const struct request *request);
	void (*layer)(void *context, const struct layer *layer);
	void (*command)(void *context, const struct command *command);
	void (*operation)(void *context, const struct operation *operation);

	/* The operation is NULL unless the span has both ends, and waits are explained. */
	void (*span)(void *context, const struct span *span, const struct operation *operation);

	void (*service_request)(void *context, const struct service_request *request);
	void (*query)(void *context, const struct connection *connection); /* of a traced client */

	/* At the end, for each service from the busiest on: the path of all, then of any slow ones.
	 */
	void (*service)(void *context, const struct service *service,
			const struct report_subject *requests, bool are_slow);

	void (*failure)(void *context, const struct failure *failure);
	/* At the end. The parts of the subject's path come first, for each thread if there are few.
	 */
	void (*path_part)(void *context, const struct identity *thread,
			  const struct path_part *part);
	void (*subject)(void *context, const struct report_subject *subject);

	void (*thread_time)(void *context, const struct thread_time *time);
	void (*unpaired)(void *context, const struct unpaired *unpaired); /* once, at the end */
	void (*task)(void *context, const struct task *task);
};

#define NOTIFY(listener, kind, ...)                                                                \
	((listener)->kind ? (listener)->kind((listener)->context, __VA_ARGS__) : (void)0)

#endif
