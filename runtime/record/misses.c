/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/misses.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#define MAX_LOOKS 10
#define BETWEEN_LOOKS_US 1000

static uint64_t stand_ins(const struct hook *hook)
{
	return hook->fallback_runs ? __atomic_load_n(hook->fallback_runs, __ATOMIC_ACQUIRE) : 0;
}

/*
 * One look can count too many, never too few: a task may be between the skip and its fallback copy.
 * So what seems new is looked at again, after that task has had time to go on.
 */
uint64_t hook_new_misses(struct hook *hook)
{
	int64_t before = hook->misses, least = INT64_MAX;

	if (!(hook->link || (hook_is_probe(hook) && hook->wanted)) || hook->row->may_nest ||
	    hook->row->role == TAKES_STACKS)
		return 0;
	for (int look = 1;; look++) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);
		uint64_t made_up = stand_ins(hook);

		if (bpf_obj_get_info_by_fd(bpf_program__fd(hook->program), &info, &size))
			return 0;
		least = MIN(least, (int64_t)(info.recursion_misses - made_up));
		if (!hook->fallback_runs || look == MAX_LOOKS ||
		    (hook->has_misses ? least <= before : stand_ins(hook) == made_up))
			break;
		usleep(BETWEEN_LOOKS_US);
	}
	/* The copies were attached one by one, so the first count may be anything. */
	hook->misses = hook->has_misses ? MAX(before, least) : least;
	hook->has_misses = true;
	return (uint64_t)MAX(hook->misses - before, 0);
}
