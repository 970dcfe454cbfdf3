/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/summary.h"

#include <stdio.h>

#include "format/linux_names.h"
#include "output/writer.h"
#include "reader/present.h"

#define LABEL_SIZE 256

const char *const dimension_titles[DIMENSIONS] = { "Span",    "Device", "Operation",
						   "Process", "File",	"Device and phase" };

/* Puts a name together from words. It is called for every I/O, so it avoids printf. */
struct label_builder {
	char bytes[LABEL_SIZE];
	size_t size;
};

static struct value with(struct label_builder *label, struct value word)
{
	size_t size = word.kind == VALUE_TEXT ? MIN(word.size, LABEL_SIZE - label->size) : 0;

	if (size)
		memcpy(label->bytes + label->size, word.text, size);
	label->size += size;
	return text_value(label->bytes, label->size);
}

static struct value with_string(struct label_builder *label, const char *word)
{
	return with(label, string_value(word));
}

static struct value with_task(struct label_builder *label, const struct identity *task)
{
	char digits[12], *at = digits + sizeof(digits);
	uint32_t number = task->known ? task->pid : task->tid;

	*--at = ']';
	do
		*--at = (char)('0' + number % 10);
	while (number /= 10);
	*--at = '[';
	with_string(label, task->known ? task->comm : "?");
	return with(label, text_value(at, (size_t)(digits + sizeof(digits) - at)));
}

static void start_with_device(struct label_builder *label, const struct summary *summary,
			      uint32_t device)
{
	struct scratch scratch;

	label->size = 0;
	with(label,
	     device ? present_device(summary->trace, device, &scratch) : string_value("(no disk)"));
	with_string(label, " ");
}

static void count_error(struct summary *summary, struct label_builder *label, const char *verb,
			struct value what, const struct identity *task)
{
	with_string(label, verb);
	with(label, what);
	if (task->has_tid) {
		with_string(label, ", for ");
		with_task(label, task);
	}
	groups_add_weight(&summary->errors, with_string(label, ""), 0, 1);
}

static void release_operation(struct kept_operation *kept)
{
	for (size_t i = 0; i < kept->is.share_count; i++)
		text_release(kept->shares[i].blame);
	for (size_t i = 0; i < kept->is.step_count; i++)
		text_release(kept->steps[i].blame);
	text_release(kept->is.path);
	free(kept->longest_wait);
	free(kept);
}

static uint64_t length_of(const struct operation *operation)
{
	return operation->end - operation->start;
}

static const struct share *copy_shares(struct share *to, const struct share *from, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		to[i] = from[i];
		text_hold(to[i].blame);
	}
	return to;
}

static struct kept_operation *keep_if_slow(slowest_list *slowest, const struct operation *operation)
{
	if (slowest->count == SLOWEST_KEPT) {
		if (length_of(operation) <= length_of(&slowest->items[SLOWEST_KEPT - 1]->is))
			return NULL;
		release_operation(slowest->items[--slowest->count]);
	}
	struct kept_operation *kept = NEW(struct kept_operation);
	size_t at = slowest->count;

	kept->is = *operation;
	kept->is.shares = copy_shares(kept->shares, operation->shares, operation->share_count);
	kept->is.steps = copy_shares(kept->steps, operation->steps, operation->step_count);
	text_hold(kept->is.path);
	vector_push(slowest, kept);
	for (; at && length_of(&slowest->items[at - 1]->is) < length_of(operation); at--)
		slowest->items[at] = slowest->items[at - 1];
	slowest->items[at] = kept;
	return kept;
}

static struct timeline *timeline_of(struct summary *summary)
{
	if (summary->timeline)
		summary->timeline->start = summary->trace->started;
	return summary->timeline;
}

static void add_operation(void *context, const struct operation *operation)
{
	struct summary *summary = context;
	uint64_t ns = length_of(operation);
	struct label_builder label;

	if (!operation->is_io) {
		summary->other_waits += operation->id && operation->kind != OPERATION_SPAN;
		return;
	}
	label.size = 0;
	distribution_add(&summary->operations, ns);
	groups_add_time(&summary->by[BY_OPERATION], string_value(operation->name), ns);
	groups_add_time(&summary->by[BY_PROCESS], with_task(&label, &operation->task), ns);
	if (operation->path)
		groups_add_time(&summary->by[BY_FILE], text_as_value(operation->path), ns);
	for (const struct share *share = operation->shares;
	     share < operation->shares + operation->share_count; share++) {
		summary->causes[share->cause] += share->ns;
		if (share->blame)
			groups_add_weight(&summary->blames, text_as_value(share->blame),
					  share->cause | (share->requests ? BLAME_IS_AHEAD : 0),
					  share->ns);
	}
	if (errno_name((int64_t)operation->result.number)) {
		label.size = 0;
		with_string(&label, operation->name);
		count_error(summary, &label, " failed with ",
			    string_value(errno_name((int64_t)operation->result.number)),
			    &operation->task);
	}
	keep_if_slow(&summary->slowest, operation);
	if (timeline_of(summary))
		timeline_add_operation(summary->timeline, operation);
}

