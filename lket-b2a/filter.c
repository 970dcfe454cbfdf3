/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "filter.h"

#include <fnmatch.h>
#include <stdio.h>

#include "common/catalog.h"
#include "common/parse.h"

/* No trace lasts 31 years, so a bare number this large is a `ts` copied from an output. */
#define SMALLEST_TS 1000000000

static bool add_ranges(range_list *ranges, const char *option, const char *text,
		       struct error *error)
{
	string_list items = { 0 };
	bool valid = true;

	string_list_split(&items, text);
	for (size_t i = 0; valid && i < items.count; i++) {
		char *dash = strchr(items.items[i] + 1, '-');
		struct range range = { 0 };

		if (dash)
			*dash = '\0';
		valid = parse_number(option, items.items[i], UINT32_MAX, &range.first, error) &&
			parse_number(option, dash ? dash + 1 : items.items[i], UINT32_MAX,
				     &range.last, error) &&
			(range.first <= range.last || fail(error, "%s: a range is empty", option));
		vector_push(ranges, range);
	}
	string_list_free(&items);
	return valid;
}

static bool parse_moment(struct moment *moment, const char *option, const char *text,
			 struct error *error)
{
	moment->given = true;
	moment->is_ts = parse_number(option, text, INT64_MAX, &moment->ns, error) &&
			moment->ns >= SMALLEST_TS;
	return moment->is_ts || parse_duration(option, text, &moment->ns, error);
}

bool filter_add(struct filter *filter, const char *name, const char *text, struct error *error)
{
	AUTO_FREE char *option = xasprintf("--%s", name);

	filter->narrows = true;
	if (!text[strspn(text, ", ")])
		return fail(error, "%s is empty", option);
	if (!strcmp(name, "pid"))
		return add_ranges(&filter->pids, option, text, error);
	if (!strcmp(name, "tid"))
		return add_ranges(&filter->tids, option, text, error);
	if (!strcmp(name, "cpu"))
		return add_ranges(&filter->cpus, option, text, error);
	if (!strcmp(name, "slower")) {
		filter->has_slower = true;
		return parse_duration(option, text, &filter->slower, error);
	}
	if (!strcmp(name, "from") || !strcmp(name, "to")) {
		if (!parse_moment(*name == 'f' ? &filter->from : &filter->to, option, text, error))
			return false;
		return !filter->to.given || filter->from.is_ts != filter->to.is_ts ||
		       filter->from.ns <= filter->to.ns || fail(error, "--from is after --to");
	}
	string_list_split(!strcmp(name, "comm")	    ? &filter->comms
			  : !strcmp(name, "device") ? &filter->devices
						    : &filter->events,
			  text);
	return true;
}

void filter_free(struct filter *filter)
{
	string_list_free(&filter->events);
	string_list_free(&filter->comms);
	string_list_free(&filter->devices);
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
}

void filter_end_trace(struct filter *filter)
{
	vector_for_each(type, &filter->trace->types)
		if (filter->events.count && type_is_event(*type))
			vector_push(&filter->seen_names, xstrdup((*type)->name));
}

static bool offer(struct suggestion *suggestion, const char *event)
{
	suggestion_offer_event(suggestion, event);
	return event_pattern_matches(suggestion->typed, event);
}

