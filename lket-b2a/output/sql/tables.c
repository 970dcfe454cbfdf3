/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/tables.h"

#include <assert.h>
#include <fnmatch.h>
#include <stdio.h>

#include "format/linux_names.h"
#include "format/syscalls.h"
#include "output/sql/fixed_tables.h"
#include "reader/present.h"
#include "report/cgroups.h"
#include "report/path_words.h"

#define EVENT_COLUMNS "ts cpu pid tid ppid comm$ context$"

/* Kept for results, so that no event's table takes the name. */
static const char *const reserved_names[] = { "span_latency", "device_latency", "syscall_latency",
					      "operation_latency" };

/* Ours, and those that PostgreSQL and InnoDB give every table. */
static const char *const reserved_columns[] = { "undecoded",   "tableoid",  "xmin",
						"xmax",	       "cmin",	    "cmax",
						"ctid",	       "db_row_id", "db_trx_id",
						"db_roll_ptr", "fts_doc_id" };

struct tables {
	struct trace *trace;
	const char *filters;
	struct row_sink sink;
	struct table fixed[FIXED_TABLES];
	struct table *of_type[MAX_EVENT_TYPES];
	struct map names_taken;
	uint64_t unpaired;
	struct value cells[MAX_COLUMNS];
	struct scratch scratch[MAX_COLUMNS];
};

const char *tables_fixed_name(size_t index)
{
	return index < FIXED_TABLES ? fixed_tables[index].name : NULL;
}

static void add_column(struct table *table, const char *name, enum value_kind kind,
		       struct map *taken)
{
	struct column column = { .kind = kind };

	take_identifier(column.name, name, taken);
	vector_push(&table->columns, column);
}

static void add_listed_columns(struct table *table, const char *list, struct map *taken)
{
	const char *newer = strchr(list, '|');

	add_column(table, "trace_id", VALUE_SIGNED, taken);
	while (*(list += strspn(list, " $+!|"))) {
		size_t size = strcspn(list, " $+!");
		AUTO_FREE char *name = xstrndup(list, size);

		list += size;
		add_column(table, name,
			   *list == '$'	  ? VALUE_TEXT
			   : *list == '+' ? VALUE_UNSIGNED
					  : VALUE_SIGNED,
			   taken);
		table->columns.items[table->columns.count - 1].is_newer = newer && list > newer;
		table->columns.items[table->columns.count - 1].is_flag = *list == '!';
	}
}

static void declare(struct tables *tables, struct table *table)
{
	if (!table->declared)
		tables->sink.declare(tables->sink.context, table);
	table->declared = true;
}

static void add_row(struct tables *tables, struct table *table, const struct value cells[])
{
	declare(tables, table);
	tables->sink.row(tables->sink.context, table, cells);
}

/* A row with more or fewer cells than its table has columns stops the program. */
#define ADD_ROW(tables, which, ...)                                                                \
	do {                                                                                       \
		const struct value row[] = { signed_value((int64_t)(tables)->trace->id),           \
					     __VA_ARGS__ };                                        \
                                                                                                   \
		assert(ARRAY_SIZE(row) == (tables)->fixed[which].columns.count);                   \
		add_row(tables, &(tables)->fixed[which], row);                                     \
	} while (0)

static void retire(struct tables *tables, struct table *table)
{
	if (table->declared && tables->sink.retire)
		tables->sink.retire(tables->sink.context, table);
	free(table->columns.items);
	memset(&table->columns, 0, sizeof(table->columns));
	table->declared = false;
}

/* A built-in event leaves its table's name to a user's event that has the same. */
static bool gives_way(const struct trace *trace, const struct event_type *type)
{
	vector_for_each(other, &trace->types)
		if (LKET_ID_GROUP((*other)->id) >= LKET_FIRST_USER_GROUP &&
		    !strcmp((*other)->name, type->name))
			return !LKET_RESERVES_NAME(type->id) &&
			       LKET_ID_GROUP(type->id) < LKET_FIRST_USER_GROUP;
	return false;
}

/* On a cluster, T_local holds the shards of T. */
static void name_event_table(struct tables *tables, struct table *table,
			     const struct event_type *type)
{
	AUTO_FREE char *wanted =
		xasprintf("%s%s", gives_way(tables->trace, type) ? "kernel." : "", type->name);

	do
		take_identifier(table->name, wanted, &tables->names_taken);
	while (!fnmatch("*_local", table->name, 0));
}

