/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/query.h"

#include <math.h>

#include "output/json.h"
#include "output/sql/csv.h"

/* Columns are as wide as these first rows need, so that an answer of any length can be printed. */
#define MEASURED_ROWS 1000

struct sample {
	VECTOR(double) numbers;
	double percent;
};

static void gather(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct sample *sample = sqlite3_aggregate_context(context, sizeof(*sample));
	int type = sqlite3_value_numeric_type(arguments[0]);

	sample->percent = count > 1 ? sqlite3_value_double(arguments[1]) : 50;
	if (sample->percent < 0 || sample->percent > 100)
		sqlite3_result_error(context, "a percentile is between 0 and 100", -1);
	else if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
		vector_push(&sample->numbers, sqlite3_value_double(arguments[0]));
	else if (type != SQLITE_NULL)
		sqlite3_result_error(context, "percentiles are of numbers", -1);
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* By nearest rank, like the views and the report: the result is one of the values. */
static void pick_percentile(sqlite3_context *context)
{
	struct sample *sample = sqlite3_aggregate_context(context, 0);

	if (!sample || !sample->numbers.count)
		return;
	vector_sort(&sample->numbers, ascending);
	double rank = ceil(sample->percent * (double)sample->numbers.count / 100 - 1e-9);
	double picked =
		sample->numbers
			.items[(size_t)fmin(fmax(rank, 1), (double)sample->numbers.count) - 1];

	if (picked == floor(picked) && fabs(picked) < 0x1p63)
		sqlite3_result_int64(context, (int64_t)picked);
	else
		sqlite3_result_double(context, picked);
	free(sample->numbers.items);
}

static struct value cell_of(sqlite3_stmt *statement, int column)
{
	int type = sqlite3_column_type(statement, column);

	if (type == SQLITE_NULL)
		return NULL_VALUE;
	if (type == SQLITE_INTEGER)
		return signed_value(sqlite3_column_int64(statement, column));
	struct value cell = { .kind = type == SQLITE_BLOB ? VALUE_BYTES : VALUE_TEXT,
			      .text = sqlite3_column_blob(statement, column) };

	cell.size = (uint32_t)sqlite3_column_bytes(statement, column);
	return cell.text ? cell : string_value("");
}

static int print_csv(struct writer *writer, sqlite3_stmt *statement)
{
	int columns = sqlite3_column_count(statement), status;

	for (int i = 0; i < columns; i++)
		csv_write_cell(writer, string_value(sqlite3_column_name(statement, i)), ESCAPE_CELL,
			       i + 1 == columns);
	while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
		for (int i = 0; i < columns; i++) {
			if (sqlite3_column_type(statement, i) == SQLITE_FLOAT)
				writer_printf(writer, "%s", sqlite3_column_text(statement, i));
			csv_write_cell(writer,
				       sqlite3_column_type(statement, i) == SQLITE_FLOAT
					       ? NULL_VALUE
					       : cell_of(statement, i),
				       ESCAPE_CELL_AGAIN, i + 1 == columns);
		}
	}
	return status;
}

static void print_json_value(struct writer *writer, struct value cell)
{
	if (!cell.kind || value_is_number(&cell)) {
		writer_commit(writer, put_json(writer_reserve(writer), cell));
		return;
	}
	/* An answer can be of any length. */
	AUTO_FREE char *text = xrealloc(NULL, ESCAPED_SIZE(cell.size + 1));
	char *end = cell.kind == VALUE_TEXT ? put_escaped(text, cell, ESCAPE_JSON_AGAIN)
					    : put_hex_bytes(text, cell);

	writer_bytes(writer, "\"", 1);
	writer_bytes(writer, text, (size_t)(end - text));
	writer_bytes(writer, "\"", 1);
}

/* An object for each row. */
static int print_json(struct writer *writer, sqlite3_stmt *statement)
{
	int columns = sqlite3_column_count(statement), status;

	while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
		for (int i = 0; i < columns; i++) {
			writer_bytes(writer, i ? "," : "{", 1);
			print_json_value(writer, string_value(sqlite3_column_name(statement, i)));
			writer_bytes(writer, ":", 1);
			if (sqlite3_column_type(statement, i) != SQLITE_FLOAT)
				print_json_value(writer, cell_of(statement, i));
			else if (isfinite(sqlite3_column_double(statement, i)))
				writer_printf(writer, "%s", sqlite3_column_text(statement, i));
			else
				print_json_value(writer, NULL_VALUE);
		}
		writer_bytes(writer, "}\n", 2);
	}
	return status;
}

