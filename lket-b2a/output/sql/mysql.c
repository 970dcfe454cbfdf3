/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A script for the client of MariaDB or MySQL. The rows of a trace go in in one transaction. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/files.h"
#include "output/sql/guards.h"

static void begin_script(struct script *script)
{
	const char *database = script->options.database;

	/* Under READ COMMITTED, loads of different traces take no locks from each other. */
	script_printf(script, "-- Load with: mariadb DATABASE < this\n"
			      "SET NAMES utf8mb4;\n"
			      "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION';\n"
			      "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;\n"
			      "SET autocommit = 0;\n");
	if (database)
		script_printf(script, "CREATE DATABASE IF NOT EXISTS `%s`;\nUSE `%s`;\n", database,
			      database);
}

/* Outside a stored program there is no IF, but a statement can be chosen as text. */
static void run_if_any(struct script *script, bool wanted, const char *rows, const char *statement)
{
	script_printf(script,
		      "SET @lket = IF((SELECT count(*) FROM %s) %s 0,\n '%s', 'DO 0');\n"
		      "PREPARE lket FROM @lket;\nEXECUTE lket;\n",
		      rows, wanted ? ">" : "=", statement);
}

static void add_if_missing(struct script *script, const struct table *table,
			   const struct column *column)
{
	AUTO_FREE char *rows =
		xasprintf("information_schema.columns WHERE table_schema = database() "
			  "AND table_name = '%s' AND column_name = '%s'",
			  table->name, column->name);
	AUTO_FREE char *statement =
		xasprintf("ALTER TABLE `%s` ADD /*M! IF NOT EXISTS */ `%s` %s", table->name,
			  column->name, script_column_type(script, table, column));

	run_if_any(script, false, rows, statement);
}

/* Only MariaDB reads the comment. MySQL stops at the first row that needs a missing field. */
static void define(struct script *script, const struct table *table)
{
	script_printf(script, "CREATE TABLE IF NOT EXISTS `%s` (", table->name);
	script_column_definitions(script, table);
	script_printf(
		script,
		", KEY (trace_id)) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;\n");
	vector_for_each(column, &table->columns)
		if (column->is_newer)
			add_if_missing(script, table, column);
	script_printf(script, "/*M! ALTER TABLE `%s`", table->name);
	vector_for_each(column, &table->columns)
		script_printf(script, "%s ADD IF NOT EXISTS `%s` %s",
			      column == table->columns.items ? "" : ",", column->name,
			      script_column_type(script, table, column));
	script_printf(script, " */;\n");
}

static void refuse_if_any(struct script *script, const char *rows, const char *message)
{
	AUTO_FREE char *statement =
		xasprintf("SIGNAL SQLSTATE ''45000'' SET MESSAGE_TEXT = ''lket-b2a: %s''", message);

	run_if_any(script, true, rows, statement);
}

static void warn_of_each(struct script *script, const char *rows, const char *message)
{
	script_printf(script, "SELECT 'lket-b2a: %s' AS warning FROM %s;\n", message, rows);
}

static void lock(struct script *script, long long key)
{
	script_printf(script, "DO get_lock('lket %lld', 86400);\n", key);
}

static void clear(struct script *script, const struct table *table)
{
	script_printf(script, "DELETE FROM `%s` WHERE trace_id = %lld;\n", table->name,
		      script->trace_id);
}

static const struct dialect dialect = {
	.quote = '`',
	.id_type = "BIGINT NOT NULL",
	.flag_type = "BIGINT DEFAULT 0",
	.types = { [VALUE_SIGNED] = "BIGINT",
		   [VALUE_UNSIGNED] = "BIGINT UNSIGNED",
		   [VALUE_TEXT] = "MEDIUMTEXT",
		   [VALUE_BYTES] = "MEDIUMBLOB" },
	.batch_size = 512 << 10,
	.null = "NULL",
	.row_start = "(",
	.cell_gap = ",",
	.row_end = ")",
	.row_gap = ",\n",
	.batch_end = ";\n",
	.text_quote = "'",
	.literal_start = "'",
	.bytes_start = "x'",
	.byte_start = "",
	.batch_verb = "INSERT INTO",
	.batch_start = "VALUES\n",
	.begin_script = begin_script,
	.define = define,
	.begin_load = "START TRANSACTION;\n",
	.guard = script_write_guards,
	.lock = lock,
	.refuse_if_any = refuse_if_any,
	.warn_of_each = warn_of_each,
	.clear = clear,
	.end_load = "COMMIT;\nDO release_all_locks();\n",
};

static struct output *create(const struct output_options *options)
{
	return script_create(sizeof(struct script), &dialect, options);
}

const struct output_format mysql_format = {
	.name = "mysql",
	.extensions = "",
	.summary = "a script for the client of MariaDB or MySQL",
	.create = create,
	.close = script_close,
	SCRIPT_FUNCTIONS,
};

/* For -m: the same script, fed to the client. */
struct fed_script {
	struct script script;
	char database[32];
	const char *program;
	pid_t client;
};

static void start_client(struct fed_script *fed)
{
	struct writer *writer = &fed->script.writer;
	AUTO_FREE char *mariadb = find_program("mariadb");
	posix_spawn_file_actions_t actions;
	int ends[2];

	fed->program = mariadb ? "mariadb" : "mysql";
	if (pipe2(ends, O_CLOEXEC)) {
		error_set(&writer->output.error, "cannot make a pipe: %m");
		return;
	}
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	if (posix_spawnp(&fed->client, fed->program, &actions, NULL,
			 (char *[]){ (char *)fed->program, NULL }, environ)) {
		error_set(&writer->output.error, "-m needs mariadb or mysql on PATH");
		fed->client = 0;
	}
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	close(writer->destination.fd);
	writer->destination.fd = ends[1];
	writer->destination.must_be_read = true;
	free(writer->destination.path);
	writer->destination.path = xasprintf("the rest of the script, for %s failed", fed->program);
	writer->is_terminal = writer->output.fills_terminal = false;
}

static struct output *create_fed(const struct output_options *options)
{
	struct fed_script *fed =
		script_create(sizeof(*fed), &dialect, &(struct output_options){ 0 });
	time_t now = time(NULL);

	strftime(fed->database, sizeof(fed->database), "DB%Y%m%d%H%M%S", localtime(&now));
	fed->script.options.database = options->database ? options->database : fed->database;
	start_client(fed);
	return &fed->script.writer.output;
}

static void close_fed(struct output *output)
{
	struct fed_script *fed = (struct fed_script *)output;
	int status = 0;

	script_close(output);
	if (fed->client && (waitpid(fed->client, &status, 0) < 0 || status))
		error_set(&output->error, "%s failed, and the trace is not loaded", fed->program);
	if (!output_failed(output))
		say("loaded into the database %s", fed->script.options.database);
}

const struct output_format mysql_client_format = {
	.name = "mysql",
	.create = create_fed,
	.close = close_fed,
	SCRIPT_FUNCTIONS,
};
