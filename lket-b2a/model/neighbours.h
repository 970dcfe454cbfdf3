/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Estimates what a neighbour has added to a request's time inside a device, and puts that in the
 * `crowding` of its bios.
 *
 * No event shows a queue inside a device, and being there at the same time proves nothing. So for
 * each user of a device, this learns how long requests of each kind take at each level of that
 * user's load. A neighbour is named only if they have been fast at a lower load of its, and never
 * at the present one.
 */
#ifndef LKET_MODEL_NEIGHBOURS_H
#define LKET_MODEL_NEIGHBOURS_H

#include "model/requests.h"

struct neighbours *neighbours_create(struct bios *bios, struct requests *requests);
void neighbours_destroy(struct neighbours *neighbours);

#endif
