/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What differs between kernels and architectures, or is hidden from the installed headers.
 * Tests here look for a macro or a member, never a version: distributions backport.
 */
#ifndef LKET_MODULE_KERNEL_H
#define LKET_MODULE_KERNEL_H

#include "kernel/files.h"
#include "kernel/values.h"
#include "module/access.h"
#include "module/linux.h"

static inline u32 lket_task_raw_state(struct task_struct *task)
{
#ifdef task_is_running /* came with the rename */
	return READ_ONCE(task->__state);
#else
	return READ_ONCE(task->state);
#endif
}

#ifdef BLK_STS_ZONE_RESOURCE
#define lket_block_error(status) lket_errno_of_status(status, true)
#else
#define lket_block_error(status) lket_errno_of_status(status, false)
#endif

/* The lookup helpers are renamed often; the table itself is stable. Needs the RCU read lock. */
static inline struct file *lket_file_of(struct task_struct *task, int fd)
{
	struct fdtable *table = task->files ? files_fdtable(task->files) : NULL;

	if (!table || (unsigned int)fd >= table->max_fds)
		return NULL;
	return rcu_dereference(table->fd[array_index_nospec(fd, table->max_fds)]);
}

/* Takes a reference unless the last one is gone. The counter changed its type. */
static inline bool lket_hold_file(struct file *file)
{
#ifdef FILE_REF_ONEREF
	return file_ref_get(&file->f_ref);
#else
	return atomic_long_inc_not_zero(&file->f_count);
#endif
}

/*
 * Another thread may be closing it, and the memory of a closed file is used again at once. So it is
 * looked up once more when it is held. Needs the RCU read lock.
 */
static inline struct file *lket_hold_descriptor(struct task_struct *task, int fd)
{
	struct file *file = lket_file_of(task, fd);

	if (!file || !lket_hold_file(file))
		return NULL;
	if (likely(lket_file_of(task, fd) == file))
		return file;
	fput(file);
	return NULL;
}

/* A file that an overlay has opened keeps the path that the user knows, in newer kernels apart. */
#if __has_include(<linux/backing-file.h>)
#define lket_user_path(file) file_user_path(file)
#else
#define lket_user_path(file) (&(file)->f_path)
#endif

#if defined(ftrace_regs_get_argument) && defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#define LKET_HAS_FUNCTION_HOOKS
#define LKET_HOOK_FLAGS 0
#define lket_hooked_argument(registers, index) ftrace_regs_get_argument(registers, index)
#elif defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#define LKET_HAS_FUNCTION_HOOKS
#define LKET_HOOK_FLAGS FTRACE_OPS_FL_SAVE_REGS
#define lket_hooked_argument(registers, index)                                                     \
	regs_get_kernel_argument(ftrace_get_regs(registers), index)
#endif

/* None of these is exported. */
static struct syscall_metadata ***lket_syscall_types;
static typeof(stack_trace_save_tsk) *lket_stack_saver;
static typeof(stack_trace_save_regs) *lket_register_stack_saver;

static void lket_find_unexported(void)
{
	lket_stack_saver = (void *)kallsyms_lookup_name("stack_trace_save_tsk");
	lket_register_stack_saver = (void *)kallsyms_lookup_name("stack_trace_save_regs");
	lket_syscall_types = (void *)kallsyms_lookup_name("syscalls_metadata");
}

static inline u32 lket_save_sleeping_stack(struct task_struct *task, unsigned long *frames)
{
	if (!lket_stack_saver)
		return 0;
	return LKET_CALL_UNEXPORTED(u32, lket_stack_saver(task, frames, LKET_STACK_DEPTH, 0));
}

/* What up_read() does when nobody waits. The count has flags in its low byte, and readers above. */
static inline bool lket_up_read_unless_awaited(struct rw_semaphore *lock)
{
#ifndef CONFIG_PREEMPT_RT
	enum {
		ONE_READER = 1 << 8
	};

	for (long count = atomic_long_read(&lock->count);
	     count >= ONE_READER && count % ONE_READER == 0;)
		if (atomic_long_try_cmpxchg_release(&lock->count, &count, count - ONE_READER))
			return true;
#endif
	return false;
}

static inline struct cgroup *lket_cgroup_of(struct bio *bio)
{
#ifdef CONFIG_BLK_CGROUP
	struct cgroup_subsys_state *state = bio_blkcg_css(bio);

	return state ? state->cgroup : NULL;
#else
	return NULL;
#endif
}

/* Needs the RCU read lock. */
static inline struct cgroup *lket_cgroup_of_task(struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return task_dfl_cgroup(task);
#else
	return NULL;
#endif
}

/*
 * The file whose cache the bio reads or writes. Direct I/O may use the pages of some other mapped
 * file as its buffer, but neither locks them nor marks them.
 */
static inline struct inode *lket_inode_under_io(struct bio *bio)
{
	if (!bio->bi_vcnt || bio_op(bio) > REQ_OP_WRITE)
		return NULL;
	struct folio *folio = page_folio(bio->bi_io_vec[0].bv_page);

	if (!folio_test_locked(folio) && !folio_test_writeback(folio))
		return NULL;
	return folio_test_slab(folio) ? NULL : lket_inode_of_folio(folio);
}

#define LKET_SCHEDULER_NAME 16

static bool lket_is_scheduler_name(const char *name)
{
	size_t length = strnlen(name, LKET_SCHEDULER_NAME);

	return length >= 3 && length < LKET_SCHEDULER_NAME &&
	       strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == length;
}

/*
 * The scheduler's structures are private to the block layer. They begin with a pointer to the
 * scheduler's type, in which the first member that points at a word is its name.
 */
static bool lket_scheduler_name(struct request_queue *queue, char *name)
{
	void *elevator = READ_ONCE(queue->elevator);
	const char **type, *text;

	strscpy(name, "none", LKET_SCHEDULER_NAME);
	if (!elevator)
		return true;
	if (copy_from_kernel_nofault(&type, elevator, sizeof(type)))
		return false;
	for (int word = 0; word < 48; word++)
		if (!copy_from_kernel_nofault(&text, type + word, sizeof(text)) &&
		    !copy_from_kernel_nofault(name, text, LKET_SCHEDULER_NAME) &&
		    lket_is_scheduler_name(name))
			return true;
	return false;
}

#ifdef CONFIG_X86_64
#define lket_has_native_frames(registers) user_64bit_mode(registers)

/* Where a function that has made no frame has its return address. 0 if it cannot be read. */
static inline unsigned long lket_top_of_user_stack(struct pt_regs *registers)
{
	unsigned long word;

	return lket_read_user(&word, sizeof(word), registers->sp) ? word : 0;
}
#else
#define lket_has_native_frames(registers) (!compat_user_mode(registers))
#define lket_top_of_user_stack(registers) ((registers)->regs[30])
#endif

#endif
