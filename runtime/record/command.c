/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/command.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"

#define EXIT_NOT_RUNNABLE 126
#define EXEC_TIMEOUT_MS 1000

static const struct passwd *find_user(const char *name, struct error *error)
{
	const char *wanted = name ? name : getenv("SUDO_UID");
	const struct passwd *user = name ? getpwnam(name) : NULL;

	if (!user && wanted && *wanted && !wanted[strspn(wanted, "0123456789")])
		user = getpwuid((uid_t)strtoul(wanted, NULL, 10));
	if (!wanted)
		error_set(error, "--user needs a name, because this was not started by sudo");
	else if (!user)
		error_set(error, "there is no user \"%s\"", wanted);
	return user;
}

static bool become(const struct passwd *user)
{
	return !initgroups(user->pw_name, user->pw_gid) && !setgid(user->pw_gid) &&
	       !setuid(user->pw_uid) && !setenv("HOME", user->pw_dir, 1) &&
	       !setenv("USER", user->pw_name, 1) && !setenv("LOGNAME", user->pw_name, 1);
}

static int run(const char *path, const struct record_options *options, const struct passwd *user,
	       int release_fd)
{
	char byte;

	if (user && !become(user)) {
		say("cannot become %s: %m", user->pw_name);
		return EXIT_NOT_RUNNABLE;
	}
	/* Its output must not land in the trace. */
	if (!strcmp(options->output, "-"))
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (read(release_fd, &byte, 1) != 1)
		return 1;
	execvp(path, options->command);
	say("cannot run %s: %m", path);
	return EXIT_NOT_RUNNABLE;
}

bool command_fork(struct command *command, const struct record_options *options,
		  const sigset_t *mask, struct error *error)
{
	AUTO_FREE char *path = find_program(options->command[0]);
	const struct passwd *user =
		options->drops_privilege ? find_user(options->user, error) : NULL;
	int ends[2];

	if (options->drops_privilege && !user)
		return false;
	if (!path) {
		command->status = EXIT_NOT_FOUND;
		return fail(error, "%s: no such command, or it is not executable",
			    options->command[0]);
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ||
	    (command->pid = fork()) < 0) {
		command->pid = 0;
		return fail(error, "cannot start the command: %m");
	}
	if (!command->pid) {
		close(ends[1]);
		sigprocmask(SIG_SETMASK, mask, NULL);
		int status = run(path, options, user, ends[0]);

		send(ends[0], "", 1, MSG_NOSIGNAL);
		_exit(status);
	}
	close(ends[0]);
	command->release_fd = ends[1];
	return true;
}

/*
 * A successful exec closes the other end, and a failure sends a byte. The exec itself may be the
 * slow operation that is to be traced, so wait only briefly for either.
 */
bool command_release(struct command *command)
{
	struct pollfd answer = { .fd = command->release_fd, .events = POLLIN };
	char byte;

	write_all(answer.fd, "", 1);
	bool has_failed = poll(&answer, 1, EXEC_TIMEOUT_MS) > 0 && read(answer.fd, &byte, 1) == 1;

	close(answer.fd);
	command->release_fd = -1;
	return !has_failed;
}

bool command_reap(struct command *command, bool wait)
{
	int status;

	if (!command->pid)
		return true;
	if (wait && command->release_fd >= 0)
		close(command->release_fd);
	if (waitpid(command->pid, &status, wait ? 0 : WNOHANG) <= 0)
		return false;
	command->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	command->pid = 0;
	return true;
}
