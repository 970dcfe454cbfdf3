/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/turns.h"

/* The parts of one answer follow each other more closely than these. */
#define PAUSE_BETWEEN_ANSWERS_NS 1000000
#define PAUSE_IN_STREAM_NS 10000000
#define PARTS_OF_STREAM 4

/* In TLS 1.3 the first request may overtake the end of the handshake, which is the second turn. */
#define TURNS_IN_HANDSHAKE 3

#define TURN_KIND_ROW(constant, ...) { __VA_ARGS__ },
const struct turn_kind_row turn_kinds[] = { TURN_KINDS(TURN_KIND_ROW) };

static bool may_end_handshake(const struct turn *turn)
{
	return turn->series->is_whole && turn->index && turn->index < TURNS_IN_HANDSHAKE;
}

/* Once is not enough to give up on a connection: a server may refuse a request half read. */
void turn_note_overlap(struct turn *turn, enum turn_kind kind)
{
	struct turn_series *series = turn->series;

	if (turn->kind != TURN_REQUEST || (may_end_handshake(turn) && kind == TURN_PIPELINED))
		return;
	turn->kind = kind;
	if (++series->overlaps > 1)
		series->kind = kind;
}

void turn_note_pause(struct turn *turn, uint64_t ns)
{
	if (ns >= PAUSE_BETWEEN_ANSWERS_NS && turn->messages > 1u + may_end_handshake(turn))
		turn_note_overlap(turn, TURN_MULTIPLEXED);
	turn->pauses += ns >= PAUSE_IN_STREAM_NS;
	if (turn->pauses >= PARTS_OF_STREAM && turn->kind == TURN_REQUEST)
		turn->kind = TURN_STREAM;
}

/* A multiplexed connection may show itself only at its end, when its last answers come alone. */
static void count_doubts(struct turn *turn)
{
	if (turn->has_untied_part || turn->kind == TURN_MULTIPLEXED) {
		turn->doubts = turn->series->untied;
		turn->series->untied = 0;
	} else if (turn->kind == TURN_REQUEST) {
		turn->series->untied += turn->is_untied;
	}
}

void turn_conclude(struct turn *turn, bool has_lost_events)
{
	count_doubts(turn);
	if (turn->kind != TURN_REQUEST)
		return;
	if (has_lost_events)
		turn->kind = TURN_PARTIAL;
	else if (!turn->first_sent)
		turn->kind = turn->read.at && turn->messages >= PARTS_OF_STREAM ? TURN_STREAM
										: TURN_UNANSWERED;
}
