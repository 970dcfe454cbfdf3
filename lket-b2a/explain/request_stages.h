/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the stages of a request between two of its own reads and sends, by a walk back through the
 * steps of the server's threads.
 *
 * A thread's time is the request's own only where the walk comes back to one of the request's own
 * steps with no other request's in between. Whatever else the thread or its pool did meanwhile is a
 * stage behind that work. Where the steps allow either, the stage says so.
 */
#ifndef LKET_EXPLAIN_REQUEST_STAGES_H
#define LKET_EXPLAIN_REQUEST_STAGES_H

#include "explain/stage_builder.h"

/* The wait to be accepted and read, which ends at `read`. */
uint64_t stages_until_read(struct request_paths *paths, const struct turn *turn,
			   struct thread_moment read);

/* From the turn's anchor on. `arrived` is when the data came that is now read, or 0 for a send. */
struct stretch_of_request stages_until_step(struct request_paths *paths, const struct turn *turn,
					    struct thread_moment step, uint64_t arrived);
struct stretch_of_request stages_of_unanswered(struct request_paths *paths, const struct turn *turn,
					       uint64_t now);

#endif
