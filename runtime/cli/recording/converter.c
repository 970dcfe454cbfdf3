/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/recording/converter.h"

#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"

bool converter_find(string_list *command, struct error *error)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *beside = xasprintf("%s/lket-b2a", self ? dirname(self) : "");
	char *path = access(beside, X_OK) ? find_program("lket-b2a") : xstrdup(beside);

	if (!path)
		return fail(error, "this needs lket-b2a, which is neither beside lket nor on PATH");
	vector_push(command, path);
	return true;
}

void converter_add_option(string_list *command, const char *name, const char *value)
{
	vector_push(command, xasprintf("--%s=%s", name, value));
}

pid_t converter_start(string_list *command, int input, struct error *error)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	if (input >= 0)
		posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	vector_push(command, NULL);
	int failure =
		posix_spawn(&pid, *command->items, &actions, &attributes, command->items, environ);

	command->count--;
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	if (failure)
		error_set(error, "cannot run %s: %s", *command->items, strerror(failure));
	return failure ? 0 : pid;
}

int converter_wait(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) != pid)
		return 1;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
