/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/verdict.h"

#include <inttypes.h>

#include "report/cgroups.h"
#include "report/change_words.h"
#include "report/machine_words.h"
#include "report/path_words.h"
#include "report/unseen.h"

/* The recorder and the events time an operation apart, and agree within this. */
#define SAME_START_NS 10000000

#define LINES_IN_HEADLINE 4
#define FAILURES_SAID 6
#define SERVICES_SAID 3

/* One operation is mentioned beside a critical path if it is this part of the subject's time. */
#define PARTS_FOR_SLOWEST 50

struct value operation_marks(struct words *words, const struct operation *operation)
{
	const char *marks[] = { operation->began_before ? "began before the trace" : NULL,
				operation->is_unfinished ? "unfinished" : NULL,
				operation->may_go_on	   ? "at least: it asked for no completion"
				: !operation->is_uncertain ? NULL
				: operation->may_have_lost ? "uncertain: events were lost"
							   : "uncertain: events were left out" };

	words->size = 0;
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		words_add_string(words, marks[i] && words->size ? ", " : "");
		words_add_string(words, marks[i]);
	}
	return words->size ? words_add_string(words, "") : NULL_VALUE;
}

struct value span_longest_wait(struct words *words, const struct operation *span)
{
	words->size = 0;
	if (!span->longest_wait.ns)
		return NULL_VALUE;
	words_add_duration(words, span->longest_wait.ns);
	words_add_string(words, " in ");
	words_add_string(words, span->longest_wait.name);
	words_add_string(words, span->longest_wait.path ? " of " : "");
	return words_add(words, text_as_value(span->longest_wait.path));
}

static void add_operation(struct words *words, const struct operation *operation)
{
	words_add_string(words, operation->kind == OPERATION_STALL ? "a stall in " : "");
	words_add_string(words, operation->name);
	bool is_request = operation->kind == OPERATION_REQUEST;

	words_add_string(words, !operation->path ? "" : is_request ? " to " : " of ");
	words_add(words, text_as_value(operation->path));
	words_add_string(words, is_request ? ", served by " : " by ");
	words_add_thread(words, &operation->task);
}

struct value operation_heading(struct words *words, const struct operation *operation)
{
	struct words marks;

	words->size = 0;
	add_operation(words, operation);
	if (!operation_marks(&marks, operation).kind)
		return words_add_string(words, "");
	words_add_string(words, " (");
	words_add_string(words, marks.bytes);
	return words_add_string(words, ")");
}

static bool is_most_of(const struct blame *blame, const struct kept_operation *kept)
{
	uint64_t ns = 0;

	for (size_t i = 0; i < kept->operation.share_count; i++)
		ns += kept->shares[i].blame->key == blame->key ? kept->shares[i].ns : 0;
	return ns > kept->ns / 2;
}

static bool is_held_lock(const struct blame *blame)
{
	return blame_cause(blame) == CAUSE_LOCK && !blame->reason->may_be_condition;
}

/*
 * A server that is busy or slow says more than a proxy in front of it, and so does the holder of a
 * lock that it waits for. NULL if there is none.
 */
static const struct blame *last_server_wait(const struct main_step *step)
{
	const struct path_step *wait = step->tasks ? branch_wait(step->tasks) : NULL;

	if (!wait)
		return NULL;
	return blame_cause(wait->blame) == CAUSE_BACKLOG ||
			       (step->tasks->depth > 1 &&
				(wait->blame->reason->is_for_server || is_held_lock(wait->blame)))
		       ? wait->blame
		       : NULL;
}

/*
 * The end of a chain is where to begin, if that is most of it and more than a device at its work. A
 * thread's own want of memory is the cause of what it then waited for. A lock's holder says more
 * than a further lock that has none.
 */
static struct value advice_on(struct words *words, const struct blame *blame,
			      struct wording wording, bool root_is_most,
			      const struct main_step *step)
{
	const struct blame *root = blame->root;
	bool is_telling =
		root && root_is_most && !blame->reason->wraps &&
		!(blame_cause(root) == CAUSE_LOCK && blame_cause(blame) == CAUSE_LOCK &&
		  !root->is_culprit) &&
		(root->is_culprit ||
		 (blame_cause(root) != CAUSE_RUNQUEUE && !causes[blame_cause(root)].is_storage) ||
		 blame_cause(root) == CAUSE_THROTTLE || blame_cause(root) == CAUSE_RETRY ||
		 blame_cause(root) == blame_cause(blame));

	if (is_telling && blame_advice(words, root, wording).kind)
		return words_add_string(words, "");
	const struct blame *last = step ? last_server_wait(step) : NULL;
	struct words name = { 0 };

	if (last && root_is_most && !is_held_lock(blame) && !blame->reason->wraps) {
		words_add_name(&name, &step->tasks->node->step.actor->is);
		if (blame_advice(words, last, (struct wording){ .task_name = name.bytes }).kind)
			return words_add_string(words, "");
	}
	return blame_advice(words, blame, wording);
}

