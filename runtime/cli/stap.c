/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * lket stap and lket env.
 *
 * SystemTap's runtime is C that is compiled into every module, and falls behind the kernel. Where a
 * known fault is present, both point stap at a patched copy. All of that goes by the environment,
 * so that plain stap can have it too.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/release_option.h"
#include "cli/systemtap/faults.h"
#include "cli/systemtap/process.h"
#include "common/files.h"

/* What stap needs in its environment. A variable that can stay as it is has NULL. */
struct environment {
	char *runtime, *compiler_flags, *makefiles;
};

#define OPTIONS_WITH_VALUE "aBcdDeEGIlLmoprRsSTx"

/*
 * The value of stap's short option `wanted`, wherever it stands. For an option that has no value,
 * any string means that it is there.
 */
static const char *stap_option(int count, char **arguments, char wanted)
{
	const char *found = NULL;

	for (int i = 1; i < count; i++) {
		size_t flags = strcspn(arguments[i], OPTIONS_WITH_VALUE);
		const char *letter = arguments[i] + flags;

		if (!strcmp(arguments[i], "--"))
			return found;
		if (arguments[i][0] != '-' || arguments[i][1] == '-')
			continue;
		found = memchr(arguments[i], wanted, flags) ?: found;
		if (!*letter)
			continue;
		const char *value = letter[1] ? letter + 1 : arguments[++i];

		if (*letter == wanted)
			found = value;
	}
	return found;
}

static char *with_word(const char *variable, const char *word)
{
	const char *given = getenv(variable);

	if (!given || !*given)
		return xstrdup(word);
	return strstr(given, word) ? xstrdup(given) : xasprintf("%s %s", given, word);
}

/* make cannot be given a path with a space in it. */
static char *makefiles(const struct systemtap *systemtap, struct error *error)
{
	AUTO_FREE char *workarounds = xasprintf("%s/workarounds", systemtap->tapset);
	AUTO_FREE char *folder =
		strchr(workarounds, ' ')
			? edited_copy(workarounds, &(edit_list){ 0 }, "workarounds", error)
			: xstrdup(workarounds);
	AUTO_FREE char *hook = folder ? xasprintf("%s/hook.mk", folder) : NULL;

	return hook ? with_word("MAKEFILES", hook) : NULL;
}

static bool prepare(const struct systemtap *systemtap, struct environment *needed,
		    struct error *error)
{
	if (!systemtap->stap)
		return fail(error, "stap is not installed; on Debian: apt-get install systemtap");
	if (!systemtap->tapset)
		return fail(error, "the tapset is missing from %s; install LKET again",
			    TAPSET_FOLDER);
	struct faults faults = faults_find(systemtap, NULL);
	edit_list edits = { 0 };

	vector_for_each(fault, &faults.present) {
		vector_for_each(edit, &fault->edits)
			vector_push(&edits, *edit);
		if (fault->compiler_flags && !needed->compiler_flags)
			needed->compiler_flags = with_word("KCFLAGS", fault->compiler_flags);
	}
	if (edits.count)
		needed->runtime = edited_copy(systemtap->runtime, &edits, "runtime", error);
	needed->makefiles = makefiles(systemtap, error);
	free(edits.items);
	faults_free(&faults);
	return !error_is_set(error);
}

static void export_all(const struct environment *needed, void (*export)(const char *, const char *))
{
	if (needed->runtime)
		export("SYSTEMTAP_RUNTIME", needed->runtime);
	if (needed->compiler_flags)
		export("KCFLAGS", needed->compiler_flags);
	export("MAKEFILES", needed->makefiles);
}

static void environment_free(struct environment *needed)
{
	free(needed->runtime);
	free(needed->compiler_flags);
	free(needed->makefiles);
}

#define NO_HEADERS "there are no headers for kernel %s; `lket doctor` says what to do"

static void set_variable(const char *name, const char *value)
{
	setenv(name, value, 1);
}

/* Progress is written to standard error from outside stap, which is safe only if both append. */
static void append_errors(void)
{
	struct stat status;

	if (!fstat(STDERR_FILENO, &status) && S_ISREG(status.st_mode))
		fcntl(STDERR_FILENO, F_SETFL, fcntl(STDERR_FILENO, F_GETFL) | O_APPEND);
}

