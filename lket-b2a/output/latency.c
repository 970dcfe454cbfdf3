/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report, for a terminal. */
#include <inttypes.h>

#include "output/report_output.h"
#include "reader/present.h"
#include "report/change_words.h"
#include "report/headline.h"
#include "report/machine_words.h"
#include "report/path_words.h"

#define ROWS_SHOWN 10
#define PHASE_ROWS_SHOWN 36
#define SLOWEST_SHOWN 5
#define SHARES_SHOWN 8
#define STUCK_SHOWN 5
#define CULPRITS_SHOWN 3
#define ROOTS_SHOWN 3
#define CODE_INDENT 19
#define FRAMES_SHOWN 32
#define BAR_WIDTH 40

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

static void write_figures(struct writer *writer, uint64_t ns, uint64_t whole, int width)
{
	struct words percent = { 0 };

	write_time(writer, ns, width);
	writer_printf(writer, " %4s  ", words_add_percent(&percent, ns, whole).text);
}

static void write_roots(struct writer *writer, const struct part *culprit, uint64_t whole)
{
	const struct part *main_root = part_main_root(culprit);

	vector_for_each(root, &culprit->parts) {
		struct words words = { 0 };

		if (root != main_root &&
		    (root >= culprit->parts.items + ROOTS_SHOWN || root->ns < culprit->ns / 20))
			continue;
		write_figures(writer, root->ns, whole, 10);
		write_line(writer, "    ", words_add_root(&words, root->blame, root->wording).text);
	}
}

static void write_breakdown(struct writer *writer, const struct part *whole, uint64_t of)
{
	vector_for_each(cause, &whole->parts) {
		write_figures(writer, cause->ns, of, 10);
		writer_printf(writer, "%s\n", causes[cause->cause].name);
		vector_for_each(culprit, &cause->parts) {
			size_t place = (size_t)(culprit - cause->parts.items);
			struct words words;

			if (place >= CULPRITS_SHOWN || (place && culprit->ns < cause->ns / 10) ||
			    !part_words(&words, culprit).kind)
				continue;
			write_figures(writer, culprit->ns, of, 10);
			write_line(writer, "  ", words.bytes);
			write_roots(writer, culprit, of);
		}
	}
}

static void write_causes(struct writer *writer, const struct summary *summary)
{
	uint64_t io = summary->io_operations, others = summary->operations.count - io;

	writer_printf(writer, "\nTime in %" PRIu64 " I/O operation%s", io, PLURAL(io));
	if (others)
		writer_printf(writer, " and %" PRIu64 " other wait%s", others, PLURAL(others));
	writer_printf(writer, ", by cause\n");
	write_breakdown(writer, &summary->parts, summary->parts.ns);
	write_figures(writer, summary->parts.ns, summary->parts.ns, 10);
	writer_printf(writer, "in all\n");
}

static void write_path(struct writer *writer, const char *title, const struct critical_path *path)
{
	write_line(writer, "\n", title);
	vector_for_each(branch, &path->shown) {
		struct words words;

		if (branch_indent(*branch) < 0)
			continue;
		write_figures(writer, (*branch)->ns, path->subject.ns, 10);
		writer_printf(writer, "%*s", branch_indent(*branch), "");
		write_line(writer, "", branch_words(&words, *branch).text);
		for (size_t i = 0; branch_code_words(&words, *branch, i).kind; i++) {
			writer_printf(writer, "%*s", CODE_INDENT + branch_indent(*branch), "");
			write_line(writer, "", words.bytes);
		}
	}
}

static void write_services(struct writer *writer, const struct summary *summary)
{
	const service_list *services = &summary->services;
	struct words figures, words;

	if (services->count)
		writer_printf(writer, "\n%sService\n", service_columns);
	vector_for_each(listed, services) {
		write_line(writer, service_figures(&figures, &listed->service->times).text,
			   service_name(&words, listed->service).text);
		if (service_in_brief(&words, listed).kind)
			write_line(writer, "           ", words.bytes);
		if (service_untimed(&words, listed->service->counts, &listed->service->polls).kind)
			write_line(writer, "           not in those figures: ", words.bytes);
	}
	for (size_t i = 0; i < MIN(services->count, ROWS_SHOWN); i++)
		if (&services->items[i] != summary_leading_service(summary) &&
		    service_path(&services->items[i])->stands_out)
			write_path(writer, service_path_title(&words, &services->items[i]).text,
				   service_path(&services->items[i]));
}

static void write_ranking(struct writer *writer, const struct summary *summary,
			  enum grouping grouping)
{
	for (size_t i = 0; i < MIN(machine_rows_shown(summary, grouping), 2 * ROWS_SHOWN); i++) {
		const struct waiter *waiter = summary->ranked[grouping].items[i];
		struct words words;

		if (!i)
			writer_printf(writer, "\n%s\n", ranking_titles[grouping]);
		write_figures(writer, waiter->stalls.ns, waiter->clock_ns, 10);
		write_line(writer, "", machine_row_words(&words, waiter).text);
	}
}

