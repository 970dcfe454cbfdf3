/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/record.h"

#include <bpf/libbpf.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/blocked.h"
#include "record/session.h"
#include "record/signals.h"

#define MILLISECOND 1000000
#define TICK_NS (50 * MILLISECOND)

/* Nobody reads the flight memory as it fills, and each tick asks the kernel about every program. */
#define FLIGHT_TICK_NS (200 * MILLISECOND)
#define PROGRESS_NS (250 * MILLISECOND)

/* How long the recording goes on for a command that has been asked to end. */
#define GRACE_NS (1000 * MILLISECOND)

/* And how long we then wait for its exit status. */
#define EXIT_TIMEOUT_NS (3 * (uint64_t)GRACE_NS)

/*
 * How long processes may outlive the command without being reported as left running. It may just
 * have killed them, or they may be finishing a last write.
 */
#define STRAGGLERS_NS (200 * MILLISECOND)

struct run {
	struct session *session;
	uint64_t stop_at, checkpoint_at;
	int ending_signal; /* the latest, or 0 */
	unsigned ending_signals;
	struct stop stop;
	uint64_t traced_ended_at; /* or 0 */
	bool timed_out;
};

static char *format_totals(const struct session *session)
{
	const struct sink *sink = session->storage.sink;
	AUTO_FREE char *size = format_size(sink->bytes);

	return xasprintf("lket: %" PRIu64 " events, %s, %" PRIu64 " lost, in %.1f s", sink->events,
			 size, sink->lost, (double)(kernel_now() - session->started) / 1e9);
}

static void print_summary(const struct session *session)
{
	const char *name = session->storage.name;
	const char *quote = name[strcspn(name, " \t\"$&()*;<>?[\\`|")] ? "'" : "";
	AUTO_FREE char *totals = format_totals(session);

	fprintf(stderr, "%s\n", totals);
	if (session->storage.triggers_passed_over)
		say("%" PRIu64 " more slow operation%s set off no dump",
		    session->storage.triggers_passed_over,
		    PLURAL(session->storage.triggers_passed_over));
	if (session->storage.unwatched)
		say("%" PRIu64 " operation%s could not be watched for --trigger-slower: too many "
		    "waited at once",
		    session->storage.unwatched, PLURAL(session->storage.unwatched));
	if (session->options->flight_size && !session->storage.dumps)
		say("no dump was written");
	else if (session->options->is_for_report)
		return;
	else if (session->options->rotate_size)
		say("next: lket-b2a -F latency %s%s%s.*%s", quote, session->storage.series.stem,
		    quote, session->storage.series.extension);
	else if (strcmp(session->options->output, "-") != 0)
		say("next: lket-b2a -F latency %s%s%s", quote, name, quote);
}

static void warn_of_losses(const struct session *session)
{
	uint64_t skipped = session->drain.skipped, dropped = session->storage.sink->lost - skipped;

	if (dropped)
		say("warning: %" PRIu64 " event%s lost; a larger --buffer or fewer events may help",
		    dropped, PLURAL(dropped));
	if (session->drain.stacks.missed)
		say("warning: %" PRIu64
		    " stack%s could not be taken; a longer --slow-stacks may help",
		    session->drain.stacks.missed, PLURAL(session->drain.stacks.missed));
	if (skipped)
		say("warning: %" PRIu64 " event%s lost, as the kernel skips a program that was "
		    "interrupted or preempted on that CPU; no buffer helps, but fewer events, or "
		    "real-time tasks on CPUs of their own",
		    skipped, PLURAL(skipped));
}

static void take_signal(struct run *run, const struct signalfd_siginfo *signal)
{
	struct command *command = &run->session->command;

	if (signal->ssi_signo == SIGCHLD)
		return;
	if (signal->ssi_signo == SIGUSR1) {
		run->session->storage.is_asked = true;
		run->session->storage.asked_at = kernel_now();
		return;
	}
	signals_note_end();
	/* The terminal has sent its signals to the command as well. */
	if (command->pid && signal->ssi_code != SI_KERNEL)
		kill(command->pid, (int)signal->ssi_signo);
	run->stop_at =
		MIN(run->stop_at, kernel_now() + (command->pid && !run->ending_signals) * GRACE_NS);
	run->ending_signal = (int)signal->ssi_signo;
	run->ending_signals++;
}

static void take_signals(struct run *run)
{
	struct signalfd_siginfo signal;

	while (read(run->session->signal_fd, &signal, sizeof(signal)) == sizeof(signal))
		take_signal(run, &signal);
}

/* For a tick at most. */
static void await_signals(struct run *run)
{
	poll(&(struct pollfd){ .fd = run->session->signal_fd, .events = POLLIN }, 1,
	     TICK_NS / MILLISECOND);
	take_signals(run);
}

