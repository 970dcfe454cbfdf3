/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One table as comma-separated values. */
#include "output/sql/csv.h"

#include <ctype.h>

#include "common/parse.h"
#include "output/sql/tables.h"

struct csv {
	struct writer writer;
	struct tables *tables;
	char *wanted;
	struct suggestion suggestion;
	VECTOR(struct column) header; /* as written */
	const struct table *table;    /* of this trace */
};

/* A spreadsheet takes these for the start of a formula, even after blanks and inside quotes. */
static bool needs_apostrophe(const char *text, const char *end)
{
	if (text < end && strchr("'\t\r\n", *text))
		return true;
	while (text < end && isspace((unsigned char)*text))
		text++;
	return text < end && strchr("=+-@", *text);
}

static void write_text(struct writer *writer, const char *text, const char *end)
{
	char *at = writer_reserve(writer);
	bool quoted = text == end;

	/* Some spreadsheets also split at ; and tabs. */
	for (const char *letter = text; letter < end; letter++)
		quoted |= strchr("\",;\t\r\n", *letter) != NULL;
	if (quoted)
		*at++ = '"';
	if (needs_apostrophe(text, end))
		*at++ = '\'';
	for (; text < end; at = writer_renew(writer, at)) {
		if (*text == '"')
			*at++ = '"';
		*at++ = *text++;
	}
	if (quoted)
		*at++ = '"';
	writer_commit(writer, at);
}

void csv_write_cell(struct writer *writer, struct value cell, enum escape_style style, bool is_last)
{
	if (writer->is_terminal)
		style = ESCAPE_MESSAGE;
	if (value_is_number(&cell)) {
		writer_commit(writer, put_number(writer_reserve(writer), cell));
	} else if (cell.kind) {
		AUTO_FREE char *text = xrealloc(NULL, ESCAPED_SIZE(cell.size + 1));

		write_text(writer, text,
			   cell.kind == VALUE_TEXT ? put_escaped(text, cell, style)
						   : put_hex_bytes(text, cell));
	}
	writer_commit(writer, stpcpy(writer_reserve(writer), is_last ? "\r\n" : ","));
}

static bool wants(void *context, const struct table *table, const char *column)
{
	return !strcmp(table->name, ((struct csv *)context)->wanted);
}

static struct output *create(const struct output_options *options)
{
	struct csv *csv = writer_create(sizeof(*csv), options);

	csv->suggestion.typed = csv->wanted = xstrdup(options->table);
	for (char *at = csv->wanted; *at; at++)
		*at = isalnum((unsigned char)*at) ? (char)tolower(*at) : '_';
	csv->writer.output.explains_no_wait =
		!tables_show_explanations((struct row_sink){ csv, .wants = wants });
	return &csv->writer.output;
}

static void declare(void *context, struct table *table)
{
	struct csv *csv = context;

	suggestion_offer(&csv->suggestion, table->name);
	if (!strcmp(table->name, csv->wanted))
		csv->table = table;
}

static bool has_same_columns(const struct csv *csv)
{
	if (csv->header.count != csv->table->columns.count)
		return false;
	for (size_t i = 0; i < csv->header.count; i++)
		if (strcmp(csv->header.items[i].name, csv->table->columns.items[i].name) != 0)
			return false;
	return true;
}

static void write_header(struct csv *csv)
{
	const struct table *table = csv->table;

	if (csv->header.count && !has_same_columns(csv))
		error_set(&csv->writer.output.error,
			  "%s has other columns in trace %llu; convert that one by itself",
			  table->name, (unsigned long long)csv->writer.output.trace->id);
	for (size_t i = csv->header.count; i < table->columns.count; i++) {
		vector_push(&csv->header, table->columns.items[i]);
		csv_write_cell(&csv->writer, string_value(table->columns.items[i].name),
			       ESCAPE_CELL, i + 1 == table->columns.count);
	}
}

static void add_row(void *context, struct table *table, const struct value cells[])
{
	struct csv *csv = context;

	if (table != csv->table)
		return;
	if (!table->sink)
		write_header(csv);
	table->sink = csv;
	for (size_t i = 0; i < table->columns.count; i++)
		csv_write_cell(&csv->writer, cells[i], ESCAPE_CELL, i + 1 == table->columns.count);
}

static void begin_trace(struct output *output)
{
	struct csv *csv = (struct csv *)output;

	csv->table = NULL;
	csv->tables =
		tables_create(output, (struct row_sink){ csv, declare, add_row, .wants = wants });
}

static void add_event(struct output *output, const struct event *event, const struct notes *notes)
{
	tables_add_event(((struct csv *)output)->tables, event);
}

static void end_trace(struct output *output)
{
	struct csv *csv = (struct csv *)output;

	tables_finish(csv->tables);
	if (csv->table && !csv->header.count)
		write_header(csv);
	tables_destroy(csv->tables);
}

static void close_csv(struct output *output)
{
	struct csv *csv = (struct csv *)output;

	if (!csv->header.count)
		error_set_usage(&output->error, "there is no table \"%s\"%s", csv->wanted,
				csv->suggestion.text);
	writer_close(output);
}

static void destroy(struct output *output)
{
	free(((struct csv *)output)->wanted);
	free(((struct csv *)output)->header.items);
	writer_destroy(output);
}

const struct output_format csv_format = {
	.name = "csv",
	.extensions = " .csv ",
	.summary = "the table that --table names",
	.create = create,
	.close = close_csv,
	.destroy = destroy,
	.begin_trace = begin_trace,
	.event = add_event,
	.end_trace = end_trace,
	.idle = writer_flush,
};
