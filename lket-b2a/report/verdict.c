/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/verdict.h"

#include <inttypes.h>

#include "common/catalog.h"
#include "report/cgroups.h"

/* The recorder and the events time an operation apart, and agree within this. */
#define SAME_START_NS 10000000

#define say_words(sentences, words)                                                                \
	vector_push(sentences, xstrdup(words_add_string(words, ".").text))

/* Some of a resource's time is nobody's doing. A culprit there who has a quarter of the cause says
 * more. */
static const struct part *main_part(const struct part *cause)
{
	const struct part *largest = cause->parts.items;
	struct words words[2];

	if (!largest || largest->blame->is_culprit ||
	    !blame_resource(&words[0], largest->blame).kind)
		return largest;
	vector_for_each(part, &cause->parts)
		if (part->blame->is_culprit && part->ns >= cause->ns / 4 &&
		    blame_resource(&words[1], part->blame).kind &&
		    !strcmp(words[0].bytes, words[1].bytes))
			return part;
	return largest;
}

struct verdict verdict_of(const struct summary *summary)
{
	struct verdict verdict = { summary->parts.parts.items };

	if (verdict.cause)
		verdict.culprit = main_part(verdict.cause);
	if (verdict.culprit)
		verdict.root = part_main_root(verdict.culprit);
	return verdict;
}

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
	words_add_string(words, operation->path ? " of " : "");
	words_add(words, text_as_value(operation->path));
	words_add_string(words, " by ");
	words_add_thread(words, &operation->task);
}

static bool is_most_of(const struct blame *blame, const struct kept_operation *kept)
{
	uint64_t ns = 0;

	for (size_t i = 0; i < kept->operation.share_count; i++)
		ns += kept->shares[i].blame->key == blame->key ? kept->shares[i].ns : 0;
	return ns > kept->ns / 2;
}

/*
 * The end of a chain is where to begin, if that is most of it and more than a device at its work. A
 * thread's own want of memory is the cause of what it then waited for.
 */
static struct value advice_on(struct words *words, const struct blame *blame,
			      struct wording wording, bool root_is_most)
{
	const struct blame *root = blame->root;
	bool is_telling =
		root && root_is_most && !blame->reason->wraps &&
		(root->is_culprit ||
		 (blame_cause(root) != CAUSE_RUNQUEUE && !causes[blame_cause(root)].is_storage) ||
		 blame_cause(root) == CAUSE_THROTTLE || blame_cause(root) == CAUSE_RETRY ||
		 blame_cause(root) == blame_cause(blame));

	return is_telling && blame_advice(words, root, wording).kind
		       ? words_add_string(words, "")
		       : blame_advice(words, blame, wording);
}

struct value verdict_advice(struct words *words, const struct summary *summary)
{
	struct verdict verdict = verdict_of(summary);

	if (summary->stuck.count)
		return advice_on(words, summary->stuck.items[0]->operation.stuck_on,
				 (struct wording){ 0 }, true);
	if (!verdict.culprit)
		return NULL_VALUE;
	const struct part *main = verdict.root ? verdict.root : verdict.culprit;

	return advice_on(words, main->blame, verdict.culprit->wording,
			 main->ns > verdict.culprit->ns / 2);
}

static void tell_advice(const struct summary *summary, string_list *sentences)
{
	struct words words;

	if (verdict_advice(&words, summary).kind)
		vector_push(sentences, xasprintf("Next: %s", words.bytes));
}

