/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket record: runs a session until it is time to stop, and tells the user how it goes. */
#include <bpf/libbpf.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/commands.h"
#include "record/session.h"

#define MILLISECOND 1000000
#define TICK_NS (50 * MILLISECOND)
#define PROGRESS_NS (250 * MILLISECOND)

/* How long the recording goes on for a command that has been asked to end. */
#define GRACE_NS (1000 * MILLISECOND)

struct run {
	struct session *session;
	int signal_fd;
	uint64_t stop_at;
	bool interrupted, timed_out;
	bool shows_progress;
};

static char *spell_totals(const struct session *session)
{
	const struct sink *sink = session->storage.sink;
	bool is_large = sink->bytes >= 1 << 20;

	return xasprintf("lket: %" PRIu64 " events, %.1f %s, %" PRIu64 " lost, in %.1f s",
			 sink->events, (double)sink->bytes / (is_large ? 1 << 20 : 1 << 10),
			 is_large ? "MiB" : "KiB", sink->lost,
			 (double)(kernel_now() - session->started) / 1e9);
}

static void print_summary(const struct session *session)
{
	const char *name = session->storage.name;
	const char *quote = name[strcspn(name, " \t\"$&()*;<>?[\\`|")] ? "'" : "";
	AUTO_FREE char *totals = spell_totals(session);

	fprintf(stderr, "%s\n", totals);
	if (session->storage.triggers_passed_over)
		say("%" PRIu64 " more slow operation%s set off no dump",
		    session->storage.triggers_passed_over,
		    PLURAL(session->storage.triggers_passed_over));
	if (session->options->flight_size && !session->storage.dumps)
		say("no dump was written");
	else if (session->options->rotate_size)
		say("next: lket-b2a -F latency %s%s%s.*%s", quote, session->storage.series.stem,
		    quote, session->storage.series.extension);
	else if (strcmp(session->options->output, "-") != 0)
		say("next: lket-b2a -F latency %s%s%s", quote, name, quote);
}

static void take_signal(struct run *run)
{
	struct command *command = &run->session->command;
	struct signalfd_siginfo signal;

	if (read(run->signal_fd, &signal, sizeof(signal)) != sizeof(signal) ||
	    signal.ssi_signo == SIGCHLD)
		return;
	if (signal.ssi_signo == SIGUSR1) {
		run->session->storage.is_asked = true;
		return;
	}
	trace_file_is_hurried = true;
	/* The terminal has sent its signals to the command as well. */
	if (command->pid && signal.ssi_code != SI_KERNEL)
		kill(command->pid, (int)signal.ssi_signo);
	run->stop_at =
		MIN(run->stop_at, kernel_now() + (command->pid && !run->interrupted) * GRACE_NS);
	run->interrupted = true;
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

static int ignore_ring(void *context, void *data, size_t size)
{
	return 0;
}

static void record(struct run *run)
{
	struct session *session = run->session;
	struct ring_buffer *doorbell =
		ring_buffer__new(session->programs.doorbell_fd, ignore_ring, NULL, NULL);
	struct pollfd waits[] = { { .fd = run->signal_fd, .events = POLLIN },
				  { .fd = doorbell ? session->programs.doorbell_fd : -1,
				    .events = POLLIN } };
	uint64_t now = kernel_now(), next_tick = now + TICK_NS, next_progress = now + PROGRESS_NS;

	while (now < run->stop_at && !*session->storage.sink->error.text &&
	       !traced_have_ended(session)) {
		uint64_t wake = MAX(now, MIN(next_tick, run->stop_at));

		poll(waits, ARRAY_SIZE(waits), (int)((wake - now + MILLISECOND - 1) / MILLISECOND));
		if (waits[0].revents)
			take_signal(run);
		if (waits[1].revents)
			ring_buffer__consume(doorbell);
		now = kernel_now();
		drain_rings(&session->drain, now >= next_tick);
		storage_attend(&session->storage);
		if (now >= next_tick)
			next_tick = now + TICK_NS;
		if (run->shows_progress && now >= next_progress) {
			AUTO_FREE char *totals = spell_totals(session);

			show_status(totals);
			next_progress = now + PROGRESS_NS;
		}
		now = kernel_now();
	}
	run->timed_out = now >= run->stop_at && !run->interrupted;
	storage_close(&session->storage, drain_finish(&session->drain));
	ring_buffer__free(doorbell);
	show_status("");
}

/* The trace is complete by now, so a further signal may simply end us. */
static int wait_for_command(struct run *run, const sigset_t *mask)
{
	struct command *command = &run->session->command;
	bool ends_it = run->timed_out && command->pid;

	signal(SIGUSR1, SIG_IGN);
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (ends_it)
		kill(command->pid, SIGTERM);
	command_reap(command, true);
	return ends_it && command->status == 128 + SIGTERM ? 0 : command->status;
}

static int run_session(struct session *session)
{
	const struct record_options *options = session->options;
	struct run run = { .session = session,
			   .shows_progress = !options->quiet && isatty(STDERR_FILENO) &&
					     strcmp(options->output, "-") != 0 };
	static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGUSR1 };
	sigset_t blocked, mask;
	struct error error = { 0 };

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&blocked, caught[i]);
	sigprocmask(SIG_BLOCK, &blocked, &mask);
	bool forked = !options->command || command_fork(&session->command, options, &mask, &error);

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	if (!forked || !session_start(session, &error)) {
		say("%s", error.text);
		command_reap(&session->command, true);
		return session->command.status == EXIT_NOT_FOUND ? EXIT_NOT_FOUND : 1;
	}
	run.signal_fd = signalfd(-1, &blocked, SFD_CLOEXEC);
	run.stop_at = options->duration_ns ? session->started + options->duration_ns : UINT64_MAX;
	if (options->flight_size && !options->quiet)
		say("recording to memory; for a dump: kill -USR1 %d", getpid());
	if (options->command)
		command_release(&session->command);
	record(&run);
	while (poll(&(struct pollfd){ .fd = run.signal_fd, .events = POLLIN }, 1, 0) > 0)
		take_signal(&run);
	close(run.signal_fd);
	bool written = !*session->storage.sink->error.text;

	if (!written)
		say("%s; the trace is cut there", session->storage.sink->error.text);
	else if (!options->quiet)
		print_summary(session);
	if (session->storage.sink->lost)
		say("warning: %" PRIu64 " event%s lost; a larger --buffer or fewer events may help",
		    session->storage.sink->lost, PLURAL(session->storage.sink->lost));
	session_detach(session);
	int status = options->command ? wait_for_command(&run, &mask) : 0;

	return written ? status : 1;
}

int record_command(int count, char **arguments)
{
	struct record_options options;
	struct error error = { 0 };
	int status = 0;

	if (!record_options_parse(&options, count, arguments, &error)) {
		say("%s", error.text);
		status = EXIT_USAGE;
	} else if (!options.answered) {
		struct session *session = NEW(struct session);

		session->options = &options;
		status = run_session(session);
		session_free(session);
	}
	record_options_free(&options);
	return status;
}
