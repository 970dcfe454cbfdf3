/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/path_words.h"

#include "format/syscalls.h"
#include "report/headline.h"

#define MOST_LINKS_IN_HEADLINE 6
#define MOST_INDENT 12
#define MOST_SITES_SHOWN 3
#define LONGEST_ARGUMENTS 120

static void add_name(struct words *words, const struct identity *task)
{
	if (task->known && task->comm_size)
		words_add_name(words, task);
	else
		words_add_task(words, task);
}

struct value subject_name(struct words *words, const struct report_subject *subject)
{
	words->size = 0;
	if (!subject->task)
		return NULL_VALUE;
	add_name(words, subject->task);
	return words_add_string(words, subject->has_other_processes ? " and others" : "");
}

/* What tells a task from others of its name. Returns false if there is only its number. */
static bool add_detail(struct words *words, const char *lead, const struct actor *actor)
{
	const struct text *arguments = actor->arguments;

	if (!arguments && (!actor->file || !strcmp(basename(actor->file->bytes), actor->is.comm)))
		return false;
	words_add_string(words, lead);
	if (!arguments) {
		words_add_string(words, basename(actor->file->bytes));
		return true;
	}
	words_add(words, text_value(arguments->bytes, MIN(arguments->size, LONGEST_ARGUMENTS)));
	words_add_string(words, arguments->size > LONGEST_ARGUMENTS ? "..." : "");
	return true;
}

static bool is_nearly_all(uint64_t ns, uint64_t whole)
{
	return ns >= whole - whole / 10;
}

/* The call in which more than half of a step was spent. */
struct main_call {
	const struct call_label *label; /* NULL if there is none */
	bool has_all;			/* or nearly */
};

static void add_call(struct words *words, struct main_call main, bool is_aside)
{
	const struct call_label *call = main.label;

	if (!call || !syscall_name(call->syscall))
		return;
	words_add_string(words, is_aside ? " (" : main.has_all ? " " : ", ");
	words_add_string(words, main.has_all ? "in " : "mostly in ");
	words_add_string(words, syscall_name(call->syscall));
	words_add_string(words, call->path ? " of " : "");
	words_add(words, text_as_value(call->path));
	words_add_string(words, is_aside ? ")" : "");
}

/* Without a blame, or for a plain sleep, only the cause is said. The call says where that was. */
static void add_doing(struct words *words, enum cause cause, const struct blame *blame,
		      struct wording wording, struct main_call call)
{
	bool is_idle = blame && blame_activity(blame) == ACTIVITY_IDLE;

	if (blame && blame->reason->on_path) {
		words_add_filled(words, blame->reason->on_path, blame, wording);
		return;
	}
	if (!blame || (cause == CAUSE_SLEEP && is_idle))
		blame = blame_bare(cause, ACTIVITY_WAITING);
	words_add_filled(words, causes[cause].on_path ?: causes[cause].as_root, blame, wording);
	if (blame->root) {
		words_add_string(words, ", ");
		words_add_root(words, blame, wording);
	}
	if (cause != CAUSE_RUNNING) {
		add_call(words, call, cause != CAUSE_SLEEP || blame->reason->sentence);
	} else if (blame->reason == &long_call && call.label && call.label->path) {
		words_add_string(words, " of ");
		words_add(words, text_as_value(call.label->path));
	}
}

static void add_wait_for(struct words *words, const struct blame *wait, const char *task)
{
	const struct reason *reason = wait->reason;

	words_add_string(words, reason->as_hop ? "" : "waited for ");
	words_add_filled(words, reason->as_hop ?: reason->plainly ?: reason->sentence, wait,
			 (struct wording){ .task_name = task });
}

static void add_last_task(struct words *name, const struct main_step *step)
{
	const struct actor *actor = step->instance;
	AUTO_FREE char *number =
		actor ? xasprintf(actor->is.tid == actor->is.pid ? " (pid %u" : " (thread %u",
				  actor->is.tid)
		      : NULL;

	add_name(name, &step->tasks->node->step.actor->is);
	if (!actor || (!step->has_namesakes && !actor->arguments))
		return;
	if (actor->is.tid != actor->is.pid || !add_detail(name, " (", actor))
		words_add_string(name, number);
	words_add_string(name, ")");
}

