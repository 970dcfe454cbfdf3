/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/summary.h"

#include "format/linux_names.h"
#include "reader/present.h"
#include "report/cgroups.h"
#include "report/outlier.h"
#include "report/stuck.h"

const char *const dimension_titles[DIMENSIONS] = {
	[BY_SPAN] = "Span",	      [BY_DEVICE] = "Device",
	[BY_OPERATION] = "Operation", [BY_PROCESS] = "Process",
	[BY_CONTAINER] = "Container", [BY_UNIT] = "Unit",
	[BY_CGROUP] = "Cgroup",	      [BY_CULPRITS_CGROUP] = "Held up by another cgroup",
	[BY_FILE] = "File",	      [BY_PHASE] = "Device and phase",
	[BY_CALL_SITE] = "Call site",
};

static void start_with_device(struct words *label, const struct summary *summary, uint32_t device)
{
	struct scratch scratch;

	label->size = 0;
	words_add(label, device ? present_alias(summary->trace, device, &scratch)
				: string_value("(no disk)"));
	words_add_string(label, " ");
}

static void count_error(struct summary *summary, struct words *label, const char *verb,
			struct value what, const struct identity *task)
{
	words_add_string(label, verb);
	words_add(label, what);
	if (task->has_tid) {
		words_add_string(label, ", for ");
		words_add_task(label, task);
	}
	groups_add_one(&summary->errors, words_add_string(label, ""));
}

static struct timeline *timeline_of(struct summary *summary)
{
	if (summary->timeline)
		summary->timeline->start = summary->trace->started;
	return summary->timeline;
}

static bool set_off_dump(const struct summary *summary, const struct operation *operation)
{
	static const uint8_t triggers[] = { [OPERATION_SYSCALL] = LKET_TRIGGER_KIND_SYSCALL,
					    [OPERATION_FAULT] = LKET_TRIGGER_KIND_FAULT,
					    [OPERATION_ASYNC] = LKET_TRIGGER_KIND_ASYNC,
					    [OPERATION_SPAN] = LKET_TRIGGER_KIND_SPAN,
					    [OPERATION_STALL] = LKET_TRIGGER_KIND_FAULT,
					    [OPERATION_COMMAND] = UINT8_MAX,
					    [OPERATION_REQUEST] =
						    LKET_TRIGGER_KIND_SERVICE_REQUEST };
	const struct dump_trigger *trigger = &summary->trace->trigger;

	if (!trigger->since || trigger->tid != operation->task.tid ||
	    trigger->kind != triggers[operation->kind])
		return false;
	/* The recorder reads the clock anew, so its times are near the events', and not equal. */
	uint64_t until = trigger->until ? trigger->until : operation->end;
	uint64_t shared = MIN(until, operation->end) -
			  MIN(MIN(until, operation->end), MAX(trigger->since, operation->start));

	return shared > operation_ns(operation) / 2 &&
	       (operation->began_before || shared > (until - trigger->since) / 2);
}

static void add_if_stuck(struct summary *summary, const struct operation *operation, uint64_t ns)
{
	if (!operation->stuck_on) {
		summary->longest_whole = MAX(summary->longest_whole, ns);
	} else if (may_be_stuck(operation, ns) &&
		   (ns >= MAYBE_STUCK_NS || set_off_dump(summary, operation))) {
		longest_offer(&summary->stuck, operation, ns);
		summary->stuck_for_long += ns >= STUCK_NS;
	}
}

static void add_by_owner(struct summary *summary, const struct operation *operation, uint64_t ns)
{
	struct text *own = cgroup_path(operation->task.cgroup);
	struct owner *owner = &summary->latest_owner;

	if (!own)
		return;
	if (owner->cgroup != own)
		*owner = (struct owner){ own, cgroup_container(text_as_value(own)),
					 cgroup_unit(text_as_value(own)) };
	groups_add_time_by_key(&summary->by[BY_CGROUP], text_key(own), text_as_value(own), ns);
	if (owner->container.kind)
		groups_add_time(&summary->by[BY_CONTAINER], owner->container, ns);
	if (owner->unit.kind)
		groups_add_time(&summary->by[BY_UNIT], owner->unit, ns);
	for (size_t i = 0; i < operation->share_count; i++) {
		const struct share *share = &operation->shares[i];
		const struct identity *culprit = blame_root_culprit(share->blame);
		const struct text *its = culprit ? cgroup_path(culprit->cgroup) : NULL;

		if (its && its != own && share_counts(operation, share))
			groups_add_time(&summary->by[BY_CULPRITS_CGROUP], text_as_value(its),
					share->ns);
	}
}

