/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/systemtap.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/files.h"
#include "common/map.h"

#define UPROBES "linux/uprobes-inode.c"

struct edit {
	const char *file, *old, *new;
};

/* A fault is present if the kernel's header and stap have their texts, and every edit applies. */
static const struct fault {
	const char *description;
	const char *header, *header_text;
	struct edit edits[5];
	const char *stap_text, *compiler_flags; /* for a fault in the code that stap generates */
} known_faults[] = {
	{ "the kernel renamed task_work_cancel",
	  "linux/task_work.h",
	  "task_work_cancel_func",
	  { { "stp_task_work.c", "(&task_work_cancel)", "(&task_work_cancel_func)" },
	    { "stp_task_work.c", "(\"task_work_cancel\")", "(\"task_work_cancel_func\")" } } },
	{ "the kernel split uprobe_unregister in two",
	  "linux/uprobes.h",
	  "uprobe_unregister_nosync",
	  { { "transport/transport.c", "(\"uprobe_unregister\")",
	      "(\"uprobe_unregister_nosync\")" },
	    { UPROBES, "(&uprobe_unregister)", "(&uprobe_unregister_nosync)" },
	    { UPROBES, "struct uprobe_consumer kconsumer;",
	      "struct uprobe *handle; struct uprobe_consumer kconsumer;" },
	    { UPROBES, "uprobe_register (inst->inode, c->offset, &inst->kconsumer)",
	      "PTR_ERR_OR_ZERO (inst->handle = (uprobe_register) (inst->inode, c->offset, 0, "
	      "&inst->kconsumer))" },
	    { UPROBES, "(void) uprobe_unregister (inst->inode, c->offset, &inst->kconsumer)",
	      "uprobe_unregister_nosync (inst->handle, &inst->kconsumer); uprobe_unregister_sync "
	      "()" } } },
	{ "stap's search for tracepoints redefines the kernel's COUNT_ARGS", "linux/args.h",
	  "_15, _n", .stap_text = "_12, _n, X...) _n", .compiler_flags = "-w" },
};

/* Takes over `folder`. Returns its real path if it holds `entry`. */
static char *folder_with(char *folder, const char *entry)
{
	AUTO_FREE char *given = folder;
	AUTO_FREE char *path = xasprintf("%s/%s", folder, entry);

	return access(path, R_OK) ? NULL : realpath(given, NULL);
}

static char *beside_program(const char *program, const char *relative, const char *entry)
{
	AUTO_FREE char *path = program ? realpath(program, NULL) : NULL;

	return path ? folder_with(xasprintf("%s/../%s", dirname(path), relative), entry) : NULL;
}

/* Debian's build folder has only a Makefile that includes the one beside the headers. */
static char *find_headers(const char *build)
{
	static const char entry[] = "include/linux/sched.h";
	char *headers = folder_with(xstrdup(build), entry);
	AUTO_FREE char *path = xasprintf("%s/Makefile", build);
	AUTO_FREE char *makefile = read_file(path, NULL);
	char *included = makefile ? strstr(makefile, "include ") : NULL;

	if (!headers)
		headers = folder_with(xasprintf("%s/source", build), entry);
	if (headers || !included)
		return headers;
	included += strlen("include ");
	included[strcspn(included, "\n")] = '\0';
	return folder_with(xasprintf("%s/%s", *included == '/' ? "" : build, dirname(included)),
			   entry);
}

void systemtap_find(struct systemtap *systemtap, const char *release, const char *runtime)
{
	static const char tapset_entry[] = "lket_session.stp";
	struct utsname running;

	uname(&running);
	*systemtap = (struct systemtap){ .release = xstrdup(release ? release : running.release),
					 .stap = find_program("stap") };
	if (!runtime)
		runtime = getenv("SYSTEMTAP_RUNTIME");
	systemtap->runtime =
		runtime ? folder_with(xstrdup(runtime), "runtime.h")
			: beside_program(systemtap->stap, "share/systemtap/runtime", "runtime.h");
	systemtap->build = folder_with(
		*systemtap->release == '/' ? xstrdup(systemtap->release)
					   : xasprintf("/lib/modules/%s/build", systemtap->release),
		"Makefile");
	systemtap->headers = systemtap->build ? find_headers(systemtap->build) : NULL;
	systemtap->tapset = beside_program("/proc/self/exe", "share/lket/tapset", tapset_entry);
	if (!systemtap->tapset)
		systemtap->tapset = folder_with(xstrdup(TAPSET_FOLDER), tapset_entry);
}

void systemtap_free(struct systemtap *systemtap)
{
	free(systemtap->release);
	free(systemtap->stap);
	free(systemtap->runtime);
	free(systemtap->build);
	free(systemtap->headers);
	free(systemtap->tapset);
}

#define for_each_edit(edit, fault)                                                                 \
	for (const struct edit *edit = (fault)->edits;                                             \
	     edit < (fault)->edits + ARRAY_SIZE((fault)->edits) && edit->file; edit++)

