/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A turn is a request as the socket events show it: what arrives at a connection's server, and all
 * that the server sends before it reads again. A query is the same exchange at the client's end.
 *
 * That is a request only while the client waits for each answer before it asks again. Where the
 * events show otherwise, the turn is given another kind.
 */
#ifndef LKET_MODEL_TURNS_H
#define LKET_MODEL_TURNS_H

#include "model/feed.h"

/* X(constant, name, one, several) */
#define TURN_KINDS(X)                                                                              \
	X(REQUEST, "request", "request", "requests")                                               \
	X(UNANSWERED, "unanswered", "request with no answer", "requests with no answer")           \
	X(PIPELINED, "pipelined", "pipelined turn", "pipelined turns")                             \
	X(MULTIPLEXED, "multiplexed", "multiplexed turn", "multiplexed turns")                     \
	X(STREAM, "stream", "stream", "streams")                                                   \
	X(LONG_POLL, "long_poll", "long poll", "long polls")                                       \
	X(PARTIAL, "partial", "turn that is only partly in the trace",                             \
	  "turns that are only partly in the trace")

#define NAME_TURN_KIND(constant, ...) TURN_##constant,
enum turn_kind {
	TURN_KINDS(NAME_TURN_KIND) TURN_KIND_COUNT
};

extern const struct turn_kind_row {
	const char *name, *one, *several;
} turn_kinds[TURN_KIND_COUNT];

/* A thread at a moment. */
struct thread_moment {
	uint64_t at;
	uint32_t thread; /* its serial, or 0 */
};

/* What the turns of one connection have shown so far. */
struct turn_series {
	enum turn_kind kind; /* that the next ones have from the start */
	uint32_t count, overlaps;
	uint32_t untied; /* requests with such an answer, since they were last put in doubt */
	bool is_whole;	 /* the connection was opened during the trace */
};

struct turn {
	struct connection *connection;
	struct turn_series *series;
	uint32_t id; /* from 1 */
	enum turn_kind kind;
	uint32_t index; /* among those of its connection that the trace has */

	/* The later ones are 0 until they happen. `accepted` is so unless the turn waited for it.
	 */
	uint64_t start;
	struct thread_moment accepted, read;
	uint64_t first_sent, last_sent;
	uint64_t closed;	/* when the client hung up, or else the server */
	bool waited_for_accept; /* even if the trace does not show when that ended */

	struct identity server; /* the thread that has last read or sent */
	struct identity client; /* the one that asked, if that is on this machine */
	uint32_t position;	/* of TCP: the bytes that the server had sent before */
	struct value request_bytes, answer_bytes;

	uint64_t more_at;	   /* when a further part has arrived that is not read yet, or 0 */
	bool may_begin_later;	   /* at that part, as those before may have needed no answer */
	uint32_t messages, pauses; /* the short parts that came singly; gaps in the answer */
	bool has_read_late;	   /* what had arrived before its answer */
	bool was_full;		   /* after the latest send */

	/* Nothing shows that its answer, or a later part of that, was set off by its request. */
	bool is_untied, has_untied_part;
	uint32_t doubts; /* so many earlier requests of its connection may have been multiplexed */

	void *explanation; /* for whoever listens to the hooks */
};

struct query {
	struct thread_moment connected, asked; /* the former is 0 except for the first */
	uint64_t first_answered, answered;     /* when its first and its latest part arrived */
	uint64_t read_at;		       /* when the client last read */
	uint64_t unread_since;		       /* 0 if all of that is read */
	struct identity client;
	uint32_t position; /* as its turn has it */
	uint32_t index;
	uint32_t sent_before;	/* the client's count of bytes */
	uint64_t last_answered; /* of the query before it, or 0 */

	/* For whoever listens to the hooks: the turn that it is for, and the other side's path. */
	uint32_t parent;
	bool is_parent_sure;
	uint64_t parents_connection; /* if that is sure, else 0 */
	uint64_t stages, served_ns;
};

/* Whether the turn's time is one request's. */
static inline bool turn_is_timed(const struct turn *turn)
{
	return turn->kind == TURN_REQUEST || turn->kind == TURN_UNANSWERED ||
	       turn->kind == TURN_LONG_POLL;
}

/* The client has not waited for the answer before it asked again. */
void turn_note_overlap(struct turn *turn, enum turn_kind kind);

/* The server had room to send, and slept for so long between two parts of the answer. */
void turn_note_pause(struct turn *turn, uint64_t ns);

/* Decides its kind at its end. */
void turn_conclude(struct turn *turn, bool has_lost_events);

#endif
