/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who has held each lock that threads wait for, and when.
 *
 * A waiter's event names the holder at that moment. Whoever lets go of a lock with waiters has to
 * wake one, and that one is taken to have it next, unless a later event says otherwise. Where no
 * holder is named, as with readers, it is whoever then wakes the waiter.
 */
#ifndef LKET_EXPLAIN_HOLDERS_H
#define LKET_EXPLAIN_HOLDERS_H

#include "explain/history.h"
#include "model/model.h"

/* Beside enum lket_lock_kind. */
#define LOCK_KIND_FUTEX UINT8_MAX

/* Who has a lock now. */
struct holding {
	uint64_t since;
	uint32_t tid;	  /* 0 if it is not known */
	bool is_named;	  /* by an event, as opposed to a wake-up */
	uint64_t earlier; /* the list of those before, in the spool; or 0 */
};

struct awaited_lock {
	uint8_t kind, guards;
	uint64_t file;
	uint32_t device;
	uint32_t last_reader; /* if readers hold it; or 0 */
	const struct holding *holding;
};

struct holders *holders_create(struct model *model, struct histories *histories);
void holders_destroy(struct holders *holders);

/* What the thread's present sleep is for, or NULL if the events name no lock. */
const struct awaited_lock *holders_awaited(const struct holders *holders,
					   const struct thread *thread);

/* A task ends that sleep. `lets_go` says that it is known to be releasing the lock. */
void holders_note_waker(struct holders *holders, const struct thread *thread, struct task *waker,
			bool lets_go);

/* The sleep has ended and is explained. `waker` is NULL for a timeout or a signal. */
void holders_note_woken(struct holders *holders, const struct thread *thread, struct task *waker,
			uint64_t now);

/* Who holds its lock now, or NULL. For a file lock, it is picked from the process. */
struct task *holders_present(const struct holders *holders, const struct thread *thread);

/* Whether following the present holders leads back to the thread. */
bool holders_in_deadlock(const struct holders *holders, const struct thread *thread);

static inline bool is_file_lock(uint8_t kind)
{
	return kind >= LKET_LOCK_KIND_FLOCK && kind <= LKET_LOCK_KIND_LEASE;
}

#endif