bool filter_check_events(const struct filter *filter, struct error *error)
{
	vector_for_each(pattern, &filter->events) {
		struct suggestion suggestion = { .typed = *pattern };
		bool recorded = false, exists = false;

		vector_for_each(name, &filter->seen_names)
			recorded |= offer(&suggestion, *name);
		for (size_t i = 0; i < CATALOG_SIZE; i++)
			exists |= offer(&suggestion, catalog[i].name);
		if (!recorded && !exists)
			return fail(error, "-e: there is no event \"%s\"%s", *pattern,
				    suggestion.text);
		if (!recorded)
			say("warning: %s was not recorded in this trace", *pattern);
	}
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

bool filter_passes_task(const struct filter *filter, const struct identity *task)
{
	bool named = !filter->comms.count;

	/* The kernel keeps only the start of a long name. */
	vector_for_each(comm, &filter->comms)
		named |= task->known && (name_matches(*comm, task->comm) ||
					 (task->comm_size == COMM_SIZE - 1 &&
					  !strncmp(*comm, task->comm, task->comm_size)));
	return named && in_ranges(&filter->pids, task->known, task->pid) &&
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

static bool passes_duration(const struct filter *filter, struct value duration)
{
	return !filter->has_slower || (duration.kind && duration.number >= filter->slower);
}

static bool names_device(const struct filter *filter, uint32_t number)
{
	const struct device *device = objects_device(&filter->trace->objects, number);
	char numbers[32];

	sprintf(numbers, "%u:%u", LKET_DEVICE_MAJOR(number), LKET_DEVICE_MINOR(number));
	vector_for_each(item, &filter->devices) {
		const char *wanted = *item + (strncmp(*item, "/dev/", 5) ? 0 : 5);

		if (name_matches(wanted, numbers) ||
		    (device && device->name && name_matches(wanted, device->name->bytes)))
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

bool filter_passes_event(struct filter *filter, const struct event *event,
			 const struct notes *notes)
{
	/* What was lost may be what the other filters look for. */
	if (event->loss)
		return passes_time(filter, event->loss->since, event->loss->until);
	return passes_type(filter, event->type) && passes_time(filter, event->ts, event->ts) &&
	       in_ranges(&filter->cpus, true, event->cpu) &&
	       passes_duration(filter, notes->duration) &&
	       filter_passes_task(filter, notes->owner ? notes->owner : &event->task->is) &&
	       (!filter->devices.count || touches_device(filter, event));
}

bool filter_passes_call(struct filter *filter, const struct call *call)
{
	uint64_t ts = call->start ? call->start : call->end;

	return (passes_id(filter, LKET_ID_SYSCALL_ENTRY) ||
		passes_id(filter, LKET_ID_SYSCALL_RETURN)) &&
	       passes_time(filter, ts, ts) && in_ranges(&filter->cpus, true, call->cpu) &&
	       passes_duration(filter, duration_of(call->start, call->end)) &&
	       filter_passes_task(filter, &call->task) &&
	       (!filter->devices.count || passes_file(filter, call->file_id));
}

bool filter_passes_transfer(struct filter *filter, const struct transfer *transfer, uint16_t event)
{
	return passes_id(filter, event) && passes_time(filter, transfer->start, transfer->start) &&
	       passes_duration(filter,
			       number_if(transfer->timed, transfer->end - transfer->start)) &&
	       filter_passes_task(filter, &transfer->submitter) &&
	       (!filter->devices.count || passes_device(filter, transfer->device) ||
		passes_device(filter, transfer->partition));
}

/* A device file's own device is that of /dev, so its name counts too. */
static bool operation_touches_device(const struct filter *filter, const struct operation *operation)
{
	vector_for_each(item, &filter->devices)
		if (operation->path && !strncmp(operation->path->bytes, "/dev/", 5) &&
		    name_matches(*item + (strncmp(*item, "/dev/", 5) ? 0 : 5),
				 operation->path->bytes + 5))
			return true;
	return passes_device(filter, operation->devices[0]) ||
	       passes_device(filter, operation->devices[1]);
}

bool filter_passes_operation(struct filter *filter, const struct operation *operation)
{
	static const uint16_t events[] = { [OPERATION_SYSCALL] = LKET_ID_SYSCALL_ENTRY,
					   [OPERATION_FAULT] = LKET_ID_PAGEFAULT,
					   [OPERATION_ASYNC] = LKET_ID_ASYNC_SUBMIT };

	return passes_id(filter, operation->kind == OPERATION_SPAN ? operation->event
								   : events[operation->kind]) &&
	       passes_time(filter, operation->start, operation->start) &&
	       in_ranges(&filter->cpus, true, operation->cpu) &&
	       passes_duration(filter, duration_of(operation->start, operation->end)) &&
	       filter_passes_task(filter, &operation->task) &&
	       (!filter->devices.count || operation_touches_device(filter, operation));
}

bool filter_passes_span(struct filter *filter, const struct span *span)
{
	uint64_t ts = span->start ? span->start : span->end;

	return passes_id(filter, span->event) && passes_time(filter, ts, ts) &&
	       in_ranges(&filter->cpus, true, span->cpu) &&
	       passes_duration(filter, duration_of(span->start, span->end)) &&
	       filter_passes_task(filter, &span->task) &&
	       (!filter->devices.count ||
		(span->operation && operation_touches_device(filter, span->operation)));
}