static void add_links(struct words *words, const struct main_step *step)
{
	branch_list chain = branch_chain(step->tasks), links = { 0 };

	for (size_t i = 1; i < chain.count; i++)
		if (i + 1 == chain.count || branch_follows_link(chain.items[i + 1]))
			vector_push(&links, chain.items[i]);
	for (size_t i = 0; i < links.count; i++) {
		const struct branch *tasks = links.items[i];
		struct words name = { 0 };

		if (links.count > MOST_LINKS_IN_HEADLINE && i == MOST_LINKS_IN_HEADLINE - 2) {
			words_add_string(words, "through ");
			words_add_format(words, "%zu %s", links.count - 1 - i, "more tasks ");
			tasks = links.items[i = links.count - 1];
		}
		if (tasks == step->tasks)
			add_last_task(&name, step);
		else
			add_name(&name, &tasks->node->step.actor->is);
		if (branch_is_own_task(tasks)) {
			words_add_string(words, "waited for ");
			words_add_string(words, name.bytes);
		} else {
			add_wait_for(words, branch_wait(tasks)->blame, name.bytes);
		}
		words_add_string(words, ", which ");
	}
	free(chain.items);
	free(links.items);
}

/* Only a function that has most of the time is worth a place in a headline. */
static void add_site(struct words *words, const step_code *code, uint64_t ns, bool is_computing)
{
	const struct code_site *site = code->items;

	if (!code->count || !site->is_certain || site->ns <= ns / 2 || !site->code.site ||
	    !frame_has_name(site->code.site) || site->code.site->kind == LKET_CODE_KIND_RUNTIME)
		return;
	if (is_computing)
		words_add_string(words, is_nearly_all(site->ns, ns) ? " in " : ", mostly in ");
	else
		words_add_string(words, is_nearly_all(site->ns, ns) ? ", from " : ", mostly from ");
	words_add_frame(words, site->code.site);
}

/* A part gets a figure of its own unless it is nearly all. */
static void add_step(struct words *words, const struct main_step *step)
{
	struct verdict verdict = verdict_of(&step->parts);
	const struct part *culprit = verdict.culprit;
	bool is_partial = culprit && !is_nearly_all(culprit->ns, verdict.cause->ns);
	struct words named;

	add_links(words, step);
	if (!is_nearly_all(verdict.cause->ns, step->ns)) {
		words_add_string(words, "for ");
		words_add_time(words, verdict.cause->ns);
		words_add_string(words, " of that ");
	}
	add_doing(
		words, verdict.cause->cause, culprit && !is_partial ? culprit->blame : NULL,
		culprit ? culprit->wording : (struct wording){ 0 },
		(struct main_call){ step->call, is_nearly_all(step->call_ns, verdict.cause->ns) });
	add_site(words, &step->code, verdict.cause->ns,
		 verdict.cause->cause == CAUSE_RUNNING &&
			 !(culprit && is_running_in_calls(culprit->blame)));
	if (!is_partial || verdict.cause->cause == CAUSE_SLEEP || !part_words(&named, culprit).kind)
		return;
	words_add_string(words, "; ");
	words_add_time(words, culprit->ns);
	words_add_string(words, " of that went to ");
	words_add_string(words, named.bytes);
}

static void add_step_sentence(struct words *words, const struct critical_path *path,
			      const struct main_step *step)
{
	const struct identity *top = &step->tasks->node->step.actor->is;

	for (const struct branch *tasks = step->tasks; tasks; tasks = tasks->parent)
		top = &tasks->node->step.actor->is;
	words_add_string(words, "For ");
	words_add_time(words, step->ns);
	words_add_string(words, " (");
	words_add_percent(words, step->ns, path->subject.ns);
	words_add_string(words, ") ");
	if (!strcmp(top->comm, path->subject.task->comm) && !path->subject.has_other_processes &&
	    path->subject.kind != SUBJECT_IS_REQUESTS) {
		words_add_string(words, "it");
	} else {
		words_add_string(words, top->pid == path->subject.task->pid && top->tid != top->pid
						? "its thread "
						: "");
		add_name(words, top);
	}
	words_add_string(words, " ");
	add_step(words, step);
	words_add_string(words, ".");
}

