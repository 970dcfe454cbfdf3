/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a trace is: its header, its event types with their counts, and what it lacks. */
#include <inttypes.h>
#include <time.h>

#include "output/writer.h"
#include "reader/present.h"
#include "report/unseen.h"

#define LOSSES_LISTED 20

struct info {
	struct writer writer;
	bool follows_another;
	uint64_t events, counts[MAX_EVENT_TYPES];
	uint64_t loss_count;
	struct loss losses[LOSSES_LISTED];
};

static struct output *create(const struct output_options *options)
{
	return writer_create(sizeof(struct info), options);
}

static void count_event(struct output *output, const struct event *event, const struct notes *notes)
{
	struct info *info = (struct info *)output;

	if (!event->loss) {
		info->events++;
		info->counts[event->type->index]++;
	} else if (info->loss_count++ < LOSSES_LISTED) {
		info->losses[info->loss_count - 1] = *event->loss;
	}
}

static void write_named(struct writer *writer, const char *label, const char *name)
{
	writer_printf(writer, "%-10s", label);
	writer_name(writer, string_value(name), 0);
	writer_printf(writer, "\n");
}

static void write_header(struct writer *writer, const struct trace *trace)
{
	time_t started = (int64_t)(trace->started + (uint64_t)trace->realtime_offset) / 1000000000;
	struct tm broken;
	char date[64];

	write_named(writer, "recorder", trace->recorder);
	if (trace->has_realtime && gmtime_r(&started, &broken) &&
	    strftime(date, sizeof(date), "%F %T UTC", &broken))
		writer_printf(writer, "started   %s (ts %" PRIu64 ")\n", date, trace->started);
	if (trace->is_original)
		return;
	write_named(writer, "host", trace->host);
	write_named(writer, "kernel", trace->kernel);
	write_named(writer, "machine", trace->machine);
	writer_printf(writer, "cpus      %" PRIu32 "\n", trace->cpus);
	if (trace_is_light(trace))
		writer_printf(writer, "mode      light: only the calls that waited\n");
	if (trace->trigger.since)
		writer_printf(writer,
			      "trigger   a slow operation of thread %" PRIu32 ", from %.6f s%s\n",
			      trace->trigger.tid, trace_seconds(trace, trace->trigger.since),
			      trace->trigger.until ? "" : ", unfinished");
	else if (trace->trigger.is_known)
		writer_printf(writer, "trigger   SIGUSR1\n");
	if (trace->target)
		writer_printf(writer, "scope     process %" PRIu32 " and its descendants\n",
			      trace->target);
	else
		writer_printf(writer, "scope     all processes\n");
}

static void write_totals(struct info *info, const struct trace *trace)
{
	const struct merge_totals *totals = trace_totals(trace);
	struct writer *writer = &info->writer;
	struct words words;

	writer_printf(writer, "duration  %.6f s\n", trace_seconds(trace, trace->latest));
	if (!trace->is_original)
		writer_printf(writer, "size      %" PRIu64 " bytes in %" PRIu64 " packets\n",
			      totals->bytes, totals->packets);
	writer_printf(writer, "events    %" PRIu64 "\n", info->events);
	if (trace->repeated_events)
		writer_printf(writer, "repeated  %" PRIu64 " more, which an earlier trace has\n",
			      trace->repeated_events);
	writer_printf(writer, "lost      %" PRIu64 " dropped, %" PRIu64 " skipped\n",
		      trace->dropped, trace->skipped);
	if (*trace->choices.left_out)
		write_named(writer, "filtered  ", trace->choices.left_out);
	if (trace->choices.has_stopped)
		writer_printf(writer, "filtered  recording was stopped for some of the time\n");
	if (stop_sentence(&words, trace).kind)
		write_named(writer, "ended", words.bytes);
	if (trace->stop.reason == LKET_STOP_REASON_ERROR)
		writer_printf(writer, "state     failed: the script stopped on an error\n");
	else if (trace_is_whole(trace))
		writer_printf(writer, "state     complete\n");
	else if (trace->is_original)
		writer_printf(writer, "state     damaged\n");
	else
		writer_printf(writer,
			      "state     %s: %" PRIu64 " bytes unreadable, %" PRIu64
			      " packets missing\n",
			      totals->ended ? "damaged" : "cut", totals->damaged_bytes,
			      trace->missing_packets);
}

