/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/classes.h"

void classes_begin_trace(struct classes *classes, const struct trace *trace)
{
	classes->trace = trace;
}

static uint64_t key_of_comm(const char *comm)
{
	return map_text_key(0, comm, strlen(comm));
}

static void add_busy_time(struct classes *classes, const char *comm, uint64_t ns)
{
	uint64_t so_far = (uintptr_t)map_get(&classes->busy, key_of_comm(comm));

	if (so_far || classes->busy.count < MOST_CLASSES)
		map_put(&classes->busy, key_of_comm(comm),
			(void *)(uintptr_t)MAX(MAX(so_far, 1) + ns, 1));
}

static struct class *class_for(struct classes *classes, const struct operation *operation)
{
	/* Where a stall happens is chance. */
	const char *name = operation->kind == OPERATION_STALL ? "stall" : operation->name;
	uint64_t key = map_text_key(key_of_comm(operation->task.comm) + operation->kind, name,
				    strlen(name));
	struct class *class = map_get(&classes->by_key, key);

	if (class || classes->by_key.count == MOST_CLASSES)
		return class;
	map_put(&classes->by_key, key, class = NEW(struct class));
	class->kind = operation->kind;
	class->breakdown.is_one_of_many = true;
	memcpy(class->name, name, strlen(name));
	memcpy(class->comm, operation->task.comm, COMM_SIZE);
	add_busy_time(classes, class->comm, 0);
	return class;
}

static size_t batch_at(struct classes *classes, uint64_t ns)
{
	for (; ns >> classes->batch_bits >= BATCHES; classes->batch_bits++) {
		map_for_each(slot, &classes->by_key) {
			struct batch *all = ((struct class *)slot->value)->batches;

			for (size_t i = 0; i < BATCHES / 2; i++)
				all[i] = (struct batch){ all[2 * i].count + all[2 * i + 1].count,
							 all[2 * i].ns + all[2 * i + 1].ns };
			memset(all + BATCHES / 2, 0, sizeof(*all) * BATCHES / 2);
		}
	}
	return ns >> classes->batch_bits;
}

void classes_add(struct classes *classes, const struct operation *operation, uint64_t ns)
{
	bool holds_others = operation_holds_others(operation->kind);

	if (operation->kind == OPERATION_COMMAND && operation->is_unfinished)
		return;
	ns = holds_others ? operation->end - operation->start : ns;
	/* A part of an operation would pass for a quick one. */
	if ((operation->is_duplicate && !holds_others) ||
	    (operation->stuck_on && ns < STUCK_NS / 10))
		return;
	struct class *class = class_for(classes, operation);

	if (!class) {
		classes->left_out++;
		return;
	}
	size_t batch = batch_at(classes, classes->ns + operation->end -
						 MIN(operation->end, classes->trace->started));

	classes->operations += !holds_others;
	class->batches[batch].count++;
	class->batches[batch].ns += ns;
	class->squares += (double)ns * (double)ns;
	distribution_add(&class->times, ns);
	breakdown_add_operation(&class->breakdown, operation);
}

void classes_add_transfer(struct classes *classes, const struct transfer *transfer,
			  const struct identity *owner)
{
	if (transfer->timed)
		device_users_add(&classes->loads.of_this_trace, classes->trace, transfer, owner);
}

void classes_add_thread_time(struct classes *classes, const struct thread_time *time)
{
	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		classes->thread_time[i] += time->ns[i];
	add_busy_time(classes, time->task.comm,
		      time->ns[ACTIVITY_RUNNING] + time->ns[ACTIVITY_WAITING]);
}

uint64_t window_length(const struct trace *trace, struct period window)
{
	uint64_t since = MAX(window.since, trace->started),
		 until = MIN(window.until, trace->latest);

	return until - MIN(since, until);
}

void classes_end_trace(struct classes *classes, struct period window)
{
	const struct trace *trace = classes->trace;

	classes->ns += window_length(trace, window);
	classes->lost += trace->dropped + trace->skipped;
	*(trace_is_light(trace) ? &classes->has_light : &classes->has_full) = true;
	loads_end_trace(&classes->loads, trace);
	classes->trace = NULL;
	batch_at(classes, classes->ns);
}

uint64_t classes_busy_time(const struct classes *classes, const char comm[COMM_SIZE + 1])
{
	return (uintptr_t)map_get(&classes->busy, key_of_comm(comm));
}

static void class_destroy(void *pointer)
{
	struct class *class = pointer;

	distribution_free(&class->times);
	breakdown_free(&class->breakdown);
	free(class);
}

void classes_destroy(struct classes *classes)
{
	if (!classes)
		return;
	map_free(&classes->by_key, class_destroy);
	map_free(&classes->busy, NULL);
	loads_free(&classes->loads);
	free(classes);
}