/* Spans stay out of the totals, which have the calls within them already. */
static void add_span(void *context, const struct span *span)
{
	struct summary *summary = context;
	char duration[64];

	if (!span->operation)
		return;
	struct operation operation = *span->operation;

	operation.path = span->text;
	groups_add_time(&summary->by[BY_SPAN], text_as_value(span->name), length_of(&operation));
	struct kept_operation *kept = keep_if_slow(&summary->slowest_spans, &operation);

	if (!kept || !span->longest_wait.ns)
		return;
	*put_duration(duration, span->longest_wait.ns) = '\0';
	kept->longest_wait =
		xasprintf("%s in %s%s%s", duration, span->longest_wait.name,
			  span->longest_wait.path ? " of " : "",
			  span->longest_wait.path ? span->longest_wait.path->bytes : "");
}

static void add_transfer(struct summary *summary, const struct transfer *transfer)
{
	struct label_builder label;

	start_with_device(&label, summary, transfer->device);
	struct value name = with_string(&label, op_name(transfer->op));

	if (transfer->timed)
		groups_add_time(&summary->by[BY_DEVICE], name, transfer->end - transfer->start);
	if (transfer->timed && timeline_of(summary))
		timeline_add_transfer(summary->timeline, transfer);
	if (transfer->error)
		count_error(summary, &label, " failed with ",
			    string_value(errno_name(transfer->error)), &transfer->submitter);
}

static void add_layer(void *context, const struct layer *layer)
{
	add_transfer(context, &layer->is);
}

static void add_request(void *context, const struct request *request)
{
	struct summary *summary = context;
	const struct transfer *is = &request->is;
	const struct {
		const char *name;
		uint64_t from, to;
	} phases[] = {
		{ "Q2G get a request", is->start, request->allocated },
		{ "G2I reach the scheduler", request->allocated, request->inserted },
		{ "I2D in the scheduler", request->inserted, request->first_issue },
		{ "D2D earlier attempts", request->attempts > 1 ? request->first_issue : 0,
		  request->last_issue },
		{ "D2C driver and device", request->last_issue, is->end },
		{ "Q2C in all", is->start, is->end },
	};
	struct label_builder label;

	add_transfer(summary, is);
	if (!is->timed)
		return;
	distribution_add(&summary->requests, is->end - is->start);
	start_with_device(&label, summary, is->device);
	for (size_t i = 0, stem = label.size; i < ARRAY_SIZE(phases); i++, label.size = stem)
		if (phases[i].from && phases[i].to >= phases[i].from)
			groups_add_time(&summary->by[BY_PHASE], with_string(&label, phases[i].name),
					phases[i].to - phases[i].from);
}

static void add_command(void *context, const struct command *command)
{
	struct label_builder label;

	if (!command->outcome || (command->result.kind && !command->result.number))
		return;
	start_with_device(&label, context, command->is.device);
	with(&label, command->opcode);
	count_error(context, &label, " ended in ",
		    !command->result.kind
			    ? string_value(*command->outcome == 'r' ? "a refusal" : "a timeout")
		    : command->sense_key.kind	   ? command->sense_key
		    : command->result.number >> 16 ? command->host_status
						   : command->status,
		    &command->is.submitter);
}

static void set_unpaired(void *context, const struct unpaired *unpaired)
{
	((struct summary *)context)->unpaired = *unpaired;
}

struct summary *summary_create(struct trace *trace, bool with_timeline, struct listener *listener)
{
	struct summary *summary = NEW(struct summary);

	summary->trace = trace;
	summary->timeline = with_timeline ? timeline_create() : NULL;
	*listener = (struct listener){ .context = summary,
				       .request = add_request,
				       .layer = add_layer,
				       .command = add_command,
				       .operation = add_operation,
				       .span = add_span,
				       .unpaired = set_unpaired };
	return summary;
}

void summary_add_loss(struct summary *summary, const struct loss *loss)
{
	/* The last one that is kept stands for all that follow. */
	if (summary->losses.count == LOSSES_KEPT)
		summary->losses.items[LOSSES_KEPT - 1].until =
			MAX(loss->until, summary->losses.items[LOSSES_KEPT - 1].until);
	else
		vector_push(&summary->losses, *loss);
}

void summary_destroy(struct summary *summary)
{
	distribution_free(&summary->operations);
	distribution_free(&summary->requests);
	groups_free(&summary->blames);
	groups_free(&summary->errors);
	for (size_t i = 0; i < DIMENSIONS; i++)
		groups_free(&summary->by[i]);
	vector_for_each(kept, &summary->slowest)
		release_operation(*kept);
	vector_for_each(kept, &summary->slowest_spans)
		release_operation(*kept);
	free(summary->slowest_spans.items);
	timeline_destroy(summary->timeline);
	free(summary->slowest.items);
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

group_list summary_rows(const struct summary *summary, enum dimension dimension)
{
	group_list rows = groups_sorted(&summary->by[dimension]);

	if (dimension == BY_PHASE)
		vector_sort(&rows, in_order_of_phases);
	return rows;
}