static struct table *table_of(struct tables *tables, const struct event_type *type)
{
	struct table *table = tables->of_type[type->index];
	struct map taken = { 0 };

	if (table && table->fields == type->fields.count)
		return table;
	if (table) {
		/* It has no rows yet: a type gains fields only before its first event. */
		retire(tables, table);
	} else {
		table = tables->of_type[type->index] = NEW(struct table);
		table->indexed = event_type_number(type, "request") != NO_FIELD ? "request" : "";
		name_event_table(tables, table, type);
	}
	table->fields = type->fields.count;
	add_listed_columns(table, EVENT_COLUMNS, &taken);
	for (size_t i = 0; i < ARRAY_SIZE(reserved_columns); i++)
		reserve_identifier(reserved_columns[i], &taken);
	vector_for_each(field, &type->fields)
		if (field_is_shown(field))
			add_column(table, field->name, field_kind(field), &taken);
	vector_push(&table->columns, (struct column){ "undecoded", VALUE_BYTES });
	map_free(&taken, NULL);
	return table;
}

static struct value time_value(uint64_t ts)
{
	return number_if(ts && ts != UINT64_MAX, ts);
}

static void add_loss(struct tables *tables, const struct loss *loss)
{
	ADD_ROW(tables, LOSSES, present_cpu(loss->cpu), time_value(loss->since),
		time_value(loss->until), loss->count,
		present_loss_reason(tables->trace, loss->reason, tables->scratch),
		string_value(loss->type ? loss->type->name : NULL));
}

void tables_add_event(struct tables *tables, const struct event *event)
{
	const struct identity *task = &event->task->is;
	struct value *cell = tables->cells;

	if (event->loss) {
		add_loss(tables, event->loss);
		return;
	}
	*cell++ = signed_value((int64_t)tables->trace->id);
	*cell++ = signed_value((int64_t)event->ts);
	*cell++ = present_cpu(event->cpu);
	*cell++ = identity_pid(task);
	*cell++ = identity_tid(task);
	*cell++ = identity_ppid(task);
	*cell++ = identity_comm(task);
	*cell++ = present_context(event->context);
	for (size_t i = 0; i < event->type->fields.count; i++)
		if (field_is_shown(&event->type->fields.items[i]))
			*cell++ = present(tables->trace, event, i, &tables->scratch[i]);
	*cell = event->undecoded;
	add_row(tables, table_of(tables, event->type), tables->cells);
}

static void add_call(void *context, const struct call *call)
{
	struct tables *tables = context;

	ADD_ROW(tables, SYSCALLS, time_value(call->start), duration_of(call->start, call->end),
		time_value(call->end), present_cpu(call->cpu), identity_pid(&call->task),
		identity_tid(&call->task), identity_comm(&call->task),
		present_syscall(call->syscall, tables->scratch),
		string_value(syscall_abi_name(call->syscall)), call->result,
		string_value(errno_name((int64_t)call->result.number)), call->fd, call->size,
		call->offset, call->flags, text_as_value(call_given_path(call, 0)),
		text_as_value(call_given_path(call, 1)), call->fd2,
		text_as_value(call_full_path(call, 0)), text_as_value(call_full_path(call, 1)));
}

#define TRANSFER_CELLS(tables, is)                                                                 \
	time_value((is)->start), number_if((is)->timed, (is)->end - (is)->start),                  \
		present_device((tables)->trace, (is)->device, &(tables)->scratch[0]),              \
		number_if((is)->device, LKET_DEVICE_MAJOR((is)->device)),                          \
		number_if((is)->device, LKET_DEVICE_MINOR((is)->device)),                          \
		present_device((tables)->trace, (is)->partition, &(tables)->scratch[1]),           \
		string_value(op_name((is)->op)), (is)->sector, signed_value((is)->bytes),          \
		identity_pid(&(is)->submitter), identity_tid(&(is)->submitter),                    \
		identity_comm(&(is)->submitter), text_as_value((is)->path),                        \
		text_as_value((is)->cgroup)

static struct value error_of(const struct transfer *transfer)
{
	return transfer->end ? signed_value(transfer->error) : NULL_VALUE;
}

