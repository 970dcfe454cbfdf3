/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/storage.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "record/blocked.h"
#include "record/hangs.h"
#include "record/preamble.h"
#include "record/signals.h"

#define SECOND 1000000000ull
#define SLICES_IN_FILE 16
#define SMALLEST_SLICE 2048
#define SMALLEST_QUEUE (4 << 20)

/* Looking for hangs reads a megabyte, so it is done no more often than the trigger needs. */
#define HANG_SCAN_INTERVAL_NS(trigger_ns) MIN(MAX((trigger_ns) / 4, SECOND / 10), SECOND)

static void keep_in_flight(void *flight, const struct lket_packet *header, const void *payload,
			   uint64_t lost)
{
	flight_keep(flight, header, payload, lost);
}

/*
 * Keeps the file open for the report. Files that --keep has removed are closed, since they would
 * otherwise still take up disk space.
 */
static void hold_for_report(struct storage *storage, struct queued_file *file)
{
	size_t kept = 0;
	struct stat status;

	if (!storage->options->is_for_report || !file || file->output.fd < 0)
		return;
	vector_for_each(held, &storage->held) {
		if (!storage->options->keep || fstat(held->fd, &status) || status.st_nlink) {
			storage->held.items[kept++] = *held;
			continue;
		}
		storage->has_lost_file = true;
		close(held->fd);
		free(held->name);
	}
	storage->held.count = kept;
	vector_push(&storage->held, (struct held_file){ xstrdup(storage->name), file->output.fd });
	file->output.fd = -1;
}

static bool open_next_file(struct storage *storage)
{
	struct sink *sink = storage->sink;

	free(storage->name);
	storage->name = series_next_name(&storage->series);
	return trace_file_open(&sink->file, storage->name, &storage->files, &sink->error);
}

static void rotate_if_due(void *context)
{
	struct storage *storage = context;
	struct sink *sink = storage->sink;
	uint64_t size = storage->options->rotate_size;
	bool is_asked = storage->is_asked && sink->horizon >= storage->asked_at;

	/* However large the preamble is, a file gets at least half of its size in new records. */
	if (!size || error_is_set(&sink->error) ||
	    (!is_asked && sink->file.size < MAX(size, storage->preamble_size + size / 2)))
		return;
	struct queued_file *file = sink->file.queue;

	/* While its file system is stalled, this file goes on. */
	if (file && (file->has_told_stall || !queued_file_wait(file, 0, true, &sink->error)))
		return;
	storage->is_asked = false;
	sink_write_ending(sink, sink->horizon);
	trace_file_end(&sink->file, false, &sink->error);
	storage->files.reserve = file ? file->output.reserve : 0;
	hold_for_report(storage, sink->file.queue);
	trace_file_close(&sink->file, &sink->error);
	if (error_is_set(&sink->error) || !open_next_file(storage))
		return;
	series_advance(&storage->series);
	sink->tap.see = NULL;
	sink_write_starts(sink);
	write_preamble(sink, storage->options, storage->programs, storage->plan, storage->target,
		       NULL);
	backlog_write(&storage->backlog, sink);
	sink_send_own(sink);
	sink->tap = backlog_tap(&storage->backlog);
	storage->preamble_size = sink->file.size;
}

static void remove_file(struct sink *sink)
{
	trace_file_end(&sink->file, false, &sink->error);
	if (sink->file.queue)
		trace_output_abandon(&sink->file.queue->output);
	trace_file_close(&sink->file, &sink->error);
}

/* Creates and removes a file, so that an unwritable folder shows now and not at the first dump. */
static void try_folder(struct storage *storage)
{
	AUTO_FREE char *hidden = series_hidden_name(&storage->series);
	struct sink *sink = storage->sink;

	trace_file_open(&sink->file, hidden, &storage->files, &sink->error);
	remove_file(sink);
}