static bool traced_have_ended(struct session *session)
{
	if (session->options->command)
		return command_reap(&session->command, false);
	vector_for_each(fd, &session->target_fds)
		if (poll(&(struct pollfd){ .fd = *fd, .events = POLLIN }, 1, 0) <= 0)
			return false;
	return session->target_fds.count > 0;
}

static bool is_all_over(struct run *run, uint64_t now)
{
	struct session *session = run->session;

	if (!traced_have_ended(session))
		return false;
	run->traced_ended_at = run->traced_ended_at ?: now;
	if (!session->options->all_processes)
		stop_find_survivors(&run->stop, &session->programs);
	return !run->stop.survivors || now - run->traced_ended_at >= STRAGGLERS_NS;
}

/* WNOWAIT leaves the process for lket top to reap. */
static bool viewer_has_ended(const struct session *session)
{
	siginfo_t ending = { 0 };

	return session->options->viewer &&
	       !waitid(P_PID, (id_t)session->options->viewer, &ending,
		       WEXITED | WNOWAIT | WNOHANG) &&
	       ending.si_pid;
}

static void checkpoint_if_due(struct run *run, uint64_t now)
{
	uint64_t interval = run->session->options->checkpoint_ns;

	if (!interval || now < run->checkpoint_at)
		return;
	write_checkpoint(&run->session->drain);
	run->checkpoint_at += (kernel_now() - run->checkpoint_at) / interval * interval + interval;
}

static int ignore_ring(void *context, void *data, size_t size)
{
	return 0;
}

static void note_unattached(void *drain, uint16_t event, uint64_t since)
{
	drain_note_unattached(drain, event, since);
}

/* A command has the terminal to itself, and so has whatever runs while we are in the background. */
static bool may_show_progress(const struct record_options *options)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return !options->quiet && !options->command && strcmp(options->output, "-") != 0 &&
	       isatty(STDERR_FILENO) && (foreground < 0 || foreground == getpgrp());
}

static void end_trace(struct run *run)
{
	struct session *session = run->session;
	struct stop *stop = &run->stop;

	if (!session->drain.is_disk_full)
		note_what_is_blocked(&session->drain);
	uint64_t end = drain_finish(&session->drain);

	stop->command_runs = session->command.pid;
	stop->reason = session->drain.is_disk_full ? LKET_STOP_REASON_DISK
		       : run->ending_signals	   ? LKET_STOP_REASON_SIGNAL
		       : run->timed_out		   ? LKET_STOP_REASON_DURATION
						   : LKET_STOP_REASON_ENDED;
	show_status("");
	storage_close(&session->storage, stop, end);
}

static void record(struct run *run)
{
	struct session *session = run->session;
	struct ring_buffer *wakeups =
		ring_buffer__new(session->programs.wakeups_fd, ignore_ring, NULL, NULL);
	struct pollfd waits[] = { { .fd = session->signal_fd, .events = POLLIN },
				  { .fd = wakeups ? session->programs.wakeups_fd : -1,
				    .events = POLLIN } };
	uint64_t tick_ns = session->options->flight_size && !session->options->stacks_from_ns
				   ? FLIGHT_TICK_NS
				   : TICK_NS;
	uint64_t now = kernel_now(), next_tick = now + tick_ns, next_progress = now + PROGRESS_NS;

	while (now < run->stop_at && !error_is_set(&session->storage.sink->error) &&
	       !session->drain.is_disk_full && !is_all_over(run, now) &&
	       !viewer_has_ended(session)) {
		uint64_t wake = MAX(now, MIN(next_tick, run->stop_at));

		poll(waits, ARRAY_SIZE(waits), (int)((wake - now + MILLISECOND - 1) / MILLISECOND));
		if (waits[0].revents)
			take_signals(run);
		if (waits[1].revents)
			ring_buffer__consume(wakeups);
		now = kernel_now();
		if (now >= next_tick)
			late_modules_poll(&session->modules, note_unattached, &session->drain);
		if (!storage_is_congested(&session->storage))
			drain_rings(&session->drain, now >= next_tick);
		sampling_adjust(&session->sampling, now);
		storage_poll(&session->storage);
		checkpoint_if_due(run, now);
		if (now >= next_tick)
			next_tick = now + tick_ns;
		if (now >= next_progress && may_show_progress(session->options)) {
			AUTO_FREE char *totals = format_totals(session);

			show_status(totals);
			next_progress = now + PROGRESS_NS;
		}
		now = kernel_now();
	}
	/* A command may ask for a dump as the last thing that it does. */
	take_signals(run);
	run->timed_out = (now >= run->stop_at || session->options->viewer) && !run->ending_signals;
	end_trace(run);
	ring_buffer__free(wakeups);
}

