/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the I/O that a layer does of its own accord for a bio: RAID 5 reads and writes parity, a
 * snapshot copies a chunk, a loop device reads its file. No event ties that I/O to the bio. But its
 * end wakes a kernel thread, or one that wakes another, and that thread then passes the bio on or
 * ends it. This part follows those wake-ups, and fills in each bio's `started_after`,
 * `ended_after`, `passed_by` and `finished_by`.
 */
#ifndef LKET_MODEL_PRECEDENTS_H
#define LKET_MODEL_PRECEDENTS_H

#include "model/bios.h"
#include "model/threads.h"

struct precedents *precedents_create(struct threads *threads, struct bios *bios);
void precedents_destroy(struct precedents *precedents);

bool is_loop_device(uint32_t number);

#endif
