/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells where the time of an I/O went, through every layer, along the path that ended last. */
#ifndef LKET_EXPLAIN_IO_EXPLANATION_H
#define LKET_EXPLAIN_IO_EXPLANATION_H

#include "explain/wait.h"

/* From the bio's end to `until` is the handling of its completion. */
void io_explanation_add(const struct evidence *evidence, struct explanation *explanation,
			const struct bio *bio, uint64_t until);

/* The same for one that has not ended, up to the end of the explanation. */
void io_explanation_add_pending(const struct evidence *evidence, struct explanation *explanation,
				const struct pending_io *io);

/* Lets a bio keep why it waited for its request, which only its thread's sleep has shown. */
void io_explanation_note_placed(const struct evidence *evidence, struct bio *bio,
				struct task *task);

/* Has all waits for the bio put down to that, with its own explanation as the root. It takes over
 * the hold. */
void io_explanation_note_purpose(struct bio *bio, struct blame *purpose);

/* `owner` may be NULL. Threads of one process that have other names are others. */
static inline bool is_own_io(const struct identity *owner, const struct identity *waiter)
{
	return owner && is_same_process(owner, waiter) && !strcmp(owner->comm, waiter->comm);
}

/* For a wait behind the disk's other requests. One's own are no culprit. */
struct blame_spec behind_others(const struct evidence *evidence, const struct reason *reason,
				uint32_t disk, const struct identity *waiter, uint64_t since,
				uint64_t until);

/* If the device was suspended before `until`, adds that, and the time before it as `otherwise`. */
void explain_suspension(const struct evidence *evidence, struct explanation *explanation,
			uint32_t device, uint64_t until, const struct blame_spec *otherwise);

#endif