void storage_open(struct storage *storage, struct drain *drain, uint32_t pid)
{
	const struct record_options *options = storage->options;
	struct sink *sink = storage->sink = sink_create(storage->programs->cpus);
	uint64_t bound = options->flight_size ? options->flight_size : options->rotate_size;

	storage->drain = drain;
	storage->name = trace_file_name(options->output, pid);
	storage->backlog.calls.is_light = storage->flight.before.calls.is_light = options->is_light;
	if (bound) {
		series_begin(&storage->series, storage->name, options->keep);
		drain->slice_size =
			MIN(MAX(bound / SLICES_IN_FILE / sink->cpus, SMALLEST_SLICE),
			    options->flight_size ? drain->ring_size : PACKET_PAYLOAD - 64);
		drain->after_slice = rotate_if_due;
		drain->context = storage;
	}
	if (bound && options->is_for_report)
		allow_many_files();
	if (options->flight_size) {
		storage->flight.capacity = options->flight_size;
		storage->flight.compresses = options->is_light;
		sink->tap = (struct packet_tap){ keep_in_flight, &storage->flight, .keeps = true };
		try_folder(storage);
	} else if (options->rotate_size) {
		sink->tap = backlog_tap(&storage->backlog);
		open_next_file(storage);
	} else {
		trace_file_open(&sink->file, storage->name, &storage->files, &sink->error);
	}
	/* Opening may have taken long, and a trace must not claim a time that it has not seen. */
	sink_begin(sink, kernel_now());
	drain_start(drain, sink);
	if (!options->flight_size)
		write_preamble(sink, storage->options, storage->programs, storage->plan,
			       storage->target, NULL);
}

void storage_wait_for_preamble(struct storage *storage)
{
	struct sink *sink = storage->sink;

	trace_file_flush(&sink->file, &sink->error);
	if (sink->file.queue)
		queued_file_wait(sink->file.queue, 0, true, &sink->error);
}

/*
 * The file may be created only much later, if its file system is stalled. A command may be showing
 * a prompt, so with one this waits for the end.
 */
static void tell_earlier(struct storage *storage)
{
	struct queued_file *file = storage->sink->file.queue;

	if (storage->has_told_earlier || !file || !file->written ||
	    (storage->options->command && !storage->sink->file.has_ended))
		return;
	storage->has_told_earlier = true;
	if (!storage->options->quiet)
		earlier_file_tell(&file->output.place, &file->output.earlier);
}

void storage_confirm(struct storage *storage)
{
	if (storage->options->rotate_size)
		series_advance(&storage->series);
	tell_earlier(storage);
}

void storage_abandon(struct storage *storage)
{
	if (storage->sink)
		remove_file(storage->sink);
}

bool storage_is_congested(const struct storage *storage)
{
	const struct queued_file *file = storage->sink->file.queue;

	return file && file->size - file->written >
			       MAX(storage->drain->ring_size * storage->sink->cpus, SMALLEST_QUEUE);
}

static void give_next_name(struct storage *storage, const struct output_place *hidden,
			   struct error *error)
{
	bool is_named;

