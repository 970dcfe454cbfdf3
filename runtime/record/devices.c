/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/devices.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "format/framing.h"

#define BY_NUMBER "/sys/dev/block/%u:%u"

static uint64_t read_number(const char *folder, const char *file)
{
	AUTO_FREE char *line = read_line("%s/%s", folder, file);

	return line ? strtoull(line, NULL, 10) : 0;
}

static uint32_t read_device_number(const char *folder)
{
	AUTO_FREE char *line = read_line("%s/dev", folder);
	char *colon = line ? strchr(line, ':') : NULL;

	return colon ? LKET_DEVICE(strtoul(line, NULL, 10), (uint32_t)strtoul(colon + 1, NULL, 10))
		     : 0;
}

bool block_device_read(struct block_device *device, const char *folder)
{
	AUTO_FREE char *disk = realpath(folder, NULL);

	*device = (struct block_device){ .number = read_device_number(folder),
					 .partition = (uint32_t)read_number(folder, "partition") };
	if (!disk || !device->number)
		return false;
	if (device->partition) {
		*strrchr(disk, '/') = '\0';
		device->first_sector = read_number(folder, "start");
		device->sectors = read_number(folder, "size");
	}
	AUTO_FREE char *choices = read_line("%s/queue/scheduler", disk);
	AUTO_FREE char *request_queues = xasprintf("%s/mq", disk);
	const char *chosen = choices && strchr(choices, '[') ? strchr(choices, '[') + 1 : "none";

	device->disk = read_device_number(disk);
	if (!access(request_queues, F_OK))
		device->depth = (uint32_t)read_number(disk, "queue/nr_requests");
	snprintf(device->disk_name, sizeof(device->disk_name), "%s", basename(disk));
	snprintf(device->scheduler, sizeof(device->scheduler), "%.*s", (int)strcspn(chosen, "]"),
		 chosen);
	return true;
}

char *block_device_alias(uint32_t number)
{
	return read_line(BY_NUMBER "/dm/name", LKET_DEVICE_MAJOR(number),
			 LKET_DEVICE_MINOR(number));
}

bool block_device_is_suspended(uint32_t number)
{
	AUTO_FREE char *line = read_line(BY_NUMBER "/dm/suspended", LKET_DEVICE_MAJOR(number),
					 LKET_DEVICE_MINOR(number));

	return line && *line == '1';
}

void block_devices_list(block_device_list *devices)
{
	DIR *folder = opendir(BLOCK_DEVICES);
	struct block_device device;

	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));) {
		AUTO_FREE char *path = xasprintf(BLOCK_DEVICES "/%s", entry->d_name);

		if (block_device_read(&device, path))
			vector_push(devices, device);
	}
	closedir(folder);
}