static bool grew(const struct summary *summary)
{
	return summary->change && summary->change->parts.parts.count;
}

/* Any program waits a little for a CPU, and that is nothing to act on. */
static bool stands_out(const struct summary *summary)
{
	const struct critical_path *path = summary_leading_path(summary);
	const struct part *cause = summary->parts.parts.items;

	if (path)
		return path->stands_out || summary->outlier;
	if (summary_leads_with_ranking(summary))
		return summary_worst(summary);
	return cause && (summary->parts.ns >= summary->length / PARTS_FOR_HEADLINE ||
			 (cause->cause != CAUSE_RUNQUEUE && cause->cause != CAUSE_INTERRUPT &&
			  summary->parts.ns >= SHORTEST_FOR_ADVICE_NS));
}

struct value verdict_advice(struct words *words, const struct summary *summary)
{
	struct verdict verdict = verdict_of(grew(summary) ? &summary->change->parts
							  : summary_leading_parts(summary));

	/* A kill or a timeout follows from a stall, so the advice is on that, if there is one. */
	const struct failure_group *failure = summary->failures.groups.items;
	bool leads = summary->failures.groups.count && failure->leads;

	if (leads && (!failure->first.waited_for || !stands_out(summary)) &&
	    failure_advice(words, &failure->first).kind)
		return words_add_string(words, "");
	if (summary->stuck.count)
		return advice_on(words, summary->stuck.items[0]->operation.stuck_on,
				 (struct wording){ 0 }, true, NULL);
	if (!verdict.culprit || (!grew(summary) && !stands_out(summary)))
		return NULL_VALUE;
	const struct part *main = verdict.root ? verdict.root : verdict.culprit;
	const struct critical_path *path = summary_leading_path(summary);

	return advice_on(words, main->blame, verdict.culprit->wording,
			 main->ns > verdict.culprit->ns / (grew(summary) ? 4 : 2),
			 path && !grew(summary) && !summary->outlier && !path->hold_up.tasks
				 ? &path->work
				 : NULL);
}

static void say_advice(const struct summary *summary, string_list *sentences)
{
	struct words words;

	if (verdict_advice(&words, summary).kind)
		vector_push(sentences, xasprintf("Next: %s", words.bytes));
}

static void say_stuck(const struct summary *summary, string_list *sentences)
{
	const struct kept_operation *oldest = *summary->stuck.items;
	const struct operation *operation = &oldest->operation;
	uint64_t others = MAX(summary->stuck.count, summary->stuck_for_long) - 1;
	bool is_from_before = was_busy_at_trace_start(operation);
	struct words words = { 0 }, more;

	words_add_string(&words, operation->is_unfinished ? "Stuck for " : "Was stuck for ");
	words_add_string(&words, is_from_before ? "at least " : "");
	words_add_duration(&words, oldest->ns);
	words_add_string(&words, is_from_before		    ? ", since before the trace: "
				 : operation->is_unfinished ? " when the trace ends: "
							    : ", until a signal came: ");
	add_operation(&words, operation);
	words_add_string(&words, is_most_of(operation->stuck_on, oldest) ? ". Its time went to "
									 : ". Part of it went to ");
	words_add(&words, blame_activity_words(&more, operation->stuck_on));
	if (others) {
		AUTO_FREE char *count = xasprintf(". %" PRIu64 " more %s stuck", others,
						  others == 1 ? "is or was" : "are or were");

		words_add_string(&words, count);
	}
	say_words(sentences, &words);
}

/* Says nothing if its largest cause is `usual`. */
static void say_of_one(const struct operation *operation, const char *subject, enum cause usual,
		       string_list *sentences)
{
	struct breakdown breakdown = breakdown_of_operation(operation);
	struct part parts = breakdown_parts(&breakdown);
	struct verdict verdict = verdict_of(&parts);

	if (verdict.cause && verdict.cause->cause != usual)
		verdict_say(verdict, subject, operation_ns(operation), sentences);
	part_free(&parts);
	breakdown_free(&breakdown);
}

