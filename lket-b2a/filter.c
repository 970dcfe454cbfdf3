/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "filter.h"

#include <fnmatch.h>
#include <stdio.h>

#include "common/parse.h"
#include "format/catalog.h"
#include "model/addresses.h"
#include "report/cgroups.h"

bool filter_counts_from_start(const struct filter *filter)
{
	return (filter->from.given && !filter->from.is_ts) ||
	       (filter->to.given && !filter->to.is_ts);
}

bool filter_chooses_tasks(const struct filter *filter)
{
	return filter->pids.count || filter->tids.count || filter->comms.count ||
	       filter->cgroups.count;
}

bool filter_chooses_operations(const struct filter *filter)
{
	return filter->events.count || filter->cpus.count || filter->devices.count ||
	       filter->slower;
}

void filter_free(struct filter *filter)
{
	vector_for_each(term, &filter->terms)
		free(term->text);
	free(filter->terms.items);
	buffer_free(&filter->text);
	string_list_free(&filter->events);
	string_list_free(&filter->comms);
	string_list_free(&filter->cgroups);
	map_free(&filter->cgroup_verdicts, NULL);
	string_list_free(&filter->devices);
	string_list_free(&filter->services);
	string_list_free(&filter->seen_names);
	free(filter->pids.items);
	free(filter->tids.items);
	free(filter->cpus.items);
	free(filter->selected.items);
}

void filter_begin_trace(struct filter *filter, struct trace *trace)
{
	filter->trace = trace;
	filter->selected.count = 0;
	filter->of_io = (struct outcome){ 0 };
}

/* The option that no row met, or else all together. NULL if a row passed, or there were none. */
static const char *blame(const struct filter *filter, const struct outcome *outcome)
{
	if (!outcome->has_rows || outcome->has_passed)
		return NULL;
	vector_for_each(term, &filter->terms)
		if (!(outcome->matched & 1u << term->criterion))
			return term->text;
	return filter->text.bytes;
}

const char *filter_end_trace(struct filter *filter)
{
	vector_for_each(type, &filter->trace->types)
		if (filter->events.count && type_is_event(*type))
			vector_push(&filter->seen_names, xstrdup((*type)->name));
	if (filter->cgroups.count && !filter->trace->objects.cgroups.by_id.count)
		say("warning: this trace names no cgroups; they come with tskdispatch.ctxswitch");
	return blame(filter, &filter->of_io);
}

static bool offer(struct suggestion *suggestion, const char *event)
{
	suggestion_offer_event(suggestion, event);
	return event_pattern_matches(suggestion->typed, event);
}

bool filter_check(const struct filter *filter, struct error *error)
{
	const char *left_nothing = blame(filter, &filter->of_all);

	vector_for_each(pattern, &filter->events) {
		struct suggestion suggestion = { .typed = *pattern };
		bool recorded = false, exists = false;

		vector_for_each(name, &filter->seen_names)
			recorded |= offer(&suggestion, *name);
		for (size_t i = 0; i < CATALOG_SIZE; i++)
			exists |= offer(&suggestion, catalog[i].name);
		if (!recorded && !exists)
			return fail_usage(error, "-e: there is no event \"%s\"%s", *pattern,
					  suggestion.text);
		if (!recorded)
			say("warning: %s was not recorded in this trace", *pattern);
	}
	if (left_nothing)
		say("warning: nothing passes %s", left_nothing);
	return true;
}

static bool selects(const struct filter *filter, const char *event)
{
	vector_for_each(pattern, &filter->events)
		if (event_pattern_matches(*pattern, event))
			return true;
	return !filter->events.count;
}

static bool passes_type(struct filter *filter, const struct event_type *type)
{
	while (filter->selected.count <= type->index)
		vector_push(
			&filter->selected,
			selects(filter, filter->trace->types.items[filter->selected.count]->name));
	return filter->selected.items[type->index];
}

