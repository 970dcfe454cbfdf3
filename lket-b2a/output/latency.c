/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The slow-I/O report, for a terminal. */
#include <inttypes.h>

#include "output/report_output.h"

#define ROWS_SHOWN 10
#define PHASE_ROWS_SHOWN 36
#define SLOWEST_SHOWN 5
#define SHARES_SHOWN 8
#define BLAMES_SHOWN 2
#define BAR_WIDTH 40

static void begin_trace(struct output *output)
{
	((struct report_output *)output)->summary =
		summary_create(output->trace, false, &output->results);
}

static void write_time(struct writer *writer, uint64_t ns, int width)
{
	char time[64];

	*put_duration(time, ns) = '\0';
	writer_printf(writer, "%*s", width, time);
}

static void write_line(struct writer *writer, const char *indent, const char *text)
{
	writer_printf(writer, "%s", indent);
	writer_name(writer, string_value(text), 0);
	writer_printf(writer, "\n");
}

static void write_causes(struct writer *writer, const struct summary *summary)
{
	group_list blames = groups_sorted(&summary->blames);
	bool shown[CAUSE_COUNT] = { 0 };

	writer_printf(writer, "\nTime in %" PRIu64 " I/O operation%s, by cause\n",
		      summary->operations.count, PLURAL(summary->operations.count));
	for (;;) {
		int cause = -1, named = 0;

		for (int other = 0; other < CAUSE_COUNT; other++)
			if (!shown[other] &&
			    summary->causes[other] > (cause < 0 ? 0 : summary->causes[cause]))
				cause = other;
		if (cause < 0)
			break;
		shown[cause] = true;
		write_time(writer, summary->causes[cause], 10);
		writer_printf(writer, " %5.1f%%  %-9s",
			      100.0 * (double)summary->causes[cause] /
				      (double)summary->operations.total,
			      cause_names[cause]);
		vector_for_each(blame, &blames) {
			if (((*blame)->tag & ~BLAME_IS_AHEAD) != cause ||
			    *blame == summary->blames.pool || named == BLAMES_SHOWN ||
			    (named && (*blame)->weight < summary->causes[cause] / 10))
				continue;
			AUTO_FREE char *words = verdict_blame(*blame);

			writer_printf(writer, "%*s", named++ ? 29 : 1, "");
			write_line(writer, "", words);
		}
		if (!named)
			writer_printf(writer, "\n");
	}
	free(blames.items);
}

static void write_table(struct writer *writer, const struct summary *summary,
			enum dimension dimension)
{
	group_list rows = summary_rows(summary, dimension);
	size_t shown = MIN(rows.count, dimension == BY_PHASE ? PHASE_ROWS_SHOWN : ROWS_SHOWN);

	if (shown)
		writer_printf(writer, "\n%9s%9s%9s%9s%9s%9s%10s  %s\n", "count", "p50", "p90",
			      "p99", "p99.9", "max", "total", dimension_titles[dimension]);
	for (size_t i = 0; i < shown; i++) {
		const struct group *row = rows.items[i];

		writer_printf(writer, "%9" PRIu64, row->count);
		for (size_t j = 0; j < ARRAY_SIZE(report_permilles); j++)
			write_time(writer, distribution_percentile(row->times, report_permilles[j]),
				   9);
		write_time(writer, row->weight, 10);
		write_line(writer, "  ", row->name->bytes);
	}
	if (rows.count > shown)
		writer_printf(writer, "%66sand %zu more\n", "", rows.count - shown);
	if (summary->by[dimension].pool)
		write_line(writer, "  ", summary->by[dimension].pool->name->bytes);
	free(rows.items);
}

static void write_histogram(struct writer *writer, const char *title,
			    const struct distribution *times)
{
	static const char bar[BAR_WIDTH + 1] = "########################################";
	uint64_t most = 0;

	if (!times->count)
		return;
	for (int octave = 0; octave < OCTAVES; octave++)
		most = MAX(most, distribution_in_octave(times, octave));
	writer_printf(writer, "\n%s\n", title);
	for (int octave = octave_of(times->least); octave <= octave_of(times->most); octave++) {
		uint64_t count = distribution_in_octave(times, octave);

		write_time(writer, 1ull << octave, 10);
		writer_printf(writer, " -");
		write_time(writer, 2ull << octave, 8);
		writer_printf(writer, "%10" PRIu64 "%s%.*s\n", count, count ? "  " : "",
			      (int)((count * BAR_WIDTH + most - 1) / MAX(most, 1)), bar);
	}
}

