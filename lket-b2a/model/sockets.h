/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The conversation on each connected socket of a traced process: who spoke last, and to whom. */
#ifndef LKET_MODEL_SOCKETS_H
#define LKET_MODEL_SOCKETS_H

#include "model/calls.h"

struct conversation {
	uint64_t file;
	struct text *path;
	struct text *remote; /* "address:port"; NULL unless it is TCP */
	bool is_client;	     /* this end has opened the connection */
	bool is_server;	     /* this end has accepted it; a pair of sockets has neither */
	bool is_loopback;
	uint32_t listener;	     /* the process here that its connect woke, or 0 */
	uint64_t own_end, other_end; /* keys by which the two ends find each other */

	uint32_t network; /* its namespace, or 0 */
	bool is_connecting, is_closed;
	bool is_in_use;	      /* since those that are not were last forgotten */
	uint64_t asked_at;    /* when it first sent since it last received, or 0 */
	uint64_t answered_at; /* when it last received an answer, or 0 */
	bool is_answered;     /* what it has last received was one */
	uint32_t reader;      /* the tid that has last begun to receive, or 0 */

	uint64_t retransmitted_at;
	uint32_t retransmissions; /* since it began to ask */
};

/* An answer is taken to go on while its pieces come less than a second apart. */
static inline bool answer_goes_on(const struct conversation *conversation, uint64_t now)
{
	return conversation->is_answered && now - conversation->answered_at < 1000000000;
}

struct sockets *sockets_create(struct calls *calls);
void sockets_destroy(struct sockets *sockets);

/* All three return NULL if there is none. */
const struct conversation *conversation_on(const struct sockets *sockets, uint64_t file);
const struct conversation *conversation_at_other_end(const struct sockets *sockets,
						     const struct conversation *conversation);

/*
 * The one on which the task has last sent or connected, unless it has received since. In a light
 * trace, the one on which it is blocked.
 */
const struct conversation *conversation_left_open(const struct sockets *sockets, struct task *task);

/* The one on which the task has last connected, or NULL. */
const struct conversation *conversation_last_opened(const struct sockets *sockets,
						    struct task *task);

#endif