static bool passes_id(struct filter *filter, uint16_t id)
{
	return filter->trace->by_id[id] && passes_type(filter, filter->trace->by_id[id]);
}

static bool in_ranges(const range_list *ranges, bool known, uint64_t number)
{
	vector_for_each(range, ranges)
		if (known && number >= range->first && number <= range->last)
			return true;
	return !ranges->count;
}

static bool name_matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

static bool passes_comm(const struct filter *filter, const struct identity *task)
{
	bool named = !filter->comms.count;

	/* The kernel keeps only the start of a long name. */
	vector_for_each(comm, &filter->comms)
		named |= task->known && (name_matches(*comm, task->comm) ||
					 (task->comm_size == COMM_SIZE - 1 &&
					  !strncmp(*comm, task->comm, task->comm_size)));
	return named;
}

static bool passes_cgroup(struct filter *filter, struct text *path)
{
	if (!filter->cgroups.count || !path)
		return !filter->cgroups.count;
	uintptr_t verdict = (uintptr_t)map_get(&filter->cgroup_verdicts, text_key(path));

	if (!verdict) {
		verdict = 1;
		vector_for_each(wanted, &filter->cgroups)
			verdict = cgroup_matches(path->bytes, *wanted) ? 2 : verdict;
		map_put(&filter->cgroup_verdicts, text_key(path), (void *)verdict);
	}
	return verdict == 2;
}

bool filter_passes_task(struct filter *filter, const struct identity *task)
{
	return passes_comm(filter, task) && passes_cgroup(filter, cgroup_path(task->cgroup)) &&
	       in_ranges(&filter->pids, task->known, task->pid) &&
	       in_ranges(&filter->tids, task->has_tid, task->tid);
}

static uint64_t moment_ts(const struct filter *filter, const struct moment *moment)
{
	return moment->ns + (moment->is_ts ? 0 : filter->trace->started);
}

static bool passes_time(const struct filter *filter, uint64_t since, uint64_t until)
{
	return (!filter->from.given || until >= moment_ts(filter, &filter->from)) &&
	       (!filter->to.given || since <= moment_ts(filter, &filter->to));
}

struct period filter_window(const struct filter *filter)
{
	return (struct period){ filter->from.given ? moment_ts(filter, &filter->from) : 0,
				filter->to.given ? moment_ts(filter, &filter->to) : UINT64_MAX };
}

static bool names_device(const struct filter *filter, uint32_t number)
{
	const struct device *device = objects_device(&filter->trace->objects, number);
	char numbers[32];

	sprintf(numbers, "%u:%u", LKET_DEVICE_MAJOR(number), LKET_DEVICE_MINOR(number));
	vector_for_each(item, &filter->devices) {
		const char *wanted = *item + (strncmp(*item, "/dev/", 5) ? 0 : 5);

		if (name_matches(wanted, numbers) ||
		    (device && device->name && name_matches(wanted, device->name->bytes)) ||
		    (device && device->alias &&
		     name_matches(wanted + (strncmp(wanted, "mapper/", 7) ? 0 : 7),
				  device->alias->bytes)))
			return true;
	}
	return false;
}

/* A disk takes in its partitions. A partition does not take in its disk. */
static bool passes_device(const struct filter *filter, uint32_t number)
{
	const struct device *device = objects_device(&filter->trace->objects, number);

	return number && (names_device(filter, number) ||
			  (device && device->disk != number && names_device(filter, device->disk)));
}

static bool passes_file(const struct filter *filter, uint64_t id)
{
	const struct file *file = objects_file(&filter->trace->objects, id);

	return file && passes_device(filter, file->device);
}

static bool touches_device(const struct filter *filter, const struct event *event)
{
	for (size_t i = 0; i < event->type->fields.count; i++) {
		enum hint hint = event->type->fields.items[i].hint;
		uint64_t number = event->values[i].number;

		if ((hint == HINT_DEVICE && passes_device(filter, (uint32_t)number)) ||
		    (hint == HINT_FILE && passes_file(filter, number)))
			return true;
	}
	return false;
}

