/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/memory.h"

#define INTERRUPTION_MS 100
#define STALL_TIMEOUT_MS 2000

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP };
static bool is_asked_to_end;

void signals_begin(sigset_t *original)
{
	sigset_t held;

	sigemptyset(&held);
	sigaddset(&held, SIGUSR1);
	sigaddset(&held, SIGCHLD);
	sigprocmask(SIG_BLOCK, &held, original);
}

/* A shell ignores SIGINT for a job that it starts with &, yet scripts stop us with it. */
void signals_take_over(void)
{
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

void signals_note_end(void)
{
	is_asked_to_end = true;
}

void signals_release(void)
{
	sigset_t ending;

	sigemptyset(&ending);
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		sigaddset(&ending, ending_signals[i]);
	/* Those that came meanwhile were meant for the recording. */
	while (sigtimedwait(&ending, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	sigprocmask(SIG_UNBLOCK, &ending, NULL);
}

bool signals_end_is_pending(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		if (sigismember(&pending, ending_signals[i]) == 1)
			return true;
	return false;
}

static bool must_end(void)
{
	return is_asked_to_end |= signals_end_is_pending();
}

static void on_timer(int number)
{
}

static void allow_interruption(bool allowed)
{
	int cause = errno;
	sigset_t timer;

	sigemptyset(&timer);
	sigaddset(&timer, SIGALRM);
	sigprocmask(allowed ? SIG_UNBLOCK : SIG_BLOCK, &timer, NULL);
	errno = cause;
}

int open_for_reader(const struct output_place *place)
{
	for (int waited = 0;; waited += INTERRUPTION_MS) {
		allow_interruption(true);
		int fd = output_open_found(place, O_WRONLY);

		allow_interruption(false);
		if (fd >= 0 || errno != EINTR)
			return fd;
		if (must_end())
			break;
		if (waited == STALL_TIMEOUT_MS)
			say("waiting for someone to read %s", place->given);
	}
	errno = ETIMEDOUT;
	return -1;
}

ssize_t write_to_reader(int fd, const struct iovec *pieces, int count, const char *name)
{
	for (int waited = 0, tries = 0; waited < STALL_TIMEOUT_MS;
	     waited += must_end() ? INTERRUPTION_MS : 0) {
		if (name && !waited && tries++ == STALL_TIMEOUT_MS / INTERRUPTION_MS)
			say("warning: the reader of %s has stalled; events are lost once the "
			    "buffers are full",
			    name);
		allow_interruption(true);
		ssize_t written = writev(fd, pieces, count);

		allow_interruption(false);
		if (written >= 0 || (errno != EINTR && errno != EAGAIN))
			return written;
		if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, INTERRUPTION_MS);
	}
	errno = ETIMEDOUT;
	return -1;
}

static ssize_t write_message(void *cookie, const char *bytes, size_t size)
{
	static bool has_stalled;
	size_t done = 0;

	for (ssize_t written = 0; done < size && written >= 0 && !has_stalled;
	     done += (size_t)MAX(written, 0)) {
		written = write_to_reader(STDERR_FILENO,
					  &(struct iovec){ (char *)bytes + done, size - done }, 1,
					  NULL);
		has_stalled = written < 0 && errno == ETIMEDOUT;
	}
	return (ssize_t)done;
}

int signals_hold(struct error *error)
{
	const struct timeval interval = { .tv_usec = INTERRUPTION_MS * 1000 };
	FILE *messages = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_message });
	struct sigaction action;
	sigset_t held;

	sigemptyset(&held);
	sigaddset(&held, SIGUSR1);
	sigaddset(&held, SIGCHLD);
	/* A blocked signal is queued even if it is ignored, which would defeat nohup. */
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		if (!sigaction(ending_signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&held, ending_signals[i]);
	sigprocmask(SIG_BLOCK, &held, NULL);
	allow_interruption(false);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_timer }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ interval, interval }, NULL);
	int fd = messages ? signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK) : -1;

	if (fd < 0) {
		error_set(error, "cannot wait for signals: %m");
		return -1;
	}
	setbuf(messages, NULL);
	stderr = messages;
	return fd;
}