struct value path_add_steps(struct words *words, const struct critical_path *path)
{
	add_step_sentence(words, path, critical_path_main(path));
	if (path->hold_up.tasks) {
		words_add_string(words, " ");
		add_step_sentence(words, path, &path->hold_up);
	}
	return words_add_string(words, path->is_idle ? " Nothing else stands out." : "");
}

struct value path_headline(struct words *words, const struct critical_path *path)
{
	const struct report_subject *subject = &path->subject;

	subject_name(words, subject);
	words_add_string(words, subject->is_unfinished ? " had not ended after " : " took ");
	words_add_time(words, subject->ns);
	if (subject->threads > 1) {
		words_add_string(words, " in ");
		words_add_format(words, "%zu %s", subject->threads, "threads");
	}
	words_add_string(words, ". ");
	return path_add_steps(words, path);
}

struct value path_saving(struct words *words, const struct critical_path *path)
{
	words->size = 0;
	if (!path->stands_out || path->work.parts.parts.items->cause == CAUSE_UNKNOWN)
		return NULL_VALUE;
	words_add_string(words, path->hold_up.tasks ? "Removing the first of those would save "
						    : "Removing that step would save ");
	words_add_time(words, path->work.ns);
	return words_add_string(words, " at most.");
}

struct value path_remainder(struct words *words, const struct critical_path *path)
{
	const struct main_step *work = &path->work;

	words->size = 0;
	if (!work->tasks || path->is_idle || is_nearly_all(work->ns, work->cause_ns))
		return NULL_VALUE;
	words_add_string(words, "With other steps, ");
	words_add_time(words, work->cause_ns);
	words_add_string(words, " (");
	words_add_percent(words, work->cause_ns, path->subject.ns);
	words_add_string(words, ") in all went to ");
	words_add_string(words, causes[work->cause].activity);
	return words_add_string(words, ".");
}

static void add_tasks(struct words *words, const struct branch *tasks)
{
	const struct instance_time *longest = tasks->instances.items;
	const struct identity *is = &longest->actor->is;
	bool are_threads = branch_pid(tasks).kind;

	if (branch_tid(tasks).kind || is->is_several) {
		words_add_thread(words, is);
		words_add_string(
			words,
			is->tid == is->pid && add_detail(words, " (", longest->actor) ? ")" : "");
		return;
	}
	add_name(words, is);
	words_add_string(words, " (");
	words_add_format(words, "%zu %s", tasks->instances.count,
			 are_threads || is->tid != is->pid ? "threads" : "processes");
	words_add_string(words, "; ");
	words_add_duration(words, longest->ns);
	words_add_string(words, " in ");
	words_add_thread(words, is);
	if (!are_threads)
		add_detail(words, ", ", longest->actor);
	words_add_string(words, ")");
}

struct value branch_words(struct words *words, const struct branch *branch)
{
	struct words name = { 0 };

	words->size = 0;
	if (branch->kind == BRANCH_TASK) {
		add_tasks(branch->parent ? &name : words, branch);
		if (branch->parent)
			add_wait_for(words, branch_wait(branch)->blame, name.bytes);
		return words_add_string(words, "");
	}
	const struct branch *row = *branch->branches.items;
	const struct blame *blame = row->node->step.blame;
	struct main_call call = { branch->call_ns > branch->ns / 2 ? branch->call : NULL,
				  is_nearly_all(branch->call_ns, branch->ns) };

