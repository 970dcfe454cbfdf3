/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables that every trace has, and their columns. docs/sql.md says what they mean. */
#ifndef LKET_OUTPUT_SQL_FIXED_TABLES_H
#define LKET_OUTPUT_SQL_FIXED_TABLES_H

enum fixed_table {
	TRACES,
	EVENT_TYPES,
	EVENT_FIELDS,
	TASKS,
	DEVICES,
	LOSSES,
	SYSCALLS,
	BLOCK_REQUESTS,
	BLOCK_LAYERS,
	SCSI_COMMANDS,
	SPANS,
	OPERATIONS,
	CAUSES,
	CRITICAL_PATH,
	SERVICE_REQUESTS,
	CLIENT_REQUESTS,
	COVERAGE,
	FIXED_TABLES
};

/*
 * A column is a signed integer, unless its name ends in $ for text, + for unsigned, or ! for a
 * flag that is 0 in older rows. Those after a | are newer than LKET 2.0.
 */
struct fixed_table_row {
	const char *name, *columns, *indexed;
};

extern const struct fixed_table_row fixed_tables[FIXED_TABLES];

#endif