static char *why_nothing(const struct summary *summary)
{
	if (summary->is_of_services)
		return xstrdup(summary->services.count
				       ? "That service had no request that can be timed."
				       : "No traced server had a request there.");
	if (summary->emptying_filter)
		return xasprintf("There is no I/O that passes %s, though the trace has some.",
				 summary->emptying_filter);
	if (summary->trace->repeated_events)
		return xstrdup("There is no I/O here that an earlier trace has not shown.");
	if (*summary->trace->choices.left_out || summary->trace->choices.has_stopped)
		return xstrdup("There is no whole operation to explain in what the script kept.");
	return xstrdup(summary->trace->by_id[LKET_ID_SYSCALL_ENTRY] ||
				       trace_is_light(summary->trace)
			       ? "There is no I/O or other wait of a traced process to explain."
			       : "No syscalls were recorded, so there is no operation to explain.");
}

/* On a shared machine, that is what its user has to know of a culprit. */
static void say_whose(struct verdict verdict, string_list *sentences)
{
	const struct identity *culprit =
		verdict.culprit && !verdict.culprit->wording.several_cgroups
			? blame_culprit(verdict.culprit->blame)
			: NULL;
	struct value cgroup = text_as_value(culprit ? cgroup_path(culprit->cgroup) : NULL);
	struct value container = cgroup_container(cgroup), unit = cgroup_unit(cgroup);
	struct words words = { 0 };

	if (!culprit || (!container.kind && !unit.kind))
		return;
	words_add(&words, identity_comm(culprit));
	words_add_string(&words, container.kind ? " is in the container " : " is in the unit ");
	words_add(&words, container.kind ? container : unit);
	say_words(sentences, &words);
}

static void say_totals(const struct summary *summary, string_list *sentences)
{
	struct verdict verdict = verdict_of(&summary->parts);
	const char *subject = summary->io_operations == summary->operations.count
				      ? "the time in I/O"
			      : summary->io_operations ? "the time in I/O and other waits"
						       : "the time in waits";
	struct words waited = { 0 }, length = { 0 };

	if (!verdict.cause)
		vector_push(sentences, why_nothing(summary));
	else if (summary_leads_with_ranking(summary) || stands_out(summary))
		verdict_say(verdict, subject, summary->breakdown.total, sentences);
	else
		vector_push(
			sentences,
			xasprintf(
				"Nothing stands out: the traced threads were held up for %s in %s.",
				words_add_duration(&waited, summary->breakdown.total).text,
				words_add_duration(&length, summary->length).text));
}

/* The slow operations may differ from the usual ones. */
static void say_slowest(const struct summary *summary, string_list *sentences)
{
	const struct critical_path *path = summary_leading_path(summary);
	const struct part *usual = summary_usual_parts(summary)->parts.items;
	const struct kept_operation *slowest =
		summary->slowest.count ? *summary->slowest.items : NULL;

	if (!slowest || !slowest->operation.share_count || !usual ||
	    summary_leading_service(summary) || slowest == summary->outlier ||
	    (summary->stuck.count && slowest->operation.stuck_on))
		return;
	const struct blame *most = slowest->shares->blame;

	/* A wait for another task is on the path already, if it matters. */
	if (!path || (slowest->ns >= path->subject.longest_ns / PARTS_FOR_SLOWEST &&
		      (!most->root || most->reason->wraps || path->is_idle)))
		say_of_one(&slowest->operation, "the slowest operation, though,",
			   most->reason == &long_call && !verdict_within(usual).culprit
				   ? CAUSE_COUNT
				   : usual->cause,
			   sentences);
}

static void say_outlier(const struct summary *summary, string_list *sentences)
{
	string_list cause = { 0 };
	struct words words = { 0 };

	if (!summary->outlier)
		return;
	words_add_string(&words, "One operation stands out: ");
	add_operation(&words, &summary->outlier->operation);
	words_add_string(&words, " took ");
	words_add_time(&words, summary->outlier->ns);
	verdict_say(verdict_of(&summary->parts_of_outlier), "that", summary->parts_of_outlier.ns,
		    &cause);
	vector_push(sentences, xasprintf("%s. %s", words.bytes, *cause.items));
	string_list_free(&cause);
}

static void say_slowest_span(const struct summary *summary, string_list *sentences)
{
	if (!summary->slowest_spans.count)
		return;
	const struct operation *span = &summary->slowest_spans.items[0]->operation;
	AUTO_FREE char *subject = xasprintf("the slowest span, %s,", span->name);

	say_of_one(span, subject, CAUSE_COUNT, sentences);
}

