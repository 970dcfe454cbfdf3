/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as one HTML file: the summary as JSON, and a script that draws it. */
#include "output/asset.h"
#include "output/html_rows.h"
#include "output/report_output.h"
#include "reader/present.h"
#include "report/change_words.h"
#include "report/path_words.h"

#define ROWS_SHOWN 50
#define CULPRITS_SHOWN 5

EMBED(report_style, "page.css");
EMBED(report_elements, "elements.js");
EMBED(report_charts, "charts.js");
EMBED(report_rows, "rows.js");
EMBED(report_graphs, "graphs.js");
EMBED(report_sections, "sections.js");
EMBED(report_page, "page.js");

static void begin_trace(struct output *output)
{
	((struct report_output *)output)->summary =
		summary_create(output->trace, true, output->baseline, &output->results);
}

static void put_series(struct json *json, const char *key, const uint64_t *series, size_t count)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		json_count(json, NULL, series[i]);
	json_close(json, ']');
}

/* It leaves the object open. */
static void open_distribution(struct json *json, const char *key, const struct distribution *times)
{
	uint64_t percentiles[ARRAY_SIZE(report_permilles)], octaves[OCTAVES];

	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		percentiles[i] = distribution_percentile(times, report_permilles[i]);
	for (int octave = 0; octave < OCTAVES; octave++)
		octaves[octave] = distribution_in_octave(times, octave);
	json_open(json, key, '{');
	put_series(json, "percentiles", percentiles, ARRAY_SIZE(percentiles));
	put_series(json, "octaves", octaves, (size_t)octave_of(times->most) + 1);
	json_count(json, "count", times->count);
	json_count(json, "total", times->total);
}

/* Returns how many to write. The page says how many there are in all. */
static size_t open_rows(struct json *json, const char *key, size_t count)
{
	json_open(json, key, '{');
	json_count(json, "all", count);
	json_open(json, "rows", '[');
	return MIN(count, ROWS_SHOWN);
}

static void close_rows(struct json *json)
{
	json_close(json, ']');
	json_close(json, '}');
}

static void put_tables(struct json *json, const struct summary *summary)
{
	json_open(json, "tables", '{');
	for (enum dimension dimension = 0; dimension < DIMENSIONS; dimension++) {
		if (!summary_shows(summary, dimension))
			continue;
		group_list rows = summary_rows(summary, dimension);
		size_t shown = open_rows(json, dimension_titles[dimension], rows.count);

		for (size_t i = 0; i < shown; i++) {
			open_distribution(json, NULL, rows.items[i]->times);
			json_put(json, "name", text_as_value(rows.items[i]->name));
			json_close(json, '}');
		}
		json_close(json, ']');
		json_put(json, "note",
			 text_as_value(summary->by[dimension].pool
					       ? summary->by[dimension].pool->name
					       : NULL));
		json_close(json, '}');
		free(rows.items);
	}
	json_close(json, '}');
}

static void put_part(struct json *json, const struct part *part, int depth, struct value blame)
{
	json_open(json, NULL, '{');
	json_put(json, "blame", blame);
	json_count(json, "depth", (uint64_t)depth);
	json_count(json, "cause", part->cause);
	json_count(json, "ns", part->ns);
	json_close(json, '}');
}

/* Each cause, then its culprits, each followed by the ends of its chains. */
static void put_breakdown(struct json *json, const struct part *whole)
{
	json_open(json, "breakdown", '[');
	vector_for_each(cause, &whole->parts) {
		put_part(json, cause, 0, NULL_VALUE);
		for (size_t i = 0; i < MIN(cause->parts.count, CULPRITS_SHOWN); i++) {
			const struct part *culprit = &cause->parts.items[i],
					  *main_root = part_main_root(culprit);
			struct words words;

			if (i && culprit->ns < whole->ns / 100)
				break;
			put_part(json, culprit, 1, part_words(&words, culprit));
			vector_for_each(root, &culprit->parts) {
				words.size = 0;
				if (root == main_root || root->ns >= whole->ns / 100)
					put_part(
						json, root, 2,
						words_add_root(&words, root->blame, root->wording));
			}
		}
	}
	json_close(json, ']');
}

