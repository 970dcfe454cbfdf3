/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs a script's bodies for the events that our own C records.
 *
 * The alias of such an event stands on a carrier: a timer whose period names the event. stap builds
 * its handler with the locks that the script's globals need. We open the event and call that
 * handler, through the function by which stap calls a begin probe's. When the timer itself fires,
 * no event is open, and the alias skips the body.
 */
#ifndef LKET_MODULE_BODIES_H
#define LKET_MODULE_BODIES_H

#include "module/filters.h"

#define LKET_MAX_BODIES 256

struct stap_be_probe;
static void enter_be_probe(struct stap_be_probe *probe);
static inline atomic_t *session_state(void);

struct lket_body {
	/* As struct stap_be_probe, which is defined after the tapsets. */
	struct {
		const void *probe;
		int state, type;
	} call;
	u16 event;
};

static struct lket_body lket_bodies[LKET_MAX_BODIES];
static int lket_body_count;
static int lket_running_state = -1;

#define lket_for_each_body(body, id)                                                               \
	for (struct lket_body *body = lket_bodies; body < lket_bodies + lket_body_count; body++)   \
		if (body->event == (id))

/* For each probe of the script. Returns false if there are too many. */
static bool lket_consider_probe(const void *probe, const char *point)
{
	unsigned int period;

	if (sscanf(point, "timer.ms(%u)", &period) != 1 || period < LKET_FIRST_CARRIER ||
	    period >= LKET_FIRST_CARRIER + 100 * 100)
		return true;
	if (lket_body_count == LKET_MAX_BODIES) {
		_stp_error("LKET: more than %d probes on events that have no tracepoint",
			   LKET_MAX_BODIES);
		return false;
	}
	period -= LKET_FIRST_CARRIER;
	lket_bodies[lket_body_count++] = (struct lket_body){ { probe, lket_running_state },
							     LKET_ID(period / 100, period % 100) };
	return true;
}

static bool lket_has_body(u16 id)
{
	lket_for_each_body(body, id)
		return true;
	return false;
}

/* The first thing that a carrier's handler does, unless the probe has a condition that is false. */
static inline bool lket_accept_event(void)
{
	struct lket_stream *stream = __this_cpu_read(lket_cpu_stream);

	stream->fate = lket_usual_fate;
	return stream->open;
}

/* Takes this CPU as stap does for a probe, so that none can come inside. NULL if it cannot. */
static inline struct context *lket_begin_probe(unsigned long *interrupts)
{
	if (atomic_read(session_state()) != lket_running_state)
		return NULL;
	local_irq_save(*interrupts);
	struct context *held = _stp_runtime_entryfn_get_context();

	if (!held) {
		atomic_inc(skipped_count());
		local_irq_restore(*interrupts);
	}
	return held;
}

static noinline void lket_end_probe(struct context *held, unsigned long interrupts,
				    struct lket_body *body)
{
	struct lket_stream *stream = __this_cpu_read(lket_cpu_stream);

	if (stream->open) {
		stream->fate = LKET_UNWANTED;
		_stp_runtime_entryfn_put_context(held);
		enter_be_probe((struct stap_be_probe *)&body->call);
		/* stap may have skipped it, which it counts. */
		held = stream->open ? _stp_runtime_entryfn_get_context() : NULL;
		if (stream->open)
			lket_probe_done(stream);
	}
	if (held)
		_stp_runtime_entryfn_put_context(held);
	local_irq_restore(interrupts);
}

#define LKET_AS_PROBE(body, statement)                                                             \
	do {                                                                                       \
		unsigned long interrupts;                                                          \
		struct context *held = lket_begin_probe(&interrupts);                              \
                                                                                                   \
		if (held) {                                                                        \
			statement;                                                                 \
			lket_end_probe(held, interrupts, body);                                    \
		}                                                                                  \
	} while (0)

/* `statement` may open the event `id`. It runs once for each of the script's probes on that. */
#define LKET_RECORD(id, statement)                                                                 \
	do {                                                                                       \
		lket_for_each_body(body, id)                                                       \
			LKET_AS_PROBE(body, statement);                                            \
	} while (0)

#endif
