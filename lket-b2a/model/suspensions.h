/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When each device-mapper device was last suspended, and by whom. */
#ifndef LKET_MODEL_SUSPENSIONS_H
#define LKET_MODEL_SUSPENSIONS_H

#include "model/feed.h"

struct suspension {
	uint64_t since;
	uint64_t until;	    /* UINT64_MAX while it lasts */
	struct identity by; /* has no tid if that is not known */
};

struct suspensions *suspensions_create(struct feed *feed);
void suspensions_destroy(struct suspensions *suspensions);

/* NULL if it has never been. */
const struct suspension *suspension_of(const struct suspensions *suspensions, uint32_t device);

#endif
