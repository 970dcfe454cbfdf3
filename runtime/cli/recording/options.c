/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/recording/options.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bpf/shared.h"
#include "common/files.h"
#include "common/parse.h"
#include "record/event_choice.h"

#define DEFAULT_DUMP_INTERVAL 10000000000
#define DEFAULT_MAX_DUMPS 20
#define DEFAULT_STACKS_FROM_NS 1000000

enum {
	DURATION = 256,
	BUFFER,
	USER,
	SYSCALL,
	DEVICE,
	CGROUP,
	FLIGHT,
	TRIGGER,
	MAX_DUMPS,
	DUMP_INTERVAL,
	ROTATE,
	KEEP,
	COMPRESS,
	USDT,
	UPROBE,
	TRACEPOINT,
	STACKS,
	SLOW_STACKS,
	NO_STACKS,
	ARGS,
	NO_CHILDREN,
	WEIGHT,
	SAMPLE,
	ENTRY_ONLY,
	LIGHT,
};

const struct option_row record_option_rows[] = {
	{ .help = "What to record" },
	{ "pid", 'p', "LIST",
	  "Trace these processes, their threads and their descendants. The list may be the output"
	  " of pidof or pgrep." },
	{ "all", 'a', NULL, "Trace every process." },
	{ "cgroup", CGROUP, "PATH",
	  "Record only the syscalls and faults of tasks in this cgroup or systemd unit, or below "
	  "it. Alone, it implies -a." },
	{ "events", 'e', "LIST",
	  "Record these groups, events or globs. The list may also have all, none, and default, "
	  "which is what the report needs." },
	{ "syscall", SYSCALL, "LIST", "Record only these syscalls, given by name or glob." },
	{ "device", DEVICE, "LIST",
	  "Record only the block and SCSI events of these disks or partitions. For a stack of "
	  "devices, name each layer." },
	{ "light", LIGHT, NULL,
	  "Record only waits. A call that never blocks then costs nothing, and is not seen." },
	{ "stacks", STACKS, NULL,
	  "Record the user stack of each operation that takes 1 ms or more and of each probe, and "
	  "sample shorter waits and time on a CPU. lket why does this by default, except for "
	  "probes." },
	{ "slow-stacks", SLOW_STACKS, "TIME", "Do the same for operations that take this long." },
	{ "no-stacks", NO_STACKS, NULL, "Take no stacks and no samples." },
	{ "args", ARGS, NULL,
	  "Record the first 1,024 bytes of each new program's arguments. They may hold secrets." },
	{ .help = "How to record" },
	{ "output", 'o', "FILE",
	  "Write the trace here, or with - to standard output. %p stands for the pid and %t for "
	  "the time. The default is trace.lket. An earlier file is kept as FILE.old." },
	{ "duration", DURATION, "TIME",
	  "Stop after this long, such as 10s. A command that is still running gets SIGTERM." },
	{ "buffer", BUFFER, "SIZE",
	  "Give each CPU a buffer of this size, from 64K to 256M. It is rounded up to a power of "
	  "two." },
	{ "user", USER, "[NAME]", "Run the command as that user, or as whoever ran sudo." },
	{ "quiet", 'q', NULL, "Print no progress and no summary." },
	HELP_OPTION,
	{ .help = "Leaving it running" },
	{ "flight", FLIGHT, "SIZE",
	  "Keep the latest events in this much memory, and write a dump on SIGUSR1. Dumps are "
	  "numbered, as in trace.0001.lket." },
	{ "trigger-slower", TRIGGER, "TIME",
	  "Also write a dump when an I/O operation or a span takes this long, and when an I/O "
	  "operation hangs." },
	{ "dump-interval", DUMP_INTERVAL, "TIME",
	  "Let no slow operation cause a dump this soon after another. The default is 10s." },
	{ "max-dumps", MAX_DUMPS, "N",
	  "Write at most this many dumps. The default is 20, or no limit with --keep." },
	{ "rotate", ROTATE, "SIZE", "Begin a new numbered file at this size, or on SIGUSR1." },
	{ "keep", KEEP, "N", "Remove all but the latest N numbered files." },
	{ "compress", COMPRESS, NULL, "Compress the trace with zstd." },
	{ .help = "Probes" },
	{ "usdt", USDT, "FILE:PROVIDER:NAME",
	  "Record these markers. The names of any probe may be globs. A list such as "
	  "(query:string, rows:int) at the end names and types the arguments." },
	{ "uprobe", UPROBE, "FILE:SYMBOL",
	  "Record this function's entry and return. It takes the same list, and after that ->TYPE"
	  " for its result." },
	{ "tracepoint", TRACEPOINT, "SYSTEM:NAME",
	  "Record this kernel tracepoint, with its fields." },
	{ "no-children", NO_CHILDREN, NULL,
	  "Put breakpoints only into the command, or the processes of -p." },
	{ .help = "For the probe before them, or for all probes if they come first" },
	{ "weight", WEIGHT, "ARG", "Take this argument, or a product A*B, as a number of bytes." },
	{ "sample", SAMPLE, "SIZE",
	  "Record one event for every SIZE bytes. The weights of malloc and of the JVM are "
	  "known." },
	{ "entry-only", ENTRY_ONLY, NULL, "Do not probe the function's return." },
	{ 0 },
};

