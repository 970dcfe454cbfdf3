/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/libraries.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"

#ifdef __x86_64__
#define MACHINE EM_X86_64
#define TRIPLET "x86_64-linux-gnu"
#else
#define MACHINE EM_AARCH64
#define TRIPLET "aarch64-linux-gnu"
#endif

#define SYSTEM_FOLDERS                                                                             \
	"/usr/local/lib:/lib/" TRIPLET ":/usr/lib/" TRIPLET ":/lib64:/usr/lib64:/lib:/usr/lib"

/* The paths of /proc/PID/root are kept as they are, since they may lead into a container. */
static bool add(struct binaries *binaries, const char *path, struct error *error)
{
	AUTO_FREE char *real = strncmp(path, "/proc/", 6) ? realpath(path, NULL) : NULL;
	GElf_Ehdr header;

	vector_for_each(known, &binaries->all)
		if (!strcmp((*known)->path, real ? real : path))
			return true;
	struct binary *binary = binary_open(real ? real : path, NULL, error);

	if (!binary)
		return false;
	if (!gelf_getehdr(binary->elf, &header) || header.e_machine != MACHINE ||
	    header.e_ident[EI_CLASS] != ELFCLASS64) {
		binary_close(binary);
		return fail(error, "%s is not a 64-bit file for this machine", path);
	}
	vector_push(&binaries->all, binary);
	return true;
}

static bool add_matches(struct binaries *binaries, const char *pattern, struct error *error)
{
	bool found = false;
	glob_t paths;

	if (!access(pattern, F_OK) || glob(pattern, GLOB_NOCHECK, NULL, &paths))
		return add(binaries, pattern, error);
	for (size_t i = 0; i < paths.gl_pathc; i++)
		found |= add(binaries, paths.gl_pathv[i], error);
	globfree(&paths);
	return found;
}

static bool add_from_folders(struct binaries *binaries, const char *folders, const char *origin,
			     const char *name)
{
	struct error ignored = { 0 };

	for (const char *at = folders; at && *at; at += strspn(at, ":")) {
		int size = (int)strcspn(at, ":");
		int skip = !strncmp(at, "$ORIGIN", 7) ? 7 : !strncmp(at, "${ORIGIN}", 9) ? 9 : 0;
		const char *slash = strrchr(origin, '/');
		AUTO_FREE char *path =
			xasprintf("%.*s%.*s/%s", skip && slash ? (int)(slash - origin) : 0, origin,
				  size - skip, at + skip, name);

		if (size && add_matches(binaries, path, &ignored))
			return true;
		at += size;
	}
	return false;
}

static bool add_library(struct binaries *binaries, const char *run_path, const char *origin,
			const char *name)
{
	return add_from_folders(binaries, getenv("LD_LIBRARY_PATH"), origin, name) ||
	       add_from_folders(binaries, run_path, origin, name) ||
	       add_from_folders(binaries, SYSTEM_FOLDERS, origin, name);
}

static void add_needed(struct binaries *binaries, const struct binary *binary)
{
	GElf_Shdr header;
	Elf_Scn *section = binary_section(binary->elf, ".dynamic", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	const char *run_path = NULL, *name;
	struct error ignored = { 0 };
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
			run_path = elf_strptr(binary->elf, header.sh_link, entry.d_un.d_val);
	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED &&
		    (name = elf_strptr(binary->elf, header.sh_link, entry.d_un.d_val)))
			(void)(strchr(name, '/')
				       ? add(binaries, name, &ignored)
				       : add_library(binaries, run_path, binary->path, name));
}

static bool add_mapped(struct binaries *binaries, pid_t pid, const char *name, const char *library)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", pid);
	AUTO_FREE char *maps = pid ? read_file(path, NULL) : NULL;
	struct error ignored = { 0 };

	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		const char *file = strchr(line, '/');

		if (file &&
		    (!fnmatch(name, basename(file), 0) || !fnmatch(library, basename(file), 0))) {
			AUTO_FREE char *inside = xasprintf("/proc/%d/root%s", pid, file);

			add(binaries, inside, &ignored);
		}
	}
	return binaries->all.count;
}

static bool add_by_name(struct binaries *binaries, const char *name, pid_t pid, struct error *error)
{
	AUTO_FREE char *library = xasprintf("%s.so*", name);
	AUTO_FREE char *versioned = xasprintf("%s.[0-9]*", name);
	AUTO_FREE char *program = find_program(name);

	if (add_mapped(binaries, pid, name, library))
		return true;
	if (program || !access(name, F_OK))
		return add(binaries, program ? program : name, error);
	return add_library(binaries, NULL, "", name) || add_library(binaries, NULL, "", library) ||
	       add_library(binaries, NULL, "", versioned) ||
	       fail(error, "there is no program or library \"%s\"; give its path", name);
}

bool binaries_find(struct binaries *binaries, const char *pattern, pid_t pid, struct error *error)
{
	struct error cause = { 0 };

	*binaries = (struct binaries){ 0 };
	if (!(strchr(pattern, '/') ? add_matches(binaries, pattern, &cause)
				   : add_by_name(binaries, pattern, pid, &cause)))
		return fail(error, "%s", cause.text);
	binaries->named = binaries->all.count;
	for (size_t i = 0; i < binaries->all.count; i++)
		add_needed(binaries, binaries->all.items[i]);
	return true;
}

void binaries_free(struct binaries *binaries)
{
	vector_for_each(binary, &binaries->all)
		binary_close(*binary);
	free(binaries->all.items);
}
