/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The devices, files, cgroups and stacks that events refer to by number. */
#ifndef LKET_OBJECTS_H
#define LKET_OBJECTS_H

#include "common/map.h"
#include "format/generated/events.h"
#include "reader/tasks.h"
#include "reader/text.h"

struct device {
	uint32_t number;
	uint32_t disk; /* its own number, unless it is a partition */
	uint32_t depth;
	struct text *name, *scheduler;
	struct text *alias; /* what users call a device-mapper device or an NVMe path, or NULL */
};

/* Where a connected socket leads. */
struct socket_ends {
	bool is_known;
	uint8_t role;  /* enum lket_socket_role */
	uint64_t peer; /* the file at the other end of a Unix socket, or 0 */
	uint16_t local_port, port;
	struct text *address; /* the remote one; NULL unless it is TCP */
	/* NULL and 0 before format 2.3. */
	struct text *local_address;
	uint32_t network; /* its namespace */
};

struct file {
	uint64_t id;
	uint32_t device;
	uint8_t type;
	uint64_t inode;
	struct text *path;
	uint32_t file_system;	 /* its magic number, or 0 if that was not recorded */
	uint32_t special_device; /* that a device file stands for, or 0 */
	struct socket_ends socket;
};

/* How many of the latest files of each class are kept; see LKET_FILE_SLOTS. */
#define FILES_IN_SLOT 4

/* Who last dirtied a file's cached pages. Recorders remember one file for each slot, too. */
struct dirtier {
	uint64_t file;
	struct identity task;
};

/* Beyond these, a trace could take any amount of memory. */
#define MAX_DEVICES (1 << 16)
#define MAX_STACKS (1 << 20)

struct objects {
	struct map devices;
	struct map stacks; /* texts */
	struct cgroup_names cgroups;
	struct file (*files)[FILES_IN_SLOT];
	struct dirtier *dirtiers;
	uint64_t unnamed_devices, unnamed_stacks; /* names beyond the limits */
};

void objects_free(struct objects *objects);

/* Both take over the caller's references to the texts. */
void objects_name_device(struct objects *objects, struct device device);
void objects_name_file(struct objects *objects, struct file file);

/* The same, for a file that has been named. */
void objects_name_socket(struct objects *objects, uint64_t id, struct socket_ends ends);

void objects_name_alias(struct objects *objects, uint32_t number, struct value alias);

/* Stores a kernel stack, as shortened by lket_trim_stack(). */
void objects_name_stack(struct objects *objects, uint64_t id, struct value functions);

static inline const struct device *objects_device(const struct objects *objects, uint64_t number)
{
	return map_get(&objects->devices, number);
}

/* The block device that the file is, or else that it is on. */
static inline uint32_t file_device(const struct file *file)
{
	return file->type == LKET_FILE_TYPE_BLOCK_DEVICE && file->special_device
		       ? file->special_device
		       : file->device;
}

/* An id may be for one of a file's names (see LKET_NAME_BITS). Any other gives the latest name. */
const struct file *objects_file(const struct objects *objects, uint64_t id);

void objects_note_dirtier(struct objects *objects, uint64_t file, const struct identity *task);

/* NULL if it is not known. */
const struct identity *objects_dirtier(const struct objects *objects, uint64_t file);

#endif