/* An event or a result, as far as filters look at it. */
struct row {
	bool is_selected; /* by -e */
	uint64_t ts;
	uint32_t cpu;
	struct value duration;
	const struct identity *task;

	/* Its devices are those of whichever of these it has. */
	const struct event *event;
	const struct transfer *transfer;
	const struct operation *operation;
	uint64_t files[2];

	/* Of a request: the address that listens, and the one that was connected to. */
	const struct text *addresses[2];
};

static bool is_to_service(const struct filter *filter, const struct row *row)
{
	vector_for_each(wanted, &filter->services)
		for (size_t i = 0; i < ARRAY_SIZE(row->addresses); i++)
			if (row->addresses[i] && address_matches(row->addresses[i], *wanted))
				return true;
	return false;
}

/* A device file's own device is that of /dev, so its name counts too. */
static bool operation_touches_device(const struct filter *filter, const struct operation *operation)
{
	vector_for_each(item, &filter->devices)
		if (operation->path && !strncmp(operation->path->bytes, "/dev/", 5) &&
		    name_matches(*item + (strncmp(*item, "/dev/", 5) ? 0 : 5),
				 operation->path->bytes + 5))
			return true;
	for (size_t i = 0; i < operation->share_count; i++)
		if (passes_device(filter, blame_root(operation->shares[i].blame)->device_number))
			return true;
	return passes_device(filter, operation->devices[0]) ||
	       passes_device(filter, operation->devices[1]);
}

static bool row_touches_device(const struct filter *filter, const struct row *row)
{
	if (row->event)
		return touches_device(filter, row->event);
	if (row->transfer)
		return passes_device(filter, row->transfer->device) ||
		       passes_device(filter, row->transfer->partition);
	return row->operation
		       ? operation_touches_device(filter, row->operation)
		       : passes_file(filter, row->files[0]) || passes_file(filter, row->files[1]);
}

static bool meets(struct filter *filter, const struct row *row, enum criterion criterion)
{
	switch (criterion) {
	case BY_EVENT:
		return row->is_selected;
	case BY_PID:
		return in_ranges(&filter->pids, row->task->known, row->task->pid);
	case BY_TID:
		return in_ranges(&filter->tids, row->task->has_tid, row->task->tid);
	case BY_COMM:
		return passes_comm(filter, row->task);
	case BY_CGROUP_PATH: /* write-back is charged to whoever dirtied the file */
		return passes_cgroup(filter, cgroup_path(row->task->cgroup)) ||
		       (row->transfer && passes_cgroup(filter, row->transfer->cgroup));
	case BY_CPU:
		return in_ranges(&filter->cpus, true, row->cpu);
	case BY_DEVICE_NAME:
		return row_touches_device(filter, row);
	case BY_SERVICE:
		return is_to_service(filter, row);
	case BY_FROM:
		return row->ts >= moment_ts(filter, &filter->from);
	case BY_TO:
		return row->ts <= moment_ts(filter, &filter->to);
	default:
		return row->duration.kind && row->duration.number >= filter->slower;
	}
}

static bool passes(struct filter *filter, struct outcome *outcome, struct row row)
{
	bool has_failed = false;

	outcome->has_rows = true;
	vector_for_each(term, &filter->terms) {
		unsigned bit = 1u << term->criterion;

		/* Once it has failed, it is tried only on what no row has met yet. */
		if (has_failed && outcome->matched & bit)
			continue;
		if (meets(filter, &row, term->criterion))
			outcome->matched |= bit;
		else
			has_failed = true;
	}
	outcome->has_passed |= !has_failed;
	filter->of_all.has_passed |= !has_failed;
	return !has_failed;
}

