/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/script.h"

#define ALL_BATCHES_SIZE (16 << 20)

void *script_create(size_t size, const struct dialect *dialect,
		    const struct output_options *options)
{
	struct script *script = writer_create(size, options);

	script->dialect = dialect;
	script->options = *options;
	return script;
}

const char *script_column_type(const struct script *script, const struct table *table,
			       const struct column *column)
{
	return column == table->columns.items ? script->dialect->id_type
					      : script->dialect->types[column->kind];
}

void script_column_definitions(struct script *script, const struct table *table)
{
	char quote = script->dialect->quote;

	vector_for_each(column, &table->columns)
		script_printf(script, "%s%c%s%c %s", column == table->columns.items ? "" : ", ",
			      quote, column->name, quote,
			      script_column_type(script, table, column));
}

void script_column_strings(struct script *script, const struct table *table)
{
	vector_for_each(column, &table->columns)
		script_printf(script, "%s'%s'", column == table->columns.items ? "" : ", ",
			      column->name);
}

static void write_buffer(struct script *script, struct buffer *buffer)
{
	writer_bytes(&script->writer, buffer->bytes, buffer->size);
	buffer_free(buffer);
}

static void write_batch(struct script *script, const struct table *table)
{
	struct buffer *batch = table->sink;

	if (!batch->size)
		return;
	script->batched -= batch->size;
	write_buffer(script, batch);
	script_printf(script, "%s", script->dialect->batch_end);
}

static void write_largest_batch(struct script *script)
{
	const struct table *largest = *script->declared.items;

	vector_for_each(table, &script->declared)
		if (((struct buffer *)(*table)->sink)->size >
		    ((struct buffer *)largest->sink)->size)
			largest = *table;
	write_batch(script, largest);
}

static void define(struct script *script, const struct table *table)
{
	uint64_t shape = map_text_key(0, table->name, strlen(table->name));

	vector_for_each(column, &table->columns)
		shape = map_text_key(shape, column->name, strlen(column->name));
	if (!map_put(&script->defined, shape, script))
		script->dialect->define(script, table);
}

static void declare(void *context, struct table *table)
{
	struct script *script = context;

	if (!table->sink) {
		table->sink = NEW(struct buffer);
		vector_push(&script->declared, table);
	}
	if (script->loading) {
		define(script, table);
		script->dialect->clear(script, table);
	}
}

/* Put off until a batch is due, by when the trace has described its events in full. */
static void begin_load(struct script *script)
{
	if (script->loading)
		return;
	script->trace_id = (long long)script->writer.output.trace->id;
	tables_declare_all(script->tables);
	vector_for_each(table, &script->declared)
		define(script, *table);
	if (script->options.define_only)
		return;
	script->dialect->begin_load(script);
	vector_for_each(table, &script->declared)
		script->dialect->clear(script, *table);
	script->loading = true;
}

static void begin_batch(const struct dialect *dialect, const struct table *table,
			struct buffer *batch)
{
	char quote = dialect->quote;

	buffer_printf(batch, "%s %c%s%c ", dialect->batch_verb, quote, table->name, quote);
	vector_for_each(column, &table->columns)
		buffer_printf(batch, "%s%c%s%c", column == table->columns.items ? "(" : ", ", quote,
			      column->name, quote);
	buffer_printf(batch, ") %s", dialect->batch_start);
}

/* All three servers read these backslash escapes. */
static char *put_text(struct script *script, char *at, struct value cell)
{
	char *text = buffer_reserve(&script->cell, ESCAPED_SIZE(cell.size + 3));
	char *end = put_escaped(text, cell, writer_data_style(&script->writer));

	for (at = stpcpy(at, script->dialect->text_quote); text < end; text++) {
		char letter = (char)(*text == '\n'   ? 'n'
				     : *text == '\r' ? 'r'
				     : *text == '\t' ? 't'
						     : *text);

		if (letter != *text || letter == '\\' || letter == '\'')
			*at++ = '\\';
		*at++ = letter;
	}
	return stpcpy(at, script->dialect->text_quote);
}

static char *put_cell(struct script *script, char *at, struct value cell)
{
	const struct dialect *dialect = script->dialect;

	if (!cell.kind)
		return stpcpy(at, dialect->null);
	if (value_is_number(&cell))
		return put_number(at, cell);
	if (cell.kind == VALUE_TEXT)
		return put_text(script, at, cell);
	at = stpcpy(at, dialect->bytes_start);
	for (size_t i = 0; i < cell.size; i++)
		at = put_hex_bytes(stpcpy(at, dialect->byte_start), text_value(cell.text + i, 1));
	return stpcpy(at, dialect->text_quote);
}

static void add_row(void *context, struct table *table, const struct value cells[])
{
	struct script *script = context;
	const struct dialect *dialect = script->dialect;
	struct buffer *batch = table->sink;
	size_t size_before = batch->size;

	if (script->options.define_only)
		return;
	if (batch->size)
		buffer_add_string(batch, dialect->row_gap);
	else
		begin_batch(dialect, table, batch);
	for (size_t i = 0; i < table->columns.count; i++) {
		char *at = buffer_reserve(batch, ESCAPED_SIZE(cells[i].size) + 32);

		at = stpcpy(at, i ? dialect->cell_gap : dialect->row_start);
		buffer_commit(batch, put_cell(script, at, cells[i]));
	}
	buffer_add_string(batch, dialect->row_end);
	script->batched += batch->size - size_before;
	if (batch->size >= dialect->batch_size || script->batched >= ALL_BATCHES_SIZE) {
		begin_load(script);
		write_largest_batch(script);
	}
}

void script_begin_trace(struct output *output)
{
	struct script *script = (struct script *)output;

	if (!script->begun)
		script->dialect->begin_script(script);
	script->begun = true;
	write_buffer(script, &script->ending);
	script->tables = tables_create(output, (struct row_sink){ script, declare, add_row });
}

void script_event(struct output *output, const struct event *event, const struct notes *notes)
{
	tables_add_event(((struct script *)output)->tables, event);
}

void script_end_trace(struct output *output)
{
	struct script *script = (struct script *)output;

	tables_finish(script->tables);
	begin_load(script);
	vector_for_each(table, &script->declared) {
		if (!strcmp((*table)->name, "traces"))
			script->ending = *(struct buffer *)(*table)->sink;
		else
			write_batch(script, *table);
		free((*table)->sink);
	}
	if (script->loading)
		buffer_printf(&script->ending, "%s%s", script->dialect->batch_end,
			      script->dialect->end_load);
	tables_destroy(script->tables);
	script->declared.count = script->batched = 0;
	script->loading = false;
}

void script_close(struct output *output, bool keep)
{
	struct script *script = (struct script *)output;

	if (keep)
		write_buffer(script, &script->ending);
	writer_close(output, keep);
}

void script_destroy(struct output *output)
{
	struct script *script = (struct script *)output;

	buffer_free(&script->ending);
	buffer_free(&script->cell);
	free(script->declared.items);
	map_free(&script->defined, NULL);
	writer_destroy(output);
}
