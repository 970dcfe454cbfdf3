/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs a script's bodies for the events that our own C records, and not one of stap's probes.
 *
 * Only stap can compile a body, and only for a probe point that it knows. So the alias of such an
 * event is defined on a dispatch probe: timer.ms(N), where the period N encodes the event's id.
 * stap builds a handler for it, with the locks that the script's globals need. At the start we find
 * those handlers by their periods. When the event occurs, we open it and call its handler, through
 * the function by which stap calls a begin probe. When the timer itself fires, which is every
 * quarter of an hour, no event is open, and the alias skips the body.
 */
#ifndef LKET_MODULE_BODIES_H
#define LKET_MODULE_BODIES_H

#include "format/framing.h"
#include "format/generated/script_tables.h"
#include "module/filters.h"
#include "module/open_event.h"
#include "module/stream.h"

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

	if (sscanf(point, "timer.ms(%u)", &period) != 1 || period < LKET_FIRST_DISPATCH_PERIOD ||
	    period >= LKET_FIRST_DISPATCH_PERIOD + 100 * 100)
		return true;
	if (lket_body_count == LKET_MAX_BODIES) {
		_stp_error("LKET: more than %d probes on events that have no tracepoint",
			   LKET_MAX_BODIES);
		return false;
	}
	period -= LKET_FIRST_DISPATCH_PERIOD;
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

/*
 * A dispatch probe's handler calls this first. If the probe has a condition that is false, the
 * handler does not run, and the event is left out.
 */
static inline bool lket_accept_event(void)
{
	struct lket_stream *stream = __this_cpu_read(lket_cpu_stream);

	stream->action = lket_default_action;
	return stream->open;
}

/*
 * Takes this CPU's probe context as stap does, so that no other probe can nest inside. Returns NULL
 * if it cannot.
 */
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
		stream->action = LKET_NOT_ACCEPTED;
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