static void write_operation(struct writer *writer, const struct trace *trace,
			    const struct operation *operation)
{
	uint64_t rest = operation->end - operation->start;
	char blame[BLAME_SIZE];

	writer_printf(writer, "\n  ");
	writer_name(writer, string_value(operation->name), 0);
	writer_printf(writer, "  ");
	writer_name(writer, identity_comm(&operation->task), 0);
	writer_printf(writer, "[%u]  ", operation->task.tid);
	if (operation->path) {
		writer_name(writer, text_as_value(operation->path), 0);
		writer_printf(writer, "  ");
	}
	write_time(writer, rest, 0);
	writer_printf(writer, "  (at %.6f s)\n", trace_seconds(trace, operation->start));
	for (size_t i = 0; i < MIN(operation->share_count, SHARES_SHOWN); i++) {
		const struct share *share = &operation->shares[i];

		write_time(writer, share->ns, 12);
		writer_printf(writer, "  %-*s", share->blame ? 10 : 0, cause_names[share->cause]);
		if (share->blame)
			writer_name(writer, share_blame(share, blame), 0);
		writer_printf(writer, "\n");
		rest -= share->ns;
	}
	if (rest) {
		write_time(writer, rest, 12);
		writer_printf(writer, "  in smaller shares\n");
	}
}

static void write_slowest(struct writer *writer, const char *title, const slowest_list *slowest)
{
	if (slowest->count)
		writer_printf(writer, "\n%s\n", title);
	for (size_t i = 0; i < MIN(slowest->count, SLOWEST_SHOWN); i++) {
		write_operation(writer, writer->output.trace, &slowest->items[i]->is);
		if (slowest->items[i]->longest_wait)
			write_line(writer,
				   "    its longest wait: ", slowest->items[i]->longest_wait);
	}
}

static void write_errors(struct writer *writer, const struct summary *summary)
{
	group_list errors = groups_sorted(&summary->errors);

	writer_printf(writer, errors.count ? "\nErrors\n" : "\nNo errors.\n");
	for (size_t i = 0; i < MIN(errors.count, 2 * ROWS_SHOWN); i++) {
		writer_printf(writer, "%9" PRIu64, errors.items[i]->count);
		write_line(writer, "  ", errors.items[i]->name->bytes);
	}
	if (errors.count > 2 * ROWS_SHOWN)
		writer_printf(writer, "%11sand %zu more kinds\n", "",
			      errors.count - 2 * ROWS_SHOWN);
	free(errors.items);
}

static void write_sentences(struct writer *writer, const struct summary *summary,
			    void (*compose)(const struct summary *, string_list *))
{
	string_list sentences = { 0 };

	compose(summary, &sentences);
	vector_for_each(sentence, &sentences)
		write_line(writer, "", *sentence);
	string_list_free(&sentences);
}

static void end_trace(struct output *output)
{
	struct report_output *report = (struct report_output *)output;
	struct writer *writer = &report->writer;
	const struct summary *summary = report_summary(report);

	if (report->traces++)
		write_line(writer, "\n==== The next trace, from ", output->trace->host);
	write_sentences(writer, summary, verdict_findings);
	if (summary->operations.count)
		write_causes(writer, summary);
	for (enum dimension dimension = 0; dimension < DIMENSIONS; dimension++)
		write_table(writer, summary, dimension);
	write_histogram(writer, "I/O operations by duration", &summary->operations);
	write_histogram(writer, "Block requests by duration", &summary->requests);
	write_slowest(writer, "The slowest spans", &summary->slowest_spans);
	write_slowest(writer, "The slowest operations", &summary->slowest);
	write_errors(writer, summary);
	if (!summary->losses.count)
		writer_printf(writer, "No events were lost.\n");
	write_sentences(writer, summary, verdict_caveats);
	summary_destroy(report->summary);
}

const struct output_format latency_format = {
	.name = "latency",
	.extensions = "",
	.summary = "why I/O was slow, for a terminal",
	.create = report_create,
	.close = writer_close,
	.destroy = writer_destroy,
	.begin_trace = begin_trace,
	.event = report_event,
	.end_trace = end_trace,
};
