/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds what a thread was doing at a time, or who held a lock then, for a walk into the past. */
#ifndef LKET_EXPLAIN_HISTORY_READER_H
#define LKET_EXPLAIN_HISTORY_READER_H

#include "explain/history.h"

/* A jump of this level passes over 31 stretches. */
#define LOWEST_LONG_LEVEL 5

/* A stretch, with its labels looked up. */
struct stretch_view {
	uint64_t start;
	struct blame *blame; /* NULL in a list of holders */
	const struct call_label *call;
	uint32_t requests;
	struct edge edge;

	/* If it is read up to its end, and has a long jump: its id, and where its jump lands. Else
	 * all 0. */
	uint64_t id, jump_start;
	uint8_t level;
};

struct history_reader {
	struct histories *histories;
	struct blame *unseen, *forgotten;

	/* Explains the period that a thread is still in. It returns false if it cannot. */
	bool (*explain_present)(void *context, const struct thread *thread, uint64_t until,
				struct explanation *explanation);
	void *context;
	struct map presents; /* by serial */
	uint64_t presents_at, present_reads;
};

void history_reader_init(struct history_reader *reader, struct histories *histories,
			 struct blames *blames);
void history_reader_free(struct history_reader *reader);

/* To be called between walks. Periods that have not ended are explained up to `now`, or afresh. */
void history_reader_refresh(struct history_reader *reader, uint64_t now);

/* Both give what goes on just before `time`. Its start is earlier than that. */
struct stretch_view read_thread(struct history_reader *reader, struct history *history,
				uint64_t time);

/* `*cursor` begins as the id of the list, and is moved back. */
struct stretch_view read_holders(struct history_reader *reader, uint64_t *cursor, uint64_t time);

#endif