/* Puts `replacement` where `value` is, which may be joined to its option. */
static void replace_value(char **words, const char *value, const char *replacement)
{
	for (; *words; words++)
		if (value >= *words && value <= *words + strlen(*words))
			*words = xasprintf("%.*s%s", (int)(value - *words), *words, replacement);
}

static int run_stap(const struct systemtap *systemtap, int count, char **arguments,
		    struct error *error)
{
	const char *output = stap_option(count, arguments, 'o');
	bool rotates = stap_option(count, arguments, 'S'), is_text = false, is_remote = false;
	bool is_series = rotates || stap_option(count, arguments, 'b');
	AUTO_FREE char **words = xcalloc((size_t)count + 4, sizeof(*words));
	char **next =
		mempcpy(words, (char *[]){ "stap", "-I", systemtap->tapset }, 3 * sizeof(*words));
	struct stap_run run = { .program = systemtap->stap,
				.words = words,
				.has_command = stap_option(count, arguments, 'c'),
				.is_daemon = stap_option(count, arguments, 'F') };
	AUTO_FREE char *replacement = NULL;

	/* Without -b, the threads that read each CPU rotate the same files, over each other. */
	if (rotates)
		*next++ = "-b";
	for (int i = 1; i < count; i++) {
		is_text |= strstr(arguments[i], "ASCII_TRACE") != NULL;
		is_remote |= !strncmp(arguments[i], "--remote", 8);
		*next++ = arguments[i];
	}
	if (!is_remote && !stap_output_prepare(&run.output, output, is_series, run.is_daemon,
					       &replacement, error))
		return 1;
	if (replacement)
		replace_value(words, output, replacement);
	if (!systemtap->headers)
		say(NO_HEADERS, systemtap->release);
	if (output && !is_text)
		say("what the script prints goes into the trace; to see it: lket-b2a -F printed "
		    "%s%s",
		    output, is_series ? "_*" : "");
	append_errors();
	int status = stap_run(&run);

	map_free(&run.output.known_files, NULL);
	trace_output_free(&run.output.trace);
	return status;
}

int stap_command(int count, char **arguments)
{
	const char *runtime = stap_option(count, arguments, 'R');
	struct environment needed = { 0 };
	struct error error = { 0 };
	struct systemtap systemtap;

	systemtap_find(&systemtap, stap_option(count, arguments, 'r'), runtime);
	/* A runtime that the user names is used as it is. */
	if (runtime) {
		free(systemtap.runtime);
		systemtap.runtime = NULL;
	}
	int status = 1;

	if (prepare(&systemtap, &needed, &error)) {
		export_all(&needed, set_variable);
		status = run_stap(&systemtap, count, arguments, &error);
	}
	if (error_is_set(&error))
		say("%s", error.text);
	environment_free(&needed);
	systemtap_free(&systemtap);
	return status;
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
	struct environment needed = { 0 };
	struct error error = { 0 };
	struct systemtap systemtap;
	const char *release;
	int status;

	if (!parse_release_option(count, arguments,
				  "Print the shell exports that apply the workarounds of lket stap "
				  "to plain stap, or fail"
				  " if stap cannot work. Use it as: eval \"$(lket env)\"; stap -I "
				  "\"$LKET_TAPSET\" ...",
				  &release, &status))
		return status;
	systemtap_find(&systemtap, release, NULL);
	if (systemtap.stap && !systemtap.headers)
		error_set(&error, NO_HEADERS, systemtap.release);
	else if (systemtap.stap && !systemtap.runtime)
		error_set(&error,
			  "SystemTap's runtime is not where stap looks; unset SYSTEMTAP_RUNTIME, "
			  "or install stap again");
	if (!error_is_set(&error) && prepare(&systemtap, &needed, &error)) {
		print_export("LKET_TAPSET", systemtap.tapset);
		export_all(&needed, print_export);
	} else {
		puts("false"); /* eval has the status of what it runs, not ours */
	}
	if (fflush(stdout))
		error_set(&error, "cannot write the exports: %m");
	if (error_is_set(&error))
		say("%s", error.text);
	environment_free(&needed);
	systemtap_free(&systemtap);
	return error_is_set(&error);
}