static void say_trigger(const struct summary *summary, string_list *sentences)
{
	static const char *const kinds[] = { "SIGUSR1",	     "a syscall",
					     "a page fault", "an asynchronous I/O",
					     "a span",	     "a request" };
	const struct dump_trigger *trigger = &summary->trace->trigger;
	uint64_t until = trigger->until ? trigger->until : summary->trace->latest;
	AUTO_FREE char *in_thread = xasprintf(" in thread %" PRIu32, trigger->tid);
	struct words words = { 0 };

	words_add_string(&words, "This dump was set off by ");
	if (summary->triggers.count) {
		add_operation(&words, &summary->triggers.items[0]->operation);
	} else {
		words_add_string(&words, trigger->kind < ARRAY_SIZE(kinds) ? kinds[trigger->kind]
									   : "an operation");
		words_add_string(&words, trigger->since ? in_thread : "");
	}
	if (trigger->since && until >= trigger->since) {
		words_add_string(&words,
				 trigger->until ? ", which took " : ", which had not ended after ");
		words_add_duration(&words,
				   summary->triggers.count &&
						   summary->triggers.items[0]->operation.start <
							   trigger->since + SAME_START_NS
					   ? summary->triggers.items[0]->ns
					   : until - trigger->since);
	}
	say_words(sentences, &words);
}

static void say_mark(const struct trace *trace, string_list *sentences)
{
	AUTO_FREE char *when =
		xasprintf("\", at %.6f s", trace_seconds(trace, trace->choices.marked_at));
	struct words words = { 0 };

	words_add_string(&words, "The script's last mark is \"");
	words_add(&words, text_as_value(trace->choices.mark));
	words_add_string(&words, when);
	say_words(sentences, &words);
}

static void say_value(string_list *sentences, struct value sentence)
{
	if (sentence.kind)
		vector_push(sentences, xstrndup(sentence.text, sentence.size));
}

/* Takes over the sentences. Only the first is of that kind, and the next goes with it. */
static void add_findings(finding_list *findings, enum finding_kind kind, string_list *sentences)
{
	for (size_t i = 0; i < sentences->count; i++)
		vector_push(findings,
			    (struct finding){ !i || kind == FINDING_ASIDE	? kind
					      : i == 1 && kind < FINDING_SECOND ? FINDING_SECOND
										: FINDING_OTHER,
					      .text = sentences->items[i] });
	sentences->count = 0;
}

static void add_advice(finding_list *findings, const struct summary *summary,
		       string_list *sentences)
{
	say_advice(summary, sentences);
	add_findings(findings, FINDING_ADVICE, sentences);
}

/* A turn that is not timed must not pass for a quick request, or for none. */
static void say_untimed(const struct summary *summary, string_list *sentences)
{
	for (size_t i = 0; i < MIN(summary->services.count, SERVICES_SAID); i++) {
		const struct service *service = summary->services.items[i].service;
		uint64_t count = 0;
		struct words words;

		for (enum turn_kind kind = TURN_PIPELINED; kind < TURN_KIND_COUNT; kind++)
			count += service->counts[kind];
		if (count > service->times.count / PARTS_FOR_LINE &&
		    count > service->counts[TURN_PARTIAL] &&
		    summary->path->subject.kind != SUBJECT_IS_COMMAND &&
		    summary->path->subject.kind != SUBJECT_IS_MACHINE)
			vector_push(sentences, xasprintf("Not timed as requests, on %s: %s.",
							 service->address->bytes,
							 service_untimed(&words, service->counts,
									 &service->polls)
								 .text));
	}
}

/* On a machine, a service that has slow requests may have no thread that is held up. */
static void say_slow_service(const struct summary *summary, string_list *sentences)
{
	const struct listed_service *listed = summary_slow_service(summary);
	struct words words;

	if (listed)
		say_value(sentences, service_headline(&words, listed));
}

