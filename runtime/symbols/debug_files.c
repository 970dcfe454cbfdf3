/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/debug_files.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "common/buffer.h"

#define SYSTEM_FOLDER "/usr/lib/debug"
#define COMPRESSED_BY_ZSTD 2
#define LARGEST_SECTION (4ull << 30)

static Dwfl_Module *report(Dwfl *session, const struct binary *binary)
{
	int fd = fcntl(binary->fds[0], F_DUPFD_CLOEXEC, 0);
	Dwfl_Module *module =
		fd >= 0 ? dwfl_report_elf(session, "", binary->known_as, fd, 0, true) : NULL;

	if (!module && fd >= 0)
		close(fd);
	dwfl_report_end(session, NULL, NULL);
	return module;
}

/* libdwfl owns the descriptor that it is given, so the caller gets another. */
static int find_and_share(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
			  const char *path, const char *link, GElf_Word checksum, char **found)
{
	int *shared = *context;
	int fd = shared ? dwfl_standard_find_debuginfo(module, context, name, base, path, link,
						       checksum, found)
			: -1;

	if (fd >= 0)
		*shared = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	*context = NULL;
	return fd;
}

/* libdwfl searches when it is asked for what the binary lacks. Symbols are the quicker to load. */
static int search(Dwfl_Module *module, const struct binary *binary)
{
	void **context;
	GElf_Shdr header;
	int fd = -1;

	dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
	*context = &fd;
	if (binary_section(binary->elf, ".symtab", &header))
		dwfl_module_getdwarf(module, &(Dwarf_Addr){ 0 });
	else
		dwfl_module_getsymtab(module);
	*context = NULL;
	return fd;
}

/* What is at the places where the search may look. */
struct survey {
	const char *names[2], *by_id; /* the latter may be NULL */
	bool has_file, has_other;
};

static void look_at(struct survey *survey, const char *folder, const char *below, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s/%s", folder, below, name);
	struct stat status;

	if (stat(path, &status) || S_ISDIR(status.st_mode))
		return;
	survey->has_other |= !S_ISREG(status.st_mode);
	survey->has_file |= name != survey->names[1];
}

/* The search tries the binary's own folder below each other one, and each tail of its path. */
static void look_in(struct survey *survey, const char *folder, const char *own_folder)
{
	if (survey->by_id)
		look_at(survey, folder, ".build-id", survey->by_id);
	for (const char *tail = own_folder;; tail += 1 + strcspn(tail + 1, "/")) {
		look_at(survey, folder, tail, survey->names[0]);
		look_at(survey, folder, tail, survey->names[1]);
		if (!*tail)
			return;
	}
}

/*
 * A binary is untrusted, and libdwfl opens whatever its debug link leads to, be it a device. So
 * there is no search if any place has something other than a plain file.
 */
static bool may_search(const struct binary *binary, const char *places, bool may_download)
{
	const char *link = dwelf_elf_gnu_debuglink(binary->elf, &(GElf_Word){ 0 });
	const char *name = basename(binary->known_as);
	AUTO_FREE char *own_folder = xstrndup(binary->known_as, (size_t)(name - binary->known_as));
	AUTO_FREE char *usual = xasprintf("%s.debug", name), *list = xstrdup(places);
	const uint8_t *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(binary->elf, (const void **)&id);
	struct buffer by_id = { 0 };

	/* Without either, any file of the right name would be taken. */
	if (link ? strchr(link, '/') != NULL : id_size <= 0)
		return false;
	for (ssize_t i = 0; i < MIN(id_size, NAME_MAX); i++)
		buffer_printf(&by_id, "%02x%s", id[i], i == id_size - 1 ? ".debug" : i ? "" : "/");
	struct survey survey = { { link ?: usual, name }, by_id.bytes };

	for (char *rest = list, *place; (place = strsep(&rest, ":"));) {
		AUTO_FREE char *beside = xasprintf("%s%s", *own_folder ? own_folder : "./", place);

		look_in(&survey, *place == '/' ? place : beside, *place == '/' ? own_folder : "");
	}
	buffer_free(&by_id);
	return !survey.has_other && (survey.has_file || may_download);
}

int debug_file_open(const struct binary *binary, const string_list *folders, bool may_download)
{
	struct buffer places = { 0 };
	AUTO_FREE char *here = getcwd(NULL, 0);

	/* A folder may also be the root of a container, or of a copy of another machine. */
	for (size_t i = 0; folders && i < folders->count; i++) {
		const char *folder = folders->items[i], *above = *folder != '/' && here ? here : "";

		buffer_printf(&places, "%s/%s:%s/%s" SYSTEM_FOLDER ":", above, folder, above,
			      folder);
	}
	buffer_printf(&places, ":.debug:" SYSTEM_FOLDER);
	Dwfl_Callbacks callbacks = { .find_debuginfo = find_and_share,
				     .debuginfo_path = &places.bytes };
	Dwfl *session =
		may_search(binary, places.bytes, may_download) ? dwfl_begin(&callbacks) : NULL;
	Dwfl_Module *module = session ? report(session, binary) : NULL;
	int fd = module ? search(module, binary) : -1;

	dwfl_end(session);
	buffer_free(&places);
	return fd;
}

void debug_add_packed_symbols(struct binary *binary)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_and_share };
	GElf_Shdr header;
	Dwfl *session = binary_section(binary->elf, ".gnu_debugdata", &header)
				? dwfl_begin(&callbacks)
				: NULL;
	Dwfl_Module *module = session ? report(session, binary) : NULL;

	for (int i = 1, count = module ? dwfl_module_getsymtab(module) : 0; i < count; i++) {
		GElf_Sym entry;
		GElf_Addr address;
		const char *name =
			dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);

		if (!name || entry.st_shndx == SHN_UNDEF || GELF_ST_TYPE(entry.st_info) != STT_FUNC)
			continue;
		vector_push(&binary->owned, xstrdup(name));
		vector_push(&binary->symbols,
			    (struct symbol){ binary->owned.items[binary->owned.count - 1], address,
					     entry.st_size, STT_FUNC,
					     GELF_ST_BIND(entry.st_info) });
	}
	dwfl_end(session);
}

/* Debian 12's libelf decompresses only zlib. */
static void decompress_zstd(struct binary *binary, Elf_Scn *section)
{
	GElf_Shdr header;
	GElf_Chdr packing;

	if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &packing) ||
	    packing.ch_type != COMPRESSED_BY_ZSTD || packing.ch_size > LARGEST_SECTION)
		return;
	Elf_Data *data = elf_getdata(section, NULL);
	char *bytes = data && data->d_size > sizeof(packing) ? malloc(packing.ch_size) : NULL;

	if (!bytes)
		return;
	vector_push(&binary->owned, bytes);
	if (ZSTD_decompress(bytes, packing.ch_size, (char *)data->d_buf + sizeof(packing),
			    data->d_size - sizeof(packing)) != packing.ch_size)
		return;
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	gelf_update_shdr(section, &header);
	data->d_buf = bytes;
	data->d_size = packing.ch_size;
	data->d_type = ELF_T_BYTE;
}

Dwarf *debug_open_dwarf(struct binary *binary, Elf *elf)
{
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
		decompress_zstd(binary, section);
	return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}
