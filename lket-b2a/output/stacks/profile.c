/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/stacks/profile.h"

#include "reader/present.h"

#define SWITCH_TRACEPOINT "sched:sched_switch"
/* The bits of its prev_state for a task that has exited: EXIT_DEAD and EXIT_ZOMBIE. */
#define TRACEPOINT_EXITED 0x30

struct output *profile_create(const struct output_options *options)
{
	struct profile *profile = writer_create(sizeof(*profile), options);
	const char *weight = options->weight;

	profile->writer.output.fills_terminal = false;
	profile->field = weight;
	profile->weighing = !weight			 ? BY_DEFAULT
			    : !strcmp(weight, "count")	 ? BY_COUNT
			    : !strcmp(weight, "bytes")	 ? BY_BYTES
			    : !strcmp(weight, "wait")	 ? BY_WAIT
			    : !strcmp(weight, "off-cpu") ? BY_TIME_OFF_CPU
							 : BY_FIELD;
	return &profile->writer.output;
}

/* One that a script has added goes before the event's own. */
static uint8_t field_hinted(const struct event_type *type, enum hint hint)
{
	for (size_t i = type->own_fields; i < type->fields.count; i++)
		if (type->fields.items[i].hint == hint)
			return (uint8_t)i;
	for (size_t i = 0; i < type->own_fields; i++)
		if (type->fields.items[i].hint == hint)
			return (uint8_t)i;
	return NO_FIELD;
}

static struct stack_fields fields_of(const struct profile *profile, const struct event_type *type)
{
	struct stack_fields fields = { field_hinted(type, HINT_CODE),
				       field_hinted(type, HINT_STACK),
				       field_hinted(type, HINT_WEIGHT), NO_FIELD, NO_FIELD };

	fields.state = (uint8_t)event_type_number(type, "prev_state");
	fields.is_tracepoint = !strcmp(type->name, SWITCH_TRACEPOINT);
	fields.count = type->fields.count;
	fields.were_asked_for = fields.user != NO_FIELD ||
				(fields.kernel != NO_FIELD && fields.kernel >= type->own_fields);
	if (profile->weighing == BY_FIELD)
		fields.weight = (uint8_t)event_type_field(type, profile->field);
	if (fields.is_tracepoint)
		fields.next_task = (uint8_t)event_type_number(type, "next_pid");
	if (!strcmp(type->name, "tskdispatch.ctxswitch"))
		fields.next_task = (uint8_t)event_type_number(type, "next_tid");
	if (!strcmp(type->name, "tskdispatch.wakeup"))
		fields.woken_task = (uint8_t)event_type_number(type, "target_tid");
	return fields;
}

static const struct stack_fields *fields_for(struct profile *profile, const struct event *event)
{
	const struct trace *trace = profile->writer.output.trace;

	/* A script adds its fields after the trace has begun. */
	if (event->type->index < profile->fields.count &&
	    profile->fields.items[event->type->index].count != event->type->fields.count)
		profile->fields.count = 0;
	while (profile->fields.count < trace->types.count) {
		struct stack_fields fields =
			fields_of(profile, trace->types.items[profile->fields.count]);

		profile->has_switch_stacks |= fields.next_task != NO_FIELD && fields.were_asked_for;
		if (profile->weighing == BY_DEFAULT && fields.weight != NO_FIELD &&
		    !profile->stacks.count)
			profile->weighing = BY_BYTES;
		vector_push(&profile->fields, fields);
	}
	return &profile->fields.items[event->type->index];
}

static void add_frame(struct buffer *frames, struct value name, const char *suffix)
{
	char *start = buffer_reserve(frames, ESCAPED_SIZE(name.size + 8));
	char *text = stpcpy(start, frames->size ? ";" : ""),
	     *end = put_escaped(text, name, ESCAPE_MESSAGE);

	for (; text < end; text++)
		*text = (char)(*text == ';' ? ':' : *text);
	buffer_commit(frames, stpcpy(end, suffix));
}

static void add_reversed(struct buffer *frames, struct value stack, const char *suffix)
{
	for (size_t end = stack.kind == VALUE_TEXT ? stack.size : 0, start; end;
	     end = start - !!start) {
		for (start = end; start && stack.text[start - 1] != ';';)
			start--;
		add_frame(frames, text_value(stack.text + start, end - start), suffix);
	}
}