static uint64_t key_of_process(const struct identity *task)
{
	return lket_mix_bytes(lket_mix(0, task->known ? task->pid * 2ull + 1 : task->tid * 2ull),
			      task->comm, COMM_SIZE);
}

static void add_by_call_site(struct summary *summary, const struct operation *operation,
			     uint64_t ns)
{
	struct words label;

	summary->ns_with_stacks += ns;
	groups_add_time_by_key(&summary->by[BY_CALL_SITE],
			       lket_mix_bytes((uintptr_t)operation->user_stack, operation->name,
					      sizeof(operation->name)),
			       operation_call_site(&label, operation), ns);
}

static void add_operation(void *context, const struct operation *operation)
{
	struct summary *summary = context;
	const char *error = errno_name((int64_t)operation->result.number);
	uint64_t ns = operation_counted_ns(operation);
	struct words label;

	if (set_off_dump(summary, operation))
		longest_offer(&summary->triggers, operation, operation_ns(operation));
	if (summary->classes)
		classes_add(summary->classes, operation, ns);
	if (operation->kind == OPERATION_REQUEST)
		longest_offer(&summary->slowest_requests, operation, operation_ns(operation));
	if (!ns && (!operation->is_io || operation->is_duplicate))
		return;
	label.size = 0;
	summary->io_operations += operation->is_io;
	distribution_add(&summary->operations, ns);
	groups_add_time_by_key(&summary->by[BY_OPERATION],
			       lket_mix_bytes(0, operation->name, sizeof(operation->name)),
			       string_value(operation->name), ns);
	groups_add_time_by_key(&summary->by[BY_PROCESS], key_of_process(&operation->task),
			       words_add_task(&label, &operation->task), ns);
	add_by_owner(summary, operation, ns);
	if (operation->user_stack)
		add_by_call_site(summary, operation, ns);
	if (operation->path)
		groups_add_time_by_key(&summary->by[BY_FILE], text_key(operation->path),
				       text_as_value(operation->path), ns);
	breakdown_add_operation(&summary->breakdown, operation);
	/* For a wait, EINTR and ETIMEDOUT are routine. */
	if (error && operation->is_io) {
		label.size = 0;
		words_add_string(&label, operation->name);
		count_error(summary, &label, " failed with ", string_value(error),
			    &operation->task);
	}
	longest_offer(&summary->slowest, operation, ns);
	add_if_stuck(summary, operation, ns);
	if (!summary->trace->target)
		waiters_add_operation(&summary->waiters, operation, ns);
	if (timeline_of(summary))
		timeline_add_operation(summary->timeline, operation);
	if (summary->sample)
		sample_add_operation(summary->sample, operation, ns);
}

/* Spans stay out of the totals, which have the calls within them already. */
static void add_span(void *context, const struct span *span, const struct operation *explained)
{
	struct summary *summary = context;

	if (!explained)
		return;
	struct operation operation = *explained;

	if (summary->classes)
		classes_add(summary->classes, explained, operation_ns(explained));
	operation.path = span->text;
	if (summary->sample)
		sample_add_operation(summary->sample, &operation, operation_ns(&operation));
	groups_add_time(&summary->by[BY_SPAN], text_as_value(span->name), operation_ns(&operation));
	longest_offer(&summary->slowest_spans, &operation, operation_ns(&operation));
}

static void add_thread_time(void *context, const struct thread_time *time)
{
	struct summary *summary = context;
	struct words label;

	if (summary->classes)
		classes_add_thread_time(summary->classes, time);
	waiters_add_thread_time(&summary->waiters, time);
	label.size = 0;
	groups_add_activities(&summary->processes, words_add_task(&label, &time->task), time->ns);
	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		summary->thread_time[i] += time->ns[i];
}

static struct value spell_with_device(struct words *label, struct summary *summary, uint32_t device,
				      const char *what)
{
	start_with_device(label, summary, device);
	return words_add_string(label, what);
}

/* `what` is a constant. */
static void add_by_device(struct summary *summary, struct groups *groups, uint32_t device,
			  const char *what, uint64_t ns)
{
	struct words label;

	groups_add_time_by_key(
		groups,
		lket_mix(lket_mix(0, summary->trace->naming << 32 | device), (uintptr_t)what),
		spell_with_device(&label, summary, device, what), ns);
}

