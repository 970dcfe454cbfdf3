/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells where the time of an ended bio went, through every layer, along the path that ended last.
 */
#ifndef LKET_IO_STORY_H
#define LKET_IO_STORY_H

#include "analysis/bios.h"

/* Adds to `analysis->story`. From the bio's end to `until` is the handling of its completion. */
void io_story_tell(struct analysis *analysis, const struct bio *bio, uint64_t until);

/* The device at the bottom of that path. */
uint32_t io_story_device(const struct bio *bio);

#endif
