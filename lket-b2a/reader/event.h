/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One event, as the reader hands it out. Nothing changes it afterwards. */
#ifndef LKET_READER_EVENT_H
#define LKET_READER_EVENT_H

#include "format/schema.h"
#include "reader/tasks.h"

/*
 * Events that are missing from the trace. Their number is known if the recorder lost them, but not
 * if the file is damaged.
 */
struct loss {
	uint8_t reason; /* enum lket_loss_reason */
	uint32_t cpu;	/* LKET_NO_CPU: any */
	struct value count;
	uint64_t since;
	uint64_t until;		       /* UINT64_MAX: to the end */
	const struct event_type *type; /* NULL: any */
	bool is_pause;		       /* nothing was lost: a script had stopped the recording */
};

struct event {
	uint64_t ts;
	uint32_t cpu;
	enum lket_context context;
	struct task *task;
	const struct event_type *type;
	bool is_note;	      /* not something that happened, but how the recorder found things */
	bool is_repeat;	      /* the output has it from another trace of the recording */
	const char *prepared; /* see lookahead.h; may be NULL */
	const struct loss *loss;	     /* set for lket.loss */
	struct value undecoded;		     /* added bytes that disagree with their registration */
	struct value values[MAX_VALUES + 1]; /* as recorded; the one at NO_FIELD is NULL */
};

#endif
