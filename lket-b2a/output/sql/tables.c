/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/tables.h"

#include <fnmatch.h>
#include <stdio.h>

#include "output/sql/result_rows.h"
#include "output/sql/views.h"

#define EVENT_COLUMNS "ts cpu pid tid ppid comm$ context$"

/* Ours, and those that PostgreSQL and InnoDB give every table. */
static const char *const reserved_columns[] = { "undecoded",   "tableoid",  "xmin",
						"xmax",	       "cmin",	    "cmax",
						"ctid",	       "db_row_id", "db_trx_id",
						"db_roll_ptr", "fts_doc_id" };

struct shown_field {
	size_t field, column;
};

struct event_table {
	struct table table;
	size_t fields; /* of its event */
	VECTOR(struct shown_field) presented;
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

static bool is_wanted(const struct row_sink *sink, const struct table *table, const char *column)
{
	return !sink->wants || sink->wants(sink->context, table, column);
}

/* Every row has its trace_id. */
static void mark_skipped(const struct row_sink *sink, struct table *table)
{
	table->is_skipped = !is_wanted(sink, table, NULL);
	for (size_t i = 1; i < table->columns.count; i++)
		table->columns.items[i].is_skipped =
			table->is_skipped || !is_wanted(sink, table, table->columns.items[i].name);
}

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

/*
 * Looking a task up adds it to the trace's tasks, whose order is that of some rows. So such fields
 * are presented even if they are skipped.
 */
static void choose_fields(struct event_table *events, const struct event_type *type, size_t column)
{
	events->presented.count = 0;
	for (size_t i = 0; i < type->fields.count; i++) {
		const struct field *field = &type->fields.items[i];

		if (!field_is_shown(field))
			continue;
		if (!events->table.columns.items[column].is_skipped || field->hint == HINT_PID ||
		    field->hint == HINT_COMM)
			vector_push(&events->presented, (struct shown_field){ i, column });
		column++;
	}
}

static struct event_table *describe_events(struct tables *tables, const struct event_type *type)
{
	struct event_table *events = tables->of_type[type->index] ?: NEW(struct event_table);
	struct table *table = &events->table;
	struct map taken = { 0 };

	if (tables->of_type[type->index]) {
		/* It has no rows yet: a type gains fields only before its first event. */
		retire(tables, table);
	} else {
		tables->of_type[type->index] = events;
		table->indexed = event_type_number(type, "request") != NO_FIELD ? "request" : "";
		name_event_table(tables, table, type);
	}
	events->fields = type->fields.count;
	add_listed_columns(table, EVENT_COLUMNS, &taken);
	size_t first_field = table->columns.count;

	for (size_t i = 0; i < ARRAY_SIZE(reserved_columns); i++)
		reserve_identifier(reserved_columns[i], &taken);
	vector_for_each(field, &type->fields)
		if (field_is_shown(field))
			add_column(table, field->name, field_kind(field), &taken);
	vector_push(&table->columns, (struct column){ "undecoded", VALUE_BYTES });
	map_free(&taken, NULL);
	mark_skipped(&tables->sink, table);
	choose_fields(events, type, first_field);
	return events;
}

static inline struct event_table *events_of(struct tables *tables, const struct event_type *type)
{
	struct event_table *events = tables->of_type[type->index];

	return events && events->fields == type->fields.count ? events
							      : describe_events(tables, type);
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
	struct event_table *events = events_of(tables, event->type);
	struct table *table = &events->table;

	vector_for_each(shown, &events->presented)
		tables->cells[shown->column] =
			present(tables->trace, event, shown->field, &tables->scratch[shown->field]);
	if (table->is_skipped) {
		declare_table(tables, table);
		return;
	}
	*cell++ = signed_value((int64_t)tables->trace->id);
	*cell++ = signed_value((int64_t)event->ts);
	*cell++ = present_cpu(event->cpu);
	*cell++ = identity_pid(task);
	*cell++ = identity_tid(task);
	*cell++ = identity_ppid(task);
	*cell++ = identity_comm(task);
	*cell = present_context(event->context);
	tables->cells[table->columns.count - 1] = event->undecoded;
	add_row(tables, table, tables->cells);
}

static bool wants_fixed(const struct row_sink *sink, enum fixed_table which, const char *column)
{
	struct table table = { .indexed = fixed_tables[which].indexed };

	snprintf(table.name, sizeof(table.name), "%s", fixed_tables[which].name);
	return is_wanted(sink, &table, NULL) && is_wanted(sink, &table, column);
}

/*
 * Explaining also finds more tasks. It follows asynchronous I/O, which `unpaired` counts, and tells
 * when a call of a light trace ends. Both of those decide which file a transfer is for.
 */
bool tables_show_explanations(struct row_sink sink)
{
	static const enum fixed_table explained[] = {
		OPERATIONS, CAUSES, CRITICAL_PATH,  SERVICE_REQUESTS, CLIENT_REQUESTS,
		SPANS,	    TASKS,  BLOCK_REQUESTS, BLOCK_LAYERS,     SCSI_COMMANDS
	};

	for (size_t i = 0; i < ARRAY_SIZE(explained); i++)
		if (wants_fixed(&sink, explained[i], NULL))
			return true;
	return wants_fixed(&sink, TRACES, "unpaired");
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
		mark_skipped(&sink, &tables->fixed[i]);
		map_free(&taken, NULL);
	}
	for (const struct view *view = views; view->name; view++)
		reserve_identifier(view->name, &tables->names_taken);
	tables->wants_blame = wants_fixed(&sink, CAUSES, "blame");
	tables->wants_resources = wants_fixed(&sink, CAUSES, "resource") ||
				  wants_fixed(&sink, CAUSES, "root_resource");
	/* Filters and budgets go by explanations too. */
	output->results = result_rows_listener(tables, output->filters || output->budgets ||
							       tables_show_explanations(sink));
	return tables;
}

static void add_type(struct tables *tables, const struct event_type *type)
{
	struct table *table = &events_of(tables, type)->table;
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
		declare_table(tables, &tables->fixed[i]);
}

void tables_finish(struct tables *tables)
{
	const struct trace *trace = tables->trace;

	tables_declare_fixed(tables);
	vector_for_each(type, &trace->types)
		if (type_is_event(*type) && (*type)->id != LKET_ID_LOSS &&
		    ((*type)->id != LKET_ID_MARK || (*type)->count))
			declare_table(tables, &events_of(tables, *type)->table);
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
		if (!tables->of_type[i])
			continue;
		retire(tables, &tables->of_type[i]->table);
		free(tables->of_type[i]->presented.items);
		free(tables->of_type[i]);
	}
	map_free(&tables->names_taken, NULL);
	free(tables);
}