static void put_path(struct json *json, const char *title, const struct critical_path *path)
{
	json_open(json, "criticalPath", '{');
	json_put(json, "title", string_value(title));
	json_count(json, "ns", path->subject.ns);
	json_open(json, "lines", '[');
	vector_for_each(it, &path->shown) {
		const struct branch *branch = *it;
		struct words words;

		if (branch_indent(branch) < 0)
			continue;
		json_open(json, NULL, '{');
		json_put(json, "text", branch_words(&words, branch));
		json_open(json, "code", '[');
		for (size_t i = 0; branch_code_words(&words, branch, i).kind; i++)
			json_put(json, NULL, string_value(words.bytes));
		json_close(json, ']');
		json_count(json, "indent", (uint64_t)branch_indent(branch));
		json_count(json, "ns", branch->ns);
		json_put(json, "cause",
			 number_if(branch->kind == BRANCH_CAUSE,
				   blame_cause(branch->node->step.blame)));
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void put_services(struct json *json, const service_list *services)
{
	size_t shown = open_rows(json, "services", services->count);

	for (const struct listed_service *it = services->items; shown--; it++) {
		struct words words;

		open_distribution(json, NULL, &it->service->times);
		json_put(json, "name", service_name(&words, it->service));
		json_put(json, "brief", service_in_brief(&words, it));
		json_put(json, "untimed",
			 service_untimed(&words, it->service->counts, &it->service->polls));
		if (it->all->subject.ns)
			put_path(json, service_path_title(&words, it).text, service_path(it));
		json_close(json, '}');
	}
	close_rows(json);
}

static void put_change(struct json *json, const struct change *change)
{
	const difference_list *lists[] = { &change->slower, &change->faster };

	json_open(json, "change", '{');
	put_breakdown(json, &change->parts);
	json_open(json, "differences", '[');
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		vector_for_each(difference, lists[i]) {
			struct words name;

			json_open(json, NULL, '{');
			json_put(json, "name", difference_name(&name, difference));
			json_flag(json, "isPerSecond", difference->is_per_second);
			json_real(json, "before", difference->before_ns);
			json_real(json, "now", difference->now_ns);
			json_real(json, "growth", difference->growth);
			put_breakdown(json, &difference->parts);
			json_close(json, '}');
		}
	}
	json_close(json, ']');
	json_close(json, '}');
}

/* Errors have counts, and processes have times. */
static void put_groups(struct json *json, const char *key, const struct groups *groups)
{
	group_list rows = groups_sorted(groups);
	size_t shown = open_rows(json, key, rows.count);

	for (size_t i = 0; i < shown; i++) {
		json_open(json, NULL, '{');
		json_put(json, "name", text_as_value(rows.items[i]->name));
		json_count(json, "count", rows.items[i]->count);
		put_series(json, "times", rows.items[i]->activities, ACTIVITY_COUNT);
		json_close(json, '}');
	}
	close_rows(json);
	free(rows.items);
}

static void put_device_users(struct json *json, const struct summary *summary)
{
	device_user_list rows = device_users_sorted(&summary->device_users);
	size_t shown = open_rows(json, "deviceUsers", rows.count);
	struct scratch scratch;

	for (size_t i = 0; i < shown; i++) {
		const struct device_user *row = rows.items[i];
		AUTO_FREE char *strip =
			device_user_strip(&summary->device_users, summary->trace, row);

		json_open(json, NULL, '{');
		json_put(json, "device", present_alias(summary->trace, row->device, &scratch));
		json_put(json, "name", identity_comm(&row->process));
		json_put(json, "strip", string_value(strip));
		json_count(json, "requests", row->requests);
		json_count(json, "bytes", row->bytes);
		json_count(json, "ns", row->ns);
		json_close(json, '}');
	}
	close_rows(json);
	free(rows.items);
}

static uint64_t since_start(const struct trace *trace, uint64_t ts)
{
	return MIN(ts, trace->latest) - MIN(MIN(ts, trace->latest), trace->started);
}

static void put_timeline(struct json *json, const struct summary *summary)
{
	struct timeline *timeline = summary->timeline;
	struct scratch scratch;

	timeline->start = summary->trace->started;
	size_t columns = timeline_column(timeline, summary->trace->latest) + 1;

	json_count(json, "columnNs", 1ull << timeline->width_bits);
	json_open(json, "heat", '[');
	for (size_t row = 0; row < HEAT_ROWS; row++)
		put_series(json, NULL, timeline->heat[row], columns);
	json_close(json, ']');
	json_open(json, "causesOverTime", '[');
	for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
		put_series(json, NULL, timeline->causes[cause], columns);
	json_close(json, ']');
	json_flag(json, "lacksDevices", timeline->lacks_devices);
	json_open(json, "devices", '[');
	vector_for_each(series, &timeline->devices) {
		json_open(json, NULL, '{');
		json_put(json, "name", present_alias(summary->trace, series->device, &scratch));
		put_series(json, "busy", series->busy, columns);
		put_series(json, "bytes", series->bytes, columns);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "losses", '[');
	vector_for_each(loss, &summary->losses)
		put_series(json, NULL,
			   (uint64_t[]){ since_start(summary->trace, loss->since),
					 since_start(summary->trace, loss->until) },
			   2);
	json_close(json, ']');
}

static void put_words(struct json *json, const struct summary *summary)
{
	string_list findings = { 0 }, caveats = { 0 };

	verdict_findings(summary, &findings);
	verdict_caveats(summary, &caveats);
	json_strings(json, "findings", &findings);
	json_strings(json, "caveats", &caveats);
	json_put(json, "noErrors", string_value(verdict_no_errors(summary)));
	json_open(json, "causes", '[');
	for (const struct cause_row *cause = causes; cause < causes + CAUSE_COUNT; cause++) {
		json_open(json, NULL, '{');
		json_put(json, "name", string_value(cause->name));
		json_put(json, "colour", string_value(cause->colour));
		json_put(json, "activity", string_value(cause->activity));
		json_put(json, "meaning", string_value(cause->meaning));
		json_close(json, '}');
	}
	json_close(json, ']');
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
		      "<script>\n%s%s%s%s%s%s</script>\n",
		      report_style, report_elements, report_charts, report_rows, report_graphs,
		      report_sections, report_page);
}