struct layout {
	int width;
	bool has_text;
};

static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xC0) != 0x80;
	return width;
}

static char *spell(struct value cell)
{
	char *text = xrealloc(NULL, ESCAPED_SIZE(cell.size + 8));

	*(!cell.kind		     ? put_literal(text, "NULL")
	  : cell.kind == VALUE_TEXT  ? put_escaped(text, cell, ESCAPE_MESSAGE)
	  : cell.kind == VALUE_BYTES ? put_hex_bytes(text, cell)
				     : put_number(text, cell)) = '\0';
	return text;
}

static void print_rows(struct writer *writer, const struct layout layouts[], size_t columns,
		       string_list *cells)
{
	for (size_t i = 0; i < cells->count; i++) {
		const struct layout *layout = &layouts[i % columns];
		int padding = MAX(layout->width - width_of(cells->items[i]), 0);
		bool is_last = (i + 1) % columns == 0;

		writer_printf(writer, "%*s", layout->has_text ? 0 : padding, "");
		writer_bytes(writer, cells->items[i], strlen(cells->items[i]));
		writer_printf(writer, "%*s", is_last ? 1 : 2 + (layout->has_text ? padding : 0),
			      is_last ? "\n" : "");
		free(cells->items[i]);
	}
	cells->count = 0;
}

static int print_table(struct writer *writer, sqlite3_stmt *statement)
{
	size_t columns = (size_t)sqlite3_column_count(statement), rows = 0;
	AUTO_FREE struct layout *layouts = xcalloc(columns + 1, sizeof(*layouts));
	string_list cells = { 0 };
	int status;

	for (size_t i = 0; i < columns; i++) {
		vector_push(&cells, spell(string_value(sqlite3_column_name(statement, (int)i))));
		layouts[i].width = width_of(cells.items[i]);
	}
	while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
		for (size_t i = 0; i < columns; i++) {
			bool is_text = sqlite3_column_type(statement, (int)i) == SQLITE_TEXT;
			char *cell = spell(cell_of(statement, (int)i));

			vector_push(&cells, cell);
			if (rows < MEASURED_ROWS)
				layouts[i] = (struct layout){ MAX(layouts[i].width, width_of(cell)),
							      layouts[i].has_text || is_text };
		}
		if (++rows >= MEASURED_ROWS)
			print_rows(writer, layouts, columns, &cells);
	}
	if (status == SQLITE_DONE && columns)
		print_rows(writer, layouts, columns, &cells);
	string_list_free(&cells);
	return status;
}

void query_add_functions(sqlite3 *connection)
{
	sqlite3_create_function(connection, "percentile", 2, SQLITE_UTF8, NULL, NULL, gather,
				pick_percentile);
	sqlite3_create_function(connection, "median", 1, SQLITE_UTF8, NULL, NULL, gather,
				pick_percentile);
}

void query_answer(sqlite3 *connection, const struct output_options *options, struct output *output)
{
	static int (*const printers[])(struct writer *, sqlite3_stmt *) = {
		[ANSWER_AS_TABLE] = print_table,
		[ANSWER_AS_CSV] = print_csv,
		[ANSWER_AS_JSON] = print_json,
	};
	struct writer *writer = writer_create(sizeof(*writer), options);

	query_add_functions(connection);
	for (const char *sql = options->query; *sql && !output_failed(&writer->output);) {
		sqlite3_stmt *statement;
		int status = sqlite3_prepare_v2(connection, sql, -1, &statement, &sql);

		if (statement)
			status = printers[options->answer_style](writer, statement);
		if (status != SQLITE_OK && status != SQLITE_DONE)
			(status == SQLITE_ERROR ? error_set_usage : error_set)(
				&writer->output.error, "--query: %s", sqlite3_errmsg(connection));
		sqlite3_finalize(statement);
	}
	writer_close(&writer->output);
	error_pass(&output->error, &writer->output.error);
	writer_destroy(&writer->output);
}