struct parser {
	struct record_options *options;
	string_list events;
	struct probe_options for_all_probes;
	bool needs_probe;
	const struct more_options *more;
	bool refuses_stacks;
	int count;
	char **arguments;
};

static bool add_pids(struct record_options *options, const char *text, struct error *error)
{
	string_list items = { 0 };
	uint64_t pid = 0;

	string_list_split_numbers(&items, text);
	bool valid = items.count || fail(error, "-p is empty");

	vector_for_each(item, &items) {
		valid = valid && parse_number("-p", *item, LKET_MAX_TIDS, &pid, error);
		vector_push(&options->pids, (uint32_t)pid);
	}
	string_list_free(&items);
	return valid;
}

static bool parse_buffer(struct record_options *options, const char *text, struct error *error)
{
	uint64_t wanted;

	if (!parse_size("--buffer", text, &wanted, error))
		return false;
	if (wanted < RING_SMALLEST || wanted > RING_LARGEST)
		return fail(error, "--buffer: %s is not between 64K and 256M", text);
	for (options->buffer_size = RING_SMALLEST; options->buffer_size < wanted;)
		options->buffer_size *= 2;
	return true;
}

/*
 * The word after --user is a name if the command comes later: after --, or because that word is no
 * program. If it is both a user and a program, and so is the next word, nobody can tell.
 */
static bool take_user_name(const struct parser *parser, struct error *error)
{
	char **words = parser->arguments + optind;
	bool is_name = false;

	if (optind + 1 >= parser->count || **words == '-')
		return true;
	for (int i = optind + 1; i < parser->count; i++)
		is_name |= !strcmp(parser->arguments[i], "--");
	AUTO_FREE char *program = find_program(words[0]);
	AUTO_FREE char *next_program = find_program(words[1]);

	if (is_name || (!program && !strchr(*words, '/')))
		parser->options->user = parser->arguments[optind++];
	else if (next_program && getpwnam(*words))
		return fail(error,
			    "--user: %s is both a user and a program; put -- before the command",
			    *words);
	return true;
}

static bool add_items(string_list *list, const char *name, const char *text, struct error *error)
{
	size_t before = list->count;

	string_list_split(list, text);
	return list->count > before || fail(error, "--%s is empty", name);
}

static bool add_probe(struct parser *parser, enum probe_kind kind, const char *text,
		      struct error *error)
{
	struct probe_request request;
	bool valid = probe_request_parse(&request, kind, text, error);

	request.options = parser->for_all_probes;
	vector_push(&parser->options->probes, request);
	return valid;
}