static void tell_stuck(const struct summary *summary, string_list *sentences)
{
	const struct kept_operation *oldest = *summary->stuck.items;
	const struct operation *operation = &oldest->operation;
	uint64_t others = MAX(summary->stuck.count, summary->stuck_for_long) - 1;
	bool is_from_before = was_busy_at_trace_start(operation);
	struct words words = { 0 }, more;

	words_add_string(&words, operation->is_unfinished ? "Stuck for " : "Was stuck for ");
	words_add_string(&words, is_from_before ? "at least " : "");
	words_add_duration(&words, oldest->ns);
	words_add_string(&words,
			 is_from_before ? ", since before the trace: " : " when the trace ends: ");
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

static void add_percent_aside(struct words *words, uint64_t ns, uint64_t whole)
{
	words_add_string(words, " (");
	words_add_percent(words, ns, whole);
	words_add_string(words, ")");
}

static bool is_same_percent(uint64_t a, uint64_t b, uint64_t whole)
{
	struct words first = { 0 }, second = { 0 };

	return !strcmp(words_add_percent(&first, a, whole).text,
		       words_add_percent(&second, b, whole).text);
}

/* A culprit gets a figure of its own unless it is all of the cause. */
static void tell_verdict(struct verdict verdict, const char *subject, uint64_t whole,
			 string_list *sentences)
{
	const struct cause_row *cause = &causes[verdict.cause->cause];
	struct words words = { 0 }, culprit;

	words_add_percent(&words, verdict.cause->ns, whole);
	words_add_string(&words, " of ");
	words_add_string(&words, subject);
	words_add_string(&words, " went to ");
	words_add_string(&words, cause->activity);
	if (verdict.culprit && part_words(&culprit, verdict.culprit).kind) {
		bool is_all = is_same_percent(verdict.cause->ns, verdict.culprit->ns, whole);

		words_add_string(&words, is_all ? cause->link
					 : verdict.culprit == verdict.cause->parts.items
						 ? "; most of all "
						 : "; in part ");
		words_add_string(&words, culprit.bytes);
		if (!is_all)
			add_percent_aside(&words, verdict.culprit->ns, whole);
	}
	if (verdict.root) {
		words_add_string(&words, ", ");
		words_add_root(&words, verdict.root->blame, verdict.root->wording);
		add_percent_aside(&words, verdict.root->ns, whole);
	}
	say_words(sentences, &words);
}

/* Says nothing if its largest cause is `usual`. */
static void tell_of_one(const struct operation *operation, const char *subject, enum cause usual,
			string_list *sentences)
{
	struct summary one = { 0 };

	for (size_t i = 0; i < operation->share_count; i++)
		if (operation->kind == OPERATION_SPAN ||
		    share_counts(operation, &operation->shares[i]))
			breakdown_add(&one.breakdown, &operation->shares[i]);
	one.parts = breakdown_parts(&one.breakdown);
	struct verdict verdict = verdict_of(&one);

	if (verdict.cause && verdict.cause->cause != usual)
		tell_verdict(verdict, subject, operation_ns(operation), sentences);
	part_free(&one.parts);
	breakdown_free(&one.breakdown);
}

static char *why_nothing(const struct summary *summary)
{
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
static void tell_whose(struct verdict verdict, string_list *sentences)
{
	const struct identity *culprit =
		verdict.culprit && !verdict.culprit->wording.several_cgroups
			? blame_culprit(verdict.culprit->blame)
			: NULL;
	struct value cgroup = text_as_value(culprit ? culprit->cgroup : NULL);
	struct value container = cgroup_container(cgroup), unit = cgroup_unit(cgroup);
	struct words words = { 0 };

	if (!culprit || (!container.kind && !unit.kind))
		return;
	words_add(&words, identity_comm(culprit));
	words_add_string(&words, container.kind ? " is in the container " : " is in the unit ");
	words_add(&words, container.kind ? container : unit);
	say_words(sentences, &words);
}

static void tell_totals(const struct summary *summary, string_list *sentences)
{
	struct verdict verdict = verdict_of(summary);
	const char *subject = summary->io_operations == summary->operations.count
				      ? "the time in I/O"
			      : summary->io_operations ? "the time in I/O and other waits"
						       : "the time in waits";

	if (!verdict.cause) {
		vector_push(sentences, why_nothing(summary));
		return;
	}
	tell_verdict(verdict, subject, summary->breakdown.total, sentences);
	if (!summary->stuck.count)
		tell_advice(summary, sentences);
	tell_whose(verdict, sentences);
	tell_of_one(&summary->slowest.items[0]->operation, "the slowest operation, though,",
		    verdict.cause->cause, sentences);
}

/* The headline is about waits, which may be the lesser part. */
static void tell_if_mostly_running(const struct summary *summary, string_list *sentences)
{
	const uint64_t *ns = summary->thread_time;
	struct words words = { 0 };

	if (ns[ACTIVITY_RUNNING] <= MAX(ns[ACTIVITY_WAITING], summary->breakdown.total))
		return;
	words_add_string(&words, "The traced threads ran more than they waited: ");
	words_add_duration(&words, ns[ACTIVITY_RUNNING]);
	words_add_string(&words, " against ");
	words_add_duration(&words, ns[ACTIVITY_WAITING]);
	say_words(sentences, &words);
}

static void tell_trigger(const struct summary *summary, string_list *sentences)
{
	static const char *const kinds[] = { "SIGUSR1", "a syscall", "a page fault",
					     "an asynchronous I/O", "a span" };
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

static void tell_mark(const struct trace *trace, string_list *sentences)
{
	AUTO_FREE char *when =
		xasprintf("\", at %.6f s", trace_seconds(trace, trace->choices.marked_at));
	struct words words = { 0 };

	words_add_string(&words, "The script's last mark is \"");
	words_add(&words, text_as_value(trace->choices.mark));
	words_add_string(&words, when);
	say_words(sentences, &words);
}

void verdict_findings(const struct summary *summary, string_list *sentences)
{
	if (summary->stuck.count) {
		tell_stuck(summary, sentences);
		tell_advice(summary, sentences);
	}
	if (summary->slowest_spans.count) {
		const struct operation *span = &summary->slowest_spans.items[0]->operation;
		AUTO_FREE char *subject = xasprintf("the slowest span, %s,", span->name);

		tell_of_one(span, subject, CAUSE_COUNT, sentences);
	}
	if (summary->slowest.count || !sentences->count)
		tell_totals(summary, sentences);
	tell_if_mostly_running(summary, sentences);
	if (summary->trace->trigger.is_known)
		tell_trigger(summary, sentences);
	if (summary->trace->choices.mark)
		tell_mark(summary->trace, sentences);
}

const char *verdict_no_errors(const struct summary *summary)
{
	return trace_is_light(summary->trace)
		       ? "No errors of devices. Those of calls are not recorded."
		       : "No errors.";
}

static void add_blind_spots(const struct trace *trace, string_list *sentences)
{
	for (const struct catalog_event *event = catalog; event < catalog + CATALOG_SIZE; event++)
		if (catalog_traits(event)->hides && !trace->by_id[event->id])
			vector_push(sentences, xasprintf("Not recorded: %s: %s.", event->name,
							 catalog_traits(event)->hides));
	vector_for_each(missing, &trace->missing)
		if (!strcmp(missing->name, "async.submit") && trace->by_id[LKET_ID_ASYNC_SUBMIT])
			vector_push(sentences,
				    xasprintf("Some asynchronous I/O cannot be seen: %s.",
					      missing->reason));
		else if (!strcmp(missing->name, "process.snapshot") && !trace->target)
			vector_push(sentences,
				    xasprintf("Some tasks cannot be seen: %s.", missing->reason));
}

void verdict_caveats(const struct summary *summary, string_list *sentences)
{
	const struct trace *trace = summary->trace;
	const struct unpaired *unpaired = &summary->unpaired;
	uint64_t lost = trace->dropped + trace->skipped;

	if (trace_is_light(trace))
		vector_push(sentences, xstrdup("Recorded with --light: counts and percentiles are "
					       "only of the calls that "
					       "waited, each from its first wait to the end of its "
					       "last. Calls that "
					       "never waited, and the results and errors of all, "
					       "cannot be known. A wait "
					       "for a remote peer in epoll, select or a poll of "
					       "several descriptors looks idle."));
	if (*trace->choices.left_out)
		vector_push(
			sentences,
			xasprintf("The trace is filtered: its script left out some events of %s. "
				  "Figures cover only what was kept, and time that needs the rest "
				  "is `unknown`.",
				  trace->choices.left_out));
	if (trace->choices.has_stopped)
		vector_push(sentences,
			    xstrdup("The trace is filtered: its script stopped the recording for "
				    "some of the time, of which nothing is known."));
	if (lost)
		vector_push(sentences,
			    xasprintf("%" PRIu64
				      " event%s lost. Time near a loss is `unknown`, and "
				      "an operation that lies mostly within one is left out.",
				      lost, lost == 1 ? " was" : "s were"));
	if (!trace_is_whole(trace))
		vector_push(sentences, xstrdup("The trace is cut or damaged."));
	if (trace->repeated_events)
		vector_push(sentences,
			    xasprintf("%" PRIu64
				      " event%s in an earlier trace too, and counted there.",
				      trace->repeated_events,
				      trace->repeated_events == 1 ? " is" : "s are"));
	if (unpaired->syscalls + unpaired->block + unpaired->scsi + unpaired->async)
		vector_push(sentences, xasprintf("Unpaired, and so not timed: %" PRIu64
						 " syscall, %" PRIu64 " block, %" PRIu64
						 " SCSI and %" PRIu64 " asynchronous events.",
						 unpaired->syscalls, unpaired->block,
						 unpaired->scsi, unpaired->async));
	if (unpaired->spans)
		vector_push(sentences,
			    xasprintf("%" PRIu64 " span%s only one end in the trace.",
				      unpaired->spans, unpaired->spans == 1 ? " has" : "s have"));
	add_blind_spots(trace, sentences);
	if (summary->operations.count > summary->io_operations)
		vector_push(sentences,
			    xstrdup("In the tables, an operation that is not I/O counts only "
				    "if it was held up, and only for that time."));
	if (summary->thread_time[ACTIVITY_IDLE]) {
		struct words words = { 0 };

		words_add_string(&words, "Set aside as idle: ");
		words_add_duration(&words, summary->thread_time[ACTIVITY_IDLE]);
		words_add_string(&words, " of waiting for work, a timer or a child");
		say_words(sentences, &words);
	}
}