static void add_request(void *context, const struct request *request)
{
	struct tables *tables = context;
	const struct transfer *is = &request->transfer;

	ADD_ROW(tables, BLOCK_REQUESTS, TRANSFER_CELLS(tables, is),
		signed_value((int64_t)request->id),
		number_if(is->timed, request->first_issue - is->start),
		number_if(is->timed, request->last_issue - request->first_issue),
		number_if(is->timed, is->end - request->last_issue),
		signed_value(request->attempts), number_if(request->bios, request->bios),
		error_of(is));
}

static void add_layer(void *context, const struct layer *layer)
{
	struct tables *tables = context;

	ADD_ROW(tables, BLOCK_LAYERS, TRANSFER_CELLS(tables, &layer->transfer),
		present_device(tables->trace, layer->lower_device, &tables->scratch[2]),
		error_of(&layer->transfer));
}

static void add_command(void *context, const struct command *command)
{
	struct tables *tables = context;

	ADD_ROW(tables, SCSI_COMMANDS, TRANSFER_CELLS(tables, &command->transfer),
		signed_value((int64_t)command->request), unsigned_value(command->host),
		unsigned_value(command->channel), unsigned_value(command->target),
		unsigned_value(command->lun), command->opcode, string_value(command->outcome),
		command->result, command->status, command->host_status, command->sense_key,
		command->asc, command->ascq);
}

static struct value comm_of(const struct identity *task)
{
	return task ? identity_comm(task) : NULL_VALUE;
}

/* The sentence keeps the kernel's names for devices, as the other tables do. */
static void add_cause(struct tables *tables, struct value id, const struct share *share)
{
	const struct blame *blame = share->blame;
	const struct identity *culprit = blame_culprit(blame);
	struct value cgroup = text_as_value(culprit ? cgroup_path(culprit->cgroup) : NULL);
	struct words sentence, own, root;
	struct value resource = blame_resource(&own, blame);

	ADD_ROW(tables, CAUSES, id, string_value(causes[blame_cause(blame)].name),
		signed_value((int64_t)share->ns),
		blame_sentence(&sentence, blame,
			       (struct wording){ share->requests, .kernel_names = true }),
		resource, comm_of(culprit), culprit ? identity_pid(culprit) : NULL_VALUE, cgroup,
		string_value(causes[blame_cause(blame_root(blame))].name),
		blame->root ? blame_resource(&root, blame->root) : resource,
		comm_of(blame_root_culprit(blame)),
		signed_value(blame_activity(blame) == ACTIVITY_IDLE), cgroup_container(cgroup),
		cgroup_unit(cgroup));
}

static void add_operation(void *context, const struct operation *operation)
{
	struct tables *tables = context;
	struct value id = signed_value((int64_t)operation->id);
	struct value cgroup = text_as_value(cgroup_path(operation->task.cgroup));

	if (!operation->id)
		return;
	ADD_ROW(tables, OPERATIONS, id, string_value(operation_kind_names[operation->kind]),
		string_value(*operation->name ? operation->name : NULL),
		time_value(operation->start), duration_of(operation->start, operation->end),
		identity_pid(&operation->task), identity_tid(&operation->task),
		identity_comm(&operation->task), text_as_value(operation->path), operation->result,
		present_device(tables->trace, operation->devices[1], tables->scratch),
		signed_value(operation->is_io), number_if(operation->span_id, operation->span_id),
		cgroup, signed_value(operation->is_unfinished),
		signed_value(operation->began_before), signed_value(operation->is_uncertain),
		text_as_value(operation->kernel_stack), cgroup_container(cgroup),
		cgroup_unit(cgroup));
	for (size_t i = 0; i < operation->share_count; i++)
		add_cause(tables, id, &operation->shares[i]);
}

static void add_span(void *context, const struct span *span, const struct operation *explained)
{
	struct tables *tables = context;
	struct value duration = duration_of(span->start, span->end);
	uint64_t operation = explained ? explained->id : 0;

	ADD_ROW(tables, SPANS, signed_value((int64_t)span->id),
		number_if(span->parent_id, span->parent_id), number_if(duration.kind, span->depth),
		text_as_value(span->name), text_as_value(span->provider), time_value(span->start),
		duration, time_value(span->end), identity_pid(&span->task),
		identity_tid(&span->task), identity_comm(&span->task),
		number_if(span->end, span->end_tid), span->key, text_as_value(span->text),
		span->result, number_if(operation, operation));
}