static void add_transfer(struct summary *summary, const struct transfer *transfer,
			 const struct identity *owner, bool is_request)
{
	struct words label;

	if (transfer->timed) {
		add_by_device(summary, &summary->by[BY_DEVICE], transfer->device,
			      op_name(transfer->op), transfer->end - transfer->start);
		device_users_add(&summary->device_users, summary->trace, transfer, owner);
	}
	if (summary->classes)
		classes_add_transfer(summary->classes, transfer, owner);
	if (transfer->timed && timeline_of(summary))
		timeline_add_transfer(summary->timeline, transfer);
	if (transfer->timed && summary->sample)
		sample_add_transfer(summary->sample, transfer, owner, is_request);
	if (!transfer->error)
		return;
	spell_with_device(&label, summary, transfer->device, op_name(transfer->op));
	count_error(summary, &label, " failed with ", string_value(errno_name(transfer->error)),
		    &transfer->submitter);
}

static void add_layer(void *context, const struct layer *layer)
{
	add_transfer(context, &layer->transfer, &layer->owner, false);
}

static void add_request(void *context, const struct request *request)
{
	struct summary *summary = context;
	const struct transfer *transfer = &request->transfer;
	const struct {
		const char *name;
		uint64_t from, to;
	} phases[] = {
		{ "Q2G get a request", transfer->start, request->allocated },
		{ "G2I reach the scheduler", request->allocated, request->inserted },
		{ "I2D in the scheduler", request->inserted, request->first_issue },
		{ "D2D earlier attempts", request->attempts > 1 ? request->first_issue : 0,
		  request->last_issue },
		{ "D2C driver and device", request->last_issue, transfer->end },
		{ "Q2C in all", transfer->start, transfer->end },
	};

	add_transfer(summary, transfer, &request->owner, true);
	if (!transfer->timed)
		return;
	distribution_add(&summary->requests, transfer->end - transfer->start);
	for (size_t i = 0; i < ARRAY_SIZE(phases); i++)
		if (phases[i].from && phases[i].to >= phases[i].from)
			add_by_device(summary, &summary->by[BY_PHASE], transfer->device,
				      phases[i].name, phases[i].to - phases[i].from);
}

static void add_command(void *context, const struct command *command)
{
	struct words label;

	if (!command->outcome || (command->result.kind && !command->result.number))
		return;
	start_with_device(&label, context, command->transfer.device);
	words_add(&label, command->opcode);
	count_error(context, &label, " ended in ",
		    !command->result.kind
			    ? string_value(*command->outcome == 'r' ? "a refusal" : "a timeout")
		    : command->sense_key.kind	   ? command->sense_key
		    : command->result.number >> 16 ? command->host_status
						   : command->status,
		    &command->transfer.submitter);
}

static void add_failure(void *context, const struct failure *failure)
{
	failure_list_add(&((struct summary *)context)->failures, failure);
}

static void set_subject(void *context, const struct report_subject *subject)
{
	((struct summary *)context)->path = critical_path_create(subject);
}

static void add_service(void *context, const struct service *service,
			const struct report_subject *requests, bool are_slow)
{
	service_list_add(&((struct summary *)context)->services, service, requests, are_slow);
}

static void set_unpaired(void *context, const struct unpaired *unpaired)
{
	((struct summary *)context)->unpaired = *unpaired;
}

struct summary *summary_create(struct trace *trace, bool with_pictures,
			       const struct classes *baseline, struct listener *listener)
{
	struct summary *summary = NEW(struct summary);

	summary->trace = trace;
	summary->timeline = with_pictures ? timeline_create() : NULL;
	summary->sample = with_pictures ? NEW(struct sample) : NULL;
	summary->baseline = baseline;
	if (baseline)
		classes_begin_trace(summary->classes = NEW(struct classes), trace);
	*listener = (struct listener){ .context = summary,
				       .request = add_request,
				       .layer = add_layer,
				       .command = add_command,
				       .operation = add_operation,
				       .span = add_span,
				       .failure = add_failure,
				       .service = add_service,
				       .subject = set_subject,
				       .thread_time = add_thread_time,
				       .unpaired = set_unpaired };
	return summary;
}

void summary_add_loss(struct summary *summary, const struct loss *loss)
{
	uint64_t since = MAX(loss->since, summary->lost_until);

	summary->lost_events += loss->count.number;
	if (!loss->type && loss->reason != LKET_LOSS_REASON_SKIPPED && loss->until != UINT64_MAX &&
	    loss->until > since) {
		summary->lost_ns += loss->until - since;
		summary->lost_until = loss->until;
	}
	/* The last one that is kept stands for all that follow. */
	if (summary->losses.count == LOSSES_KEPT)
		summary->losses.items[LOSSES_KEPT - 1].until =
			MAX(loss->until, summary->losses.items[LOSSES_KEPT - 1].until);
	else
		vector_push(&summary->losses, *loss);
}