static struct value shown(struct profile *profile, const struct event *event, size_t index)
{
	struct scratch unused;

	return index == NO_FIELD ? NULL_VALUE
				 : present(profile->writer.output.trace, event, index, &unused);
}

static struct weighted_stack *stack_for(struct profile *profile, const struct buffer *frames)
{
	uint64_t key = map_text_key(0, frames->bytes, frames->size);
	struct weighted_stack *stack = map_get(&profile->stacks, key);

	if (!stack) {
		stack = xcalloc(1, sizeof(*stack) + frames->size + 1);
		memcpy(stack->frames, frames->bytes, frames->size);
		map_put(&profile->stacks, key, stack);
	}
	return stack;
}

/* NULL if the event has no stack. */
static struct weighted_stack *stack_of(struct profile *profile, const struct event *event,
				       const struct stack_fields *fields,
				       const struct identity *task)
{
	struct value user = shown(profile, event, fields->user),
		     kernel = shown(profile, event, fields->kernel);
	struct buffer *frames = &profile->frames;

	if (!user.kind && !kernel.kind)
		return NULL;
	frames->size = 0;
	add_frame(frames, task->comm_size ? identity_comm(task) : string_value("?"), "");
	add_reversed(frames, user, "");
	add_reversed(frames, kernel, KERNEL_SUFFIX);
	return stack_for(profile, frames);
}

/* By the first operation, the trace has said what it has. Stacks of probes come first. */
static bool weighs_waits(struct profile *profile)
{
	const struct trace *trace = profile->writer.output.trace;
	bool has_others = profile->stacks.count;

	if (profile->weighing != BY_DEFAULT || !trace->stacks_from || has_others)
		return profile->weighing == BY_WAIT;
	vector_for_each(type, &trace->types)
		has_others |= !type_is_control(*type) && fields_of(profile, *type).were_asked_for;
	profile->weighing = has_others ? BY_DEFAULT : BY_WAIT;
	return !has_others;
}

static void add_operation(void *context, const struct operation *operation)
{
	struct profile *profile = context;
	struct buffer *frames = &profile->frames;

	if (!operation_counted_ns(operation) || !weighs_waits(profile))
		return;
	const frame_list *stack = call_stack_frames(operation->user_stack);

	frames->size = 0;
	add_frame(frames,
		  operation->task.comm_size ? identity_comm(&operation->task) : string_value("?"),
		  "");
	for (size_t i = stack->count; i--;)
		add_frame(frames, string_value(stack->items[i]->function), "");
	if (!stack->count)
		add_frame(frames, string_value("[no stack]"), "");
	add_frame(frames, string_value(operation->name), KERNEL_SUFFIX);
	size_t size = frames->size;

	for (const struct share *share = operation->shares;
	     share < operation->shares + operation->share_count; share++) {
		if (!share_counts(operation, share))
			continue;
		frames->size = size;
		add_frame(frames, string_value(causes[blame_cause(share->blame)].name),
			  CAUSE_SUFFIX);
		stack_for(profile, frames)->weight += share->ns;
	}
}

void profile_begin_trace(struct output *output)
{
	struct profile *profile = (struct profile *)output;

	if (profile->weighing == BY_DEFAULT || profile->weighing == BY_WAIT)
		output->results =
			(struct listener){ .context = profile, .operation = add_operation };
}

/* A trace may have each switch twice, as the tracepoint and as our own event. */
static bool is_followed_switch(const struct profile *profile, const struct stack_fields *fields)
{
	return fields->next_task != NO_FIELD &&
	       (fields->were_asked_for || !profile->has_switch_stacks);
}

static void give_stack(struct profile *profile, struct sleeper *sleeper, const struct event *event,
		       const struct stack_fields *fields)
{
	struct weighted_stack *stack = stack_of(profile, event, fields, &sleeper->task);

	sleeper->weight = stack ? &stack->weight : NULL;
}

