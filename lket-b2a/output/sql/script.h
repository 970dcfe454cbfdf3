/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A script for the client of a database server. For each trace it defines the tables, checks that
 * the trace may go in, removes its earlier rows, and adds rows in batches. Its row of `traces`
 * comes last, so a trace that is listed there is whole even without transactions.
 *
 * The checks need to know the whole trace. So its rows wait, in a temporary file if they are many,
 * and nothing of a trace is written unless it converts.
 */
#ifndef LKET_SCRIPT_H
#define LKET_SCRIPT_H

#include "common/buffer.h"
#include "output/sql/tables.h"
#include "output/writer.h"

struct script;

struct dialect {
	char quote; /* of identifiers */
	const char *id_type, *flag_type, *types[VALUE_BYTES + 1];
	size_t batch_size;

	/* What goes around and between the cells of a batch. */
	const char *null, *row_start, *cell_gap, *row_end, *row_gap, *batch_end;
	const char *text_quote, *literal_start, *bytes_start, *byte_start;
	const char *batch_verb, *batch_start; /* before the table, and after its columns */

	void (*begin_script)(struct script *script);
	void (*define)(struct script *script, const struct table *table);
	const char *begin_load, *end_load;
	void (*guard)(struct script *script); /* stops a load that would repeat or lose events */
	void (*lock)(struct script *script, long long key); /* until the load ends */
	void (*clear)(struct script *script, const struct table *table);

	/* `rows` is what follows FROM in a query. `message` has no quotes. */
	void (*refuse_if_any)(struct script *script, const char *rows, const char *message);
	void (*warn_of_each)(struct script *script, const char *rows, const char *message);

	/* If not NULL, it adds the rows of tables that have newer columns, in place of the above.
	 */
	void (*put_named_row)(const struct table *table, const struct value cells[],
			      struct buffer *batch);
};

struct script {
	struct writer writer;
	const struct dialect *dialect;
	struct output_options options;
	long long trace_id;

	struct tables *tables;
	VECTOR(struct table *) declared;
	struct map defined; /* by name and columns, for all traces */
	size_t batched;	    /* bytes in all tables */
	struct buffer cell;

	/* What waits to be written, in this order. */
	struct buffer statements;
	int rows_fd; /* -1 until it is needed */
	struct buffer last_rows;
};

/* Allocates `size` zeroed bytes that begin with a struct script. */
void *script_create(size_t size, const struct dialect *dialect,
		    const struct output_options *options);

#define script_printf(script, ...) buffer_printf(&(script)->statements, __VA_ARGS__)

/* The text as a string literal, which the caller frees. */
char *script_literal(struct script *script, const char *text);

/* Writes `"a" TYPE, "b" TYPE`. */
void script_column_definitions(struct script *script, const struct table *table);

/* Writes `'a', 'b'`. */
void script_column_strings(struct script *script, const struct table *table, bool with_newer);
const char *script_column_type(const struct script *script, const struct table *table,
			       const struct column *column);

void script_close(struct output *output);
void script_destroy(struct output *output);
void script_begin_trace(struct output *output);
void script_event(struct output *output, const struct event *event, const struct notes *notes);
void script_end_trace(struct output *output);

#define SCRIPT_FUNCTIONS                                                                           \
	.destroy = script_destroy, .begin_trace = script_begin_trace, .event = script_event,       \
	.end_trace = script_end_trace

#endif