bool filter_passes_event(struct filter *filter, const struct event *event,
			 const struct notes *notes)
{
	/* What was lost may be what the other filters look for. */
	if (event->loss)
		return passes_time(filter, event->loss->since, event->loss->until);
	return passes(filter, &filter->of_all,
		      (struct row){ passes_type(filter, event->type), event->ts, event->cpu,
				    notes->duration, notes->owner ? notes->owner : &event->task->is,
				    .event = event });
}

bool filter_passes_call(struct filter *filter, const struct call *call)
{
	return passes(filter, &filter->of_all,
		      (struct row){ passes_id(filter, LKET_ID_SYSCALL_ENTRY) ||
					    passes_id(filter, LKET_ID_SYSCALL_RETURN),
				    call->start ? call->start : call->end, call->cpu,
				    duration_of(call->start, call->end), &call->task,
				    .files = { call->files[0].id, call->files[1].id } });
}

bool filter_passes_transfer(struct filter *filter, const struct transfer *transfer, uint16_t event)
{
	return passes(filter, &filter->of_all,
		      (struct row){ passes_id(filter, event), transfer->start, transfer->cpu,
				    number_if(transfer->timed, transfer->end - transfer->start),
				    &transfer->submitter, .transfer = transfer });
}

bool filter_passes_request(struct filter *filter, const struct service_request *request)
{
	const struct turn *turn = request->turn;

	return passes(filter, &filter->of_all,
		      (struct row){ passes_id(filter, LKET_ID_SOCKET_READ), turn->start,
				    LKET_NO_CPU, request->ns, &turn->server,
				    .operation = request->operation,
				    .addresses = { request->service,
						   turn->connection->server_address } });
}

bool filter_passes_query(struct filter *filter, const struct connection *connection)
{
	const struct query *query = &connection->query;

	return passes(
		filter, &filter->of_all,
		(struct row){ passes_id(filter, LKET_ID_SOCKET_READ), query->asked.at, LKET_NO_CPU,
			      duration_of(query->asked.at, query->answered), &query->client,
			      .addresses = { connection->service, connection->server_address } });
}

bool filter_passes_operation(struct filter *filter, const struct operation *operation)
{
	static const uint16_t events[] = { [OPERATION_SYSCALL] = LKET_ID_SYSCALL_ENTRY,
					   [OPERATION_FAULT] = LKET_ID_PAGEFAULT,
					   [OPERATION_ASYNC] = LKET_ID_ASYNC_SUBMIT,
					   [OPERATION_STALL] = LKET_ID_TSKDISPATCH_CTXSWITCH,
					   [OPERATION_COMMAND] = LKET_ID_PROCESS_EXECVE };
	uint16_t event =
		operation->kind == OPERATION_SPAN ? operation->event : events[operation->kind];
	bool is_chosen = passes_id(filter, event) || (operation->kind == OPERATION_SYSCALL &&
						      passes_id(filter, LKET_ID_SYSCALL_BLOCKED));
	uint64_t ts = operation->start;
	uint64_t ns = filter->is_for_report ? operation_counted_ns(operation)
					    : operation->end - operation->start;

	/* What is cut off by an end of the trace is not hidden by a --from that lies within it. */
	if (filter->from.given && (operation->is_unfinished || operation->began_before))
		ts = MAX(ts, MIN(moment_ts(filter, &filter->from), operation->end));
	return passes(filter, operation->is_io ? &filter->of_io : &filter->of_all,
		      (struct row){ is_chosen, ts, operation->cpu, unsigned_value(ns),
				    &operation->task, .operation = operation });
}

bool filter_passes_span(struct filter *filter, const struct span *span,
			const struct operation *operation)
{
	return passes(filter, &filter->of_all,
		      (struct row){ passes_id(filter, span->event),
				    span->start ? span->start : span->end, span->cpu,
				    duration_of(span->start, span->end), &span->task,
				    .operation = operation });
}
