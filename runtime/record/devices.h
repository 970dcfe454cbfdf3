/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Block devices, as sysfs shows them. */
#ifndef LKET_DEVICES_H
#define LKET_DEVICES_H

#include <stdbool.h>
#include <stdint.h>

#include "common/memory.h"

#define BLOCK_DEVICES "/sys/class/block"

struct block_device {
	uint32_t number, disk;
	uint32_t partition; /* 0 for a disk */
	uint32_t depth;	    /* 0 for a device that makes no requests */
	uint64_t first_sector, sectors;
	char disk_name[64], scheduler[64];
};

bool block_device_read(struct block_device *device, const char *folder);

typedef VECTOR(struct block_device) block_device_list;

void block_devices_list(block_device_list *devices);

/* The name that a device-mapper device was given, for the caller to free; or NULL. */
char *block_device_alias(uint32_t number);
bool block_device_is_suspended(uint32_t number);

#endif
