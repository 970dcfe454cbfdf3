/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * synthesize SHAPE EVENTS CPUS TASKS: writes a trace of about that many events. The shapes:
 *
 *   reads    tasks that read a disk, one after the other
 *   waiters  all the tasks wait for a lock while one reads
 *   chain    each task waits for the one before, and the first reads
 *   queue    16 processes keep TASKS io_uring reads in a disk's queue
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/catalog.h"
#include "original/packer.h"

#define DISK LKET_DEVICE(8, 0)
#define DEVICE_NS 80000
#define EVENTS_IN_READ 9
#define PREAD LKET_SYSCALL(LKET_ABI_X86_64, 17)
#define FLOCK LKET_SYSCALL(LKET_ABI_X86_64, 73)
#define FIRST_TID 100
#define SUBMITTERS 16

static struct packer packer = { .fd = 1, .trace = 1, .latest = 1000000000 };
static struct buffer body;
static uint32_t cpu;

static void send(uint16_t id, uint32_t tid)
{
	packer_add(&packer, cpu, packer.latest + 700, id, tid, &body, body.size);
}

#define FIELDS(type, ...)                                                                          \
	buffer_add(&body,                                                                          \
		   (char *)&(struct lket_##type){ __VA_ARGS__ } + sizeof(struct lket_record),      \
		   sizeof(struct lket_##type) - sizeof(struct lket_record))
#define SEND(NAME, type, tid, ...) (FIELDS(type, __VA_ARGS__), send(LKET_ID_##NAME, tid))
#define ON_DISK(number) .present = 1, .device = DISK, .sector = 8 * (number), .bytes = 4096

static void describe(void)
{
	FIELDS(begin, .started = packer.latest);
	buffer_add(&body, "synthetic", sizeof("synthetic"));
	send(LKET_ID_BEGIN, LKET_NO_TID);
	for (const struct catalog_event *event = catalog; event < catalog + CATALOG_SIZE; event++) {
		FIELDS(describe, .event = event->id);
		buffer_printf(&body, "%s%c%s%c%s%c%s%c", event->name, 0, event->types, 0,
			      event->names, 0, event->hints, 0);
		send(LKET_ID_DESCRIBE, LKET_NO_TID);
	}
}

static void read_once(uint32_t tid, uint64_t number)
{
	SEND(SYSCALL_ENTRY, syscall_entry, tid, .name = PREAD, .present = 5, .fd = 3, .size = 4096);
	SEND(BLOCK_QUEUE, block_queue, tid, ON_DISK(number), .bio = number);
	SEND(BLOCK_GETRQ, block_getrq, tid, ON_DISK(number), .bio = number);
	SEND(IOSCHEDULER_ELV_NEXT_REQUEST, ioscheduler_elv_next_request, tid, .present = 3,
	     .device = DISK, .sector = 8 * number, .bytes = 4096, .request = number, .bio = number);
	SEND(TSKDISPATCH_CTXSWITCH, tskdispatch_ctxswitch, tid, .prev_tid = tid, .iowait = 1,
	     .prev_state = LKET_TASK_STATE_UNINTERRUPTIBLE);
	packer.latest += DEVICE_NS;
	SEND(IOSCHEDULER_ELV_COMPLETED_REQUEST, ioscheduler_elv_completed_request, 0,
	     ON_DISK(number), .request = number);
	SEND(TSKDISPATCH_WAKEUP, tskdispatch_wakeup, 0, .target_tid = tid);
	SEND(TSKDISPATCH_CTXSWITCH, tskdispatch_ctxswitch, 0, .next_tid = tid);
	SEND(SYSCALL_RETURN, syscall_return, tid, .name = PREAD, .ret = 4096);
}

static void name_task(uint32_t tid)
{
	FIELDS(task, .tid = tid, .pid = tid, .ppid = 1, .started = packer.latest);
	buffer_add(&body, "\6\0reader", 8);
	send(LKET_ID_TASK, LKET_NO_TID);
}

static void reads(uint64_t events, uint32_t cpus, uint32_t tasks)
{
	uint64_t number = 0;

	for (uint32_t tid = FIRST_TID; tid < FIRST_TID + tasks; tid++) {
		name_task(tid);
		for (uint64_t i = 0; i < events / EVENTS_IN_READ / tasks; i++) {
			cpu = (uint32_t)(number % cpus);
			read_once(tid, ++number);
		}
		SEND(PROCESS_EXIT, process_exit, tid, .present = 1);
		SEND(TSKDISPATCH_CTXSWITCH, tskdispatch_ctxswitch, tid, .prev_tid = tid,
		     .prev_state = LKET_TASK_STATE_DEAD);
	}
}

/* Each waiter begins at another point of the holder's reads, so no two ask the same question. */
static void locks(uint64_t events, uint32_t tasks, bool is_chain)
{
	uint64_t number = 0;

	name_task(FIRST_TID);
	for (uint32_t tid = FIRST_TID + 1; tid <= FIRST_TID + tasks; tid++) {
		name_task(tid);
		SEND(SYSCALL_ENTRY, syscall_entry, tid, .name = FLOCK);
		SEND(TSKDISPATCH_CTXSWITCH, tskdispatch_ctxswitch, tid, .prev_tid = tid,
		     .prev_state = LKET_TASK_STATE_SLEEPING);
		for (uint64_t i = 0; i < events / EVENTS_IN_READ / tasks; i++)
			read_once(FIRST_TID, ++number);
	}
	for (uint32_t tid = FIRST_TID + 1; tid <= FIRST_TID + tasks; tid++) {
		SEND(TSKDISPATCH_WAKEUP, tskdispatch_wakeup, is_chain ? tid - 1 : FIRST_TID,
		     .target_tid = tid);
		SEND(TSKDISPATCH_CTXSWITCH, tskdispatch_ctxswitch, 0, .next_tid = tid);
		SEND(SYSCALL_RETURN, syscall_return, tid, .name = FLOCK);
	}
}

static void deep_queue(uint64_t events, uint32_t depth)
{
	for (uint32_t tid = FIRST_TID; tid < FIRST_TID + SUBMITTERS; tid++)
		name_task(tid);
	for (uint64_t number = 1; number <= events / 6; number++) {
		uint32_t tid = FIRST_TID + number % SUBMITTERS;
		uint64_t served = number - depth;

		SEND(ASYNC_SUBMIT, async_submit, tid, .io = number, .op = LKET_ASYNC_OP_READ);
		SEND(BLOCK_QUEUE, block_queue, tid, ON_DISK(number), .bio = number);
		SEND(BLOCK_GETRQ, block_getrq, tid, ON_DISK(number), .bio = number);
		if (number <= depth)
			continue;
		SEND(IOSCHEDULER_ELV_NEXT_REQUEST, ioscheduler_elv_next_request, 0, .present = 3,
		     .device = DISK, .sector = 8 * served, .bytes = 4096, .request = served,
		     .bio = served);
		SEND(IOSCHEDULER_ELV_COMPLETED_REQUEST, ioscheduler_elv_completed_request, 0,
		     ON_DISK(served), .request = served);
		SEND(ASYNC_COMPLETE, async_complete, 0, .io = served, .ret = 4096);
	}
}

int main(int count, char **arguments)
{
	if (count != 5)
		return 2;
	const char *shape = arguments[1];
	uint64_t events = strtoull(arguments[2], NULL, 10);
	uint32_t cpus = (uint32_t)strtoul(arguments[3], NULL, 10),
		 tasks = (uint32_t)strtoul(arguments[4], NULL, 10);

	describe();
	if (!strcmp(shape, "reads"))
		reads(events, cpus, tasks);
	else if (!strcmp(shape, "queue"))
		deep_queue(events, tasks);
	else
		locks(events, tasks, !strcmp(shape, "chain"));
	packer_finish(&packer);
	return packer.write_error;
}