static void write_type(struct info *info, const struct event_type *type)
{
	struct writer *writer = &info->writer;

	writer_printf(writer, "%12" PRIu64 "  %3d.%-3d ", info->counts[type->index],
		      LKET_ID_GROUP(type->id), LKET_ID_HOOK(type->id));
	writer_name(writer, string_value(type->name), 34);
	vector_for_each(field, &type->fields) {
		if (!field_is_shown(field))
			continue;
		writer_printf(writer, field < type->fields.items + type->own_fields ? " " : " +");
		writer_name(writer, string_value(field->name), 0);
		if (field->type != FIELD_SAME) {
			writer_printf(writer, ":");
			writer_name(writer, string_value(field->type_name), 0);
		}
	}
	writer_printf(writer, "\n");
}

static void write_loss(struct writer *writer, const struct trace *trace, const struct loss *loss)
{
	struct scratch scratch;

	writer_printf(writer, "  ");
	writer_name(writer, present_loss_reason(trace, loss->reason, &scratch), 12);
	if (loss->count.kind)
		writer_printf(writer, "%" PRIu64 " event%s ", loss->count.number,
			      PLURAL(loss->count.number));
	if (loss->cpu != LKET_NO_CPU)
		writer_printf(writer, "on CPU %" PRIu32 " ", loss->cpu);
	writer_printf(writer, "from %.6f s", trace_seconds(trace, loss->since));
	if (loss->until != UINT64_MAX)
		writer_printf(writer, " to %.6f s", trace_seconds(trace, loss->until));
	writer_printf(writer, "\n");
}

static void end_trace(struct output *output)
{
	struct info *info = (struct info *)output;
	struct writer *writer = &info->writer;
	const struct trace *trace = output->trace;

	writer_printf(writer, "%strace     %" PRIu64 "\nformat    %d.%d\n",
		      info->follows_another ? "\n" : "", trace->id,
		      trace->is_original ? 1 : LKET_MAJOR,
		      trace->is_original ? 1 : trace_totals(trace)->minor);
	if (trace->has_header)
		write_header(writer, trace);
	write_totals(info, trace);
	writer_printf(writer, "\n%12s  %-7s %-34s %s\n", "COUNT", " ID", "EVENT", "FIELDS");
	vector_for_each(type, &trace->types)
		if (!type_is_control(*type) || info->counts[(*type)->index])
			write_type(info, *type);
	vector_for_each(missing, &trace->missing) {
		writer_printf(writer, "%12s  %7s ", "unavailable", "");
		writer_name(writer, string_value(missing->name), 35);
		write_named(writer, "", missing->reason);
	}
	if (info->loss_count)
		writer_printf(writer, "\nlosses\n");
	for (uint64_t i = 0; i < MIN(info->loss_count, LOSSES_LISTED); i++)
		write_loss(writer, trace, &info->losses[i]);
	if (info->loss_count > LOSSES_LISTED)
		writer_printf(writer, "  and %" PRIu64 " more\n", info->loss_count - LOSSES_LISTED);
	info->follows_another = true;
	info->events = info->loss_count = 0;
	memset(info->counts, 0, sizeof(info->counts));
}

const struct output_format info_format = {
	.name = "info",
	.extensions = "",
	.summary = "header, event descriptions, counts and losses",
	.shows_only_events = true,
	.create = create,
	.close = writer_close,
	.destroy = writer_destroy,
	.event = count_event,
	.end_trace = end_trace,
};
