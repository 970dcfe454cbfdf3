/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/blocked.h"
#include "record/hangs.h"
#include "record/preamble.h"

#define SECOND 1000000000ull
#define SLICES_IN_FILE 16
#define SMALLEST_SLICE 2048

/* Looking for hangs reads a megabyte, so it is not done at every drain. */
#define HANG_LOOKS_NS (SECOND / 10)

static void keep_in_flight(void *flight, const struct lket_packet *header, const void *payload,
			   uint64_t lost)
{
	flight_keep(flight, header, payload, lost);
}

static void open_next_file(struct storage *storage)
{
	struct sink *sink = storage->sink;

	free(storage->name);
	storage->name = series_next_name(&storage->series);
	if (trace_file_open(&sink->file, storage->name, storage->options->compresses, &sink->error))
		series_advance(&storage->series);
}

static void rotate_if_due(void *context)
{
	struct storage *storage = context;
	struct sink *sink = storage->sink;
	uint64_t size = storage->options->rotate_size;

	/* However many names there are to repeat, half of a file is new. */
	if (!size || error_is_set(&sink->error) ||
	    (!storage->is_asked && sink->file.size < MAX(size, storage->preamble_size + size / 2)))
		return;
	storage->is_asked = false;
	sink_write_ending(sink, sink->horizon);
	trace_file_close(&sink->file, &sink->error);
	if (error_is_set(&sink->error))
		return;
	open_next_file(storage);
	sink->tap.see = NULL;
	sink_write_starts(sink);
	write_preamble(sink, storage->options, storage->programs, storage->plan, storage->target,
		       NULL);
	backlog_write(&storage->backlog, sink);
	sink_send_own(sink);
	sink->tap = backlog_tap(&storage->backlog);
	storage->preamble_size = sink->file.size;
}

/* Better to learn now than in the night that a dump cannot be written. */
static void try_folder(struct storage *storage)
{
	AUTO_FREE char *hidden = series_hidden_name(&storage->series);
	struct sink *sink = storage->sink;

	unlink(hidden); /* of a recorder that had our pid, and was killed */
	if (trace_file_open(&sink->file, hidden, false, &sink->error))
		unlink(hidden);
	trace_file_close(&sink->file, &sink->error);
}

void storage_open(struct storage *storage, struct drain *drain, uint32_t pid, uint64_t started)
{
	const struct record_options *options = storage->options;
	struct sink *sink = storage->sink = sink_create(storage->programs->cpus, started);
	uint64_t bound = options->flight_size ? options->flight_size : options->rotate_size;

	storage->drain = drain;
	storage->name = trace_file_name(options->output, pid);
	storage->backlog.calls.is_light = storage->flight.before.calls.is_light = options->is_light;
	if (bound) {
		series_begin(&storage->series, storage->name, options->keep);
		drain->slice_size = MIN(MAX(bound / SLICES_IN_FILE / sink->cpus, SMALLEST_SLICE),
					PACKET_PAYLOAD - 64);
		drain->after_slice = rotate_if_due;
		drain->context = storage;
	}
	if (options->flight_size) {
		storage->flight.room = options->flight_size;
		storage->flight.compresses = options->is_light;
		sink->tap = (struct packet_tap){ keep_in_flight, &storage->flight, .keeps = true };
		try_folder(storage);
	} else if (options->rotate_size) {
		sink->tap = backlog_tap(&storage->backlog);
		open_next_file(storage);
	} else {
		storage->has_made_way = trace_file_make_way(storage->name, &sink->error);
		trace_file_open(&sink->file, storage->name, options->compresses, &sink->error);
	}
	drain_start(drain, sink);
	if (!options->flight_size)
		write_preamble(sink, storage->options, storage->programs, storage->plan,
			       storage->target, NULL);
}

void storage_confirm(struct storage *storage)
{
	struct sink *sink = storage->sink;

	trace_file_flush(&sink->file, &sink->error);
	if (storage->has_made_way)
		trace_file_settle_earlier(storage->name, !error_is_set(&sink->error),
					  storage->options->quiet);
}

/* Some file systems cannot promise to replace nothing. There, the name was free a moment ago. */
static void give_next_name(struct storage *storage, const char *hidden, struct error *error)
{
	int status;

	do {
		free(storage->name);
		storage->name = series_next_name(&storage->series);
		status = renameat2(AT_FDCWD, hidden, AT_FDCWD, storage->name, RENAME_NOREPLACE);
	} while (status && errno == EEXIST);
	if (status && (errno != EINVAL || rename(hidden, storage->name)))
		error_set(error, "cannot write %s: %m", storage->name);
}

static void write_trigger(struct sink *sink, const struct trigger *trigger)
{
	struct lket_trigger *note = sink_record(sink, LKET_ID_TRIGGER, sizeof(*note), 0);

	note->reason = (uint8_t)trigger->kind;
	note->present = (trigger->start ? LKET_TRIGGER_HAS_TID | LKET_TRIGGER_HAS_SINCE : 0) |
			(trigger->end ? LKET_TRIGGER_HAS_UNTIL : 0);
	note->tid = trigger->tid;
	note->since = trigger->start;
	note->until = trigger->end;
}

