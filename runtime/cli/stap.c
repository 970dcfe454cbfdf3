/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket stap and lket env. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/release_option.h"
#include "cli/systemtap.h"

/* The value of stap's short option `wanted`, wherever it stands among the others. */
static const char *stap_option(int count, char **arguments, char wanted)
{
	static const char with_value[] = "aBcdDeEGIlLmoprRsSTx";
	const char *found = NULL;

	for (int i = 1; i < count && strcmp(arguments[i], "--") != 0; i++) {
		const char *letter = strpbrk(arguments[i], with_value);

		if (arguments[i][0] != '-' || arguments[i][1] == '-' || !letter)
			continue;
		const char *value = letter[1] ? letter + 1 : arguments[++i];

		if (*letter == wanted)
			found = value;
	}
	return found;
}

static bool prepare(const struct systemtap *systemtap, char **mended)
{
	struct error error = { 0 };

	if (!systemtap->stap)
		error_set(&error, "stap is not installed; on Debian: apt-get install systemtap");
	else if (!systemtap->tapset)
		error_set(&error, "the tapset is missing from %s; install LKET again",
			  TAPSET_FOLDER);
	else if (systemtap_mend(systemtap, mended, &error))
		return true;
	say("%s", error.text);
	return false;
}

static void warn_of_headers(const struct systemtap *systemtap)
{
	if (!systemtap->headers)
		say("there are no headers for kernel %s; `lket doctor` says what to do",
		    systemtap->release);
}

static char *compiler_flags(const struct systemtap *systemtap)
{
	const char *needed = systemtap_compiler_flags(systemtap), *given = getenv("KCFLAGS");

	return needed ? xasprintf("%s%s%s", given ? given : "", given ? " " : "", needed) : NULL;
}

/*
 * stap and staprun end on SIGHUP even under nohup. So they then get a session of their own, where
 * none reaches them, and we stay behind to pass on the other signals. Returns only in the child.
 */
static void shelter_from_hangup(void)
{
	static const int passed_on[] = { SIGINT, SIGTERM, SIGQUIT, SIGUSR2, SIGCHLD };
	struct sigaction hangup;
	sigset_t awaited, original;
	int status = 0;

	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		return;
	sigemptyset(&awaited);
	for (size_t i = 0; i < ARRAY_SIZE(passed_on); i++)
		sigaddset(&awaited, passed_on[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, &original);
	pid_t child = fork();

	if (child < 0) {
		say("cannot start stap: %m");
		exit(1);
	}
	if (!child) {
		setsid();
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		sigprocmask(SIG_SETMASK, &original, NULL);
		return;
	}
	for (int number; !waitpid(child, &status, WNOHANG);)
		if (!sigwait(&awaited, &number) && number != SIGCHLD)
			kill(child, number);
	exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

int stap_command(int count, char **arguments)
{
	const char *runtime = stap_option(count, arguments, 'R');
	AUTO_FREE char **command = xcalloc((size_t)count + 4, sizeof(*command));
	AUTO_FREE char *mended = NULL;
	struct systemtap systemtap;

	systemtap_find(&systemtap, stap_option(count, arguments, 'r'), runtime);
	/* A runtime that the user names is used as it is. */
	if (runtime) {
		free(systemtap.runtime);
		systemtap.runtime = NULL;
	}
	if (prepare(&systemtap, &mended)) {
		AUTO_FREE char *flags = compiler_flags(&systemtap);

		warn_of_headers(&systemtap);
		if (mended)
			setenv("SYSTEMTAP_RUNTIME", mended, 1);
		if (flags)
			setenv("KCFLAGS", flags, 1);
		char **next = mempcpy(command, (char *[]){ "stap", "-I", systemtap.tapset },
				      3 * sizeof(*command));

		/* Without -b, the threads that read each CPU rotate the same files, over each
		 * other. */
		if (stap_option(count, arguments, 'S'))
			*next++ = "-b";
		memcpy(next, arguments + 1, (size_t)(count - 1) * sizeof(*command));
		shelter_from_hangup();
		execv(systemtap.stap, command);
		say("cannot run %s: %m", systemtap.stap);
	}
	systemtap_free(&systemtap);
	return 1;
}

static void print_export(const char *name, const char *value)
{
	printf("export %s='", name);
	for (; *value; value++)
		*value == '\'' ? fputs("'\\''", stdout) : putchar(*value);
	puts("'");
}

int env_command(int count, char **arguments)
{
	AUTO_FREE char *mended = NULL;
	struct systemtap systemtap;
	const char *release;
	int status;

	if (!parse_release_option(
		    count, arguments,
		    "Print exports for: eval \"$(lket env)\"; stap -I \"$LKET_TAPSET\" ...",
		    &release, &status))
		return status;
	systemtap_find(&systemtap, release, NULL);
	status = !prepare(&systemtap, &mended);
	if (!status) {
		AUTO_FREE char *flags = compiler_flags(&systemtap);

		warn_of_headers(&systemtap);
		if (flags)
			print_export("KCFLAGS", flags);
		print_export("LKET_TAPSET", systemtap.tapset);
		if (mended)
			print_export("SYSTEMTAP_RUNTIME", mended);
	}
	systemtap_free(&systemtap);
	return status;
}
