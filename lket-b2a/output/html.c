/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as one HTML file: the summary as JSON, and a script that draws it. */
#include <inttypes.h>

#include "output/asset.h"
#include "output/json.h"
#include "output/report_output.h"
#include "reader/present.h"

#define ROWS_SHOWN 50
#define CULPRITS_SHOWN 5

EMBED(report_style, "page.css");
EMBED(report_charts, "charts.js");
EMBED(report_page, "page.js");

static void begin_trace(struct output *output)
{
	((struct report_output *)output)->summary =
		summary_create(output->trace, true, &output->results);
}

/* Writes `before`, then the value. A < is escaped too, so that no name can end the script. */
static void put(struct writer *writer, const char *before, struct value value)
{
	AUTO_FREE char *json = xcalloc(1, ESCAPED_SIZE(value.size + 32));

	*put_json(json, value) = '\0';
	writer_printf(writer, "%s", before);
	for (const char *at = json; *at; at += *at == '<') {
		int size = (int)strcspn(at, "<");

		writer_printf(writer, "%.*s%s", size, at, at[size] ? "\\u003c" : "");
		at += size;
	}
}

static void put_count(struct writer *writer, const char *before, uint64_t number)
{
	writer_printf(writer, "%s%" PRIu64, before, number);
}

/* JavaScript allows a comma after a list's last item, which saves keeping track of the first. */
static void put_series(struct writer *writer, const char *before, const uint64_t *series,
		       size_t count)
{
	writer_printf(writer, "%s[", before);
	for (size_t i = 0; i < count; i++)
		writer_printf(writer, "%" PRIu64 ",", series[i]);
	writer_printf(writer, "],");
}

static void put_sentences(struct writer *writer, const char *key, const struct summary *summary,
			  void (*compose)(const struct summary *, string_list *))
{
	string_list sentences = { 0 };

	compose(summary, &sentences);
	writer_printf(writer, "%s:[", key);
	vector_for_each(sentence, &sentences)
		put(writer, sentence == sentences.items ? "" : ",", string_value(*sentence));
	writer_printf(writer, "],\n");
	string_list_free(&sentences);
}

static void put_distribution(struct writer *writer, const struct distribution *times)
{
	uint64_t percentiles[ARRAY_SIZE(report_permilles)], octaves[OCTAVES];

	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		percentiles[i] = distribution_percentile(times, report_permilles[i]);
	for (int octave = 0; octave < OCTAVES; octave++)
		octaves[octave] = distribution_in_octave(times, octave);
	put_series(writer, "percentiles:", percentiles, ARRAY_SIZE(percentiles));
	put_series(writer, "octaves:", octaves, (size_t)octave_of(times->most) + 1);
	put_count(writer, "count:", times->count);
	put_count(writer, ",total:", times->total);
}

static void put_tables(struct writer *writer, const struct summary *summary)
{
	writer_printf(writer, "tables:[");
	for (enum dimension dimension = 0; dimension < DIMENSIONS; dimension++) {
		if (!summary_shows(summary, dimension))
			continue;
		group_list rows = summary_rows(summary, dimension);

		put(writer, "{title:", string_value(dimension_titles[dimension]));
		put_count(writer, ",more:", rows.count - MIN(rows.count, ROWS_SHOWN));
		put(writer, ",note:",
		    text_as_value(summary->by[dimension].pool ? summary->by[dimension].pool->name
							      : NULL));
		writer_printf(writer, ",rows:[");
		for (size_t i = 0; i < MIN(rows.count, ROWS_SHOWN); i++) {
			put(writer, "{name:", text_as_value(rows.items[i]->name));
			writer_printf(writer, ",");
			put_distribution(writer, rows.items[i]->times);
			writer_printf(writer, "},\n");
		}
		writer_printf(writer, "]},");
		free(rows.items);
	}
	writer_printf(writer, "],\n");
}

static void put_part(struct writer *writer, const struct part *part, int depth, struct value blame,
		     uint64_t whole)
{
	struct words percent = { 0 };

	put(writer, "{blame:", blame);
	put(writer, ",percent:", words_add_percent(&percent, part->ns, whole));
	writer_printf(writer, ",depth:%d,cause:%d,ns:%" PRIu64 "},\n", depth, part->cause,
		      part->ns);
}