	do {
		free(storage->name);
		storage->name = series_next_name(&storage->series);
		is_named = output_rename(hidden, hidden->name, basename(storage->name));
	} while (!is_named && errno == EEXIST);
	if (!is_named)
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

static char *format_trigger(const struct trigger *trigger, uint64_t now)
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

/* If a dump fails, the recording goes on. */
static void dump(struct storage *storage, const struct trigger *trigger)
{
	/* If the recording has ended, this has been done already. */
	if (storage->drain) {
		note_what_is_blocked(storage->drain);
		drain_rings(storage->drain, true);
	}
	AUTO_FREE char *reason = format_trigger(trigger, storage->sink->horizon);
	uint64_t end = storage->sink->horizon, start = flight_start(&storage->flight, end);
	struct sink *sink = sink_create(storage->sink->cpus);
	AUTO_FREE char *hidden = series_hidden_name(&storage->series);

	storage->last_dump = end;
	sink_begin(sink, start);
	trace_file_open(&sink->file, hidden, &storage->files, &sink->error);
	write_preamble(sink, storage->options, storage->programs, storage->plan, storage->target,
		       storage->sink);
	write_trigger(sink, trigger);
	flight_replay(&storage->flight, sink, drain_if_due, storage->drain);
	sink_write_ending(sink, end);
	while (storage->drain && !trace_file_end(&sink->file, true, &sink->error) &&
	       !signals_end_is_pending())
		drain_rings(storage->drain, true);
	trace_file_end(&sink->file, false, &sink->error);
	if (!error_is_set(&sink->error))
		give_next_name(storage, &sink->file.queue->output.place, &sink->error);
	if (error_is_set(&sink->error)) {
		storage->failed_dumps++;
		say("no dump after %s: %s", reason, sink->error.text);
		remove_file(sink);
	} else {
		say("wrote the last %.1f s to %s, after %s", (double)(end - start) / SECOND,
		    storage->name, reason);
		if (trigger->start && start > trigger->start)
			say("warning: that operation began before the dump does; a larger --flight "
			    "would hold it");
		series_advance(&storage->series);
		hold_for_report(storage, sink->file.queue);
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

/* An operation that was already overdue at the last dump does not cause another. */
static void dump_if_hung(struct storage *storage)
{
	uint64_t now = storage->sink->horizon;
	struct trigger hang;

	if (!storage->options->trigger_ns ||
	    now < storage->looked_for_hangs + HANG_SCAN_INTERVAL_NS(storage->options->trigger_ns) ||
	    !may_dump(storage, storage->options->dump_interval_ns))
		return;
	storage->looked_for_hangs = now;
	if (hangs_find(storage->programs->tables, storage->options->trigger_ns, storage->last_dump,
		       now, &hang))
		dump(storage, &hang);
}

/* Exits may not be recorded, or may have been lost, so ask the kernel which threads still exist. */
static void forget_dead_threads(struct storage *storage)
{
	struct backlog *backlog =
		storage->options->flight_size ? &storage->flight.before : &storage->backlog;
	struct error unlisted = { 0 };
	uint64_t now = kernel_now();
	struct map living = { 0 };
	task_list tasks = { 0 };

	if (!backlog_needs_pruning(backlog) || !list_tasks(storage->programs, &tasks, &unlisted))
		return;
	vector_for_each(task, &tasks)
		map_put(&living, task->tid, task);
	backlog_note_exits(backlog, &living, now);
	map_free(&living, NULL);
	free(tasks.items);
}

void storage_poll(struct storage *storage)
{
	if (storage->sink->file.queue)
		queued_file_poll(storage->sink->file.queue, &storage->sink->error);
	tell_earlier(storage);
	forget_dead_threads(storage);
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

void storage_close(struct storage *storage, const struct stop *stop, uint64_t time)
{
	struct sink *sink = storage->sink;

	if (storage->options->flight_size) {
		storage->drain = NULL;
		storage->last_dump *= !storage->is_asked;
		storage_poll(storage);
		return;
	}
	stop_write(stop, sink, time);
	sink_write_ending(sink, time);
	storage->is_stalled = !trace_file_end(&sink->file, true, &sink->error);
	if (storage->is_stalled)
		return;
	tell_earlier(storage);
	if (stop->reason == LKET_STOP_REASON_DISK)
		trace_output_tell_full(&sink->file.queue->output);
	hold_for_report(storage, sink->file.queue);
}

void storage_finish(struct storage *storage)
{
	if (!storage->is_stalled)
		return;
	say("the recording is over; waiting for the file system of %s to take it", storage->name);
	trace_file_end(&storage->sink->file, false, &storage->sink->error);
	tell_earlier(storage);
	storage->is_stalled = false;
}

void storage_free(struct storage *storage)
{
	vector_for_each(held, &storage->held) {
		close(held->fd);
		free(held->name);
	}
	free(storage->held.items);
	sink_destroy(storage->sink);
	output_thread_end(storage->files.thread);
	series_free(&storage->series);
	backlog_free(&storage->backlog);
	flight_free(&storage->flight);
	free(storage->name);
}
