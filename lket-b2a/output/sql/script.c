/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/script.h"

#include <unistd.h>

#include "common/files.h"

#define ALL_BATCHES_SIZE (16 << 20)

void *script_create(size_t size, const struct dialect *dialect,
		    const struct output_options *options)
{
	struct script *script = writer_create(size, options);

	script->dialect = dialect;
	script->options = *options;
	script->rows_fd = -1;
	return script;
}

const char *script_column_type(const struct script *script, const struct table *table,
			       const struct column *column)
{
	if (column->is_flag)
		return script->dialect->flag_type;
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

void script_column_strings(struct script *script, const struct table *table, bool with_newer)
{
	vector_for_each(column, &table->columns)
		if (with_newer || !column->is_newer)
			script_printf(script, "%s'%s'", column == table->columns.items ? "" : ", ",
				      column->name);
}

static void set_batch_aside(struct script *script, const struct table *table)
{
	struct error *error = &script->writer.output.error;
	struct buffer *batch = table->sink;

	script->batched -= batch->size;
	buffer_add_string(batch, script->dialect->batch_end);
	if (script->rows_fd < 0)
		script->rows_fd = temporary_file(error);
	if (!write_all(script->rows_fd, batch->bytes, batch->size))
		error_set(error, "cannot write a temporary file in %s: %m", temporary_folder());
	buffer_free(batch);
}

static void set_largest_batch_aside(struct script *script)
{
	const struct table *largest = *script->declared.items;

	vector_for_each(table, &script->declared)
		if (((struct buffer *)(*table)->sink)->size >
		    ((struct buffer *)largest->sink)->size)
			largest = *table;
	set_batch_aside(script, largest);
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

/* For the few letters around a cell, this is quicker than a call of stpcpy(). It adds no NUL. */
static inline char *put_short(char *at, const char *text)
{
	while (*text)
		*at++ = *text++;
	return at;
}

/* Copies text that needs no escaping, as most does. Returns false for any other. */
static bool copy_plain(char *to, struct value cell)
{
	for (size_t i = 0; i < cell.size; i++) {
		unsigned char letter = (unsigned char)cell.text[i];

		if (letter < ' ' || letter > '~' || letter == '\\' || letter == '\'')
			return false;
		to[i] = (char)letter;
	}
	return !cell.cut;
}

/* All three servers read these backslash escapes. */
static char *put_text(struct script *script, char *at, struct value cell)
{
	if (copy_plain(at, cell))
		return at + cell.size;
	char *text = buffer_reserve(&script->cell, ESCAPED_SIZE(cell.size + 3));
	char *end = put_escaped(text, cell, writer_data_style(&script->writer));

	for (; text < end; text++) {
		char letter = (char)(*text == '\n'   ? 'n'
				     : *text == '\r' ? 'r'
				     : *text == '\t' ? 't'
						     : *text);

		if (letter != *text || letter == '\\' || letter == '\'')
			*at++ = '\\';
		*at++ = letter;
	}
	return at;
}

char *script_literal(struct script *script, const char *text)
{
	char *literal = xrealloc(NULL, ESCAPED_SIZE(strlen(text)) + 8);

	stpcpy(put_text(script, stpcpy(literal, script->dialect->literal_start),
			string_value(text)),
	       "'");
	return literal;
}

static char *put_cell(struct script *script, char *at, struct value cell)
{
	const struct dialect *dialect = script->dialect;

	if (!cell.kind)
		return put_short(at, dialect->null);
	if (value_is_number(&cell))
		return put_number(at, cell);
	if (cell.kind == VALUE_TEXT)
		return put_short(put_text(script, put_short(at, dialect->text_quote), cell),
				 dialect->text_quote);
	at = stpcpy(at, dialect->bytes_start);
	for (size_t i = 0; i < cell.size; i++)
		at = put_hex_bytes(stpcpy(at, dialect->byte_start), text_value(cell.text + i, 1));
	return stpcpy(at, dialect->text_quote);
}

static bool is_traces(const struct table *table)
{
	return !strcmp(table->name, "traces");
}

static void put_row(struct script *script, const struct table *table, const struct value cells[])
{
	const struct dialect *dialect = script->dialect;
	struct buffer *batch = table->sink;

	if (batch->size)
		buffer_add_string(batch, dialect->row_gap);
	else
		begin_batch(dialect, table, batch);
	for (size_t i = 0; i < table->columns.count; i++) {
		char *at = buffer_reserve(batch, ESCAPED_SIZE(cells[i].size) + 32);

		at = put_short(at, i ? dialect->cell_gap : dialect->row_start);
		buffer_commit(batch, put_cell(script, at, cells[i]));
	}
	buffer_add_string(batch, dialect->row_end);
}

static void add_row(void *context, struct table *table, const struct value cells[])
{
	struct script *script = context;
	const struct dialect *dialect = script->dialect;
	struct buffer *batch = table->sink;
	size_t size_before = batch->size;

	if (script->options.define_only)
		return;
	if (dialect->put_named_row && table->columns.items[table->columns.count - 1].is_newer)
		dialect->put_named_row(table, cells, batch);
	else
		put_row(script, table, cells);
	script->batched += batch->size - size_before;
	if ((batch->size >= dialect->batch_size || script->batched >= ALL_BATCHES_SIZE) &&
	    !is_traces(table))
		set_largest_batch_aside(script);
}

static void write_buffer(struct script *script, struct buffer *buffer)
{
	writer_bytes(&script->writer, buffer->bytes, buffer->size);
	buffer_free(buffer);
}

static void write_waiting_rows(struct script *script)
{
	struct writer *writer = &script->writer;
	ssize_t got = 1;

	for (off_t at = 0; got > 0 && !output_failed(&writer->output); at += got) {
		char *room = writer_reserve(writer);

		got = pread(script->rows_fd, room, WRITER_RESERVE_LIMIT, at);
		writer_commit(writer, room + MAX(got, 0));
	}
	if (got < 0)
		error_set(&writer->output.error, "cannot read a temporary file in %s: %m",
			  temporary_folder());
	close(script->rows_fd);
	script->rows_fd = -1;
}

/* Put off until the next trace begins or the output closes, for the conversion may still fail. */
static void write_what_waits(struct script *script)
{
	write_buffer(script, &script->statements);
	if (script->rows_fd >= 0)
		write_waiting_rows(script);
	write_buffer(script, &script->last_rows);
}

void script_begin_trace(struct output *output)
{
	struct script *script = (struct script *)output;

	write_what_waits(script);
	if (!script->defined.count)
		script->dialect->begin_script(script);
	script->trace_id = (long long)output->trace->id;
	script->tables = tables_create(output, (struct row_sink){ script, declare, add_row });
	tables_declare_fixed(script->tables); /* so `traces` is first */
}

void script_event(struct output *output, const struct event *event, const struct notes *notes)
{
	tables_add_event(((struct script *)output)->tables, event);
}

/* `traces` is emptied first, and filled last. */
static void compose_load(struct script *script)
{
	script_printf(script, "%s", script->dialect->begin_load);
	script->dialect->guard(script);
	vector_for_each(table, &script->declared)
		script->dialect->clear(script, *table);
	for (size_t i = script->declared.count; i--;) {
		struct buffer *batch = script->declared.items[i]->sink;

		buffer_add(&script->last_rows, batch->bytes, batch->size);
		if (batch->size)
			buffer_add_string(&script->last_rows, script->dialect->batch_end);
		buffer_free(batch);
	}
	buffer_add_string(&script->last_rows, script->dialect->end_load);
}

void script_end_trace(struct output *output)
{
	struct script *script = (struct script *)output;

	tables_finish(script->tables);
	vector_for_each(table, &script->declared)
		define(script, *table);
	if (!script->options.define_only)
		compose_load(script);
	vector_for_each(table, &script->declared)
		free((*table)->sink);
	tables_destroy(script->tables);
	script->declared.count = script->batched = 0;
}

void script_close(struct output *output)
{
	write_what_waits((struct script *)output);
	writer_close(output);
}

void script_destroy(struct output *output)
{
	struct script *script = (struct script *)output;

	buffer_free(&script->cell);
	free(script->declared.items);
	map_free(&script->defined, NULL);
	writer_destroy(output);
}
