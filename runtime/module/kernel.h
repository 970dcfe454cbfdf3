/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What differs between kernels and architectures, or is hidden from the installed headers.
 * Tests here look for a macro or a member, never a version: distributions backport.
 */
#ifndef LKET_MODULE_KERNEL_H
#define LKET_MODULE_KERNEL_H

#include "events.h"
#include "module/script_tables.h"
#include "spelling.h"
#include "syscall_table.h"
#include "translate.h"
#include "waits.h"

#include <asm/syscall.h>
#include <linux/binfmts.h>
#include <linux/blk-cgroup.h>
#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/btf.h>
#include <linux/cgroup.h>
#include <linux/compat.h>
#include <linux/cpu.h>
#include <linux/ctype.h>
#include <linux/delay.h>
#include <linux/fdtable.h>
#include <linux/ftrace.h>
#include <linux/magic.h>
#include <linux/random.h>
#include <linux/rtmutex.h>
#include <linux/sched/signal.h>
#include <linux/stacktrace.h>
#include <linux/utsname.h>
#include <net/af_unix.h>
#include <net/sock.h>
#if __has_include(<linux/filelock.h>)
#include <linux/filelock.h>
#endif

/* Reads memory that may have been freed, or may not be what it is taken for. 0 if it cannot. */
#define LKET_PEEK(place)                                                                           \
	({                                                                                         \
		__unqual_scalar_typeof(place) peeked;                                              \
                                                                                                   \
		copy_from_kernel_nofault(&peeked, &(place), sizeof(peeked)) ? 0 : peeked;          \
	})

#if defined(CONFIG_X86_64)
static const u32 lket_native_roles[LKET_SYSCALL_TABLE_SIZE] = { LKET_X86_64_ROLES };
static const u32 lket_compat_roles[LKET_SYSCALL_TABLE_SIZE] = { LKET_I386_ROLES };

/* The ABI belongs to the call: a 64-bit program can use `int 0x80`. */
static inline bool lket_in_compat_call(void)
{
	return in_ia32_syscall();
}

static inline bool lket_is_compat_sleeper(struct task_struct *task)
{
	return task_thread_info(task)->status & TS_COMPAT;
}

/* For a task that is off its CPU. The result replaces -ENOSYS before the way back can sleep. */
static inline bool lket_is_in_call(struct pt_regs *registers)
{
	return (long)registers->orig_ax >= 0 && (long)registers->ax == -ENOSYS;
}

static inline u16 lket_syscall_id(bool compat, long number)
{
	u16 abi = compat ? LKET_ABI_I386 : LKET_ABI_X86_64;

	if (unlikely((u32)number >= LKET_NO_SYSCALL)) {
		if (abi == LKET_ABI_X86_64 && ((u32)number ^ __X32_SYSCALL_BIT) < LKET_NO_SYSCALL)
			return LKET_SYSCALL(LKET_ABI_X32, number & LKET_NO_SYSCALL);
		return LKET_SYSCALL(abi, LKET_NO_SYSCALL);
	}
	return LKET_SYSCALL(abi, (u32)number);
}

#define lket_is_exec(number)                                                                       \
	(lket_in_compat_call() ? LKET_I386_IS_EXEC(number) : LKET_X86_64_IS_EXEC(number))
#elif defined(CONFIG_ARM64)
static const u32 lket_native_roles[LKET_SYSCALL_TABLE_SIZE] = { LKET_ARM64_ROLES };
static const u32 lket_compat_roles[LKET_SYSCALL_TABLE_SIZE];

static inline bool lket_in_compat_call(void)
{
	return is_compat_task();
}

static inline bool lket_is_compat_sleeper(struct task_struct *task)
{
	return is_compat_thread(task_thread_info(task));
}

static inline bool lket_is_in_call(struct pt_regs *registers)
{
	return in_syscall(registers);
}

static inline u16 lket_syscall_id(bool compat, long number)
{
	return LKET_SYSCALL(compat ? LKET_ABI_ARM : LKET_ABI_ARM64,
			    min_t(u32, number, LKET_NO_SYSCALL));
}

#define lket_is_exec(number) LKET_ARM64_IS_EXEC(number)
#else
#error "The LKET tapset supports x86-64 and arm64 only"
#endif

static __always_inline u32 lket_roles(bool compat, u16 syscall)
{
	if (LKET_SYSCALL_NUMBER(syscall) >= LKET_SYSCALL_TABLE_SIZE)
		return 0;
	return (compat ? lket_compat_roles : lket_native_roles)[LKET_SYSCALL_NUMBER(syscall)];
}

#ifdef CONFIG_X86_64
static const char *const lket_native_names[LKET_SYSCALL_TABLE_SIZE] = { LKET_X86_64_NAMES };
static const char *const lket_compat_names[LKET_SYSCALL_TABLE_SIZE] = { LKET_I386_NAMES };
#else
static const char *const lket_native_names[LKET_SYSCALL_TABLE_SIZE] = { LKET_ARM64_NAMES };
static const char *const lket_compat_names[LKET_SYSCALL_TABLE_SIZE];
#endif

