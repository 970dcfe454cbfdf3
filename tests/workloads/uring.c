/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads through io_uring, in each of its modes, and runs single operations for other workloads. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

#define READS 6

struct ring {
	int fd;
	struct io_uring_params layout;
	char *queues;
	struct io_uring_sqe *entries;
};

static void *map_part(int fd, size_t size, off_t part)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, part);

	MUST(memory);
	return memory;
}

static struct ring make_ring(unsigned flags)
{
	struct ring ring = { .layout.flags = flags };

	ring.fd = (int)MUST(syscall(SYS_io_uring_setup, 8, &ring.layout));
	ring.queues = map_part(ring.fd, ring.layout.sq_off.array + 8 * sizeof(unsigned),
			       IORING_OFF_SQ_RING);
	ring.entries = map_part(ring.fd, 8 * sizeof(*ring.entries), (off_t)IORING_OFF_SQES);
	return ring;
}

static unsigned *word_at(const struct ring *ring, unsigned offset)
{
	return (unsigned *)(ring->queues + offset);
}

static unsigned flag_if(const char *modes, const char *mode, unsigned flag)
{
	return strstr(modes, mode) ? flag : 0;
}

/*
 * MODES FILE FILE: under the name MODES, reads a page six times, from the two files in turn. With
 * `skip`, only the last two ask for a completion.
 */
static void uring(char **arguments)
{
	const char *modes = arguments[0];
	int access = O_RDONLY | (strstr(modes, "cached") ? 0 : O_DIRECT);
	int files[] = { (int)MUST(open(arguments[1], access)),
			(int)MUST(open(arguments[2], access)) };
	char *buffers = map_pages(READS);
	unsigned flags = flag_if(modes, "fixed", IOSQE_FIXED_FILE) |
			 flag_if(modes, "async", IOSQE_ASYNC) |
			 flag_if(modes, "link", IOSQE_IO_LINK);
	unsigned awaited = strstr(modes, "skip") ? 2 : READS;

	become(modes);
	struct ring ring = make_ring(flag_if(modes, "sqpoll", IORING_SETUP_SQPOLL) |
				     flag_if(modes, "iopoll", IORING_SETUP_IOPOLL));

	MUST(syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_FILES, files, 2));
	for (unsigned i = 0; i < READS; i++) {
		posix_fadvise(files[i % 2], 0, 0, POSIX_FADV_RANDOM);
		word_at(&ring, ring.layout.sq_off.array)[i] = i;
		ring.entries[i] = (struct io_uring_sqe){
			.opcode = IORING_OP_READ,
			.flags = flags | (i < READS - awaited ? IOSQE_CQE_SKIP_SUCCESS : 0),
			.fd = flags & IOSQE_FIXED_FILE ? (int)i % 2 : files[i % 2],
			.off = 4ul * i * PAGE,
			.addr = (uintptr_t)(buffers + (size_t)i * PAGE),
			.len = PAGE
		};
	}
	ring.entries[READS - 1].flags &= ~IOSQE_IO_LINK;
	__atomic_store_n(word_at(&ring, ring.layout.sq_off.tail), READS, __ATOMIC_RELEASE);
	for (unsigned left = READS;
	     __atomic_load_n(word_at(&ring, ring.layout.cq_off.tail), __ATOMIC_ACQUIRE) < awaited;
	     left = 0)
		syscall(SYS_io_uring_enter, ring.fd, left, awaited,
			IORING_ENTER_GETEVENTS | IORING_ENTER_SQ_WAKEUP, NULL, 0);
	/* Those that say nothing were given to the same disk earlier than this read. */
	if (awaited < READS)
		read_blocks((int)MUST(open(arguments[1], O_RDONLY | O_DIRECT)), 2);
}

long through_uring(int opcode, int fd, void *buffer, unsigned size)
{
	static struct ring ring;

	if (!ring.queues)
		ring = make_ring(0);
	unsigned *tail = word_at(&ring, ring.layout.sq_off.tail);
	unsigned *head = word_at(&ring, ring.layout.cq_off.head);
	struct io_uring_cqe *results = (void *)word_at(&ring, ring.layout.cq_off.cqes);

	ring.entries[0] = (struct io_uring_sqe){
		.opcode = (uint8_t)opcode, .fd = fd, .addr = (uintptr_t)buffer, .len = size
	};
	__atomic_store_n(tail, *tail + 1, __ATOMIC_RELEASE);
	MUST(syscall(SYS_io_uring_enter, ring.fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	long result = results[*head % ring.layout.cq_entries].res;

	__atomic_store_n(head, *head + 1, __ATOMIC_RELEASE);
	return result;
}

const struct workload uring_workloads[] = {
	{ "uring", uring },
	{ 0 },
};
