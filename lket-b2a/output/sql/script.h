/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A script for the client of a database server. Each trace first defines its tables, then removes
 * its earlier rows, then adds rows in batches. Its row of `traces` comes last, and only if the
 * conversion succeeds, so a trace that is listed there is whole even without transactions.
 */
#ifndef LKET_SCRIPT_H
#define LKET_SCRIPT_H

#include "common/buffer.h"
#include "output/sql/tables.h"
#include "output/writer.h"

struct script;

struct dialect {
	char quote; /* of identifiers */
	const char *id_type, *types[VALUE_BYTES + 1];
	size_t batch_size;

	/* What goes around and between the cells of a batch. */
	const char *null, *row_start, *cell_gap, *row_end, *row_gap, *batch_end;
	const char *text_quote, *bytes_start, *byte_start;
	const char *batch_verb, *batch_start; /* before the table, and after its columns */

	void (*begin_script)(struct script *script);
	void (*define)(struct script *script, const struct table *table);
	void (*begin_load)(struct script *script);
	void (*clear)(struct script *script, const struct table *table);
	const char *end_load;
};

struct script {
	struct writer writer;
	const struct dialect *dialect;
	struct output_options options;
	long long trace_id;

	struct tables *tables;
	VECTOR(struct table *) declared;
	struct map defined; /* by name and columns, for all traces */
	bool begun, loading;
	size_t batched; /* bytes in all tables */
	struct buffer ending, cell;
};

/* Allocates `size` zeroed bytes that begin with a struct script. */
void *script_create(size_t size, const struct dialect *dialect,
		    const struct output_options *options);

#define script_printf(script, ...) writer_printf(&(script)->writer, __VA_ARGS__)

/* Writes `"a" TYPE, "b" TYPE`. */
void script_column_definitions(struct script *script, const struct table *table);

/* Writes `'a', 'b'`. */
void script_column_strings(struct script *script, const struct table *table);
const char *script_column_type(const struct script *script, const struct table *table,
			       const struct column *column);

void script_close(struct output *output, bool keep);
void script_destroy(struct output *output);
void script_begin_trace(struct output *output);
void script_event(struct output *output, const struct event *event, const struct notes *notes);
void script_end_trace(struct output *output);

#define SCRIPT_FUNCTIONS                                                                           \
	.destroy = script_destroy, .begin_trace = script_begin_trace, .event = script_event,       \
	.end_trace = script_end_trace

#endif