static void write_change(struct writer *writer, const struct change *change)
{
	const difference_list *lists[] = { &change->slower, &change->faster };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		if (lists[i]->count)
			writer_printf(writer, "\n%s than the baseline\n", i ? "Faster" : "Slower");
		vector_for_each(difference, lists[i]) {
			struct words name, figures;
			AUTO_FREE char *line = xasprintf(
				"%s: %s (%" PRIu64 ", against %" PRIu64 ")",
				difference_name(&name, difference).text,
				difference_figures(&figures, difference).text,
				difference->now->times.count, difference->before->times.count);

			write_line(writer, "\n  ", line);
			write_breakdown(writer, &difference->parts, difference->parts.ns);
		}
	}
	if (change->slower.count > 1) {
		writer_printf(writer, "\nAll the growth, by cause\n");
		write_breakdown(writer, &change->parts, change->parts.ns);
	}
}

static void write_activities(struct writer *writer, const uint64_t ns[ACTIVITY_COUNT],
			     const char *name)
{
	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		if (ns[i])
			write_time(writer, ns[i], 10);
		else
			writer_printf(writer, "%10s", "-");
	write_line(writer, "  ", name);
}

static void write_processes(struct writer *writer, const struct summary *summary)
{
	group_list rows = groups_sorted(&summary->processes);

	if (rows.count) {
		writer_printf(writer, "\n");
		for (size_t i = 0; i < ACTIVITY_COUNT; i++)
			writer_printf(writer, "%10s", activity_names[i]);
		writer_printf(writer, "  All the time of the threads of\n");
	}
	for (size_t i = 0; i < MIN(rows.count, ROWS_SHOWN); i++)
		write_activities(writer, rows.items[i]->activities, rows.items[i]->name->bytes);
	if (rows.count > 1) {
		AUTO_FREE char *all = rows.count > ROWS_SHOWN ? xasprintf("these and %zu more",
									  rows.count - ROWS_SHOWN)
							      : xstrdup("all of these");

		write_activities(writer, summary->thread_time, all);
	}
	free(rows.items);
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

static void write_device_users(struct writer *writer, const struct summary *summary)
{
	device_user_list rows = device_users_sorted(&summary->device_users);

	for (size_t i = 0; i < MIN(rows.count, ROWS_SHOWN); i++) {
		const struct device_user *row = rows.items[i];
		AUTO_FREE char *strip =
			device_user_strip(&summary->device_users, summary->trace, row);
		struct scratch scratch;

		if (!i)
			writer_printf(writer, "\n%9s%9s%9s  %-*s  Device and user\n", "requests",
				      "MiB", "total", (int)strlen(strip) + 2, "when");
		writer_printf(writer, "%9" PRIu64 "%9.1f", row->requests,
			      (double)row->bytes / (1 << 20));
		write_time(writer, row->ns, 9);
		writer_printf(writer, "  |%s|  ", strip);
		writer_name(writer, present_alias(summary->trace, row->device, &scratch), 0);
		write_line(writer, " ", row->process.known ? row->process.comm : "(others)");
	}
	if (rows.count > ROWS_SHOWN)
		writer_printf(writer, "%29sand %zu more\n", "", rows.count - ROWS_SHOWN);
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

static void write_heading(struct writer *writer, const struct operation *operation)
{
	struct words words = { 0 };

	writer_printf(writer, "\n  %s", operation->kind == OPERATION_STALL ? "stall in " : "");
	writer_name(writer, string_value(operation->name), 0);
	writer_printf(writer, "  ");
	writer_name(writer, words_add_thread(&words, &operation->task), 0);
	writer_printf(writer, "  ");
	if (operation->path) {
		writer_name(writer, text_as_value(operation->path), 0);
		writer_printf(writer, "  ");
	}
	write_time(writer, operation_ns(operation), 0);
	writer_printf(writer, "  (at %.6f s",
		      trace_seconds(writer->output.trace, operation->start));
	if (operation_marks(&words, operation).kind)
		writer_printf(writer, "; %s", words.bytes);
	writer_printf(writer, ")\n");
}

static void write_share(struct writer *writer, const struct operation *operation,
			const struct share *share)
{
	struct words words;
	struct value blame =
		blame_sentence(&words, share->blame, (struct wording){ share->requests });

	write_figures(writer, share->ns, operation_ns(operation), 12);
	writer_printf(writer, "%-*s", blame.kind ? 10 : 0, causes[blame_cause(share->blame)].name);
	if (blame.kind)
		writer_name(writer, blame, 0);
	writer_printf(writer, "%s\n",
		      blame_activity(share->blame) == ACTIVITY_IDLE ? " (idle)" : "");
}

/* A cause with several blames also gets its sum, which a finding may quote. */
static void write_sums(struct writer *writer, const struct operation *operation)
{
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		uint64_t ns = 0, count = 0;

		for (size_t i = 0; i < operation->share_count; i++) {
			const struct share *share = &operation->shares[i];

			if (blame_cause(share->blame) != cause ||
			    (!operation_holds_others(operation->kind) &&
			     !share_counts(operation, share)))
				continue;
			ns += share->ns;
			count++;
		}
		if (count < 2 || ns < operation_ns(operation) / 10)
			continue;
		write_figures(writer, ns, operation_ns(operation), 12);
		writer_printf(writer, "%-9s in all\n", causes[cause].name);
	}
}

/* A wait for one task has a share for each thing that the task did. */
static void write_main_wait(struct writer *writer, const struct operation *operation)
{
	struct breakdown breakdown = breakdown_of_operation(operation);
	struct part parts = breakdown_parts(&breakdown);
	struct verdict verdict = verdict_of(&parts);
	struct words words;

	if (verdict.root && verdict.root->ns < verdict.culprit->ns &&
	    verdict.culprit->ns < verdict.cause->ns && part_words(&words, verdict.culprit).kind) {
		write_figures(writer, verdict.culprit->ns, operation_ns(operation), 12);
		writer_printf(writer, "%-9s in all for ", causes[verdict.cause->cause].name);
		write_line(writer, "", words.bytes);
	}
	part_free(&parts);
	breakdown_free(&breakdown);
}

static void write_user_stack(struct writer *writer, const struct operation *operation)
{
	const frame_list *frames = call_stack_frames(operation->user_stack);

	for (size_t i = 0; i < MIN(frames->count, FRAMES_SHOWN); i++) {
		struct words words = { 0 };

		write_line(writer, i ? "      from " : "        in ",
			   words_add_frame(&words, frames->items[i]).text);
	}
	if (frames->count > FRAMES_SHOWN)
		writer_printf(writer, "      and %zu more\n", frames->count - FRAMES_SHOWN);
}

static void write_operation(struct writer *writer, const struct operation *operation)
{
	uint64_t rest = operation_ns(operation);
	struct words words;

	write_heading(writer, operation);
	for (size_t i = 0; i < MIN(operation->share_count, SHARES_SHOWN); i++) {
		write_share(writer, operation, &operation->shares[i]);
		rest -= operation->shares[i].ns;
	}
	if (rest) {
		write_figures(writer, rest, operation_ns(operation), 12);
		writer_printf(writer, "in smaller shares\n");
	}
	write_sums(writer, operation);
	write_main_wait(writer, operation);
	if (span_longest_wait(&words, operation).kind)
		write_line(writer, "    its longest wait: ", words.bytes);
	write_user_stack(writer, operation);
}

static void write_slowest(struct writer *writer, const char *title, const longest_list *slowest)
{
	if (slowest->count)
		writer_printf(writer, "\n%s\n", title);
	for (size_t i = 0; i < MIN(slowest->count, SLOWEST_SHOWN); i++)
		write_operation(writer, &slowest->items[i]->operation);
}

static void write_stuck(struct writer *writer, const struct summary *summary)
{
	uint64_t count = MAX(summary->stuck.count, summary->stuck_for_long);

	if (count)
		writer_printf(writer, "\nStuck operations\n");
	for (size_t i = 0; i < MIN(summary->stuck.count, STUCK_SHOWN); i++) {
		const struct operation *operation = &summary->stuck.items[i]->operation;
		struct words words;

		write_heading(writer, operation);
		writer_printf(writer, "    %-10s", causes[blame_cause(operation->stuck_on)].name);
		writer_name(writer,
			    blame_sentence(&words, operation->stuck_on, (struct wording){ 0 }), 0);
		writer_printf(writer, "\n");
		for (const char *at = operation->kernel_stack ? operation->kernel_stack->bytes : "";
		     *at; at += *at == ';') {
			writer_printf(writer, "      ");
			writer_name(writer, text_value(at, strcspn(at, ";")), 0);
			writer_printf(writer, "\n");
			at += strcspn(at, ";");
		}
		write_user_stack(writer, operation);
	}
	if (count > STUCK_SHOWN)
		writer_printf(writer, "\n  and %" PRIu64 " more\n", count - STUCK_SHOWN);
}

static void write_errors(struct writer *writer, const struct summary *summary)
{
	group_list errors = groups_sorted(&summary->errors);

	writer_printf(writer, "\n%s\n", errors.count ? "Errors" : verdict_no_errors(summary));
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
	write_stuck(writer, summary);
	if (summary->change)
		write_change(writer, summary->change);
	if (summary_leading_path(summary))
		write_path(writer, summary_path_title(&(struct words){ 0 }, summary),
			   summary_leading_path(summary));
	write_services(writer, summary);
	for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
		write_ranking(writer, summary, grouping);
	if (summary->operations.count)
		write_causes(writer, summary);
	write_processes(writer, summary);
	for (enum dimension dimension = 0; dimension < DIMENSIONS; dimension++)
		if (summary_shows(summary, dimension))
			write_table(writer, summary, dimension);
	write_device_users(writer, summary);
	write_histogram(writer, "Operations by duration", &summary->operations);
	write_histogram(writer, "Block requests by duration", &summary->requests);
	write_slowest(writer, "The slowest requests", &summary->slowest_requests);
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
	.summary = "the report with all its tables",
	.create = report_create,
	.close = writer_close,
	.destroy = writer_destroy,
	.begin_trace = report_begin_trace,
	.event = report_event,
	.end_trace = end_trace,
};
