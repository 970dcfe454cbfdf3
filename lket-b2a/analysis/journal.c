/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/journal.h"

#define OWNERS_COUNTED 16

struct flushed {
	struct text *owner;
	uint64_t bytes;
	uint64_t latest;
};

struct journal {
	uint32_t device;
	uint64_t flushing; /* the file whose data is being written out */
	struct flushed flushed[OWNERS_COUNTED];
	uint64_t earlier_commit_start, commit_start;
	uint64_t earlier_commit_end, commit_end;
};

void journal_destroy(struct journal *journal)
{
	for (size_t i = 0; journal && i < OWNERS_COUNTED; i++)
		text_release(journal->flushed[i].owner);
	free(journal);
}

void journal_note_write(struct analysis *analysis, struct journal *journal, const struct bio *bio)
{
	struct flushed *place = journal->flushed;

	if (!bio->file || bio->file != journal->flushing)
		return;
	bool dirtier_is_known = bio->culprit.tid != bio->is.submitter.tid;
	struct text *owner = dirtier_is_known ? blame_task(&analysis->blames, &bio->culprit)
					      : text_hold(bio->is.path);

	for (struct flushed *other = place; other < journal->flushed + OWNERS_COUNTED; other++) {
		if (text_key(other->owner) == text_key(owner)) {
			place = other;
			break;
		}
		place = other->bytes < place->bytes ? other : place;
	}
	if (text_key(place->owner) != text_key(owner) || place->latest < journal->commit_start)
		place->bytes = 0;
	text_replace(&place->owner, owner);
	place->bytes += bio->is.bytes;
	place->latest = bio->is.start;
}

/* A sleeper waits for the commit that is running, and often for the next one too. */
static struct text *main_owner(const struct journal *journal, uint64_t since)
{
	uint64_t from = since < journal->commit_start && journal->earlier_commit_end > since
				? journal->earlier_commit_start
				: journal->commit_start;
	const struct flushed *most = NULL;

	for (const struct flushed *flushed = journal->flushed;
	     flushed < journal->flushed + OWNERS_COUNTED; flushed++)
		if (flushed->owner && flushed->latest >= from &&
		    (!most || flushed->bytes > most->bytes))
			most = flushed;
	return most ? text_hold(most->owner) : NULL;
}

/* The longest wait of the journal's own thread since then that is someone else's doing. */
static struct text *main_obstacle(const struct thread *thread, uint64_t since)
{
	const struct share *longest = NULL;
	uint64_t at = thread->since;

	for (uint32_t age = 0; age < thread->history.count && at > since; age++) {
		const struct share *stretch = history_at(&thread->history, age);

		if (!longest || stretch->ns > longest->ns)
			longest = stretch;
		at -= stretch->ns;
	}
	return longest && longest->requests ? text_hold(longest->blame) : NULL;
}

struct text *journal_blame(struct analysis *analysis, const struct thread *waker,
			   const struct thread *sleeper)
{
	const struct journal *journal = waker ? waker->journal : NULL;
	struct blames *blames = &analysis->blames;
	uint32_t number = journal	     ? journal->device
			  : sleeper->in_call ? sleeper->call.file_device
					     : 0;
	struct text *device = blame_device(blames, analysis->trace, number);
	struct text *culprit = journal ? main_owner(journal, sleeper->since) : NULL;

	if (culprit)
		return blame_join(blames, "a commit on %, which flushes the data of %", device,
				  culprit, NULL);
	culprit = journal ? main_obstacle(waker, sleeper->since) : NULL;
	if (culprit)
		return blame_join(blames, "a commit on %, behind %", device, culprit, NULL);
	return device ? blame_join(blames, "a commit on %", device, NULL, NULL) : NULL;
}

static void on_start(struct analysis *analysis, struct fields fields)
{
	struct thread *thread = thread_of(fields.event->task);

	if (!thread->journal)
		thread->journal = NEW(struct journal);
	thread->journal->device = (uint32_t)field_number(fields, 0);
	thread->journal->earlier_commit_start = thread->journal->commit_start;
	thread->journal->commit_start = fields.event->ts;
}

static void on_end(struct analysis *analysis, struct fields fields)
{
	struct journal *journal = thread_of(fields.event->task)->journal;

	if (!journal)
		return;
	journal->flushing = 0;
	journal->earlier_commit_end = journal->commit_end;
	journal->commit_end = fields.event->ts;
}

static void on_flush(struct analysis *analysis, struct fields fields)
{
	struct journal *journal = thread_of(fields.event->task)->journal;

	if (journal)
		journal->flushing = field_number(fields, 0);
}

static void on_dirty(struct analysis *analysis, struct fields fields)
{
	const struct identity *task = &fields.event->task->is;

	if (fields.event->context == LKET_IN_TASK && task->ppid != LKET_KTHREADD)
		objects_note_dirtier(&analysis->trace->objects, field_number(fields, 0), task);
}

const struct handler journal_handlers[] = {
	{ "journal.start", on_start, { "device" } },
	{ "journal.end", on_end, { "device" } },
	{ "journal.flush", on_flush, { "file" } },
	{ "writeback.dirty", on_dirty, { "file" } },
	{ 0 },
};
