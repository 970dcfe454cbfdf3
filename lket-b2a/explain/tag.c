/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The wait for a free request. A disk has only so many, each with a number that is called its tag.
 */
#include "explain/io_explanation.h"

static const struct reason no_free_tag = {
	CAUSE_TAG,
	ACTIVITY_WAITING,
	"%d",
	"[behind %n of %t on ]%d[ (%s)]",
	"Look at /sys/block/%v/queue/nr_requests[, and limit %t with io.max].",
	.holds_bio = true
};

static void explain(void *state, const struct wait *wait)
{
	struct task *task = wait->thread->task;
	struct explanation *explanation = wait->explanation;

	if (!wait->place)
		return;
	uint32_t disk = bios_latest(wait->evidence->model->bios, task)->disk;
	struct blame_spec spec =
		behind_others(wait->evidence, &no_free_tag, disk ? disk : wait_file_device(wait),
			      &task->is, explanation->at, explanation->end);

	explanation_add(explanation, explanation->end, &spec);
}

const struct explainer tag_explainer = {
	.sleeps_in = (const struct stack_rule[]){ { "blk_mq_get_tag" }, { 0 } },
	.explain = explain,
};