static bool set_probe_option(struct parser *parser, int code, const char *value,
			     struct error *error)
{
	request_list *probes = &parser->options->probes;
	struct probe_options *options =
		probes->count ? &probes->items[probes->count - 1].options : &parser->for_all_probes;

	parser->needs_probe = true;
	if (code == SAMPLE)
		return parse_size("--sample", value, &options->sample_every, error) &&
		       (options->sample_every || fail(error, "--sample is 0"));
	options->entry_only |= code == ENTRY_ONLY;
	options->weight = code == WEIGHT ? value : options->weight;
	return true;
}

static bool set_bound(struct record_options *options, int code, const char *name, const char *value,
		      struct error *error)
{
	AUTO_FREE char *option = xasprintf("--%s", name);
	uint64_t *bounds[] = { &options->flight_size, &options->trigger_ns,
			       &options->max_dumps,   &options->dump_interval_ns,
			       &options->rotate_size, &options->keep };
	uint64_t *bound = bounds[code - FLIGHT];

	if (code == FLIGHT || code == ROTATE)
		return parse_size(option, value, bound, error) &&
		       (*bound >= RING_SMALLEST ||
			fail(error, "%s: %s is less than 64K", option, value));
	if (!(code == KEEP || code == MAX_DUMPS
		      ? parse_number(option, value, UINT32_MAX, bound, error)
		      : parse_duration(option, value, bound, error)))
		return false;
	return *bound || code == DUMP_INTERVAL || fail(error, "%s is 0", option);
}

static bool apply(void *context, int code, const char *name, const char *value, struct error *error)
{
	struct parser *parser = context;
	struct record_options *options = parser->options;

	if (code == 'h' || code >= FIRST_MORE_OPTION) {
		options->answered |= code == 'h';
		return parser->more->handle(parser->more->context, code, name, value, error);
	}
	switch (code) {
	case 'e':
		return add_items(&parser->events, name, value, error);
	case SYSCALL:
		return add_items(&options->syscalls, name, value, error);
	case DEVICE:
		return add_items(&options->devices, name, value, error);
	case FLIGHT ... KEEP:
		return set_bound(options, code, name, value, error);
	case LIGHT:
		options->is_light = true;
		break;
	case COMPRESS:
		options->compresses = true;
		break;
	case USDT:
	case UPROBE:
	case TRACEPOINT:
		return add_probe(parser, (enum probe_kind)(code - USDT), value, error);
	case WEIGHT:
	case SAMPLE:
	case ENTRY_ONLY:
		return set_probe_option(parser, code, value, error);
	case NO_CHILDREN:
		options->no_children = true;
		break;
	case STACKS:
		options->with_stacks = true;
		break;
	case ARGS:
		options->with_arguments = true;
		break;
	case NO_STACKS:
		parser->refuses_stacks = true;
		return true;
	case SLOW_STACKS:
		options->with_stacks = options->needs_every_stack = true;
		return parse_duration("--slow-stacks", value, &options->stacks_from_ns, error) &&
		       (options->stacks_from_ns || fail(error, "--slow-stacks is 0"));
	case 'p':
		return add_pids(options, value, error);
	case BUFFER:
		return parse_buffer(options, value, error);
	case DURATION:
		return parse_duration("--duration", value, &options->duration_ns, error) &&
		       (options->duration_ns || fail(error, "--duration is 0"));
	case 'o':
		options->output = value;
		break;
	case 'a':
		options->all_processes = true;
		break;
	case USER:
		options->drops_privilege = true;
		options->user = value;
		return value || take_user_name(parser, error);
	case CGROUP:
		options->cgroup = value;
		break;
	default:
		options->quiet = true;
	}
	return true;
}

static bool check_scope(struct record_options *options, struct error *error)
{
	if (options->pids.count && (options->command || options->all_processes))
		return fail(error, "-p cannot be combined with -a or a command");
	if (options->no_children &&
	    (options->all_processes || (!options->command && !options->pids.count)))
		return fail(error, "--no-children needs a command or -p, without -a");
	if (options->drops_privilege && !options->command)
		return fail(error, "--user needs a command to run");
	if (options->command || options->pids.count || options->all_processes)
		return true;
	options->all_processes = true;
	return options->cgroup || fail(error, "say what to trace: -- COMMAND, -p PID or -a");
}