static void add_service_request(void *tables, const struct service_request *request)
{
	const struct turn *turn = request->turn;
	const struct connection *connection = turn->connection;

	ADD_ROW((struct tables *)tables, SERVICE_REQUESTS, time_value(turn->start), request->ns,
		string_value(turn_kinds[turn->kind].name), text_as_value(request->service),
		text_as_value(connection->server_address), identity_pid(&turn->server),
		identity_tid(&turn->server), identity_comm(&turn->server),
		text_as_value(connection->client_address), identity_pid(&turn->client),
		identity_tid(&turn->client), identity_comm(&turn->client),
		request->phases[PHASE_ACCEPT], request->phases[PHASE_READ],
		request->phases[PHASE_SERVE], request->phases[PHASE_SEND], turn->request_bytes,
		turn->answer_bytes, unsigned_value(connection->id),
		number_if(!connection->is_unix, turn->position),
		number_if(request->operation, request->operation ? request->operation->id : 0));
}

static void add_query(void *tables, const struct connection *connection)
{
	const struct query *query = &connection->query;

	ADD_ROW((struct tables *)tables, CLIENT_REQUESTS, time_value(query->asked.at),
		duration_of(query->asked.at, MAX(query->read_at, query->answered)),
		duration_of(query->answered, query->read_at),
		text_as_value(connection->server_address), identity_pid(&query->client),
		identity_tid(&query->client), identity_comm(&query->client),
		text_as_value(connection->client_address), unsigned_value(connection->id),
		number_if(!connection->is_unix, query->position));
}

/* `branch` is NULL for the rest of a cause, beyond the rows that are given. */
static void add_path_row(struct tables *tables, const struct report_subject *subject,
			 const struct branch *branch, const struct blame *blame, uint64_t ns)
{
	struct words name, resource, via;

	ADD_ROW(tables, CRITICAL_PATH, string_value(subject_kind_names[subject->kind]),
		subject_name(&name, subject), signed_value((int64_t)ns),
		comm_of(branch ? &branch->node->step.actor->is : NULL),
		branch ? branch_pid(branch) : NULL_VALUE, branch ? branch_tid(branch) : NULL_VALUE,
		string_value(causes[blame_cause(blame)].name), blame_resource(&resource, blame),
		comm_of(blame_culprit(blame)), signed_value(branch && branch->idle_ns),
		number_if(branch, branch ? branch->depth : 0),
		branch ? chain_names(&via, branch->node) : NULL_VALUE);
}

static void add_subject(void *tables, const struct report_subject *subject)
{
	struct report_subject without_code = *subject;

	without_code.samples = NULL;
	struct critical_path *path = critical_path_create(&without_code);

	vector_for_each(row, &path->rows)
		add_path_row(tables, subject, *row, (*row)->node->step.blame, (*row)->ns);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (path->other_ns[cause])
			add_path_row(tables, subject, NULL, blame_bare(cause, ACTIVITY_UNKNOWN),
				     path->other_ns[cause]);
	critical_path_destroy(path);
}

static void count_unpaired(void *context, const struct unpaired *unpaired)
{
	((struct tables *)context)->unpaired = unpaired->syscalls + unpaired->block +
					       unpaired->scsi + unpaired->async + unpaired->spans;
}

static void add_task(void *context, const struct task *task)
{
	struct tables *tables = context;
	struct value cgroup = text_as_value(cgroup_path(task->is.cgroup));

	ADD_ROW(tables, TASKS, signed_value((int64_t)task->serial), identity_tid(&task->is),
		identity_pid(&task->is), identity_ppid(&task->is), identity_comm(&task->is),
		time_value(task->started), time_value(task->ended), cgroup,
		cgroup_container(cgroup), cgroup_unit(cgroup));
}

struct tables *tables_create(struct output *output, struct row_sink sink)
{
	struct tables *tables = NEW(struct tables);

	tables->trace = output->trace;
	tables->filters = output->filters;
	tables->sink = sink;
	for (size_t i = 0; i < FIXED_TABLES; i++) {
		struct map taken = { 0 };

		take_identifier(tables->fixed[i].name, fixed_tables[i].name, &tables->names_taken);
		add_listed_columns(&tables->fixed[i], fixed_tables[i].columns, &taken);
		tables->fixed[i].indexed = fixed_tables[i].indexed;
		map_free(&taken, NULL);
	}
	for (size_t i = 0; i < ARRAY_SIZE(reserved_names); i++)
		reserve_identifier(reserved_names[i], &tables->names_taken);
	output->results = (struct listener){ .context = tables,
					     .call = add_call,
					     .request = add_request,
					     .layer = add_layer,
					     .command = add_command,
					     .operation = add_operation,
					     .span = add_span,
					     .service_request = add_service_request,
					     .query = add_query,
					     .subject = add_subject,
					     .unpaired = count_unpaired,
					     .task = add_task };
	return tables;
}

