/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/systemtap/process.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TICK_NS 10000000
#define TICKS_FOR_DAEMON_TO_BEGIN 1000

static int become_stap(const struct stap_run *run)
{
	/* A command would inherit the mask, so with one stap_output_attend() has to do it all. */
	if (run->output.is_series && !run->has_command)
		umask(S_IRWXG | S_IRWXO);
	execv(run->program, run->words);
	say("cannot run %s: %m", run->program);
	return 1;
}

/* staprun ends its command along with itself, so it is ended only where that cannot be helped. */
static void attend(struct stap_run *run, pid_t stap)
{
	bool is_told = false;

	if (stap_output_attend(&run->output, &is_told) && stap && !(is_told && run->has_command))
		kill(stap, SIGTERM);
}

static void attend_daemon(struct stap_run *run)
{
	if (fork() || daemon(true, false))
		return;
	for (int tick = 0; !run->output.is_full; tick++) {
		nanosleep(&(struct timespec){ .tv_nsec = TICK_NS }, NULL);
		attend(run, 0);
		if (tick && tick % TICKS_FOR_DAEMON_TO_BEGIN == 0 &&
		    !stap_output_module_is_loaded(&run->output))
			break;
	}
	_exit(0);
}

/* What the terminal sends has reached stap too, unless that is in a session of its own. */
static int await_stap(struct stap_run *run, pid_t stap, const sigset_t *awaited, bool is_apart)
{
	struct timespec tick = { .tv_nsec = TICK_NS };
	siginfo_t signal;
	int status = 0;

	while (!waitpid(stap, &status, WNOHANG)) {
		if (sigtimedwait(awaited, &signal, run->output.is_on_disk ? &tick : NULL) > 0 &&
		    signal.si_signo != SIGCHLD && (is_apart || signal.si_code != SI_KERNEL))
			kill(stap, signal.si_signo);
		attend(run, stap);
	}
	attend(run, 0);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/*
 * stap and staprun end on SIGHUP even under nohup. So they then get a session of their own, where
 * none reaches them, and we pass on the other signals.
 */
int stap_run(struct stap_run *run)
{
	static const int passed_on[] = { SIGINT, SIGTERM, SIGQUIT, SIGUSR2, SIGCHLD };
	sigset_t awaited, original;
	struct sigaction hangup;
	bool is_apart = !sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN;

	if (!is_apart && !run->output.is_on_disk)
		return become_stap(run);
	sigemptyset(&awaited);
	for (size_t i = 0; i < ARRAY_SIZE(passed_on); i++)
		sigaddset(&awaited, passed_on[i]);
	if (!is_apart)
		sigaddset(&awaited, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, &original);
	pid_t stap = fork();

	if (!stap) {
		if (is_apart)
			setsid();
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		sigprocmask(SIG_SETMASK, &original, NULL);
		_exit(become_stap(run));
	}
	if (stap < 0)
		say("cannot start stap: %m");
	int status = stap < 0 ? 1 : await_stap(run, stap, &awaited, is_apart);

	sigprocmask(SIG_SETMASK, &original, NULL);
	if (!run->output.has_begun && (status || !run->is_daemon))
		stap_output_abandon(&run->output);
	else if (run->is_daemon && run->output.is_on_disk && run->output.trace.place.path)
		attend_daemon(run);
	return status;
}
