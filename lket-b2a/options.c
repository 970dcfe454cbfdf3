/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "common/help.h"
#include "common/parse.h"
#include "config.h"
#include "model/span_roles.h"

static const struct output_format *const formats[] = {
	&text_format,	    &jsonl_format,	&csv_format,	 &sqlite_format,   &mysql_format,
	&postgres_format,   &clickhouse_format, &why_format,	 &latency_format,  &html_format,
	&json_format,	    &top_format,	&ctf_format,	 &perfetto_format, &folded_format,
	&flamegraph_format, &info_format,	&classic_format, &printed_format,
};

enum {
	FILTER = 256,
	APPEND,
	TABLE,
	QUERY,
	DATABASE,
	CLUSTER,
	THIS_SERVER,
	DEFINE_ONLY,
	NO_INDEXES,
	SPAN,
	SYMBOLS,
	WEIGHT,
	MODE,
	BASELINE,
	BUDGET,
	INTERVAL,
	BY,
	METRICS,
};

static const struct option_row option_rows[] = {
	{ .help = "Options" },
	{ "format", 'F', "FORMAT",
	  "Write this format. The default follows the extension of OUTPUT. Without one it is "
	  "text, or why if there is a baseline or a budget." },
	{ "output", 'o', "OUTPUT",
	  "Write here, and not to standard output. A trace is never replaced, and a file that is "
	  "not an earlier output is kept as OUTPUT.old." },
	{ "mode", MODE, "OCTAL",
	  "Give OUTPUT this mode, such as 644. By default it is as private as the traces." },
	{ "span", SPAN, "NAME=BEGIN,END[,FIELD]",
	  "Pair these two events into spans, by thread or by the field." },
	{ "symbols", SYMBOLS, "FOLDER",
	  "Look here for the traced programs and their debug files." },
	{ "weight", WEIGHT, "WHAT",
	  "For folded and flamegraph, add up count, bytes, wait, off-cpu or a field." },
	{ "baseline", BASELINE, "TRACE",
	  "Have the report also say what has changed since that trace." },
	{ "budget", BUDGET, "BUDGET",
	  "Fail if a budget such as 'fsync:p99<20ms' is broken, or if the trace cannot tell." },
	HELP_OPTION,
	{ "version", 'V', NULL, "Print the version." },
	{ .help = "Filters" },
	{ "events", 'e', "LIST",
	  "Keep these events, groups or globs. Every list is separated by commas." },
	{ "pid", FILTER, "LIST",
	  "Keep these processes, given as numbers or as ranges such as 10-13." },
	{ "tid", FILTER, "LIST", "Keep these threads, given in the same way." },
	{ "cpu", FILTER, "LIST", "Keep these CPUs, given in the same way." },
	{ "comm", FILTER, "LIST", "Keep the tasks that have these names or match these globs." },
	{ "cgroup", FILTER, "LIST",
	  "Keep the tasks in or below these cgroups. Each is a path, a glob, a systemd unit or "
	  "the start of a container's id." },
	{ "device", FILTER, "LIST", "Keep these devices, given as sda, /dev/sda, 8:0 or vg-data." },
	{ "service", FILTER, "LIST",
	  "Keep only the requests to these addresses, ports or paths of Unix sockets." },
	{ "from", FILTER, "TIME",
	  "Keep what is from this time on, such as 1.5s after the start of the trace. A bare "
	  "number of ten digits or more is a ts." },
	{ "to", FILTER, "TIME", "Keep what is up to this time." },
	{ "slower", FILTER, "TIME", "Keep what took at least this long, such as 20ms." },
	{ .help = "For SQLite and CSV" },
	{ "append", APPEND, NULL, "Add to an existing database the events that it lacks." },
	{ "no-indexes", NO_INDEXES, NULL, "Leave the indexes for a later --append to make." },
	{ "query", QUERY, "SQL",
	  "Print the answer to a query, and keep no database. It comes as a table, or in the "
	  "format csv or jsonl." },
	{ "table", TABLE, "NAME", "Write this table as CSV." },
	{ .help = "For database servers" },
	{ "database", DATABASE, "NAME",
	  "Have a mysql or clickhouse script create and use this database." },
	{ "define-only", DEFINE_ONLY, NULL, "Write the tables without their rows." },
	{ "cluster", CLUSTER, "NAME",
	  "Make the ClickHouse tables sharded and Distributed over this cluster." },
	{ "this-server", THIS_SERVER, NULL,
	  "With --cluster, do not use ON CLUSTER, which needs ZooKeeper or Keeper." },
	{ .help = "For the format top" },
	{ "interval", INTERVAL, "TIME",
	  "Give a block for each interval of this length. The default is 1s." },
	{ "by", BY, "WHAT", "Give a row to each process, container or service." },
	{ "metrics", METRICS, "FILE", "Keep this file of metrics up to date." },
	{ .help = "As in the original LKET" },
	{ "lket-out", 'f', NULL, "Write the format classic to lket.out." },
	{ "load-mysql", 'm', NULL, "Load a new database through the MariaDB or MySQL client." },
	{ "show-names", 'n', "0|1", "Show each event's name. The default is 1." },
	{ "show-ids", 'i', "0|1", "Show each event's ids. The default is 0." },
	{ "show-appnames", 'a', "0|1", "Show each process's name. The default is 1." },
	{ 0 },
};