static bool is_present(const struct systemtap *systemtap, const struct fault *fault)
{
	if (!systemtap->runtime || !systemtap->headers)
		return false;
	for_each_edit(edit, fault) {
		AUTO_FREE char *path = xasprintf("%s/%s", systemtap->runtime, edit->file);

		if (!file_contains(path, edit->old) || file_contains(path, edit->new))
			return false;
	}
	AUTO_FREE char *header = xasprintf("%s/include/%s", systemtap->headers, fault->header);

	return file_contains(header, fault->header_text) &&
	       (!fault->stap_text ||
		(systemtap->stap && file_contains(systemtap->stap, fault->stap_text)));
}

void systemtap_faults(const struct systemtap *systemtap, string_list *faults)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_faults); i++)
		if (is_present(systemtap, &known_faults[i]))
			vector_push(faults, xstrdup(known_faults[i].description));
}

const char *systemtap_compiler_flags(const struct systemtap *systemtap)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_faults); i++)
		if (known_faults[i].compiler_flags && is_present(systemtap, &known_faults[i]))
			return known_faults[i].compiler_flags;
	return NULL;
}

/* Adds the path of every file under `root`, relative to it. */
static void list_files(const char *root, const char *relative, string_list *files)
{
	AUTO_FREE char *path = xasprintf("%s/%s", root, relative);
	DIR *folder = opendir(path);

	if (!folder) {
		vector_push(files, xstrdup(relative));
		return;
	}
	for (struct dirent *entry; (entry = readdir(folder));) {
		AUTO_FREE char *child = xasprintf("%s/%s", relative, entry->d_name);

		if (*entry->d_name != '.')
			list_files(root, child, files);
	}
	closedir(folder);
}

/* stap's cache goes cold when the runtime moves, so the same input must give the same folder. */
static char *cache_folder(const struct systemtap *systemtap, const string_list *files)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	uint64_t key = 0;
	struct stat status;

	vector_for_each(file, files) {
		AUTO_FREE char *path = xasprintf("%s/%s", systemtap->runtime, *file);

		if (!stat(path, &status))
			key += map_text_key((uint64_t)status.st_mtime << 24 ^
						    (uint64_t)status.st_size,
					    path, strlen(path));
	}
	for (const struct fault *fault = known_faults;
	     fault < known_faults + ARRAY_SIZE(known_faults); fault++)
		if (is_present(systemtap, fault))
			for_each_edit(edit, fault)
				key = map_text_key(key, edit->new, strlen(edit->new));
	if (cache && *cache == '/')
		return xasprintf("%s/lket/runtime-%016" PRIx64, cache, key);
	return home && *home ? xasprintf("%s/.cache/lket/runtime-%016" PRIx64, home, key) : NULL;
}

static bool copy_file(const char *from, const char *to, const char *file)
{
	AUTO_FREE char *source = xasprintf("%s/%s", from, file);
	AUTO_FREE char *target = xasprintf("%s/%s", to, file);
	AUTO_FREE char *folder = xstrdup(target);
	size_t size;
	AUTO_FREE char *content = read_file(source, &size);

	return content && make_folders(dirname(folder)) && write_file(target, content, size);
}

static bool apply_edit(const char *runtime, const struct edit *edit)
{
	AUTO_FREE char *path = xasprintf("%s/%s", runtime, edit->file);
	AUTO_FREE char *text = read_file(path, NULL);
	const char *at = text ? strstr(text, edit->old) : NULL;

	if (!at)
		return false;
	AUTO_FREE char *edited =
		xasprintf("%.*s%s%s", (int)(at - text), text, edit->new, at + strlen(edit->old));

	return write_file(path, edited, strlen(edited));
}

static bool fill_copy(const struct systemtap *systemtap, const string_list *files, const char *copy)
{
	vector_for_each(file, files)
		if (!copy_file(systemtap->runtime, copy, *file))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(known_faults); i++)
		if (is_present(systemtap, &known_faults[i]))
			for_each_edit(edit, &known_faults[i])
				if (!apply_edit(copy, edit))
					return false;
	return true;
}

static bool make_copy(const struct systemtap *systemtap, const string_list *files,
		      const char *folder, struct error *error)
{
	AUTO_FREE char *unfinished = xasprintf("%s.%d", folder, getpid());
	struct stat status;

	/* Another run may get there first, which is as good. */
	if (stat(folder, &status) && !(fill_copy(systemtap, files, unfinished) &&
				       (!rename(unfinished, folder) || errno == ENOTEMPTY)))
		error_set(error, "cannot make a mended SystemTap runtime in %s: %m", folder);
	remove_tree(unfinished);
	if (stat(folder, &status))
		return false;
	/* Whoever can write there chooses what goes into the kernel. */
	return status.st_uid == geteuid() || !status.st_uid ||
	       fail(error, "%s belongs to another user; set XDG_CACHE_HOME to a folder of your own",
		    folder);
}

bool systemtap_mend(const struct systemtap *systemtap, char **mended, struct error *error)
{
	string_list faults = { 0 }, files = { 0 };
	bool made = true;

	*mended = NULL;
	systemtap_faults(systemtap, &faults);
	if (faults.count) {
		list_files(systemtap->runtime, ".", &files);
		*mended = cache_folder(systemtap, &files);
		made = *mended ? make_copy(systemtap, &files, *mended, error)
			       : fail(error, "set HOME or XDG_CACHE_HOME, for a mended copy of "
					     "SystemTap's runtime");
	}
	string_list_free(&faults);
	string_list_free(&files);
	return made;
}
