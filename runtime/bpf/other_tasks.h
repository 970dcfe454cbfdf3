/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Questions about another task than the current one, for the programs that walk all tasks. */
#ifndef LKET_BPF_OTHER_TASKS_H
#define LKET_BPF_OTHER_TASKS_H

#include "bpf/kernel.h"
#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "kernel/values.h"

/* The helper that answers this knows only the current task. */
static __noinline int is_in_traced_cgroup(u64 task)
{
	struct kernfs_node *node = LKET_PEEK((struct task_struct *)task, cgroups, dfl_cgrp, kn);

	for (int i = 0; node && i < LKET_MAX_CGROUP_DEPTH; i++, node = node_parent(node))
		if (LKET_PEEK(node, id) == settings.cgroup_id)
			return true;
	return false;
}

/*
 * Whether another task's memory can be read without the risk of hanging. A private page that has
 * been written is in memory or in swap. Any other may have to come from a file server that hangs.
 */
static long check_area(struct task_struct *task, struct vm_area_struct *area, bool *is_safe)
{
	enum {
		SHARED = 0x8,
		FILLED_BY_USER = 0x200
	};

	*is_safe = !(area->vm_flags & (SHARED | FILLED_BY_USER)) &&
		   lket_address_of(area->anon_vma) &&
		   area->vm_file->f_inode->i_sb->s_magic != FUSE_SUPER_MAGIC;
	return 0;
}

#endif