static void print_help(void)
{
	help_usage(stdout, "lket-b2a [-F FORMAT] [-o OUTPUT] [FILTERS] TRACE...");
	help_paragraph(stdout, "Convert LKET traces. TRACE is a file, SystemTap's per-CPU files, "
			       "or - for a pipe, and "
			       "may be compressed with gzip or zstd. The files of a recording may "
			       "come in any order.");
	help_options(stdout, option_rows);
	help_heading(stdout, "Formats");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *extension =
			formats[i]->extensions + strspn(formats[i]->extensions, " ");
		AUTO_FREE char *term = xasprintf(*extension ? "%s (%.*s)" : "%s", formats[i]->name,
						 (int)strcspn(extension, " "), extension);

		help_item(stdout, term, formats[i]->summary);
	}
	help_heading(stdout, "Exit status");
	help_item(
		stdout, "0",
		"The trace was converted, or the reader of a pipe has seen enough. Events that the "
		"recorder dropped and counted give a warning.");
	help_item(stdout, "1",
		  "Nothing was usable, the output could not be written, or a load was refused.");
	help_item(stdout, "2", "The command line is wrong, or a budget matches nothing.");
	help_item(stdout, "3",
		  "The whole parts were converted of a trace that is cut, damaged, piped out of "
		  "order, or"
		  " from a script that failed.");
	help_item(stdout, "4", "A budget is broken.");
	help_item(stdout, "5", "A budget is undecided, because the trace lacks a part of the run.");
}

static bool find_format(struct options *options, const char *name, struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		options->format = formats[i];
		if (!strcasecmp(name, formats[i]->name))
			return true;
		suggestion_offer(&suggestion, formats[i]->name);
	}
	return fail(error, "there is no format \"%s\"%s", name,
		    *suggestion.text ? suggestion.text : "; --help lists them");
}

static bool format_by_extension(struct options *options, struct error *error)
{
	const char *path = options->output.path ? options->output.path : "";
	const char *extension = strrchr(path, '.');
	size_t size = extension ? strcspn(extension, "/") : 0;

	options->format = &text_format;
	if (!extension || extension[size + strspn(extension + size, "/")])
		return true;
	AUTO_FREE char *word = xasprintf(" %.*s ", (int)size, extension);

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		options->format = formats[i];
		if (strcasestr(formats[i]->extensions, word))
			return true;
	}
	return fail(error, "no format has the extension %s; choose one with -F", extension);
}

