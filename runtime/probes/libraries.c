/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/libraries.h"

#include <fnmatch.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/files.h"
#include "probes/process_files.h"

#ifdef __x86_64__
#define MACHINE EM_X86_64
#define TRIPLET "x86_64-linux-gnu"
#else
#define MACHINE EM_AARCH64
#define TRIPLET "aarch64-linux-gnu"
#endif

#define SYSTEM_FOLDERS                                                                             \
	"/usr/local/lib:/lib/" TRIPLET ":/usr/lib/" TRIPLET ":/lib64:/usr/lib64:/lib:/usr/lib"

/* The search on behalf of one process. */
struct finder {
	struct binaries *binaries;
	size_t place;
	struct process_files files;
	VECTOR(struct binary *) own; /* those that the process led to */
};

/*
 * Each overlayfs mount reports its own device number for one underlying file, so there the device
 * is left out of the key.
 */
uint64_t file_key(const struct binary *binary)
{
	struct statfs system = { 0 };
	struct stat status = { 0 };

	fstat(binary->fds[0], &status);
	fstatfs(binary->fds[0], &system);
	uint64_t key = lket_mix_bytes(status.st_ino, binary->id, sizeof(binary->id));

	key = lket_mix(key, (uint64_t)status.st_ctim.tv_nsec);
	return system.f_type == OVERLAYFS_SUPER_MAGIC ? key : lket_mix(key, status.st_dev);
}

static bool is_for_this_machine(const struct binary *binary)
{
	GElf_Ehdr header;

	return gelf_getehdr(binary->elf, &header) && header.e_machine == MACHINE &&
	       header.e_ident[EI_CLASS] == ELFCLASS64;
}

/* `name` is what the process calls it. */
static bool add_at(struct finder *finder, const char *path, const char *name, struct error *error)
{
	AUTO_FREE char *inside = xasprintf("/proc/%d/root%s", finder->files.pid, name);
	bool is_link = finder->files.pid && *name == '/' && !strncmp(path, "/proc/", 6) &&
		       strncmp(name, "/proc/", 6) != 0;
	struct binary *binary = binary_open(path, is_link ? inside : path, error);

	if (binary)
		binary_find_debug_file(binary, NULL, false);

	if (!binary)
		return false;
	if (!is_for_this_machine(binary)) {
		binary_close(binary);
		return fail(error, "%s is not a 64-bit file for this machine", name);
	}
	vector_for_each(known, &finder->binaries->all) {
		if (file_key(*known) == file_key(binary)) {
			binary_close(binary);
			return true;
		}
	}
	vector_push(&finder->binaries->all, binary);
	vector_push(&finder->binaries->found_for, finder->place);
	vector_push(&finder->own, binary);
	return true;
}

static bool add_matches(struct finder *finder, const char *pattern, struct error *error)
{
	string_list names = { 0 };
	bool found = false;

	process_files_glob(&finder->files, pattern, &names);
	vector_for_each(name, &names) {
		AUTO_FREE char *path = process_files_resolve(&finder->files, *name);

		found |= add_at(finder, path, *name, error);
	}
	string_list_free(&names);
	return found;
}

static bool add_from_folders(struct finder *finder, const char *folders, const char *origin,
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

		if (size && add_matches(finder, path, &ignored))
			return true;
		at += size;
	}
	return false;
}

/* A library is mapped under the target of its symbolic link, which has a longer version suffix. */
static bool add_mapped(struct finder *finder, const char *name)
{
	AUTO_FREE char *pattern = xasprintf("%s?(.so*|.[0-9]*)", name);
	struct error ignored = { 0 };
	bool found = false;

	vector_for_each(file, &finder->files.mapped)
		if (!fnmatch(pattern, basename(file->name), FNM_EXTMATCH))
			found |= add_at(finder, file->link, file->name, &ignored);
	return found;
}

static bool add_library(struct finder *finder, const char *run_path, const char *origin,
			const char *name)
{
	finder->files.stays_inside = true; /* a container never loads the host's copy */
	bool found = add_from_folders(finder, getenv("LD_LIBRARY_PATH"), origin, name) ||
		     add_from_folders(finder, run_path, origin, name) ||
		     add_from_folders(finder, SYSTEM_FOLDERS, origin, name);

	finder->files.stays_inside = false;
	return found;
}

static void add_needed(struct finder *finder, const struct binary *binary)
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
			(void)(strchr(name, '/') ? add_matches(finder, name, &ignored)
						 : add_mapped(finder, name) ||
							   add_library(finder, run_path,
								       binary->known_as, name));
}

static bool add_by_name(struct finder *finder, const char *name, struct error *error)
{
	AUTO_FREE char *library = xasprintf("%s.so*", name);
	AUTO_FREE char *versioned = xasprintf("%s.[0-9]*", name);
	AUTO_FREE char *program = find_program(name);

	if (add_mapped(finder, name))
		return true;
	if (program || !access(name, F_OK))
		return add_matches(finder, program ? program : name, error);
	return add_library(finder, NULL, "", name) || add_library(finder, NULL, "", library) ||
	       add_library(finder, NULL, "", versioned) ||
	       fail(error, "there is no program or library \"%s\"; give its path", name);
}

bool binaries_find(struct binaries *binaries, const char *pattern, const number_list *pids,
		   struct error *error)
{
	VECTOR(struct finder) finders = { 0 };
	struct error cause = { 0 };

	*binaries = (struct binaries){ 0 };
	for (size_t i = 0; i < MAX(pids->count, 1); i++)
		vector_push(&finders, (struct finder){ binaries, i,
						       process_files_read(
							       pids->count ? pids->items[i] : 0) });
	vector_for_each(finder, &finders)
		(strchr(pattern, '/') ? add_matches : add_by_name)(finder, pattern, &cause);
	binaries->named = binaries->all.count;
	vector_for_each(finder, &finders) {
		for (size_t i = 0; i < finder->own.count; i++)
			add_needed(finder, finder->own.items[i]);
		process_files_free(&finder->files);
		free(finder->own.items);
	}
	free(finders.items);
	return binaries->named || fail(error, "%s", cause.text);
}

void binaries_free(struct binaries *binaries)
{
	vector_for_each(binary, &binaries->all)
		binary_close(*binary);
	free(binaries->all.items);
	free(binaries->found_for.items);
}