/* The trace is complete by now. A command that will not end on a signal is left running. */
static int wait_for_command(struct run *run)
{
	struct command *command = &run->session->command;
	uint64_t leave_at = UINT64_MAX, tell_at = UINT64_MAX;
	bool ends_it = false;

	for (unsigned earlier_signals = run->ending_signals; !command_reap(command, false);) {
		/* The recording may have ended before --duration did. */
		if (!ends_it && !run->ending_signals &&
		    (run->timed_out || kernel_now() >= run->stop_at)) {
			ends_it = true;
			kill(command->pid, SIGTERM);
			tell_at = kernel_now() + EXIT_TIMEOUT_NS;
		}
		if (run->ending_signals)
			leave_at = MIN(leave_at, kernel_now() + EXIT_TIMEOUT_NS);
		if (kernel_now() >= leave_at || run->ending_signals > MAX(earlier_signals, 1)) {
			say("the recording has ended; the command, process %d, is still running",
			    command->pid);
			return 128 + run->ending_signal;
		}
		if (kernel_now() >= tell_at) {
			say("the trace is complete; waiting for the command, process %d, which has "
			    "not ended on SIGTERM",
			    command->pid);
			tell_at = UINT64_MAX;
		}
		await_signals(run);
	}
	return ends_it && command->status == 128 + SIGTERM ? 0 : command->status;
}

/* The viewer may be blocked on its own output. After a signal, it gets only a limited time. */
static void wait_for_viewer(struct run *run)
{
	uint64_t leave_at = UINT64_MAX;

	while (run->session->options->viewer && !viewer_has_ended(run->session)) {
		if (run->ending_signals)
			leave_at = MIN(leave_at, kernel_now() + EXIT_TIMEOUT_NS);
		if (kernel_now() >= leave_at)
			kill(run->session->options->viewer, SIGTERM);
		await_signals(run);
	}
}

/* Returns whether all could be written. */
static bool tell_outcome(const struct run *run)
{
	struct session *session = run->session;
	const struct storage *storage = &session->storage;

	if (error_is_set(&storage->sink->error))
		say("%s; the trace is cut there", storage->sink->error.text);
	else if (!session->options->quiet)
		print_summary(session);
	if (storage->failed_dumps)
		say("%" PRIu64 " dump%s could not be written", storage->failed_dumps,
		    PLURAL(storage->failed_dumps));
	if (!session->options->is_for_report)
		stop_tell(&run->stop);
	warn_of_losses(session);
	probes_warn_of_silent(&session->plan, programs_for_probes(&session->programs));
	return !error_is_set(&storage->sink->error) && !storage->failed_dumps;
}

static int run_session(struct session *session, trace_user *use, void *context)
{
	const struct record_options *options = session->options;
	struct storage *storage = &session->storage;
	struct run run = { .session = session };
	struct error error = { 0 };
	sigset_t mask;

	signals_begin(&mask);
	bool forked = !options->command || command_fork(&session->command, options, &mask, &error);

	signals_take_over();
	bool is_ready = forked && session_start(session, &error);

	if (!is_ready || (options->command && !command_release(&session->command))) {
		if (!is_ready)
			say("%s", error.text);
		if (options->viewer) /* or it would complain of an empty trace */
			kill(options->viewer, SIGKILL);
		storage_abandon(storage);
		command_reap(&session->command, true);
		return is_ready || session->command.status == EXIT_NOT_FOUND
			       ? session->command.status
			       : 1;
	}
	storage_confirm(storage);
	run.stop_at = options->duration_ns ? session->started + options->duration_ns : UINT64_MAX;
	if (options->flight_size && !options->quiet)
		say("recording to memory; for a dump: kill -USR1 %d", getpid());
	else if (options->is_for_report && !options->quiet && !options->command &&
		 !options->duration_ns)
		say("recording; Ctrl-C stops it and shows the report");
	run.checkpoint_at = kernel_now() + options->checkpoint_ns;
	record(&run);
	/* A viewer has the terminal, says what was lost, and may leave whenever it likes. */
	bool is_written = options->viewer || tell_outcome(&run);

	session_detach(session);
	wait_for_viewer(&run);
	int status = options->command ? wait_for_command(&run) : 0;

	status = is_written ? status : 1;
	status = use ? use(context, storage, status) : status;
	if (!storage->is_stalled)
		return status;
	storage_finish(storage);
	if (!error_is_set(&storage->sink->error))
		return status;
	say("%s; the trace is cut there", storage->sink->error.text);
	return 1;
}

int record_run(const struct record_options *options, trace_user *use, void *context)
{
	struct session *session = NEW(struct session);

	session->options = options;
	int status = run_session(session, use, context);

	session_free(session);
	return status;
}