/* These names go into scripts as they are. */
static bool take_name(const char *option, const char *value, const char **name, struct error *error)
{
	*name = value;
	for (const char *at = value; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("_-", *at))
			return fail(error, "--%s takes letters, digits, _ and -, not \"%s\"",
				    option, value);
	return *value || fail(error, "--%s needs a name", option);
}

static bool take_mode(const char *value, struct privacy *privacy, struct error *error)
{
	char *end;
	unsigned long mode = strtoul(value, &end, 8);

	*privacy = (struct privacy){ .is_chosen = true, .mode = (mode_t)mode };
	return (isdigit((unsigned char)*value) && !*end && mode <= ACCESSPERMS) ||
	       fail(error, "--mode: \"%s\" is not an octal mode such as 644", value);
}

static bool take_switch(struct options *options, int letter, const char *value, struct error *error)
{
	bool on = !strcmp(value, "1");

	options->styles_classic = true;
	if (letter == 'i')
		options->output.shows_ids = on;
	else
		*(letter == 'n' ? &options->output.hides_names : &options->output.hides_comms) =
			!on;
	return on || !strcmp(value, "0") ||
	       fail(error, "-%c takes 0 or 1, not \"%s\"", letter, value);
}

static bool take_for_top(struct options *options, int code, const char *value, struct error *error)
{
	options->is_for_top = true;
	if (code == METRICS)
		options->output.metrics = value;
	return code == METRICS ||
	       (code == BY ? parse_top_view(value, &options->output.view, error)
			   : parse_interval(value, &options->output.interval_ns, error));
}

static bool apply(void *context, int code, const char *name, const char *value, struct error *error)
{
	struct options *options = context;

	switch (code) {
	case 'F':
		return find_format(options, value, error);
	case 'o':
		options->output.path = strcmp(value, "-") != 0 ? value : NULL;
		return true;
	case APPEND:
		options->output.append = true;
		return true;
	case MODE:
		return take_mode(value, &options->output.privacy, error);
	case NO_INDEXES:
		options->output.omits_indexes = true;
		return true;
	case TABLE:
		options->output.table = value;
		return true;
	case QUERY:
		options->output.query = value;
		return value[strspn(value, " \t\r\n;")] || fail(error, "--query is empty");
	case DATABASE:
		return take_name(name, value, &options->output.database, error);
	case CLUSTER:
		return take_name(name, value, &options->output.cluster, error);
	case THIS_SERVER:
		options->output.this_server = true;
		return true;
	case DEFINE_ONLY:
		options->output.define_only = true;
		return true;
	case SPAN:
		return span_rule_add(&options->reading.span_rules, value, error);
	case SYMBOLS:
		vector_push(&options->reading.symbol_folders, xstrdup(value));
		return !access(value, X_OK) ||
		       fail(error, "--symbols: cannot look into %s: %m", value);
	case WEIGHT:
		options->output.weight = value;
		return true;
	case BASELINE:
		vector_push(&options->baselines, xstrdup(value));
		return true;
	case BUDGET:
		options->output.has_budgets = true;
		return budgets_add(&options->budgets, value, error);
	case INTERVAL:
	case BY:
	case METRICS:
		return take_for_top(options, code, value, error);
	case 'f':
		options->to_lket_out = true;
		return true;
	case 'm':
		options->to_mysql = true;
		return true;
	case 'n':
	case 'i':
	case 'a':
		return take_switch(options, code, value, error);
	case 'h':
		print_help();
		options->answered = true;
		return true;
	case 'V':
		printf("lket-b2a %s\n", PACKAGE_VERSION);
		options->answered = true;
		return true;
	default:
		return filter_add(&options->reading.filter, name, value, error);
	}
}

