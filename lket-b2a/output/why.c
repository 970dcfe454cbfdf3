/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report in one screen. Each line has a rank, by which it gives way on a small one. */
#include <inttypes.h>

#include "output/page.h"
#include "output/report_output.h"
#include "report/budgets.h"
#include "report/change_words.h"
#include "report/machine_words.h"
#include "report/path_words.h"

#define MOST_IN_LIST 8

/* Beside a critical path, an operation is listed if it is this part of the subject's time. */
#define PARTS_FOR_OPERATION 1000

/* For the prompt, and what lket why says after the report. */
#define SPARE_ROWS 2
#define ROWS_OF_BUDGET 2

/* The first item of a list has the rank of its title. Later ones go from the last up, in all lists
 * in turn. */
enum rank {
	ALWAYS,
	FIRST_STUCK,
	FIRST_STEP,
	FIRST_SERVICE,
	FIRST_CAUSE,
	FIRST_SLOWEST,
	FIRST_CHANGE,
	ADVICE,
	FIRST_SPAN,
	FIRST_SITE,
	FINDINGS,
	RANKS_IN_ROUND
};

static int rank_of(enum rank first, size_t place)
{
	return (int)(first + RANKS_IN_ROUND * place);
}

static void add_title(page *lines, enum rank rank, const char *title)
{
	page_add(lines, rank_of(rank, 1), PLAIN, "", PLAIN, "");
	page_add(lines, rank, PLAIN, "", STRONG, title);
}

static void add_timed(page *lines, int rank, const char *style, uint64_t ns, const char *text)
{
	struct words time = { 0 };
	AUTO_FREE char *lead = xasprintf("%9s  ", words_add_duration(&time, ns).text);

	page_add(lines, rank, style, lead, PLAIN, text);
}

static void add_below(page *lines, int rank, const char *text)
{
	page_add(lines, rank, PLAIN, "           ", PLAIN, text);
}

static void add_headline(page *lines, const finding_list *findings)
{
	vector_for_each(finding, findings)
		if (finding->is_in_headline)
			page_add(lines,
				 finding->kind < FINDING_ADVICE	   ? ALWAYS
				 : finding->kind == FINDING_ADVICE ? ADVICE
								   : FINDINGS,
				 PLAIN, "",
				 finding->kind <= FINDING_STUCK ? ALARM
				 : finding == findings->items	? STRONG
								: PLAIN,
				 finding->text);
	page_add(lines, ALWAYS, PLAIN, "", PLAIN, "");
}

static void add_other_findings(page *lines, const finding_list *findings)
{
	bool is_first = true;

	vector_for_each(finding, findings) {
		if (finding->is_in_headline)
			continue;
		if (is_first)
			page_add(lines, rank_of(FINDINGS, 0), PLAIN, "", PLAIN, "");
		page_add(lines, rank_of(FINDINGS, 0), PLAIN, "", PLAIN, finding->text);
		is_first = false;
	}
}

/* A line gives way by its size, so what leads to it stays at least as long. */
static void add_path(page *lines, const struct summary *summary)
{
	const struct critical_path *path = summary_leading_path(summary);
	struct words title;

	add_title(lines, FIRST_STEP, summary_path_title(&title, summary));
	vector_for_each(it, &path->shown) {
		const struct branch *branch = *it;
		struct words time = { 0 }, percent = { 0 }, words;
		int indent = branch_indent(branch);
		uint64_t ns = path->is_idle ? branch->ns : branch->ns - branch->idle_ns;
		size_t place = 0;

		for (uint64_t least = critical_path_main(path)->ns / 2;
		     place < MOST_IN_LIST / 2 && ns < least; least /= 2)
			place++;
		AUTO_FREE char *lead =
			xasprintf("%9s %4s  %*s", words_add_duration(&time, branch->ns).text,
				  words_add_percent(&percent, branch->ns, path->subject.ns).text,
				  MAX(indent, 0), "");

		AUTO_FREE char *space = xasprintf("%*s", (int)strlen(lead) + 2, "");

		if (indent < 0)
			continue;
		page_add(lines, rank_of(FIRST_STEP, place), FIGURES, lead, PLAIN,
			 branch_words(&words, branch).text);
		for (size_t i = 0; branch_code_words(&words, branch, i).kind; i++)
			page_add(lines, rank_of(FIRST_STEP, place + i), PLAIN, space, PLAIN,
				 words.bytes);
	}
}

static void add_main_cause(page *lines, int rank, const struct operation *operation)
{
	struct breakdown breakdown = breakdown_of_operation(operation);
	struct part parts = breakdown_parts(&breakdown);
	struct words words;

	add_below(lines, rank, verdict_in_brief(&words, &parts).text);
	part_free(&parts);
	breakdown_free(&breakdown);
}