static bool can_be_numbered(const char *path)
{
	struct stat status;

	return *basename(path) && (stat(path, &status) || S_ISREG(status.st_mode));
}

static bool check_bounds(struct record_options *options, struct error *error)
{
	bool has_series = options->flight_size || options->rotate_size;

	if (options->flight_size && options->rotate_size)
		return fail(error,
			    "--flight and --rotate do not go together; --keep bounds the dumps");
	if (!options->flight_size && (options->trigger_ns || options->max_dumps ||
				      options->dump_interval_ns != DEFAULT_DUMP_INTERVAL))
		return fail(error,
			    "--trigger-slower, --max-dumps and --dump-interval need --flight");
	if (options->keep && !has_series)
		return fail(error, "--keep needs --rotate or --flight");
	if (has_series && !strcmp(options->output, "-"))
		return fail(error, "--flight and --rotate write files, not standard output");
	if (has_series && !can_be_numbered(options->output))
		return fail(error,
			    "--flight and --rotate write numbered files, so -o needs the name of "
			    "a file, such as folder/trace.lket; \"%s\" is none",
			    options->output);
	if (options->flight_size > (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / 2)
		return fail(error, "--flight asks for more than half of this machine's memory");
	if (!options->max_dumps)
		options->max_dumps = options->keep ? UINT64_MAX : DEFAULT_MAX_DUMPS;
	return true;
}

static bool check_stacks(const struct parser *parser, struct error *error)
{
	struct record_options *options = parser->options;
	bool has_operations = events_show_operations(&options->selection);

	if (parser->refuses_stacks)
		return !options->with_stacks ||
		       fail(error, "--no-stacks does not go with --stacks or --slow-stacks");

	if (!has_operations && options->with_stacks &&
	    (options->stacks_from_ns || !options->probes.count))
		return fail(error, "--stacks needs a probe, or operations: add syscall to -e");
	if (has_operations && (options->with_stacks || parser->more->takes_stacks) &&
	    !options->stacks_from_ns)
		options->stacks_from_ns = DEFAULT_STACKS_FROM_NS;
	return true;
}

bool record_options_parse(struct record_options *options, int count, char **arguments,
			  const struct more_options *more, struct error *error)
{
	struct parser parser = {
		.options = options, .more = more, .count = count, .arguments = arguments
	};
	VECTOR(struct option_row) known = { 0 };

	for (const struct option_row *row = more->rows; row && row->help; row++)
		vector_push(&known, *row);
	for (size_t i = 0; i < ARRAY_SIZE(record_option_rows); i++)
		vector_push(&known, record_option_rows[i]);
	*options = (struct record_options){ .output = "trace.lket",
					    .dump_interval_ns = DEFAULT_DUMP_INTERVAL };
	bool valid = arguments_parse(count, arguments, known.items, true, apply, &parser, error);

	options->command = optind < count ? arguments + optind : NULL;
	if (valid && !options->answered)
		valid = events_select(&options->selection, &parser.events, options->is_light,
				      options->trigger_ns, error) &&
			check_scope(options, error) && check_bounds(options, error) &&
			check_stacks(&parser, error);
	if (valid && !options->answered && parser.needs_probe && !options->probes.count)
		valid = fail(error, "--weight, --sample and --entry-only need --usdt, "
				    "--uprobe or --tracepoint");
	string_list_free(&parser.events);
	free(known.items);
	return valid;
}

void record_options_free(struct record_options *options)
{
	selection_free(&options->selection);
	string_list_free(&options->syscalls);
	string_list_free(&options->devices);
	free(options->pids.items);
	vector_for_each(request, &options->probes)
		probe_request_free(request);
	free(options->probes.items);
}
