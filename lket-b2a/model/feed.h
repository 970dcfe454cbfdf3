/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hands each event to the parts of the analysis that have subscribed to it, and gives each part
 * private data in every task.
 *
 * A trace describes its own events, so a field may be anywhere in a record, or absent. A part names
 * a field as the catalogue does, as in NUMBER(fields, sector). A misspelt name does not compile,
 * and one that the event cannot have stops the program. One that the trace lacks is NULL.
 */
#ifndef LKET_MODEL_FEED_H
#define LKET_MODEL_FEED_H

#include <assert.h>

#include "format/generated/event_traits.h"
#include "model/hook.h"
#include "reader/trace.h"

#define NAME_FIELD(name) NAMED_##name,
enum field_name {
	LKET_FIELD_NAMES(NAME_FIELD) FIELD_NAMES
};

#define NOT_IN_CATALOG UINT8_MAX

struct fields {
	const struct event *event;
	const uint8_t *indexes; /* into the event's values, by enum field_name */
};

static inline size_t field_index(struct fields fields, enum field_name name)
{
	assert(fields.indexes[name] != NOT_IN_CATALOG);
	return fields.indexes[name];
}

#define VALUE(fields, name) ((fields).event->values[field_index(fields, NAMED_##name)])
#define NUMBER(fields, name) (VALUE(fields, name).number) /* 0 if it is NULL */
#define NUMBER32(fields, name) ((uint32_t)NUMBER(fields, name))

/* A list of these ends with an empty one. */
struct subscription {
	size_t event; /* its id in the catalogue */
	void (*handle)(void *context, struct fields fields);
	bool takes_original; /* also the original LKET's event of that name, with no fields */
	uint16_t only_with;  /* another event that the trace must record, or 0 */
};

/* What is known of an event beyond its own fields. */
struct notes {
	struct value duration;	      /* of what this event ends */
	const struct identity *owner; /* for whom it happens, if not for its own task */
};

/* Events whose other half is not in the trace. A few are usual, at its start and its end. */
struct unpaired {
	uint64_t syscalls, block, scsi, async, spans;
};

struct feed {
	struct trace *trace;
	uint64_t since; /* from when events were being recorded */
	uint64_t now;	/* the time of the latest event */
	struct notes notes;
	struct identity owner; /* what the notes point to */
	struct unpaired unpaired;

	/* After its subscribers; not for losses and notes, nor after feed_pass_over() for its type.
	 */
	HOOK(const struct event) any_event;
	HOOK(const struct loss) lost;

	/* A task is about to be forgotten. First report what it leaves open, and then only free. */
	HOOK(struct task) task_ending, task_freed;

	/* The rest is the feed's own. */
	VECTOR(struct subscriber) subscribers;
	VECTOR(struct binding) bindings; /* by the type's index */
	size_t task_size;
	bool is_live;
	bool is_stopped;      /* by the script */
	uint64_t switched_at; /* when it last stopped or started */
};

struct feed *feed_create(struct trace *trace);
void feed_destroy(struct feed *feed);

/* These two are for before the first event. Subscribers of one event run in this order. */
void feed_subscribe(struct feed *feed, const struct subscription *list, void *context);
size_t feed_reserve_in_tasks(struct feed *feed, size_t size);

void feed_pass_over(struct feed *feed, const struct event_type *type);
void feed_event(struct feed *feed, const struct event *event);

/* Until when events were being recorded, once the trace has been read. */
uint64_t feed_end(const struct feed *feed);

/* Ends every task. */
void feed_finish(struct feed *feed);

/* The private data at an offset that feed_reserve_in_tasks() gave. It begins zeroed. */
static inline void *task_data(const struct feed *feed, struct task *task, size_t offset)
{
	if (!task->analysis)
		task->analysis = xcalloc(1, feed->task_size);
	return (char *)task->analysis + offset;
}

static inline struct task *feed_task(const struct feed *feed, struct fields fields, uint64_t tid)
{
	return tasks_get(&feed->trace->tasks, (uint32_t)tid, fields.event->cpu);
}

static inline bool is_recorded(const struct feed *feed, uint16_t id)
{
	return feed->trace->by_id[id] && !feed->trace->is_original;
}

static inline void note_owner(struct feed *feed, const struct identity *owner)
{
	feed->owner = *owner;
	feed->notes.owner = &feed->owner;
}

static inline struct value duration_of(uint64_t start, uint64_t end)
{
	return number_if(start && end >= start, end - start);
}

#endif