static void add_main_findings(finding_list *findings, const struct summary *summary,
			      string_list *said)
{
	const struct critical_path *path = summary_leading_path(summary);
	/* With a baseline, the question is what changed. */
	enum finding_kind main = grew(summary) ? FINDING_OTHER : FINDING_MAIN;
	bool has_totals = !path && (summary->slowest.count ||
				    (!summary->stuck.count && !summary->slowest_spans.count));
	bool is_ranked =
		has_totals && summary_leads_with_ranking(summary) && summary->parts.parts.count;
	struct words words;

	say_outlier(summary, said);
	add_findings(findings, main, said);
	if (summary_leading_service(summary)) {
		say_value(said, service_headline(&words, summary_leading_service(summary)));
		say_value(said, service_contrast(&words, summary_leading_service(summary)));
		say_value(said, path->stands_out ? path_remainder(&words, path) : NULL_VALUE);
	} else if (path) {
		say_value(said, path_headline(&words, path));
		say_value(said, path_saving(&words, path));
		say_value(said, path_remainder(&words, path));
	}
	add_findings(findings, main, said);
	say_untimed(summary, said);
	say_slowest_span(summary, said);
	add_findings(findings, FINDING_SECOND, said);
	if (!summary_worst(summary))
		say_slow_service(summary, said);
	add_findings(findings, main, said);
	if (is_ranked)
		machine_findings(summary, said);
	else if (has_totals)
		say_totals(summary, said);
	add_findings(findings, main, said);
	if (!summary->stuck.count && !grew(summary))
		add_advice(findings, summary, said);
	if (!is_ranked || summary_worst(summary))
		say_whose(verdict_of(summary_leading_parts(summary)), said);
	if (summary_worst(summary))
		say_slow_service(summary, said);
	machine_say_set_aside(summary, said);
	add_findings(findings, FINDING_OTHER, said);
	if (is_ranked)
		say_totals(summary, said);
	say_slowest(summary, said);
	add_findings(findings, is_ranked ? FINDING_ASIDE : FINDING_OTHER, said);
}

/* The gravest leads, and so does one more if nothing is stuck. */
static void add_failures(finding_list *findings, const struct summary *summary, bool leading)
{
	const struct failure_list *failures = &summary->failures;
	uint64_t unsaid = failures->left_out;
	struct words words;

	for (size_t i = 0; i < failures->groups.count; i++) {
		const struct failure_group *group = &failures->groups.items[i];
		bool leads = group->leads && i < (summary->stuck.count ? 1 : 2);

		unsaid += i >= FAILURES_SAID ? group->count : 0;
		if (i < FAILURES_SAID && leads == leading)
			vector_push(
				findings,
				(struct finding){ leads		 ? FINDING_FAILURE
						  : group->leads ? FINDING_SECOND
								 : FINDING_ASIDE,
						  .text = xstrdup(failure_sentence(&words, group,
										   summary->trace)
									  .text) });
	}
	if (unsaid && !leading)
		vector_push(
			findings,
			(struct finding){ FINDING_ASIDE,
					  .text = xasprintf("There %s %" PRIu64
							    " more failure%s; -F json has them.",
							    unsaid == 1 ? "is" : "are", unsaid,
							    PLURAL(unsaid)) });
}

finding_list findings_of(const struct summary *summary)
{
	finding_list findings = { 0 };
	string_list said = { 0 };
	struct words words;
	size_t lines = 0;

	add_failures(&findings, summary, true);
	if (summary->stuck.count) {
		say_stuck(summary, &said);
		add_findings(&findings, FINDING_STUCK, &said);
		add_advice(&findings, summary, &said);
	}
	say_value(&said, loss_sentence(&words, summary));
	add_findings(&findings, FINDING_UNSEEN, &said);
	if (summary->change)
		change_findings(summary->change, &said);
	add_findings(&findings, FINDING_CHANGE, &said);
	if (grew(summary) && !summary->stuck.count)
		add_advice(&findings, summary, &said);
	add_main_findings(&findings, summary, &said);
	if (summary->trace->trigger.is_known)
		say_trigger(summary, &said);
	if (summary->trace->choices.mark)
		say_mark(summary->trace, &said);
	add_findings(&findings, FINDING_SECOND, &said);
	say_value(&said, stop_sentence(&words, summary->trace));
	add_findings(&findings, FINDING_UNSEEN, &said);
	add_failures(&findings, summary, false);
	free(said.items);
	for (enum finding_kind kind = 0; kind < FINDING_ASIDE; kind++)
		vector_for_each(finding, &findings)
			if (finding->kind == kind)
				finding->is_in_headline = lines++ < LINES_IN_HEADLINE;
	return findings;
}

void findings_free(finding_list *findings)
{
	vector_for_each(finding, findings)
		free(finding->text);
	free(findings->items);
}

void verdict_findings(const struct summary *summary, string_list *sentences)
{
	finding_list findings = findings_of(summary);

	vector_for_each(finding, &findings)
		vector_push(sentences, finding->text);
	free(findings.items);
}
