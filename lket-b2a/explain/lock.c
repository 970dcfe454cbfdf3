/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The wait for a file lock, a futex or a lock in the kernel. The events do not say who holds a
 * lock, so the holder is taken to be the task that woke the waiter.
 */
#include <linux/futex.h>

#include "explain/chain.h"

#define LOCK(resource, words)                                                                      \
	{                                                                                          \
		CAUSE_LOCK, ACTIVITY_WAITING, resource, words "[, held by %t]"                     \
	}

static const struct reason file_lock = LOCK("file lock[ on %o]", "a lock on [%o|a file]");
static const struct reason futex = LOCK("futex", "a futex");
static const struct reason inode_lock = LOCK("inode lock[ on %o]", "the inode of [%o|a file]");
static const struct reason address_space = LOCK("address space", "the address space");
static const struct reason kernel_lock = LOCK("kernel lock[ in %w]", "a kernel lock[ in %w]");
static const struct reason frozen = { CAUSE_LOCK, ACTIVITY_WAITING, "frozen file system[ on %d]",
				      "a frozen file system[ on %d][, thawed by %t]" };

static const struct stack_rule places[] = {
	{ "locks_lock_inode_wait", &file_lock },
	{ "fcntl_setlk", &file_lock },
	{ "do_lock_file_wait", &file_lock },
	{ "percpu_rwsem_wait", &kernel_lock },
	/* These sleep for nothing but that lock, unless it is in a function that they call. */
	{ "ext4_buffered_write_iter", &inode_lock, .only_innermost = true },
	{ "ext4_file_write_iter", &inode_lock, .only_innermost = true },
	{ "xfs_ilock", &inode_lock, .only_innermost = true },
	{ "btrfs_inode_lock", &inode_lock, .only_innermost = true },
	{ "vm_mmap_pgoff", &address_space, .only_innermost = true },
	{ "__vm_munmap", &address_space, .only_innermost = true },
	{ "lock_mm_and_find_vma", &address_space, .only_innermost = true },
	{ 0 },
};

static const struct stack_rule releases[] = {
	{ "thaw_super", &frozen },
	{ "rwsem_wake", &kernel_lock },
	{ "rwsem_downgrade_wake", &kernel_lock },
	{ "__mutex_unlock_slowpath", &kernel_lock },
	{ "mutex_unlock", &kernel_lock },
	{ 0 },
};

/*
 * A taken mutex with waiters holds 2, or has its top bit set. Conditions, semaphores and runtimes
 * that park their threads wait for other values, in other ways, or on a variable of their own.
 */
static bool is_mutex(const struct futex_wait *wait)
{
	uint32_t command = wait->operation & FUTEX_CMD_MASK;

	return wait->is_known && (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 ||
				  (command == FUTEX_WAIT && !wait->on_stack &&
				   (wait->value == 2 || wait->value & FUTEX_WAITERS)));
}

static const struct reason *kind_of_lock(const struct wait *wait)
{
	const struct reason *released = wait->waker_place ? wait->waker_place->reason : NULL;
	const struct thread *thread = wait->thread;

	if (thread->in_iowait || thread->is_stopped)
		return NULL;
	if (thread->is_uninterruptible || wait->place)
		return wait->place && released != &frozen ? wait->place->reason : released;
	if (wait->class == CALL_LOCKS_FILE && !wait->slept_in)
		return &file_lock;
	if (is_mutex(&thread->futex) || (wait->class == CALL_FUTEX && chain_counts(wait)))
		return &futex;
	return NULL;
}

static void explain(void *state, const struct wait *wait)
{
	struct clue clue = { kind_of_lock(wait) };

	if (!clue.reason)
		return;
	if (clue.reason == &file_lock || clue.reason == &inode_lock)
		clue.object = wait->call ? wait->call->file : NULL;
	if (clue.reason == &kernel_lock)
		clue.detail = wait->slept_in;
	/* Whoever thaws it need not have existed for long, and what it did until then is no matter.
	 */
	if (clue.reason == &frozen)
		clue = (struct clue){ &frozen, wait_file_device(wait),
				      .task = wait->waker ? &wait->waker->is : NULL,
				      .is_culprit = true };
	if (wait->waker && clue.reason != &frozen)
		chain_tell(wait, clue, NULL);
	else
		story_tell(wait->story, wait->story->end, &clue);
}

const struct explainer lock_explainer = { .sleeps_in = places,
					  .woken_by = releases,
					  .explain = explain };
