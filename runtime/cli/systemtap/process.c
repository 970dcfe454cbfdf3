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
	/*
	 * Make staprun's files private from the start. A command would inherit the umask, so with
	 * one it is left to stap_output_poll() to change their mode.
	 */
	if (run->output.is_series && !run->has_command)
		umask(S_IRWXG | S_IRWXO);
	execv(run->program, run->words);
	say("cannot run %s: %m", run->program);
	return 1;
}

/*
 * Ends stap when the disk is full. staprun would kill its command too, so if there is one and the
 * module has stopped sending, stap is left running.
 */
static void poll_output(struct stap_run *run, pid_t stap)
{
	bool is_told = false;

	if (stap_output_poll(&run->output, &is_told) && stap && !(is_told && run->has_command))
		kill(stap, SIGTERM);
}

static void watch_daemon(struct stap_run *run)
{
	if (fork() || daemon(true, false))
		return;
	for (int tick = 0; !run->output.is_full; tick++) {
		nanosleep(&(struct timespec){ .tv_nsec = TICK_NS }, NULL);
		poll_output(run, 0);
		if (tick && tick % TICKS_FOR_DAEMON_TO_BEGIN == 0 &&
		    !stap_output_module_is_loaded(&run->output))
			break;
	}
	_exit(0);
}

/*
 * Waits for stap and forwards signals to it. Those from the terminal have reached it already,
 * unless it is in a session of its own.
 */
static int await_stap(struct stap_run *run, pid_t stap, const sigset_t *awaited,
		      bool has_own_session)
{
	struct timespec tick = { .tv_nsec = TICK_NS };
	siginfo_t signal;
	int status = 0;

	while (!waitpid(stap, &status, WNOHANG)) {
		if (sigtimedwait(awaited, &signal, run->output.is_on_disk ? &tick : NULL) > 0 &&
		    signal.si_signo != SIGCHLD && (has_own_session || signal.si_code != SI_KERNEL))
			kill(stap, signal.si_signo);
		poll_output(run, stap);
	}
	poll_output(run, 0);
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
	bool has_own_session = !sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN;

	if (!has_own_session && !run->output.is_on_disk)
		return become_stap(run);
	sigemptyset(&awaited);
	for (size_t i = 0; i < ARRAY_SIZE(passed_on); i++)
		sigaddset(&awaited, passed_on[i]);
	if (!has_own_session)
		sigaddset(&awaited, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, &original);
	pid_t stap = fork();

	if (!stap) {
		if (has_own_session)
			setsid();
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		sigprocmask(SIG_SETMASK, &original, NULL);
		_exit(become_stap(run));
	}
	if (stap < 0)
		say("cannot start stap: %m");
	int status = stap < 0 ? 1 : await_stap(run, stap, &awaited, has_own_session);

	sigprocmask(SIG_SETMASK, &original, NULL);
	if (!run->output.has_begun && (status || !run->is_daemon))
		stap_output_abandon(&run->output);
	else if (run->is_daemon && run->output.is_on_disk && run->output.trace.place.path)
		watch_daemon(run);
	return status;
}
