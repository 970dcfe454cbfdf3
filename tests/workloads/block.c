/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Workloads of block I/O. */
#include <fcntl.h>
#include <linux/fs.h>
#include <scsi/sg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "workload.h"

/* DEVICE COUNT BYTES [FIRST]: direct reads, the i-th at FIRST + 2 * i * BYTES. */
static void reads(char **arguments)
{
	long count = number(arguments[1]), size = number(arguments[2]);
	long first = arguments[3] ? number(arguments[3]) : 0, failed = 0;
	int fd = (int)MUST(open(arguments[0], O_RDONLY | O_DIRECT));
	char *buffer = map_pages((size_t)size / PAGE + 1);

	for (long i = 0; i < count; i++)
		failed += pread(fd, buffer, (size_t)size, first + 2 * i * size) != size;
	tell("failed", failed);
}

/* DEVICE: a synced write, a cache flush, a discard and a passthrough command. */
static void other_operations(char **arguments)
{
	int fd = (int)MUST(open(arguments[0], O_RDWR | O_DIRECT | O_DSYNC));
	uint64_t range[] = { 1 << 20, 1 << 16 };
	unsigned char test_unit_ready[6] = { 0 };
	struct sg_io_hdr command = { .interface_id = 'S',
				     .dxfer_direction = SG_DXFER_NONE,
				     .cmd_len = sizeof(test_unit_ready),
				     .cmdp = test_unit_ready };

	MUST(pwrite(fd, map_pages(2), 2L * PAGE, 16L * PAGE));
	MUST(fsync(fd));
	MUST(ioctl(fd, BLKDISCARD, range));
	MUST(ioctl(fd, SG_IO, &command));
}

const struct workload block_workloads[] = {
	{ "reads", reads },
	{ "other-operations", other_operations },
	{ 0 },
};
