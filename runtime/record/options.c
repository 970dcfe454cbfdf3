/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bpf/shared.h"
#include "common/arguments.h"
#include "common/parse.h"

/* What the slow-I/O report needs. */
#define DEFAULT_EVENTS                                                                             \
	"syscall,process,ioscheduler,tskdispatch.ctxswitch,tskdispatch.wakeup,scsi.iodispatching," \
	"scsi.iodone,scsi.timeout,scsi.refused,pagefault,block,journal,writeback,async"

enum {
	DURATION = 256,
	BUFFER,
	USER,
	SYSCALL,
	DEVICE,
	CGROUP
};

static const struct option known_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "events", required_argument, NULL, 'e' },
	{ "pid", required_argument, NULL, 'p' },
	{ "all", no_argument, NULL, 'a' },
	{ "duration", required_argument, NULL, DURATION },
	{ "buffer", required_argument, NULL, BUFFER },
	{ "user", optional_argument, NULL, USER },
	{ "syscall", required_argument, NULL, SYSCALL },
	{ "device", required_argument, NULL, DEVICE },
	{ "cgroup", required_argument, NULL, CGROUP },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static const char help[] =
	"Usage: lket record [OPTIONS] (-- COMMAND... | -p PID | -a)\n"
	"Record kernel events through BPF.\n"
	"\n"
	"  -p, --pid LIST       these processes, their threads and their descendants\n"
	"  -a, --all            every process\n"
	"  -o, --output FILE    default trace.lket; - is standard output; %p is the pid, %t the "
	"time\n"
	"  -e, --events LIST    groups, events or globs; `default` is what the latency report "
	"needs\n"
	"      --duration TIME  stop after this long, such as 10s\n"
	"      --buffer SIZE    for each CPU, from 64K to 256M\n"
	"      --user [NAME]    run the command as that user, or as whoever ran sudo\n"
	"      --syscall LIST   only these syscalls, by name or glob\n"
	"      --device LIST    only block and SCSI events of these devices\n"
	"      --cgroup PATH    only syscalls and faults of tasks in this cgroup or below it\n"
	"  -q, --quiet          no progress and no summary\n";

struct parser {
	struct record_options *options;
	string_list events;
	int count;
	char **arguments;
};

static bool add_pids(struct record_options *options, const char *text, struct error *error)
{
	string_list items = { 0 };
	uint64_t pid = 0;

	string_list_split(&items, text);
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

/* The word after --user is a name if the command comes later, after --. */
static const char *take_user_name(const struct parser *parser)
{
	for (int i = optind + 1; i < parser->count && parser->arguments[optind][0] != '-'; i++)
		if (!strcmp(parser->arguments[i], "--"))
			return parser->arguments[optind++];
	return NULL;
}

static bool add_items(string_list *list, const char *name, const char *text, struct error *error)
{
	size_t before = list->count;

	string_list_split(list, text);
	return list->count > before || fail(error, "--%s is empty", name);
}

static bool apply(void *context, int code, const char *name, const char *value, struct error *error)
{
	struct parser *parser = context;
	struct record_options *options = parser->options;

	switch (code) {
	case 'e':
		return add_items(&parser->events, name, value, error);
	case SYSCALL:
		return add_items(&options->syscalls, name, value, error);
	case DEVICE:
		return add_items(&options->devices, name, value, error);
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
		options->user = value ? value : take_user_name(parser);
		break;
	case CGROUP:
		options->cgroup = value;
		break;
	case 'q':
		options->quiet = true;
		break;
	default:
		fputs(help, stdout);
		options->answered = true;
	}
	return true;
}

static bool select_events(struct parser *parser, struct error *error)
{
	string_list patterns = { 0 };

	string_list_split(&patterns, parser->events.count ? "process.snapshot" : DEFAULT_EVENTS);
	vector_for_each(item, &parser->events)
		string_list_split(&patterns, !strcmp(*item, "default") ? DEFAULT_EVENTS
					     : !strcmp(*item, "all")   ? "*"
								       : *item);
	bool valid = catalog_select(&patterns, parser->options->selected, error);

	string_list_free(&patterns);
	return valid;
}

static bool check_scope(struct record_options *options, struct error *error)
{
	if (options->pids.count && (options->command || options->all_processes))
		return fail(error, "-p cannot be combined with -a or a command");
	if (options->drops_privilege && !options->command)
		return fail(error, "--user needs a command to run");
	if (options->command || options->pids.count || options->all_processes)
		return true;
	options->all_processes = true;
	return options->cgroup || fail(error, "say what to trace: -- COMMAND, -p PID or -a");
}

bool record_options_parse(struct record_options *options, int count, char **arguments,
			  struct error *error)
{
	struct parser parser = { .options = options, .count = count, .arguments = arguments };

	*options = (struct record_options){ .output = "trace.lket" };
	bool valid = arguments_parse(count, arguments, known_options, true, apply, &parser, error);

	options->command = optind < count ? arguments + optind : NULL;
	if (valid && !options->answered)
		valid = select_events(&parser, error) && check_scope(options, error);
	string_list_free(&parser.events);
	return valid;
}

void record_options_free(struct record_options *options)
{
	string_list_free(&options->syscalls);
	string_list_free(&options->devices);
	free(options->pids.items);
}
