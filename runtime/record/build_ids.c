/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/build_ids.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/binary.h"

char *find_named_binary(const struct lket_binary *record)
{
	const char *text = (const char *)(record + 1) + LKET_BUILD_ID_SIZE + 2 * sizeof(uint16_t);
	int size = (int)((const char *)record + record->header.total_size - text);
	char *places[] = { xasprintf("%.*s", size, text),
			   xasprintf("/proc/%u/root%.*s", record->pid, size, text),
			   xasprintf("/proc/%u/exe", record->pid) };
	char *found = NULL;
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (!found && !stat(places[i], &status) && S_ISREG(status.st_mode) &&
		    status.st_ino == record->inode)
			found = places[i];
		else
			free(places[i]);
	}
	return found;
}

void fill_build_id(struct lket_binary *record)
{
	AUTO_FREE char *path = find_named_binary(record);
	int fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;

	if (fd < 0)
		return;
	binary_id(fd, (uint8_t *)(record + 1) + sizeof(uint16_t));
	close(fd);
}