static void add_stack(page *lines, int rank, const struct operation *operation)
{
	struct own_code code = own_code_of(operation->user_stack, operation->name);
	struct words words = { 0 };

	if (!code.site || is_runtime_alone(&code))
		return;
	code.innermost = NULL;
	words_add_string(&words, "in ");
	add_below(lines, rank, words_add_own_code(&words, &code).text);
}

static void add_operations(page *lines, enum rank first, const char *title,
			   const longest_list *list, uint64_t least_ns)
{
	if (list->count && list->items[0]->ns >= least_ns)
		add_title(lines, first, title);
	for (size_t i = 0; i < MIN(list->count, MOST_IN_LIST) && list->items[i]->ns >= least_ns;
	     i++) {
		const struct operation *operation = &list->items[i]->operation;
		int rank = rank_of(first, i);
		struct words words;

		add_timed(lines, rank, first == FIRST_STUCK ? ALARM : FIGURES, list->items[i]->ns,
			  operation_heading(&words, operation).text);
		if (first == FIRST_STUCK)
			add_below(lines, rank,
				  blame_activity_words(&words, operation->stuck_on).text);
		else
			add_main_cause(lines, rank, operation);
		add_stack(lines, rank, operation);
	}
}

static void add_change(page *lines, const struct change *change)
{
	if (change->slower.count)
		add_title(lines, FIRST_CHANGE, "Slower than the baseline, by time added");
	for (size_t i = 0; i < MIN(change->slower.count, MOST_IN_LIST); i++) {
		const struct difference *slower = &change->slower.items[i];
		struct words name, figures;
		AUTO_FREE char *text = xasprintf("%s: %s", difference_name(&name, slower).text,
						 difference_figures(&figures, slower).text);

		add_timed(lines, rank_of(FIRST_CHANGE, i), FIGURES,
			  (uint64_t)MIN(slower->growth, 1e19), text);
		add_below(lines, rank_of(FIRST_CHANGE, i),
			  verdict_in_brief(&name, &slower->parts).text);
	}
}

static void add_causes(page *lines, const struct summary *summary)
{
	const struct part *whole = &summary->parts;
	struct words total = { 0 };
	AUTO_FREE char *title =
		xasprintf("Where the time went: %s in %" PRIu64 " operation%s",
			  words_add_duration(&total, whole->ns).text, summary->operations.count,
			  PLURAL(summary->operations.count));

	if (whole->parts.count)
		add_title(lines, FIRST_CAUSE, title);
	for (size_t i = 0;
	     i < whole->parts.count && (!i || whole->parts.items[i].ns >= whole->ns / 100); i++) {
		const struct part *cause = &whole->parts.items[i];
		struct verdict verdict = verdict_within(cause);
		struct words time = { 0 }, percent = { 0 }, words;
		AUTO_FREE char *lead =
			xasprintf("%9s %4s  %-10s", words_add_duration(&time, cause->ns).text,
				  words_add_percent(&percent, cause->ns, whole->ns).text,
				  causes[cause->cause].name);
		AUTO_FREE char *text =
			verdict_words(&words, verdict).kind
				? xasprintf("%s%s",
					    verdict.culprit->ns > cause->ns / 10 * 9 ? ""
					    : verdict.culprit->ns > cause->ns / 2    ? "mostly "
										     : "in part ",
					    words.bytes)
				: xstrdup(causes[cause->cause].activity);

		page_add(lines, rank_of(FIRST_CAUSE, i / 2), FIGURES, lead, PLAIN, text);
	}
}

static void add_ranking(page *lines, const struct summary *summary, enum grouping grouping)
{
	for (size_t i = 0; i < MIN(machine_rows_shown(summary, grouping), MOST_IN_LIST); i++) {
		const struct waiter *waiter = summary->ranked[grouping].items[i];
		enum rank first = grouping == GROUPED_BY_PROCESS ? FIRST_STEP : FIRST_SPAN;
		struct words time = { 0 }, percent = { 0 }, words;
		AUTO_FREE char *lead = xasprintf(
			"%9s %4s  ", words_add_duration(&time, waiter->stalls.ns).text,
			words_add_percent(&percent, waiter->stalls.ns, waiter->clock_ns).text);

		if (!i)
			add_title(lines, first, ranking_titles[grouping]);
		page_add(lines, rank_of(first, i / 2), FIGURES, lead, PLAIN,
			 machine_row_words(&words, waiter).text);
	}
}