/* With no stacks from the switches themselves, those that wake-ups have of long sleeps serve. */
static void follow_sleepers(struct profile *profile, const struct event *event,
			    const struct stack_fields *fields)
{
	struct off_cpu *off_cpu = &profile->off_cpu;
	struct sleeper *sleeper;

	if (event->loss)
		off_cpu_forget(off_cpu);
	if (fields->woken_task != NO_FIELD && !profile->has_switch_stacks &&
	    (sleeper = map_get(&off_cpu->sleepers, event->values[fields->woken_task].number)))
		give_stack(profile, sleeper, event, fields);
	if (is_followed_switch(profile, fields))
		off_cpu_switch(off_cpu, event, event->values[fields->next_task].number);
}

static bool has_exited(const struct event *event, const struct stack_fields *fields)
{
	uint64_t state = event->values[fields->state].number;

	return fields->is_tracepoint ? state & TRACEPOINT_EXITED : state == LKET_TASK_STATE_DEAD;
}

/* A thread that has exited does not come back, though another may get its tid. */
static void note_switch(struct profile *profile, const struct event *event,
			const struct stack_fields *fields)
{
	if (is_followed_switch(profile, fields) && event->task->is.tid &&
	    !has_exited(event, fields))
		give_stack(profile, off_cpu_begin(&profile->off_cpu, event), event, fields);
}

void profile_hidden_event(struct output *output, const struct event *event)
{
	struct profile *profile = (struct profile *)output;

	if (profile->weighing == BY_TIME_OFF_CPU)
		follow_sleepers(profile, event, fields_for(profile, event));
}

void profile_event(struct output *output, const struct event *event, const struct notes *notes)
{
	struct profile *profile = (struct profile *)output;
	const struct stack_fields *fields = fields_for(profile, event);
	struct value weight =
		profile->weighing <= BY_COUNT ? unsigned_value(1) : event->values[fields->weight];

	if (profile->weighing == BY_TIME_OFF_CPU) {
		follow_sleepers(profile, event, fields);
		note_switch(profile, event, fields);
	} else if (profile->weighing != BY_WAIT && fields->were_asked_for &&
		   value_is_number(&weight) && (int64_t)weight.number > 0) {
		struct weighted_stack *stack = stack_of(profile, event, fields, &event->task->is);

		if (stack)
			stack->weight += weight.number;
	}
}

void profile_end_trace(struct output *output)
{
	struct profile *profile = (struct profile *)output;

	off_cpu_forget(&profile->off_cpu);
	profile->fields.count = 0;
	profile->has_switch_stacks = false;
}

/* A ; sorts first, so that all that a function calls stays together. */
static int by_frames(const void *first, const void *second)
{
	const char *a = (*(struct weighted_stack *const *)first)->frames;
	const char *b = (*(struct weighted_stack *const *)second)->frames;

	for (; *a && *a == *b; a++)
		b++;
	return (*a == ';' ? 1 : (uint8_t)*a) - (*b == ';' ? 1 : (uint8_t)*b);
}

stack_list profile_sorted(struct profile *profile)
{
	static const char *const cures[] = {
		[BY_DEFAULT] = "record with --stacks, or try --weight off-cpu",
		[BY_COUNT] = "record with --stacks",
		[BY_BYTES] = "record with --stacks, and --weight or --sample",
		[BY_TIME_OFF_CPU] = "record with --tracepoint sched:sched_switch --stacks",
		[BY_WAIT] = "no operation waited",
		[BY_FIELD] = "--weight takes count, bytes, wait, off-cpu, or an event's field",
	};
	stack_list sorted = { 0 };

	map_for_each(slot, &profile->stacks)
		if (((struct weighted_stack *)slot->value)->weight)
			vector_push(&sorted, slot->value);
	vector_sort(&sorted, by_frames);
	off_cpu_warn(&profile->off_cpu);
	if (!sorted.count)
		error_set(&profile->writer.output.error, "there are no stacks to weigh; %s",
			  cures[profile->weighing]);
	return sorted;
}

void profile_destroy(struct output *output)
{
	struct profile *profile = (struct profile *)output;

	map_free(&profile->stacks, free);
	buffer_free(&profile->frames);
	free(profile->fields.items);
	writer_destroy(output);
}
