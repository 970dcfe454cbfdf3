/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/verdict.h"

#include <inttypes.h>

#include "report/cgroups.h"
#include "report/change_words.h"
#include "report/unseen.h"

/* The recorder and the events time an operation apart, and agree within this. */
#define SAME_START_NS 10000000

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

static bool grew(const struct summary *summary)
{
	return summary->change && summary->change->parts.parts.count;
}

struct value verdict_advice(struct words *words, const struct summary *summary)
{
	struct verdict verdict =
		verdict_of(grew(summary) ? &summary->change->parts : &summary->parts);

	if (summary->stuck.count)
		return advice_on(words, summary->stuck.items[0]->operation.stuck_on,
				 (struct wording){ 0 }, true);
	if (!verdict.culprit)
		return NULL_VALUE;
	const struct part *main = verdict.root ? verdict.root : verdict.culprit;

	return advice_on(words, main->blame, verdict.culprit->wording,
			 main->ns > verdict.culprit->ns / (grew(summary) ? 4 : 2));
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

/* Says nothing if its largest cause is `usual`. */
static void tell_of_one(const struct operation *operation, const char *subject, enum cause usual,
			string_list *sentences)
{
	struct breakdown breakdown = breakdown_of_operation(operation);
	struct part parts = breakdown_parts(&breakdown);
	struct verdict verdict = verdict_of(&parts);

	if (verdict.cause && verdict.cause->cause != usual)
		verdict_tell(verdict, subject, operation_ns(operation), sentences);
	part_free(&parts);
	breakdown_free(&breakdown);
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

/* A run that sleeps can be slow with hardly a wait. Returns whether it is such a run. */
static bool tell_if_mostly_idle(const struct summary *summary, bool only_for_timers,
				string_list *sentences)
{
	group_list calls = groups_sorted(&summary->idle_calls);
	const struct group *longest = calls.count ? *calls.items : NULL;
	struct words waited = { 0 }, length = { 0 }, idle = { 0 };

	free(calls.items);
	if (!longest || (only_for_timers && !strstr(longest->name->bytes, "nanosleep by ")) ||
	    longest->weight < summary->length / 2 ||
	    MAX(summary->breakdown.total, summary->thread_time[ACTIVITY_RUNNING]) >
		    summary->length / 10)
		return false;
	vector_push(sentences,
		    xasprintf("The traced threads were mostly idle, and held up for only %s in %s. "
			      "They slept longest in %s: %s in %" PRIu64 " call%s.",
			      words_add_duration(&waited, summary->breakdown.total).text,
			      words_add_duration(&length, summary->length).text,
			      longest->name->bytes, words_add_duration(&idle, longest->weight).text,
			      longest->count, PLURAL(longest->count)));
	return true;
}

static void tell_totals(const struct summary *summary, string_list *sentences)
{
	struct verdict verdict = verdict_of(&summary->parts);
	const char *subject = summary->io_operations == summary->operations.count
				      ? "the time in I/O"
			      : summary->io_operations ? "the time in I/O and other waits"
						       : "the time in waits";

	if (!verdict.cause) {
		vector_push(sentences, why_nothing(summary));
		tell_if_mostly_idle(summary, false, sentences);
		return;
	}
	/* Any program waits a little for a CPU, and that is nothing to act on. */
	enum cause cause = verdict.cause->cause;
	bool is_on_cpu =
		cause == CAUSE_RUNNING || cause == CAUSE_RUNQUEUE || cause == CAUSE_INTERRUPT;
	bool is_trivial = is_on_cpu && tell_if_mostly_idle(summary, false, sentences);

	verdict_tell(verdict, subject, summary->breakdown.total, sentences);
	if (!summary->stuck.count && !grew(summary) && !is_trivial)
		tell_advice(summary, sentences);
	tell_whose(verdict, sentences);
	/* Beside a real wait, a server's wait for work is no news. Pausing between tries is. */
	if (!is_on_cpu)
		tell_if_mostly_idle(summary, true, sentences);
	tell_of_one(&summary->slowest.items[0]->operation, "the slowest operation, though,",
		    verdict.cause->cause, sentences);
}

/* The headline is about waits, which may be the lesser part. */
static void tell_if_mostly_running(const struct summary *summary, string_list *sentences)
{
	const uint64_t *ns = summary->thread_time;
	struct words words = { 0 };

	if (ns[ACTIVITY_RUNNING] <= MAX(ns[ACTIVITY_WAITING], summary->breakdown.total) ||
	    (ns[ACTIVITY_RUNNING] <= summary->length / 10 &&
	     ns[ACTIVITY_IDLE] > summary->length / 2))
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
	struct words words;

	if (summary->stuck.count) {
		tell_stuck(summary, sentences);
		tell_advice(summary, sentences);
	}
	size_t of_stuck = sentences->count;

	if (summary->change)
		change_findings(summary->change, sentences);
	if (grew(summary) && !summary->stuck.count)
		tell_advice(summary, sentences);
	size_t of_change = sentences->count - of_stuck;

	if (summary->slowest_spans.count) {
		const struct operation *span = &summary->slowest_spans.items[0]->operation;
		AUTO_FREE char *subject = xasprintf("the slowest span, %s,", span->name);

		tell_of_one(span, subject, CAUSE_COUNT, sentences);
	}
	if (summary->slowest.count || sentences->count == of_change)
		tell_totals(summary, sentences);
	tell_if_mostly_running(summary, sentences);
	if (summary->trace->trigger.is_known)
		tell_trigger(summary, sentences);
	if (summary->trace->choices.mark)
		tell_mark(summary->trace, sentences);
	if (loss_sentence(&words, summary).kind) {
		vector_push(sentences, NULL);
		memmove(sentences->items + of_stuck + 1, sentences->items + of_stuck,
			(sentences->count - 1 - of_stuck) * sizeof(*sentences->items));
		sentences->items[of_stuck] = xstrdup(words.bytes);
	}
	if (stop_sentence(&words, summary->trace).kind)
		vector_push(sentences, xstrdup(words.bytes));
}