static void add_type(struct tables *tables, const struct event_type *type)
{
	struct table *table = table_of(tables, type);
	size_t column = table->columns.count - 1;

	ADD_ROW(tables, EVENT_TYPES, string_value(type->name), string_value(table->name),
		signed_value(LKET_ID_GROUP(type->id)), signed_value(LKET_ID_HOOK(type->id)),
		signed_value((int64_t)(type->count - type->repeated)));
	vector_for_each(field, &type->fields)
		column -= field_is_shown(field);
	vector_for_each(field, &type->fields)
		if (field_is_shown(field))
			ADD_ROW(tables, EVENT_FIELDS, string_value(type->name),
				string_value(field->name),
				string_value(table->columns.items[column++].name),
				string_value(field->type_name),
				string_value(*field->hint_text ? field->hint_text : NULL),
				signed_value(field >= type->fields.items + type->own_fields));
}

static void add_device(struct tables *tables, const struct device *device)
{
	ADD_ROW(tables, DEVICES, text_as_value(device->name),
		signed_value(LKET_DEVICE_MAJOR(device->number)),
		signed_value(LKET_DEVICE_MINOR(device->number)),
		present_device(tables->trace, device->disk, tables->scratch),
		text_as_value(device->scheduler), number_if(device->depth, device->depth),
		text_as_value(device->alias));
}

static void add_coverage(struct tables *tables)
{
	const struct trace *trace = tables->trace;
	run_list runs = { 0 };

	coverage_list(&trace->coverage, &runs);
	vector_for_each(run, &runs)
		ADD_ROW(tables, COVERAGE, signed_value((int64_t)trace->outline->recording),
			present_cpu(run->cpu), signed_value((int64_t)run->first.ts),
			signed_value((int64_t)run->first.nth), signed_value((int64_t)run->last.ts),
			signed_value((int64_t)run->last.nth), signed_value((int64_t)run->events));
	free(runs.items);
}

void tables_declare_fixed(struct tables *tables)
{
	for (size_t i = 0; i < FIXED_TABLES; i++)
		declare(tables, &tables->fixed[i]);
}

void tables_finish(struct tables *tables)
{
	const struct trace *trace = tables->trace;

	tables_declare_fixed(tables);
	vector_for_each(type, &trace->types)
		if (type_is_event(*type) && (*type)->id != LKET_ID_LOSS &&
		    ((*type)->id != LKET_ID_MARK || (*type)->count))
			declare(tables, table_of(tables, *type));
	vector_for_each(type, &trace->types)
		if (!type_is_control(*type) ||
		    (type_is_event(*type) && (*type)->id != LKET_ID_LOSS && (*type)->count))
			add_type(tables, *type);
	map_for_each(slot, &trace->objects.devices)
		if (((const struct device *)slot->value)->name ||
		    !((const struct device *)slot->value)->alias)
			add_device(tables, slot->value);
	add_coverage(tables);
	ADD_ROW(tables, TRACES, string_value(trace->host), string_value(trace->kernel),
		string_value(trace->machine), string_value(trace->recorder),
		number_if(trace->cpus, trace->cpus), number_if(trace->target, trace->target),
		time_value(trace->started), time_value(trace->latest),
		number_if(trace->has_realtime, (uint64_t)trace->realtime_offset),
		signed_value((int64_t)(trace->events - trace->repeated_events)),
		signed_value((int64_t)(trace->dropped + trace->skipped - trace->repeated_losses)),
		signed_value(trace_is_whole(trace) && !tables->filters),
		signed_value((int64_t)tables->unpaired), string_value(tables->filters));
}

void tables_destroy(struct tables *tables)
{
	for (size_t i = 0; i < FIXED_TABLES; i++)
		retire(tables, &tables->fixed[i]);
	for (size_t i = 0; i < MAX_EVENT_TYPES; i++) {
		if (tables->of_type[i])
			retire(tables, tables->of_type[i]);
		free(tables->of_type[i]);
	}
	map_free(&tables->names_taken, NULL);
	free(tables);
}
