/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/explainers.h"

#include "explain/dependency.h"

const struct explainer no_explainer;

struct instance {
	const struct explainer *explainer;
	void *state;
	size_t sleeps_in, woken_by; /* its lists of stack rules */
};

struct explainers {
	const struct evidence *evidence;
	VECTOR(struct instance) instances;
	struct stacks stacks;
	size_t signal_rules, occasion_rules;
	size_t task_offset; /* for a struct sleeper */
};

/* Only for telling the rules apart. */
static const struct reason by_handler, by_signalfd, by_timer, by_exit;

/* A signal that is read from a descriptor wakes its reader before it gets as far as a handler. */
static const struct stack_rule signal_senders[] = {
	{ "signal_wake_up", &by_handler },    { "complete_signal", &by_handler },
	{ "zap_other_threads", &by_handler }, { "__send_signal", &by_signalfd },
	{ "do_send_sig_info", &by_signalfd }, { 0 },
};

static const struct stack_rule occasions[] = {
	{ "hrtimer_wakeup", &by_timer }, { "process_timeout", &by_timer },
	{ "mm_release", &by_exit },	 { "do_exit", &by_exit },
	{ "do_group_exit", &by_exit },	 { 0 },
};

struct explainers *explainers_create(const struct evidence *evidence)
{
#define LIST_EXPLAINER(constant, name, its_explainer, ...) &its_explainer,
	static const struct explainer *const all[] = { CAUSES(LIST_EXPLAINER) };
	struct explainers *explainers = NEW(struct explainers);
	struct feed *feed = evidence->model->feed;
	struct stacks *stacks = &explainers->stacks;

	explainers->evidence = evidence;
	explainers->task_offset = feed_reserve_in_tasks(feed, sizeof(struct sleeper));
	stacks->trace = feed->trace;
	explainers->signal_rules = stacks_add_rules(stacks, signal_senders);
	explainers->occasion_rules = stacks_add_rules(stacks, occasions);
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (!all[i]->explain)
			continue;
		struct instance instance = { all[i],
					     all[i]->create ? all[i]->create(evidence) : NULL };

		instance.sleeps_in = stacks_add_rules(stacks, all[i]->sleeps_in);
		instance.woken_by = stacks_add_rules(stacks, all[i]->woken_by);
		feed_subscribe(feed, all[i]->events, instance.state);
		vector_push(&explainers->instances, instance);
	}
	return explainers;
}

void explainers_destroy(struct explainers *explainers)
{
	vector_for_each(instance, &explainers->instances)
		if (instance->explainer->destroy)
			instance->explainer->destroy(instance->state);
	free(explainers->instances.items);
	stacks_free(&explainers->stacks);
	free(explainers);
}

void explainers_ask(struct explainers *explainers, const struct thread *thread,
		    const struct wakeup *wakeup, struct explanation *explanation)
{
	const struct model *model = explainers->evidence->model;
	struct stacks *stacks = &explainers->stacks;
	const struct stack *slept_in = stacks_read(
		stacks, wakeup && wakeup->slept_in ? wakeup->slept_in : thread->slept_in);
	const struct stack *woken_by = stacks_read(stacks, wakeup ? wakeup->woken_by : 0);
	struct sleeper *sleeper = task_data(model->feed, thread->task, explainers->task_offset);
	const struct call *call = call_of(model->calls, thread->task);
	const struct stack_rule *signal = stack_match(stacks, woken_by, explainers->signal_rules);
	const struct stack_rule *occasion =
		stack_match(stacks, woken_by, explainers->occasion_rules);
	struct wait wait = {
		.evidence = explainers->evidence,
		.explanation = explanation,
		.thread = thread,
		.call = call,
		.class = call ? call_class_of(call->syscall) : 0,
		.sleeper = sleeper,
		.wakeup = wakeup,
		.waker = wakeup && !signal ? wakeup->waker : NULL,
		.signaller = wakeup && signal ? wakeup->waker : NULL,
		.is_woken_by_timer = occasion && occasion->reason == &by_timer,
		.is_woken_by_exit = occasion && occasion->reason == &by_exit,
		.is_woken_by_signalfd = signal && signal->reason == &by_signalfd,
		.slept_in = slept_in->function,
		.woken_by = woken_by->function,
	};

	if (wait.waker)
		wait.wakers_past = task_data(model->feed, wait.waker, explainers->task_offset);
	vector_for_each(instance, &explainers->instances) {
		if (!explanation_lacks(explanation, explanation->end))
			break;
		wait.place = stack_match(stacks, slept_in, instance->sleeps_in);
		wait.waker_place = stack_match(stacks, woken_by, instance->woken_by);
		instance->explainer->explain(instance->state, &wait);
	}
	vector_for_each(instance, &explainers->instances) {
		if (!instance->explainer->conclude)
			continue;
		wait.place = stack_match(stacks, slept_in, instance->sleeps_in);
		instance->explainer->conclude(instance->state, &wait);
	}
	if (wakeup)
		dependency_note_wakeup(&wait);
}
