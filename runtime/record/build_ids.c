/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/build_ids.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/binary.h"

static bool read_if_same(const char *path, uint64_t inode, uint8_t *id)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_ino != inode)
		return false;
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	bool found = fd >= 0 && binary_id(fd, id);

	if (fd >= 0)
		close(fd);
	return found;
}

void fill_build_id(struct lket_binary *record)
{
	uint8_t *id = (uint8_t *)(record + 1) + sizeof(uint16_t);
	const char *text = (const char *)id + LKET_BUILD_ID_SIZE + sizeof(uint16_t);
	int size = (int)((const char *)record + record->header.total_size - text);
	AUTO_FREE char *inside = xasprintf("/proc/%u/root%.*s", record->pid, size, text);
	AUTO_FREE char *here = xasprintf("%.*s", size, text);
	AUTO_FREE char *program = xasprintf("/proc/%u/exe", record->pid);

	(void)(read_if_same(here, record->inode, id) || read_if_same(inside, record->inode, id) ||
	       read_if_same(program, record->inode, id));
}
