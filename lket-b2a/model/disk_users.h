/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose I/O each disk has been doing lately: who was ahead of one that had to wait. */
#ifndef LKET_MODEL_DISK_USERS_H
#define LKET_MODEL_DISK_USERS_H

#include "model/requests.h"

struct disk_use {
	const struct identity *process; /* NULL if nothing ended; has no tid if that was not seen */
	uint32_t requests;
};

struct disk_users *disk_users_create(struct bios *bios, struct requests *requests);
void disk_users_destroy(struct disk_users *users);

/*
 * Processes of one name count together. Of the name with the most I/Os that ended between the two
 * times, this is the process with the most. It stays valid until the next event.
 */
struct disk_use disk_main_user(const struct disk_users *users, uint32_t disk, uint64_t since,
			       uint64_t until);

/* The same, of those that wrote to files. */
struct disk_use disk_main_writer(const struct disk_users *users, uint32_t disk, uint64_t since,
				 uint64_t until);

/* Whose write to a file ended last between the two times, or NULL. */
const struct identity *disk_last_writer(const struct disk_users *users, uint32_t disk,
					uint64_t since, uint64_t until);

#endif