static bool choose_format(struct options *options, struct error *error)
{
	struct output_options *output = &options->output;

	if ((options->to_lket_out || options->to_mysql) && (options->format || output->query))
		return fail(error, "-f and -m choose the format themselves");
	if (options->to_lket_out) {
		output->path = output->path ? output->path : "lket.out";
		options->format = &classic_format;
	} else if (options->to_mysql) {
		options->format = &mysql_client_format;
		return !output->path ||
		       fail(error, "-m writes no file; for a script, use -F mysql");
	} else if (!options->format && options->styles_classic) {
		options->format = &classic_format;
	} else if (!options->format && output->table) {
		options->format = &csv_format;
	} else if (!options->format && !output->query &&
		   (options->baselines.count || options->budgets.all.count) &&
		   (!output->path || !strchr(basename(output->path), '.') ||
		    strcasestr(output->path, ".txt"))) {
		options->format = &why_format;
	}
	if (!options->format && !format_by_extension(options, error))
		return false;
	if (!output->query)
		return true;
	if (options->format == &csv_format)
		output->answer_style = ANSWER_AS_CSV;
	else if (options->format == &jsonl_format)
		output->answer_style = ANSWER_AS_JSON;
	else if (options->format != &text_format)
		return fail(error, "--query answers as jsonl, text or csv, not as %s",
			    options->format->name);
	options->format = &query_format;
	return true;
}

static bool check_format_options(const struct options *options, struct error *error)
{
	const struct output_options *output = &options->output;
	const struct output_format *format = options->format;
	bool is_mysql = format == &mysql_format || options->to_mysql;
	const struct {
		bool broken;
		const char *rule;
	} rules[] = {
		{ format == &sqlite_format && !output->path,
		  "a database needs a file: give -o FILE.db" },
		{ format == &ctf_format && !output->path, "CTF needs a folder: give -o NAME.ctf" },
		{ format == &csv_format && !output->table,
		  "csv holds one table: give --table, such as syscalls or block_requests" },
		{ output->privacy.is_chosen && !output->path,
		  "--mode is for the file that -o names" },
		{ output->table && format != &csv_format, "--table is for csv, without --query" },
		{ output->weight && format != &folded_format && format != &flamegraph_format,
		  "--weight is for folded and flamegraph" },
		{ (output->append || output->omits_indexes) && format != &sqlite_format,
		  "--append and --no-indexes are for SQLite databases" },
		{ output->database && !is_mysql && format != &clickhouse_format,
		  "--database is for mysql and clickhouse" },
		{ output->cluster && format != &clickhouse_format, "--cluster is for clickhouse" },
		{ output->define_only && !is_mysql && format != &postgres_format &&
			  format != &clickhouse_format,
		  "--define-only is for mysql, postgres and clickhouse" },
		{ options->baselines.count && format != &why_format && format != &latency_format &&
			  format != &html_format && format != &json_format,
		  "--baseline is for the report: why, latency, html or json" },
		{ options->is_for_top && format != &top_format,
		  "--interval, --by and --metrics are for top" },
		{ options->budgets.all.count && format == &top_format, "--budget is not for top" },
		{ output->this_server && !output->cluster, "--this-server needs --cluster" },
		{ options->styles_classic && format != &classic_format && !options->to_mysql,
		  "-n, -i and -a are for -f and the classic format" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].broken)
			return fail(error, "%s", rules[i].rule);
	return true;
}

bool options_parse(struct options *options, int count, char **arguments, struct error *error)
{
	if (!arguments_parse(count, arguments, option_rows, false, apply, options, error))
		return false;
	if (options->answered)
		return true;
	options->traces = arguments + optind;
	options->trace_count = (size_t)(count - optind);
	if (!options->trace_count)
		return fail(error, "name a trace, or - to read a pipe; see --help");
	for (size_t i = 0; i < options->trace_count; i++)
		if (options->to_lket_out && options->to_mysql && !strcmp(options->traces[i], "-"))
			return fail(error,
				    "-f with -m reads the trace twice, so it cannot be a pipe");
	return choose_format(options, error) && check_format_options(options, error);
}

void options_free(struct options *options)
{
	reading_free(&options->reading);
	string_list_free(&options->baselines);
	budgets_free(&options->budgets);
}
