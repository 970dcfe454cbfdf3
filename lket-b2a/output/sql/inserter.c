/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/inserter.h"

#include "common/buffer.h"
#include "output/sql/definer.h"
#include "output/writer.h"

/* One statement with many rows opens the table once for all of them. */
#define ROWS_IN_STATEMENT 32
#define ROWS_IN_BATCH (32 * ROWS_IN_STATEMENT)
#define MAX_PARAMETERS 999
#define ALL_BATCHES_SIZE (8 << 20)

struct target {
	const struct inserter *inserter;
	sqlite3_stmt *one, *many;
	size_t columns, rows_in_many;
	struct batch *batch;
	bool has_rows;
};

/* The text of a cell is an offset into `texts`. */
struct batch {
	const struct target *target;
	size_t rows;
	struct buffer cells, texts;
};

static void inserter_pause(struct inserter *inserter)
{
	worker_wait(&inserter->worker, inserter->connection->error);
}

static sqlite3_stmt *prepare(struct inserter *inserter, const struct table *table, size_t rows)
{
	struct buffer sql = { 0 };

	/* Without OR FAIL, each statement would keep a journal of its own. */
	buffer_printf(&sql, "INSERT OR FAIL INTO \"%s\" ", table->name);
	vector_for_each(column, &table->columns)
		buffer_printf(&sql, "%c\"%s\"", column == table->columns.items ? '(' : ',',
			      column->name);
	for (size_t i = 0; i < rows * table->columns.count; i++)
		buffer_add_string(&sql, !i			   ? ") VALUES (?"
					: i % table->columns.count ? ",?"
								   : "),(?");
	buffer_printf(&sql, ")");
	sqlite3_stmt *statement = connection_select(inserter->connection, "%s", sql.bytes);

	buffer_free(&sql);
	return statement;
}

void inserter_open_table(struct inserter *inserter, struct table *table)
{
	struct target *target = NEW(struct target);

	*target = (struct target){ .inserter = inserter, .columns = table->columns.count };
	table->sink = target;
	vector_push(&inserter->undefined, table);
}

void inserter_define_tables(struct inserter *inserter)
{
	inserter_pause(inserter);
	define_tables(inserter->connection, inserter->undefined.items, inserter->undefined.count);
	inserter->undefined.count = 0;
}

static void bind(sqlite3_stmt *insert, int position, const struct value *cell, const char *texts)
{
	if (cell->kind == VALUE_SIGNED)
		sqlite3_bind_int64(insert, position, (int64_t)cell->number);
	else if (cell->kind == VALUE_TEXT)
		sqlite3_bind_text(insert, position, texts + cell->number, (int)cell->size,
				  SQLITE_STATIC);
	else if (cell->kind == VALUE_BYTES)
		sqlite3_bind_blob(insert, position, texts + cell->number, (int)cell->size,
				  SQLITE_STATIC);
	else
		sqlite3_bind_null(insert, position);
}

static void insert_batch(void *argument, struct error *error)
{
	struct batch *batch = argument;
	const struct target *target = batch->target;
	const struct value *cell = (const void *)batch->cells.bytes;

	for (size_t left = batch->rows, rows; left && !error_is_set(error); left -= rows) {
		rows = target->many && left >= target->rows_in_many ? target->rows_in_many : 1;
		sqlite3_stmt *insert = rows > 1 ? target->many : target->one;

		for (size_t i = 1; i <= rows * target->columns; i++)
			bind(insert, (int)i, cell++, batch->texts.bytes);
		connection_check(target->inserter->connection, sqlite3_step(insert), error);
		sqlite3_reset(insert);
	}
	buffer_free(&batch->cells);
	buffer_free(&batch->texts);
	free(batch);
}

static void send_batch(struct inserter *inserter, const struct table *table)
{
	struct target *target = table->sink;
	struct batch *batch = target->batch;

	if (!batch)
		return;
	/* Not sooner: SQLite goes through all statements whenever a table is created. */
	if (!target->one) {
		inserter_define_tables(inserter);
		target->one = prepare(inserter, table, 1);
	}
	if (!target->many && batch->rows >= ROWS_IN_STATEMENT) {
		inserter_pause(inserter);
		target->rows_in_many = ROWS_IN_STATEMENT;
		while (target->rows_in_many * target->columns > MAX_PARAMETERS)
			target->rows_in_many /= 2;
		target->many = prepare(inserter, table, target->rows_in_many);
	}
	inserter->waiting -= batch->cells.size + batch->texts.size;
	target->batch = NULL;
	if (error_is_set(inserter->connection->error))
		insert_batch(batch, inserter->connection->error); /* which only frees it */
	else
		worker_give(&inserter->worker, insert_batch, batch, inserter->connection->error);
}

/* SQLite has no unsigned integers, so the largest become text. */
static struct value keep_text(struct buffer *texts, struct value cell)
{
	char *start = buffer_reserve(texts, ESCAPED_SIZE(cell.size + 8));
	char *end = cell.kind == VALUE_TEXT    ? put_escaped(start, cell, ESCAPE_DATA)
		    : cell.kind == VALUE_BYTES ? mempcpy(start, cell.text, cell.size)
					       : put_unsigned(start, cell.number);

	buffer_commit(texts, end);
	return (struct value){ .kind = cell.kind == VALUE_BYTES ? VALUE_BYTES : VALUE_TEXT,
			       .size = (uint32_t)(end - start),
			       .number = (uint64_t)(start - texts->bytes) };
}

void inserter_add(struct inserter *inserter, struct table *table, const struct value cells[])
{
	struct target *target = table->sink;

	if (!target->has_rows)
		vector_push(&inserter->tables, table);
	target->has_rows = true;
	if (!target->batch) {
		target->batch = NEW(struct batch);
		target->batch->target = target;
	}
	struct batch *batch = target->batch;
	struct value *kept =
		(void *)buffer_reserve(&batch->cells, target->columns * sizeof(*cells));
	size_t size_before = batch->cells.size + batch->texts.size;

	for (const struct value *cell = cells; cell < cells + target->columns; cell++) {
		if (cell->kind == VALUE_UNSIGNED && cell->number <= INT64_MAX)
			*kept++ = signed_value((int64_t)cell->number);
		else
			*kept++ = cell->kind <= VALUE_SIGNED ? *cell
							     : keep_text(&batch->texts, *cell);
	}
	buffer_commit(&batch->cells, (char *)kept);
	inserter->waiting += batch->cells.size + batch->texts.size - size_before;
	if (++batch->rows == ROWS_IN_BATCH || batch->texts.size > ALL_BATCHES_SIZE / WORKER_QUEUE)
		send_batch(inserter, table);
	if (inserter->waiting > ALL_BATCHES_SIZE)
		vector_for_each(other, &inserter->tables)
			send_batch(inserter, *other);
}

void inserter_close_table(struct inserter *inserter, struct table *table)
{
	struct target *target = table->sink;

	send_batch(inserter, table);
	inserter_define_tables(inserter);
	sqlite3_finalize(target->one);
	sqlite3_finalize(target->many);
	if (target->has_rows)
		vector_for_each(other, &inserter->tables)
			if (*other == table)
				*other = inserter->tables.items[--inserter->tables.count];
	free(target);
}

void inserter_free(struct inserter *inserter)
{
	worker_end(&inserter->worker);
	free(inserter->tables.items);
	free(inserter->undefined.items);
}