/* Beside a command or a machine, they give way to all else. */
static void add_services(page *lines, const struct summary *summary)
{
	enum rank first = summary_leading_service(summary) ? FIRST_SERVICE : FIRST_SITE;
	AUTO_FREE char *title = xasprintf("%sService", service_columns);

	if (summary->services.count)
		add_title(lines, first, title);
	for (size_t i = 0; i < MIN(summary->services.count, MOST_IN_LIST); i++) {
		const struct listed_service *listed = &summary->services.items[i];
		struct words figures, words;

		page_add(lines, rank_of(first, i), FIGURES,
			 service_figures(&figures, &listed->service->times).text, PLAIN,
			 service_name(&words, listed->service).text);
		if (service_in_brief(&words, listed).kind)
			add_below(lines, rank_of(first, i + 1), words.bytes);
		if (service_untimed(&words, listed->service->counts, &listed->service->polls)
			    .kind) {
			AUTO_FREE char *also = xasprintf("not in those figures: %s", words.bytes);

			add_below(lines, rank_of(first, i), also);
		}
	}
}

static void add_call_sites(page *lines, const struct summary *summary, uint64_t least_ns)
{
	group_list sites = summary_rows(summary, BY_CALL_SITE);

	while (sites.count && sites.items[sites.count - 1]->weight < least_ns)
		sites.count--;

	if (sites.count)
		add_title(lines, FIRST_SITE, "The code that waited");
	for (size_t i = 0; i < MIN(sites.count, MOST_IN_LIST); i++) {
		const struct group *site = sites.items[i];
		AUTO_FREE char *text = xasprintf("%s, %" PRIu64 " time%s", site->name->bytes,
						 site->count, PLURAL(site->count));

		add_timed(lines, rank_of(FIRST_SITE, i / 2), FIGURES, site->weight, text);
	}
	free(sites.items);
}

static void add_caveats(page *lines, const struct summary *summary)
{
	string_list phrases = { 0 };
	struct words words = { 0 };

	caveats_in_brief(summary, &phrases);
	vector_for_each(phrase, &phrases) {
		words_add_string(&words, words.size ? "; " : "");
		words_add_string(&words, *phrase);
	}
	page_add(lines, rank_of(ALWAYS, 1), PLAIN, "", PLAIN, "");
	page_add(lines, ALWAYS, CAUTION, phrases.count ? "Not seen: " : "", PLAIN,
		 words_add_string(&words, phrases.count ? "." : "No events were lost.").text);
	string_list_free(&phrases);
}

static void end_trace(struct output *output)
{
	struct report_output *report = (struct report_output *)output;
	const struct summary *summary = report_summary(report);
	page lines = { 0 };

	if (report->traces++) {
		page_add(&lines, ALWAYS, PLAIN, "", PLAIN, "");
		page_add(&lines, ALWAYS, STRONG, "==== The next trace, from ", STRONG,
			 output->trace->host ?: "-");
	}
	const struct critical_path *path = summary_leading_path(summary);
	finding_list findings = findings_of(summary);

	add_headline(&lines, &findings);
	add_operations(&lines, FIRST_STUCK, "Stuck", &summary->stuck, 0);
	if (summary->change)
		add_change(&lines, summary->change);
	for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
		add_ranking(&lines, summary, grouping);
	if (path)
		add_path(&lines, summary);
	else
		add_causes(&lines, summary);
	add_services(&lines, summary);
	add_other_findings(&lines, &findings);
	findings_free(&findings);
	add_operations(&lines, FIRST_SPAN, "The slowest spans", &summary->slowest_spans, 0);
	if (summary_leading_service(summary))
		add_operations(&lines, FIRST_SLOWEST, "The slowest requests",
			       &summary->slowest_requests, 0);
	else
		add_operations(&lines, FIRST_SLOWEST, "The slowest operations", &summary->slowest,
			       path ? path->subject.longest_ns / PARTS_FOR_OPERATION : 0);
	add_call_sites(&lines, summary, path ? path->subject.longest_ns / PARTS_FOR_LINE : 0);
	add_caveats(&lines, summary);
	page_write(&lines, &report->writer,
		   SPARE_ROWS + (output->budgets ? ROWS_OF_BUDGET * (int)output->budgets->all.count
						 : 0));
	summary_destroy(report->summary);
}

const struct output_format why_format = {
	.name = "why",
	.extensions = "",
	.summary = "the report of why it was slow, in one screen",
	.create = report_create,
	.close = writer_close,
	.destroy = writer_destroy,
	.begin_trace = report_begin_trace,
	.event = report_event,
	.end_trace = end_trace,
};