static char *spell_trigger(const struct trigger *trigger, uint64_t now)
{
	if (trigger->kind == LKET_TRIGGER_KIND_REQUEST)
		return xstrdup("SIGUSR1");
	return xasprintf("an operation of %.1f ms%s in thread %" PRIu32,
			 (double)((trigger->end ? trigger->end : now) - trigger->start) / 1e6,
			 trigger->end ? "" : " so far", trigger->tid);
}

static void drain_if_due(void *drain)
{
	if (drain && drain_is_due(drain))
		drain_rings(drain, false);
}

/* A dump that fails costs only itself. */
static void dump(struct storage *storage, const struct trigger *trigger)
{
	/* After the recording's end, that has been done. */
	if (storage->drain) {
		note_what_is_blocked(storage->drain);
		drain_rings(storage->drain, true);
	}
	AUTO_FREE char *reason = spell_trigger(trigger, storage->sink->horizon);
	uint64_t end = storage->sink->horizon, start = flight_start(&storage->flight, end);
	struct sink *sink = sink_create(storage->sink->cpus, start);
	AUTO_FREE char *hidden = series_hidden_name(&storage->series);

	storage->last_dump = end;
	trace_file_open(&sink->file, hidden, storage->options->compresses, &sink->error);
	write_preamble(sink, storage->options, storage->programs, storage->plan, storage->target,
		       storage->sink);
	write_trigger(sink, trigger);
	flight_replay(&storage->flight, sink, drain_if_due, storage->drain);
	sink_write_ending(sink, end);
	trace_file_close(&sink->file, &sink->error);
	if (!error_is_set(&sink->error))
		give_next_name(storage, hidden, &sink->error);
	if (error_is_set(&sink->error)) {
		storage->failed_dumps++;
		say("no dump after %s: %s", reason, sink->error.text);
		unlink(hidden);
	} else {
		say("wrote the last %.1f s to %s, after %s", (double)(end - start) / SECOND,
		    storage->name, reason);
		if (trigger->start && start > trigger->start)
			say("warning: that operation began before the dump does; a larger --flight "
			    "would hold it");
		series_advance(&storage->series);
		if (++storage->dumps == storage->options->max_dumps)
			say("that is the last dump that --max-dumps allows");
	}
	sink_destroy(sink);
}

static bool may_dump(const struct storage *storage, uint64_t interval)
{
	return storage->dumps < storage->options->max_dumps &&
	       (!storage->last_dump || storage->sink->horizon - storage->last_dump >= interval);
}

static void dump_if_triggered(struct storage *storage)
{
	struct trigger *shared = &storage->programs->tables->trigger;
	uint64_t count = __atomic_load_n(&shared->count, __ATOMIC_ACQUIRE);
	struct trigger trigger = *shared;

	storage->unwatched = storage->programs->tables->unwatched;
	/* The events that end the operation may still be in their ring. */
	if (!trigger.end || trigger.end >= storage->sink->horizon)
		return;
	storage->triggers_passed_over += count - storage->triggers_seen;
	storage->triggers_seen = count;
	if (may_dump(storage, storage->options->dump_interval_ns)) {
		storage->triggers_passed_over -= !!storage->triggers_passed_over;
		dump(storage, &trigger);
	}
	__atomic_store_n(&shared->end, 0, __ATOMIC_RELEASE);
}

/* What was overdue at the last dump is in that one. */
static void dump_if_hung(struct storage *storage)
{
	uint64_t now = storage->sink->horizon;
	struct trigger hang;

	if (!storage->options->trigger_ns || now < storage->looked_for_hangs + HANG_LOOKS_NS ||
	    !may_dump(storage, storage->options->dump_interval_ns))
		return;
	storage->looked_for_hangs = now;
	if (hangs_find(storage->programs->tables, storage->options->trigger_ns, storage->last_dump,
		       now, &hang))
		dump(storage, &hang);
}

void storage_attend(struct storage *storage)
{
	if (!storage->options->flight_size)
		return;
	dump_if_triggered(storage);
	if (storage->drain)
		dump_if_hung(storage);
	if (storage->is_asked &&
	    may_dump(storage, MIN(storage->options->dump_interval_ns, SECOND))) {
		storage->is_asked = false;
		dump(storage, &(struct trigger){ .kind = LKET_TRIGGER_KIND_REQUEST });
	}
}

void storage_close(struct storage *storage, uint64_t time)
{
	struct sink *sink = storage->sink;

	if (storage->options->flight_size) {
		storage->drain = NULL;
		storage->last_dump *= !storage->is_asked;
		storage_attend(storage);
		return;
	}
	sink_write_ending(sink, time);
	trace_file_close(&sink->file, &sink->error);
}

void storage_free(struct storage *storage)
{
	sink_destroy(storage->sink);
	series_free(&storage->series);
	backlog_free(&storage->backlog);
	flight_free(&storage->flight);
	free(storage->name);
}