	if (branch->idle_ns && !branch->depth) {
		words_add_string(words, "was idle");
		add_call(words, call, false);
	} else {
		add_doing(words, blame_cause(blame), row->ns > branch->ns / 2 ? blame : NULL,
			  (struct wording){ .several_processes = row->several_culprits }, call);
	}
	return words_add_string(words, "");
}

/* A wait for a child is no news, unless the program has lines to point at. */
static bool is_worth_a_line(const struct branch *branch, const struct code_site *site)
{
	const struct source_frame *frame = site->code.site;

	if (!site->is_certain || site->ns < branch->ns / PARTS_FOR_SITE)
		return false;
	return branch->kind != BRANCH_TASK || !branch_is_own_task(branch) ||
	       (frame && frame->line && frame->kind == LKET_CODE_KIND_PROGRAM);
}

static void add_kernel(struct words *words, const struct code_site *site)
{
	const char *function = site->kernel_function ? site->kernel_function->bytes : "";

	words_add_string(words, *function ? "the kernel's " : "the kernel");
	words_add(words, text_value(function, strcspn(function, ";")));
	words_add_string(words, site->code.site ? " < " : "");
}

/* Samples of a stripped binary are at many offsets, of which none stands for the rest. */
static void add_code(struct words *words, const struct code_site *site, bool is_running)
{
	struct own_code code = site->code;
	const char *name = code.site->function, *offset = is_running ? strstr(name, "+0x") : NULL;
	AUTO_FREE char *binary =
		offset ? xasprintf("code of %.*s that has no symbols", (int)(offset - name), name)
		       : NULL;
	struct source_frame unnamed = { binary };

	code.site = binary ? &unnamed : code.site;
	if (!is_running && is_runtime_alone(&code))
		words_add_string(
			words,
			"the runtime, with none of the program's own code found on the stack");
	else
		words_add_own_code(words, &code);
}

struct value branch_code_words(struct words *words, const struct branch *branch, size_t index)
{
	const struct code_site *site = branch->code.items;

	words->size = 0;
	for (size_t i = 0, seen = 0;; i++, site++) {
		if (i >= branch->code.count || index >= MOST_SITES_SHOWN)
			return NULL_VALUE;
		if (is_worth_a_line(branch, site) && seen++ == index)
			break;
	}
	bool is_in_kernel = site->kernel_stack && is_nearly_all(site->kernel_ns, site->ns);

	if (!is_nearly_all(site->ns, branch->ns)) {
		words_add_string(words, site->samples ? "about " : "");
		words_add_time(words, site->ns);
		words_add_string(words, " ");
	}
	if (site->is_caller) {
		words_add_string(words, "in many functions below ");
		return words_add_string(words, site->code.site->function);
	}
	words_add_string(words, "in ");
	if (is_in_kernel || !site->code.site)
		add_kernel(words, site);
	if (site->code.site)
		add_code(words, site,
			 branch->kind != BRANCH_TASK &&
				 blame_cause(branch->node->step.blame) == CAUSE_RUNNING);
	return words_add_string(
		words, site->kernel_stack && !is_in_kernel ? ", mostly in the kernel" : "");
}

struct value chain_names(struct words *words, const struct path_node *leaf)
{
	VECTOR(const struct identity *) names = { 0 };

	words->size = 0;
	for (const struct path_node *hop = leaf->parent; hop; hop = hop->parent)
		vector_push(&names, &hop->step.actor->is);
	while (names.count) {
		add_name(words, names.items[--names.count]);
		words_add_string(words, names.count ? " > " : "");
	}
	free(names.items);
	return leaf->parent ? words_add_string(words, "") : NULL_VALUE;
}

int branch_indent(const struct branch *branch)
{
	size_t level = branch->depth + (branch->kind != BRANCH_TASK);
	const struct branch *next = branch->branches.count ? *branch->branches.items : NULL;

	if (level > MOST_INDENT && branch->kind == BRANCH_TASK && next && next->kind == BRANCH_TASK)
		return -1;
	return (int)MIN(level, MOST_INDENT + (branch->kind != BRANCH_TASK));
}
