/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who used each device, and when. Processes of one name are one user, and write-back is its
 * dirtier's. */
#ifndef LKET_REPORT_DEVICE_USERS_H
#define LKET_REPORT_DEVICE_USERS_H

#include "model/transfer.h"

#define STRIP_COLUMNS 32

struct device_user {
	uint32_t device;
	struct identity process; /* not `known` for I/O whose owner was not seen, or for one user
				    too many */
	uint64_t requests, bytes;
	uint64_t ns, first, last; /* of its requests in flight */
	uint64_t busy[STRIP_COLUMNS];
};

typedef VECTOR(struct device_user *) device_user_list;

/* A zeroed one is empty. The columns get twice as wide whenever the trace outgrows them. */
struct device_users {
	struct map by_key;
	int width_bits;
};

void device_users_add(struct device_users *users, const struct trace *trace,
		      const struct transfer *transfer, const struct identity *owner);
void device_users_free(struct device_users *users);

/* Busiest first. The caller frees the list's items. */
device_user_list device_users_sorted(const struct device_users *users);

/*
 * The trace from left to right, by the user's mean requests in flight: a space for none, a dot for
 * under a half, a colon for under 2, + for under 8, and else #. The caller frees it.
 */
char *device_user_strip(const struct device_users *users, const struct trace *trace,
			const struct device_user *user);

#endif