static void keep_the_stuck(struct summary *summary)
{
	longest_list candidates = summary->stuck;

	summary->stuck = (longest_list){ 0 };
	vector_for_each(kept, &candidates)
		if (summary->path->subject.kind == SUBJECT_IS_MACHINE &&
		    is_set_aside(&(*kept)->operation))
			summary->stuck_for_long -= (*kept)->ns >= STUCK_NS;
		else if (is_long_enough_to_be_stuck((*kept)->ns, summary->longest_whole) ||
			 set_off_dump(summary, &(*kept)->operation))
			longest_offer(&summary->stuck, &(*kept)->operation, (*kept)->ns);
	longest_free(&candidates);
}

static void choose_headline(struct summary *summary)
{
	const struct critical_path *path = summary_leading_path(summary);

	failure_list_rank(&summary->failures, path);
	for (enum grouping grouping = 0;
	     summary_leads_with_ranking(summary) && grouping < GROUPINGS; grouping++)
		summary->ranked[grouping] =
			waiters_ranked(&summary->waiters, grouping, summary->length);
	if (summary_worst(summary))
		summary->parts_of_worst =
			breakdown_parts(&summary_worst(summary)->stalls.breakdown);
	/* On a machine, the slowest operation may be another process's than the first victim's. */
	if (summary->stuck.count || summary_leading_service(summary) ||
	    !(path || (summary_worst(summary) && summary_worst(summary)->standing == STANDS_OUT)))
		return;
	summary->outlier = outlier_among(&summary->slowest, summary_usual_parts(summary),
					 path ? path->subject.longest_ns : summary->length, path);
	if (summary->outlier)
		summary->of_outlier = breakdown_of_operation(&summary->outlier->operation);
	summary->parts_of_outlier = breakdown_parts(&summary->of_outlier);
}

void summary_finish(struct summary *summary, struct period window)
{
	summary->length = window_length(summary->trace, window);
	keep_the_stuck(summary);
	summary->parts = breakdown_parts(&summary->breakdown);
	choose_headline(summary);
	if (!summary->classes)
		return;
	classes_end_trace(summary->classes, window);
	summary->change = change_between(summary->baseline, summary->classes);
}

void summary_destroy(struct summary *summary)
{
	distribution_free(&summary->operations);
	distribution_free(&summary->requests);
	part_free(&summary->parts);
	breakdown_free(&summary->breakdown);
	device_users_free(&summary->device_users);
	groups_free(&summary->errors);
	failure_list_free(&summary->failures);
	part_free(&summary->parts_of_outlier);
	part_free(&summary->parts_of_worst);
	breakdown_free(&summary->of_outlier);
	for (size_t i = 0; i < GROUPINGS; i++)
		free(summary->ranked[i].items);
	waiters_free(&summary->waiters);
	groups_free(&summary->processes);
	critical_path_destroy(summary->path);
	for (size_t i = 0; i < DIMENSIONS; i++)
		groups_free(&summary->by[i]);
	longest_free(&summary->slowest);
	longest_free(&summary->slowest_spans);
	longest_free(&summary->slowest_requests);
	service_list_free(&summary->services);
	longest_free(&summary->stuck);
	longest_free(&summary->triggers);
	change_destroy(summary->change);
	classes_destroy(summary->classes);
	sample_destroy(summary->sample);
	timeline_destroy(summary->timeline);
	free(summary->losses.items);
	free(summary);
}

static int in_order_of_phases(const void *a, const void *b)
{
	static const char order[] = " Q2G G2I I2D D2D D2C Q2C";
	const char *first = (*(struct group *const *)a)->name->bytes;
	const char *second = (*(struct group *const *)b)->name->bytes;
	size_t stem = strcspn(first, " ");
	int by_device = strncmp(first, second, stem + 1);

	if (by_device)
		return by_device;
	const char *first_at = memmem(order, sizeof(order), first + stem, strnlen(first + stem, 4));
	const char *second_at =
		memmem(order, sizeof(order), second + stem, strnlen(second + stem, 4));

	return first_at && second_at ? (int)(first_at - second_at) : strcmp(first, second);
}

const char *summary_path_title(struct words *words, const struct summary *summary)
{
	const struct listed_service *service = summary_leading_service(summary);

	return service ? service_path_title(words, service).text : "The critical path";
}

bool summary_shows(const struct summary *summary, enum dimension dimension)
{
	size_t rows = summary->by[dimension].by_key.count;

	if (dimension == BY_UNIT)
		return rows > 1;
	if (dimension == BY_CGROUP)
		return rows > MAX(summary->by[BY_UNIT].by_key.count, 1);
	return true;
}

group_list summary_rows(const struct summary *summary, enum dimension dimension)
{
	group_list rows = groups_sorted(&summary->by[dimension]);

	if (dimension == BY_PHASE)
		vector_sort(&rows, in_order_of_phases);
	return rows;
}