static const char *lket_syscall_name(u16 syscall)
{
	u16 abi = LKET_SYSCALL_ABI(syscall), number = LKET_SYSCALL_NUMBER(syscall);

	if (number >= LKET_SYSCALL_TABLE_SIZE)
		return NULL;
	return (abi == LKET_ABI_I386 || abi == LKET_ABI_ARM ? lket_compat_names
							    : lket_native_names)[number];
}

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

static inline u32 lket_partition_number(struct block_device *device)
{
#ifdef BD_PARTNO
	return bdev_partno(device);
#else
	return device->bd_partno;
#endif
}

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

/* Calls a function that is not exported, by a pointer from kallsyms. */
#ifdef ibt_wrapper
#define LKET_CALL_HIDDEN(type, call) ibt_wrapper(type, call)
#else
#define LKET_CALL_HIDDEN(type, call) (call)
#endif

/* None of these is exported. */
static struct syscall_metadata ***lket_syscall_types;
static typeof(stack_trace_save_tsk) *lket_stack_saver;
static typeof(stack_trace_save_regs) *lket_register_stack_saver;

static void lket_find_hidden(void)
{
	lket_stack_saver = (void *)kallsyms_lookup_name("stack_trace_save_tsk");
	lket_register_stack_saver = (void *)kallsyms_lookup_name("stack_trace_save_regs");
	lket_syscall_types = (void *)kallsyms_lookup_name("syscalls_metadata");
}

static inline u32 lket_save_sleeping_stack(struct task_struct *task, unsigned long *frames)
{
	if (!lket_stack_saver)
		return 0;
	return LKET_CALL_HIDDEN(u32, lket_stack_saver(task, frames, LKET_STACK_DEPTH, 0));
}

/* What locks and leases have in common has moved into a structure at their start. */
#ifdef for_each_file_lock
typedef struct file_lock_core lket_file_lock;
#define LKET_IN_FILE_LOCK(member) flc_##member
#else
typedef struct file_lock lket_file_lock;
#define LKET_IN_FILE_LOCK(member) fl_##member
#endif

static inline struct task_struct *lket_lock_owner(void *lock, u8 kind, bool *by_readers)
{
	unsigned long owner = 0;

#ifndef CONFIG_PREEMPT_RT
	if (lket_is_rwsem(kind))
		owner = LKET_PEEK(((struct rw_semaphore *)lock)->owner.counter);
	if (kind == LKET_LOCK_KIND_MUTEX)
		owner = LKET_PEEK(((struct mutex *)lock)->owner.counter);
#endif
	if (kind == LKET_LOCK_KIND_RT_MUTEX)
		owner = (unsigned long)LKET_PEEK(((struct rt_mutex_base *)lock)->owner);
	*by_readers = lket_is_rwsem(kind) && owner & 1;
	return (void *)(owner & ~LKET_OWNER_FLAGS);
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
	if (folio_test_slab(folio) || !folio->mapping || (unsigned long)folio->mapping & 3)
		return NULL;
	return folio->mapping->host;
}

/* Only the SCSI layer hands out dispatch budgets. Asking it would tie the module to scsi_mod. */
static inline bool lket_is_scsi_queue(struct request_queue *queue)
{
	return queue->mq_ops && queue->mq_ops->get_budget;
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

/*
 * Looks before it reads: a fault here would re-enter a page-fault probe and count as a loss.
 *
 * From Linux 5.19 until 6.1.36 and 6.3.10, copy_from_user_nofault() into memory from vmalloc() took
 * a lock, which in a probe can hang the machine. The raw copy never has, and the look has checked
 * the address.
 */
static bool lket_read_user_page(void *to, unsigned long from, size_t size)
{
	struct page *page;

	pagefault_disable(); /* or, in an interrupt, a debugging kernel warns */
	int found = get_user_pages_fast_only(from & PAGE_MASK, 1, 0, &page);
	bool read = found == 1 && !raw_copy_from_user(to, (const void __user *)from, size);

	pagefault_enable();
	if (found == 1)
		put_page(page);
	return read;
}

#ifdef CONFIG_X86_64
#define lket_has_native_frames(registers) user_64bit_mode(registers)

/* Where a function that has made no frame has its return address. 0 if it cannot be read. */
static inline unsigned long lket_top_of_user_stack(struct pt_regs *registers)
{
	unsigned long word;

	return lket_read_user_page(&word, registers->sp, sizeof(word)) ? word : 0;
}
#else
#define lket_has_native_frames(registers) (!compat_user_mode(registers))
#define lket_top_of_user_stack(registers) ((registers)->regs[30])
#endif

#endif
