/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A cache of the names that the trace has given, for lket_text(). An event holds only ids, and by
 * the time that a body asks, the task, the file or the cgroup may be gone.
 *
 * Each kind has as many slots as its table of signatures in names.h, so a name stays here for as
 * long as it would not be written again. There is no lock, so `check` is a checksum that shows a
 * torn write.
 */
#ifndef LKET_MODULE_TEXTS_H
#define LKET_MODULE_TEXTS_H

#include "format/framing.h"
#include "module/linux.h"

#define LKET_TASK_SLOTS 16384
#define LKET_DEVICE_SLOTS 1024
#define LKET_STACK_SLOTS 4096
#define LKET_SPARE_SLOTS 64

struct lket_text {
	u64 check;
	char bytes[MAXSTRINGLEN];
};

struct lket_cached_task {
	u64 check;
	u32 pid;
	char comm[TASK_COMM_LEN];
};

/* NULL unless the script needs them. */
static struct lket_texts {
	struct lket_cached_task tasks[LKET_TASK_SLOTS];
	struct lket_text files[LKET_FILE_SLOTS];
	struct lket_text devices[LKET_DEVICE_SLOTS], schedulers[LKET_DEVICE_SLOTS];
	struct lket_text cgroups[LKET_CGROUP_SLOTS], stacks[LKET_STACK_SLOTS];

	/* A wake-up has two stacks, and the second may take the slot of the first. */
	struct lket_text displaced_stacks[LKET_SPARE_SLOTS];
} * lket_texts;

#define lket_device_slot(device) hash_32(device, ilog2(LKET_DEVICE_SLOTS))

static u64 lket_text_check(u64 id, const char *text)
{
	return lket_mix_bytes(lket_mix(1, id), text, strnlen(text, MAXSTRINGLEN));
}

__printf(3, 4) static void lket_cache_text(struct lket_text *slot, u64 id, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(slot->bytes, sizeof(slot->bytes), format, arguments);
	va_end(arguments);
	slot->check = lket_text_check(id, slot->bytes);
}

/* `to` has MAXSTRINGLEN bytes, and is left empty if the name is not there. */
static bool lket_cached_text(char *to, const struct lket_text *slot, u64 id)
{
	strscpy(to, slot->bytes, MAXSTRINGLEN);
	barrier(); /* so that the copy is checked, and not the slot */
	if (READ_ONCE(slot->check) != lket_text_check(id, to))
		*to = '\0';
	return *to;
}

static u64 lket_task_check(u32 tid, const struct lket_cached_task *task)
{
	return lket_mix_bytes(lket_mix(1, (u64)task->pid << 32 | tid), task->comm, TASK_COMM_LEN);
}

static void lket_cache_task(const struct task_struct *task, const char *comm)
{
	struct lket_cached_task cached = { .pid = task->tgid };

	if (!lket_texts)
		return;
	strscpy(cached.comm, comm, TASK_COMM_LEN);
	cached.check = lket_task_check(task->pid, &cached);
	lket_texts->tasks[task->pid % LKET_TASK_SLOTS] = cached;
}

/* `comm` may be NULL. Returns the thread's process, or -1 if it is not there. */
static s64 lket_cached_task(u32 tid, char *comm)
{
	if (!lket_texts)
		return -1;
	struct lket_cached_task cached = lket_texts->tasks[tid % LKET_TASK_SLOTS];

	barrier(); /* so that the copy is checked, and not the slot */
	if (cached.check != lket_task_check(tid, &cached))
		return -1;
	if (comm)
		strscpy(comm, cached.comm, TASK_COMM_LEN);
	return cached.pid;
}

static void lket_cache_stack(u64 id, const char *functions, int size)
{
	struct lket_text *slot = &lket_texts->stacks[id % LKET_STACK_SLOTS];

	lket_texts->displaced_stacks[id % LKET_SPARE_SLOTS] = *slot;
	lket_cache_text(slot, id, "%.*s", size, functions);
}

static bool lket_cached_stack(char *to, u64 id)
{
	return lket_cached_text(to, &lket_texts->stacks[id % LKET_STACK_SLOTS], id) ||
	       lket_cached_text(to, &lket_texts->displaced_stacks[id % LKET_SPARE_SLOTS], id);
}

static void lket_cache_device(u32 device, const char *disk, u32 partition, const char *scheduler)
{
	if (!lket_texts)
		return;
	bool ends_in_digit = *disk && isdigit(disk[strlen(disk) - 1]);

	lket_cache_text(&lket_texts->devices[lket_device_slot(device)], device,
			partition ? "%s%s%u" : "%s", disk, ends_in_digit ? "p" : "", partition);
	lket_cache_text(&lket_texts->schedulers[lket_device_slot(device)], device, "%s", scheduler);
}

/* As in the converter, a file that is named with no path keeps the one that it had. */
static void lket_cache_file(u64 id, const char *path, const struct inode *inode)
{
	if (!lket_texts)
		return;
	id = lket_file_itself(id);
	struct lket_text *slot = &lket_texts->files[id % LKET_FILE_SLOTS];
	u32 device = inode->i_sb->s_dev;
	struct lket_text *disk = &lket_texts->devices[lket_device_slot(device)];

	if (path)
		lket_cache_text(slot, id, "%s", path);
	else if (slot->check == lket_text_check(id, slot->bytes))
		return;
	else if (disk->check == lket_text_check(device, disk->bytes))
		lket_cache_text(slot, id, "inode %lu on %.*s", inode->i_ino, LKET_MAX_NAME,
				disk->bytes);
	else
		lket_cache_text(slot, id, "inode %lu on %u:%u", inode->i_ino, MAJOR(device),
				MINOR(device));
}

#endif
