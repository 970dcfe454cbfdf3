/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/inserter.h"

#include "common/buffer.h"
#include "output/sql/definer.h"
#include "output/writer.h"

/*
 * One statement with many rows opens the table once for all of them. A parameter keeps its value
 * from one run of the statement to the next, and most cells repeat, so only those that differ are
 * bound again. This number of rows also finds rows that repeat in twos, threes or fours.
 */
#define ROWS_IN_STATEMENT 24
#define ROWS_IN_BATCH (128 * ROWS_IN_STATEMENT)
#define MAX_PARAMETERS 999
#define ALL_BATCHES_SIZE (8 << 20)

struct target {
	const struct inserter *inserter;
	sqlite3_stmt *one, *many;
	VECTOR(size_t) columns; /* the indexes of those that are not skipped */
	size_t rows_in_many;
	struct batch *batch;
	bool has_rows;
};

#define UNBOUND UINT8_MAX /* a kind that no value has */

/* A value for a parameter. Text and bytes are an offset into the batch's `texts`. */
struct binding {
	uint8_t kind;
	bool is_verbatim;  /* text that needed no escaping */
	uint16_t position; /* from 1; 0 stands for running the statement */
	uint32_t size;
	uint64_t number;
};

struct batch {
	const struct target *target;
	size_t rows;
	struct buffer texts;
	struct buffer changes;	  /* the bindings for `many`, in order */
	size_t complete_size;	  /* of the changes, up to the last run of `many` */
	struct buffer parameters; /* the latest binding of each; the last rows go in from here */
};

static void inserter_pause(struct inserter *inserter)
{
	worker_wait(&inserter->worker, inserter->connection->error);
}

static sqlite3_stmt *prepare(struct inserter *inserter, const struct table *table, size_t rows)
{
	const struct target *target = table->sink;
	struct buffer sql = { 0 };

	/* Without OR FAIL, each statement would keep a journal of its own. */
	buffer_printf(&sql, "INSERT OR FAIL INTO \"%s\" ", table->name);
	vector_for_each(index, &target->columns)
		buffer_printf(&sql, "%c\"%s\"", index == target->columns.items ? '(' : ',',
			      table->columns.items[*index].name);
	for (size_t i = 0; i < rows * target->columns.count; i++)
		buffer_add_string(&sql, !i			    ? ") VALUES (?"
					: i % target->columns.count ? ",?"
								    : "),(?");
	buffer_printf(&sql, ")");
	sqlite3_stmt *statement = connection_select(inserter->connection, "%s", sql.bytes);

	buffer_free(&sql);
	return statement;
}

void inserter_open_table(struct inserter *inserter, struct table *table)
{
	struct target *target = NEW(struct target);

	*target = (struct target){ .inserter = inserter, .rows_in_many = ROWS_IN_STATEMENT };
	for (size_t i = 0; i < table->columns.count; i++)
		if (!table->columns.items[i].is_skipped)
			vector_push(&target->columns, i);
	while (target->rows_in_many * target->columns.count > MAX_PARAMETERS)
		target->rows_in_many /= 2;
	table->sink = target;
	vector_push(&inserter->undefined, table);
}

void inserter_define_tables(struct inserter *inserter)
{
	inserter_pause(inserter);
	define_tables(inserter->connection, inserter->undefined.items, inserter->undefined.count);
	inserter->undefined.count = 0;
}

static void bind(sqlite3_stmt *insert, int position, const struct binding *cell, const char *texts)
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

static void execute(const struct target *target, sqlite3_stmt *insert, struct error *error)
{
	connection_check(target->inserter->connection, sqlite3_step(insert), error);
	sqlite3_reset(insert);
}

static void insert_batch(void *argument, struct error *error)
{
	struct batch *batch = argument;
	const struct target *target = batch->target;
	const struct binding *change = (const void *)batch->changes.bytes;
	const struct binding *end = change + batch->complete_size / sizeof(*change);
	const struct binding *cell = (const void *)batch->parameters.bytes;

	for (; change < end && !error_is_set(error); change++) {
		for (; change->position; change++)
			bind(target->many, change->position, change, batch->texts.bytes);
		execute(target, target->many, error);
	}
	for (size_t left = batch->rows % target->rows_in_many; left && !error_is_set(error);
	     left--) {
		for (size_t i = 1; i <= target->columns.count; i++)
			bind(target->one, (int)i, cell++, batch->texts.bytes);
		execute(target, target->one, error);
	}
	buffer_free(&batch->changes);
	buffer_free(&batch->parameters);
	buffer_free(&batch->texts);
	free(batch);
}

