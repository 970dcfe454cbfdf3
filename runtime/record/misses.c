/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/misses.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#define MAX_READINGS 10
#define BETWEEN_READINGS_US 1000

static uint64_t count_fallback_runs(const struct hook *hook)
{
	return hook->fallback_runs ? __atomic_load_n(hook->fallback_runs, __ATOMIC_ACQUIRE) : 0;
}

/*
 * The losses are the kernel's count of skips less the runs of the fallback copies. One reading can
 * be too high, but never too low: a task may be between the skip and its fallback copy. So an
 * increase is read again, after that task has had time to go on.
 */
uint64_t hook_new_misses(struct hook *hook)
{
	int64_t before = hook->misses, least = INT64_MAX;

	if (!(hook->link || (hook_is_probe(hook) && hook->wanted)) || hook->row->may_nest ||
	    hook->row->role == TAKES_STACKS)
		return 0;
	for (int reading = 1;; reading++) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);
		uint64_t recovered = count_fallback_runs(hook);

		if (bpf_obj_get_info_by_fd(bpf_program__fd(hook->program), &info, &size))
			return 0;
		least = MIN(least, (int64_t)(info.recursion_misses - recovered));
		if (!hook->fallback_runs || reading == MAX_READINGS ||
		    (hook->has_misses ? least <= before : count_fallback_runs(hook) == recovered))
			break;
		usleep(BETWEEN_READINGS_US);
	}
	/* The copies were attached one by one, so the first reading is only a baseline. */
	hook->misses = hook->has_misses ? MAX(before, least) : least;
	hook->has_misses = true;
	return (uint64_t)MAX(hook->misses - before, 0);
}
