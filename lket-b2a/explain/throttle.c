/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sleeps in which the kernel slows a thread down on purpose. A cgroup's io.max holds the bio
 * instead. */
#include "explain/io_explanation.h"

/* The pauses are many, and each may be shorter than one write, so look this far back. */
#define WRITEBACK_WINDOW_NS 1000000000

#define BLOCK_THROTTLE(what, advice)                                                               \
	&(const struct reason)                                                                     \
	{                                                                                          \
		CAUSE_THROTTLE, ACTIVITY_WAITING, "%d", what "[ on %d]", advice, .holds_bio = true \
	}

static const struct reason dirty_pages = {
	CAUSE_THROTTLE, ACTIVITY_WAITING, "dirty pages[ for %d]",
	"dirty pages[, while %d writes those of %t| for %d]",
	"Look at vm.dirty_bytes, vm.dirty_ratio and memory.max[, and at how much %t writes]."
};

static const struct reason writeback = {
	CAUSE_THROTTLE,
	ACTIVITY_WAITING,
	"%d",
	"writeback throttling[ on %d][, behind the writes of %t]",
	"Look at /sys/block/[%v|*]/queue/wbt_lat_usec[, and at how much %t writes].",
	.holds_bio = true
};

static const struct stack_rule places[] = {
	{ "wbt_wait", &writeback },
	{ "blkcg_iolatency_throttle",
	  BLOCK_THROTTLE("a cgroup's io.latency",
			 "Look at io.latency in the cgroups beside its own.") },
	{ "ioc_rqos_throttle",
	  BLOCK_THROTTLE("a cgroup's io.cost",
			 "Look at io.weight of its cgroup, and at /sys/fs/cgroup/io.cost.qos.") },
	{ "blkcg_maybe_throttle",
	  BLOCK_THROTTLE("a cgroup's I/O debt",
			 "Look at io.stat of its cgroup: it pays for swap and metadata I/O.") },
	{ "balance_dirty_pages", &dirty_pages },
	{ 0 },
};

static struct blame_spec while_pages_are_written(const struct wait *wait)
{
	const struct trace *trace = wait->evidence->model->feed->trace;
	const struct device *device = objects_device(&trace->objects, wait_file_device(wait));
	const struct explanation *explanation = wait->explanation;

	if (!device)
		return (struct blame_spec){ &dirty_pages };
	const struct identity *writer =
		disk_main_writer(wait->evidence->model->disk_users, device->disk,
				 explanation->at - MIN(explanation->at, WRITEBACK_WINDOW_NS),
				 explanation->end)
			.process;

	return (struct blame_spec){ &dirty_pages, device->number, .task = writer,
				    .is_culprit = !is_own_io(writer, &wait->thread->task->is) };
}

/* A disk allows only so many buffered writes at once. The one that ended last made room. */
static void blame_last_writer(const struct wait *wait, struct blame_spec *spec)
{
	const struct identity *writer =
		disk_last_writer(wait->evidence->model->disk_users, spec->device,
				 wait->explanation->at, wait->explanation->end);

	spec->is_culprit = writer && !is_own_io(writer, &wait->thread->task->is);
	spec->task = spec->is_culprit ? writer : NULL;
}

static void explain(void *state, const struct wait *wait)
{
	if (!wait->place)
		return;
	struct blame_spec spec = {
		wait->place->reason,
		bios_latest(wait->evidence->model->bios, wait->thread->task)->disk
	};

	if (spec.reason == &dirty_pages)
		spec = while_pages_are_written(wait);
	if (spec.reason == &writeback)
		blame_last_writer(wait, &spec);
	explanation_add(wait->explanation, wait->explanation->end, &spec);
}

const struct explainer throttle_explainer = { .sleeps_in = places, .explain = explain };