static size_t size_of(const struct batch *batch)
{
	return batch->changes.size + batch->parameters.size + batch->texts.size;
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
	if (!target->many && batch->complete_size) {
		inserter_pause(inserter);
		target->many = prepare(inserter, table, target->rows_in_many);
	}
	inserter->waiting -= size_of(batch);
	target->batch = NULL;
	if (error_is_set(inserter->connection->error))
		insert_batch(batch, inserter->connection->error); /* which only frees it */
	else
		worker_give(&inserter->worker, insert_batch, batch, inserter->connection->error);
}

/* SQLite has no unsigned integers, so the largest become text. */
static struct binding keep_text(struct buffer *texts, struct value cell)
{
	char *start = buffer_reserve(texts, ESCAPED_SIZE(cell.size + 8));
	char *end = cell.kind == VALUE_TEXT    ? put_escaped(start, cell, ESCAPE_DATA)
		    : cell.kind == VALUE_BYTES ? mempcpy(start, cell.text, cell.size)
					       : put_unsigned(start, cell.number);

	buffer_commit(texts, end);
	return (struct binding){ .kind = cell.kind == VALUE_BYTES ? VALUE_BYTES : VALUE_TEXT,
				 .is_verbatim = cell.kind == VALUE_TEXT && end - start == cell.size,
				 .size = (uint32_t)(end - start),
				 .number = (uint64_t)(start - texts->bytes) };
}

/* Gives the parameter the cell's value. Returns false if it has that already. */
static inline bool assign(struct binding *parameter, const struct value *cell, struct buffer *texts)
{
	if (cell->kind == VALUE_NULL) {
		if (parameter->kind == VALUE_NULL)
			return false;
		*parameter = (struct binding){ VALUE_NULL };
	} else if (cell->kind == VALUE_SIGNED ||
		   (cell->kind == VALUE_UNSIGNED && cell->number <= INT64_MAX)) {
		if (parameter->kind == VALUE_SIGNED && parameter->number == cell->number)
			return false;
		*parameter = (struct binding){ VALUE_SIGNED, .number = cell->number };
	} else {
		if (cell->kind == VALUE_TEXT && !cell->cut && parameter->is_verbatim &&
		    parameter->size == cell->size &&
		    !memcmp(texts->bytes + parameter->number, cell->text, cell->size))
			return false;
		*parameter = keep_text(texts, *cell);
	}
	return true;
}

static void add_to_batch(struct batch *batch, const struct value cells[])
{
	const struct target *target = batch->target;
	size_t columns = target->columns.count, row = batch->rows++ % target->rows_in_many;
	struct binding *change =
		(void *)buffer_reserve(&batch->changes, (columns + 1) * sizeof(*change));

	/* Each batch binds everything once, because the texts of the one before are gone. */
	if (batch->rows <= target->rows_in_many)
		for (size_t i = 0; i < columns; i++)
			buffer_add(&batch->parameters, &(struct binding){ UNBOUND },
				   sizeof(*change));
	struct binding *parameters = (void *)batch->parameters.bytes;
	size_t position = row * columns;

	vector_for_each(index, &target->columns) {
		struct binding *parameter = &parameters[position++];

		if (assign(parameter, &cells[*index], &batch->texts)) {
			*change = *parameter;
			change++->position = (uint16_t)position;
		}
	}
	if (row + 1 == target->rows_in_many) {
		*change++ = (struct binding){ 0 };
		batch->complete_size = (size_t)((char *)change - batch->changes.bytes);
	}
	buffer_commit(&batch->changes, (char *)change);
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
	size_t size_before = size_of(batch);

	add_to_batch(batch, cells);
	inserter->waiting += size_of(batch) - size_before;
	if (batch->rows == ROWS_IN_BATCH || batch->texts.size > ALL_BATCHES_SIZE / WORKER_QUEUE)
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
	free(target->columns.items);
	free(target);
}

void inserter_free(struct inserter *inserter)
{
	worker_end(&inserter->worker);
	free(inserter->tables.items);
	free(inserter->undefined.items);
}