/* Each cause, then its culprits, each followed by the ends of its chains. */
static void put_breakdown(struct writer *writer, const struct part *whole)
{
	writer_printf(writer, "breakdown:[");
	vector_for_each(cause, &whole->parts) {
		put_part(writer, cause, 0, NULL_VALUE, whole->ns);
		for (size_t i = 0; i < MIN(cause->parts.count, CULPRITS_SHOWN); i++) {
			const struct part *culprit = &cause->parts.items[i],
					  *main_root = part_main_root(culprit);
			struct words words;

			if (i && culprit->ns < whole->ns / 100)
				break;
			put_part(writer, culprit, 1, part_words(&words, culprit), whole->ns);
			vector_for_each(root, &culprit->parts) {
				words.size = 0;
				if (root == main_root || root->ns >= whole->ns / 100)
					put_part(writer, root, 2,
						 words_add_root(&words, root->blame, root->wording),
						 whole->ns);
			}
		}
	}
	writer_printf(writer, "],\n");
}

static void put_errors_and_processes(struct writer *writer, const struct summary *summary)
{
	group_list errors = groups_sorted(&summary->errors),
		   processes = groups_sorted(&summary->processes);

	put(writer, "noErrors:", string_value(verdict_no_errors(summary)));
	writer_printf(writer, ",errors:[");
	for (size_t i = 0; i < MIN(errors.count, ROWS_SHOWN); i++) {
		put(writer, "{name:", text_as_value(errors.items[i]->name));
		writer_printf(writer, ",count:%" PRIu64 "},\n", errors.items[i]->count);
	}
	writer_printf(writer, "],processes:[");
	for (size_t i = 0; i < MIN(processes.count, ROWS_SHOWN); i++) {
		put(writer, "{name:", text_as_value(processes.items[i]->name));
		put_series(writer, ",times:", processes.items[i]->activities, ACTIVITY_COUNT);
		writer_printf(writer, "},\n");
	}
	put_series(writer, "],threadTime:", summary->thread_time, ACTIVITY_COUNT);
	free(errors.items);
	free(processes.items);
}

static void put_device_users(struct writer *writer, const struct summary *summary)
{
	device_user_list rows = device_users_sorted(&summary->device_users);
	struct scratch scratch;

	writer_printf(writer, "deviceUsers:[");
	for (size_t i = 0; i < MIN(rows.count, ROWS_SHOWN); i++) {
		const struct device_user *row = rows.items[i];
		AUTO_FREE char *strip =
			device_user_strip(&summary->device_users, summary->trace, row);

		put(writer, "{device:", present_alias(summary->trace, row->device, &scratch));
		put(writer, ",name:", identity_comm(&row->process));
		put(writer, ",strip:", string_value(strip));
		put_count(writer, ",requests:", row->requests);
		put_count(writer, ",bytes:", row->bytes);
		writer_printf(writer, ",ns:%" PRIu64 "},\n", row->ns);
	}
	writer_printf(writer, "],\n");
	free(rows.items);
}

static void put_shares(struct writer *writer, const char *key, const struct share *shares,
		       size_t count)
{
	struct words words;

	writer_printf(writer, ",%s:[", key);
	for (const struct share *share = shares; share < shares + count; share++) {
		put(writer, "{blame:",
		    blame_sentence(&words, share->blame, (struct wording){ share->requests }));
		writer_printf(writer, ",cause:%d,ns:%" PRIu64 "},", blame_cause(share->blame),
			      share->ns);
	}
	writer_printf(writer, "]");
}

static uint64_t since_start(const struct trace *trace, uint64_t ts)
{
	return MIN(ts, trace->latest) - MIN(MIN(ts, trace->latest), trace->started);
}

static void put_slowest(struct writer *writer, const char *key, const longest_list *slowest)
{
	writer_printf(writer, "%s:[", key);
	vector_for_each(kept, slowest) {
		const struct operation *operation = &(*kept)->operation;
		struct words words = { 0 };

		put(writer, "{name:", string_value(operation->name));
		put(writer, ",thread:", words_add_thread(&words, &operation->task));
		put(writer, ",marks:", operation_marks(&words, operation));
		put(writer, ",stack:", text_as_value(operation->kernel_stack));
		put(writer, ",stuckOn:",
		    operation->stuck_on ? blame_activity_words(&words, operation->stuck_on)
					: NULL_VALUE);
		put(writer, ",path:", text_as_value(operation->path));
		put(writer, ",longestWait:", span_longest_wait(&words, operation));
		put(writer, ",result:", operation->result);
		put_count(writer, ",start:", since_start(writer->output.trace, operation->start));
		put_count(writer, ",ns:", operation->end - operation->start);
		put_shares(writer, "shares", operation->shares, operation->share_count);
		put_shares(writer, "steps", operation->steps, operation->step_count);
		writer_printf(writer, "},\n");
	}
	writer_printf(writer, "],\n");
}