static void put_report(struct json *json, const struct summary *summary)
{
	const struct trace *trace = summary->trace;

	json_put(json, "host", string_value(trace->host));
	json_put(json, "kernel", string_value(trace->kernel));
	json_put(json, "startedMs",
		 number_if(trace->has_realtime,
			   (trace->started + (uint64_t)trace->realtime_offset) / 1000000));
	json_count(json, "ns", since_start(trace, trace->latest));
	json_count(json, "events", trace->events);
	json_count(json, "stuckCount", MAX(summary->stuck.count, summary->stuck_for_long));
	put_words(json, summary);
	open_distribution(json, "operations", &summary->operations);
	json_close(json, '}');
	open_distribution(json, "requests", &summary->requests);
	json_close(json, '}');
	put_tables(json, summary);
	put_breakdown(json, &summary->parts);
	if (summary_leading_path(summary))
		put_path(json, summary_path_title(&(struct words){ 0 }, summary),
			 summary_leading_path(summary));
	put_services(json, &summary->services);
	if (summary->change)
		put_change(json, summary->change);
	put_groups(json, "errors", &summary->errors);
	put_groups(json, "processes", &summary->processes);
	put_series(json, "threadTime", summary->thread_time, ACTIVITY_COUNT);
	put_device_users(json, summary);
	put_timeline(json, summary);
	html_put_rows(json, summary);
}

static void end_trace(struct output *output)
{
	struct report_output *report = (struct report_output *)output;
	struct json json = { &report->writer, .is_in_html = true };

	if (!report->traces++)
		put_head(json.writer);
	writer_printf(json.writer, "<script>\nshowReport(");
	json_open(&json, NULL, '{');
	put_report(&json, report_summary(report));
	writer_printf(json.writer, "});\n</script>\n");
	summary_destroy(report->summary);
}

const struct output_format html_format = {
	.name = "html",
	.extensions = " .html .htm ",
	.summary = "the report as a page to explore, in one file",
	.create = report_create,
	.close = writer_close,
	.destroy = writer_destroy,
	.begin_trace = begin_trace,
	.event = report_event,
	.end_trace = end_trace,
};