static void put_timeline(struct writer *writer, const struct summary *summary)
{
	struct timeline *timeline = summary->timeline;
	struct scratch scratch;

	timeline->start = summary->trace->started;
	size_t columns = timeline_column(timeline, summary->trace->latest) + 1;

	put_count(writer, "columnNs:", 1ull << timeline->width_bits);
	writer_printf(writer, ",heat:[");
	for (size_t row = 0; row < HEAT_ROWS; row++)
		put_series(writer, "", timeline->heat[row], columns);
	writer_printf(writer, "],\ncausesOverTime:[");
	for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
		put_series(writer, "", timeline->causes[cause], columns);
	writer_printf(writer, "],\ndevices:[");
	vector_for_each(series, &timeline->devices) {
		put(writer, "{name:", present_alias(summary->trace, series->device, &scratch));
		put_count(writer, ",total:", series->total_busy);
		put_series(writer, ",busy:", series->busy, columns);
		put_series(writer, "bytes:", series->bytes, columns);
		writer_printf(writer, "},\n");
	}
	writer_printf(writer, "],losses:[");
	vector_for_each(loss, &summary->losses)
		writer_printf(writer, "[%" PRIu64 ",%" PRIu64 "],",
			      since_start(summary->trace, loss->since),
			      since_start(summary->trace, loss->until));
	writer_printf(writer, "],\n");
}

static void put_head(struct writer *writer)
{
	writer_printf(writer,
		      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		      "<title>Slow I/O report</title>\n<style>\n%s</style>\n<body>\n"
		      "<noscript>This report draws itself with JavaScript.</noscript>\n"
		      "<script>\n%s%s</script>\n",
		      report_style, report_charts, report_page);
}

static void end_trace(struct output *output)
{
	struct report_output *report = (struct report_output *)output;
	struct writer *writer = &report->writer;
	const struct summary *summary = report_summary(report);
	const struct trace *trace = output->trace;

	if (!report->traces++)
		put_head(writer);
	put(writer, "<script>\nshowReport({host:", string_value(trace->host));
	put(writer, ",kernel:", string_value(trace->kernel));
	put(writer, ",startedMs:",
	    number_if(trace->has_realtime,
		      (trace->started + (uint64_t)trace->realtime_offset) / 1000000));
	put_count(writer, ",ns:", since_start(trace, trace->latest));
	put_count(writer, ",events:", trace->events);
	put_count(writer, ",lost:", trace->dropped + trace->skipped);
	writer_printf(writer, ",causes:[");
	for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
		writer_printf(writer, "{name:\"%s\",colour:\"%s\"},", causes[cause].name,
			      causes[cause].colour);
	writer_printf(writer, "],\n");
	put_sentences(writer, "findings", summary, verdict_findings);
	put_sentences(writer, "caveats", summary, verdict_caveats);
	writer_printf(writer, "operations:{");
	put_distribution(writer, &summary->operations);
	writer_printf(writer, "},requests:{");
	put_distribution(writer, &summary->requests);
	writer_printf(writer, "},\n");
	put_tables(writer, summary);
	put_breakdown(writer, &summary->parts);
	put_errors_and_processes(writer, summary);
	put_device_users(writer, summary);
	put_slowest(writer, "stuck", &summary->stuck);
	put_slowest(writer, "slowest", &summary->slowest);
	put_slowest(writer, "spans", &summary->slowest_spans);
	put_timeline(writer, summary);
	writer_printf(writer, "});\n</script>\n");
	summary_destroy(report->summary);
}

const struct output_format html_format = {
	.name = "html",
	.extensions = " .html .htm ",
	.summary = "the same report with pictures, in one file",
	.create = report_create,
	.close = writer_close,
	.destroy = writer_destroy,
	.begin_trace = begin_trace,
	.event = report_event,
	.end_trace = end_trace,
};
