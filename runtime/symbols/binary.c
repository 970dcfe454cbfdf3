/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

/* A trace may name any path, so nothing but a plain file is opened. */
static Elf *open_elf(const char *path, int *fd)
{
	struct stat status;
	Elf *elf = NULL;

	elf_version(EV_CURRENT);
	*fd = !stat(path, &status) && S_ISREG(status.st_mode)
		      ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
		      : -1;
	if (*fd >= 0)
		elf = elf_begin(*fd, ELF_C_READ, NULL);
	if (elf && elf_kind(elf) == ELF_K_ELF)
		return elf;
	elf_end(elf);
	if (*fd >= 0)
		close(*fd);
	return NULL;
}

/* The build id, padded or cut. A file without one is known by its size and time. */
static size_t read_id(Elf *elf, int fd, uint8_t id[LKET_BUILD_ID_SIZE])
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
	struct stat status;

	memset(id, 0, LKET_BUILD_ID_SIZE);
	if (size > 0) {
		memcpy(id, bytes, (size_t)MIN(size, LKET_BUILD_ID_SIZE));
	} else if (!fstat(fd, &status)) {
		memcpy(id, &status.st_size, sizeof(status.st_size));
		memcpy(id + 8, &status.st_mtime, sizeof(status.st_mtime));
	}
	return (size_t)MAX(size, 0);
}

static Elf *open_if_same(const char *path, const uint8_t id[LKET_BUILD_ID_SIZE], int *fd)
{
	uint8_t found[LKET_BUILD_ID_SIZE];
	Elf *elf = open_elf(path, fd);

	if (!elf)
		return NULL;
	read_id(elf, *fd, found);
	if (!memcmp(found, id, sizeof(found)))
		return elf;
	elf_end(elf);
	close(*fd);
	return NULL;
}

static char *folder_of(const char *path)
{
	return strchr(path, '/') ? xstrndup(path, (size_t)(strrchr(path, '/') - path))
				 : xstrdup(".");
}

/* Where a folder may keep the file `name`, which was at `path`, or any with that id. */
static void add_places(string_list *places, const char *folder, const char *path, const char *name,
		       const uint8_t id[LKET_BUILD_ID_SIZE], const char *extension)
{
	AUTO_FREE char *beside = folder_of(path);
	char hex[2 * LKET_BUILD_ID_SIZE + 1];

	for (int i = 0; i < LKET_BUILD_ID_SIZE; i++)
		sprintf(hex + 2 * i, "%02x", id[i]);
	for (int size = 8; size <= LKET_BUILD_ID_SIZE; size += 4)
		vector_push(places, xasprintf("%s/.build-id/%.2s/%.*s%s", folder, hex, 2 * size - 2,
					      hex + 2, extension));
	vector_push(places, xasprintf("%s/%s", folder, name));
	vector_push(places, xasprintf("%s/%s/%s", folder, beside, name));
}

static void list_debug_places(string_list *places, const char *path, const char *link,
			      const uint8_t id[LKET_BUILD_ID_SIZE], const string_list *folders)
{
	AUTO_FREE char *folder = folder_of(path);
	AUTO_FREE char *name = link ? xstrdup(link) : xasprintf("%s.debug", basename(path));

	for (size_t i = 0; folders && i < folders->count; i++)
		add_places(places, folders->items[i], path, name, id, ".debug");
	vector_push(places, xasprintf("%s/%s", folder, name));
	vector_push(places, xasprintf("%s/.debug/%s", folder, name));
	add_places(places, SYSTEM_FOLDER, path, name, id, ".debug");
}

static struct binary *adopt(const char *path, const char *known_as, Elf *elf, int fd,
			    const string_list *folders)
{
	struct binary *binary = NEW(struct binary);
	string_list places = { 0 };
	GElf_Word checksum;

	*binary = (struct binary){
		.path = xstrdup(path), .known_as = xstrdup(known_as), .elf = elf, .fds = { fd }
	};
	if (read_id(elf, fd, binary->id))
		list_debug_places(&places, known_as, dwelf_elf_gnu_debuglink(elf, &checksum),
				  binary->id, folders);
	vector_for_each(place, &places)
		if (!binary->debug)
			binary->debug = open_if_same(*place, binary->id, &binary->fds[1]);
	string_list_free(&places);
	return binary;
}

struct binary *binary_open(const char *path, const char *known_as, struct error *error)
{
	int fd;
	Elf *elf = open_elf(path, &fd);

	if (elf)
		return adopt(path, known_as, elf, fd, NULL);
	if (access(path, R_OK))
		error_set(error, "cannot read %s: %m", path);
	else
		error_set(error, "%s is not an ELF program or library", path);
	return NULL;
}

struct binary *binary_find(const char *path, const uint8_t id[LKET_BUILD_ID_SIZE],
			   const string_list *folders)
{
	string_list places = { 0 };
	struct binary *binary = NULL;
	int fd;

	vector_push(&places, xstrdup(path));
	for (size_t i = 0; folders && i < folders->count; i++)
		add_places(&places, folders->items[i], path, basename(path), id, "");
	vector_for_each(place, &places) {
		Elf *elf = binary ? NULL : open_if_same(*place, id, &fd);

		binary = elf ? adopt(*place, *place, elf, fd, folders) : binary;
	}
	string_list_free(&places);
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	dwarf_cfi_end(binary->frames);
	dwarf_end(binary->dwarf);
	if (binary->debug) {
		elf_end(binary->debug);
		close(binary->fds[1]);
	}
	elf_end(binary->elf);
	close(binary->fds[0]);
	free(binary->symbols.items);
	free(binary->path);
	free(binary->known_as);
	free(binary);
}

Elf_Scn *binary_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *found = gelf_getshdr(section, header)
					    ? elf_strptr(elf, names, header->sh_name)
					    : NULL;

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

static uint64_t translate(const struct binary *binary, uint64_t place, bool is_address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
		uint64_t within = place - (is_address ? segment.p_vaddr : segment.p_offset);

		if (segment.p_type == PT_LOAD && within < segment.p_filesz)
			return within + (is_address ? segment.p_offset : segment.p_vaddr);
	}
	return 0;
}

uint64_t binary_offset_of(const struct binary *binary, uint64_t address)
{
	return translate(binary, address, true);
}

uint64_t binary_address_of(const struct binary *binary, uint64_t offset)
{
	return translate(binary, offset, false);
}

static void read_table(struct binary *binary, Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf ? binary_section(elf, name, &header) : NULL;
	Elf_Data *data =
		section && header.sh_type != SHT_NOBITS ? elf_getdata(section, NULL) : NULL;
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		struct symbol symbol = { elf_strptr(elf, header.sh_link, entry.st_name),
					 entry.st_value, entry.st_size, GELF_ST_TYPE(entry.st_info),
					 GELF_ST_BIND(entry.st_info) };

		if (symbol.name && entry.st_shndx != SHN_UNDEF &&
		    (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC ||
		     symbol.type == STT_OBJECT))
			vector_push(&binary->symbols, symbol);
	}
}

/* Of the aliases of a function, people know the public one with the fewest underscores. */
static size_t obscurity(const struct symbol *symbol)
{
	return 4 * strspn(symbol->name, "_") + 2 * (symbol->binding == STB_LOCAL) +
	       !!strchr(symbol->name, '@');
}

static int by_address(const void *first, const void *second)
{
	const struct symbol *a = first, *b = second;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	if (obscurity(a) != obscurity(b))
		return obscurity(a) < obscurity(b) ? -1 : 1;
	return strlen(a->name) != strlen(b->name) ? (int)(strlen(a->name) - strlen(b->name))
						  : strcmp(a->name, b->name);
}

void binary_read_symbols(struct binary *binary)
{
	if (binary->has_symbols)
		return;
	binary->has_symbols = true;
	read_table(binary, binary->elf, ".symtab");
	if (!binary->symbols.count)
		read_table(binary, binary->debug, ".symtab");
	read_table(binary, binary->elf, ".dynsym");
	vector_sort(&binary->symbols, by_address);
}

const struct symbol *binary_function_at(struct binary *binary, uint64_t address)
{
	size_t low = 0, high;

	binary_read_symbols(binary);
	const struct symbol *symbols = binary->symbols.items, *best = NULL;

	for (high = binary->symbols.count; low < high;) {
		if (symbols[(low + high) / 2].address <= address)
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	}
	/* The nearest symbol of a stripped file is often another function, so the size must fit. */
	for (size_t i = low; i && symbols[i - 1].address == symbols[low - 1].address; i--)
		if (address - symbols[i - 1].address < MAX(symbols[i - 1].size, 1))
			best = &symbols[i - 1];
	return best;
}

static Dwarf *dwarf_of(struct binary *binary)
{
	if (!binary->has_dwarf) {
		binary->has_dwarf = true;
		if (binary->debug)
			binary->dwarf = dwarf_begin_elf(binary->debug, DWARF_C_READ, NULL);
		if (!binary->dwarf)
			binary->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
	}
	return binary->dwarf;
}

static Dwarf_CFI *main_frames(struct binary *binary)
{
	if (!binary->has_frames)
		binary->frames = dwarf_getcfi_elf(binary->elf);
	binary->has_frames = true;
	return binary->frames;
}

/*
 * Go has its unwind tables only in .debug_frame, which needs the DWARF, and that is slow to open.
 */
static Dwarf_CFI *debug_frames(struct binary *binary)
{
	GElf_Shdr header;

	return binary_section(binary->elf, ".debug_frame", &header) && dwarf_of(binary)
		       ? dwarf_getcfi(binary->dwarf)
		       : NULL;
}

Dwarf_Frame *binary_frame_at(struct binary *binary, uint64_t address)
{
	Dwarf_Frame *frame = NULL;

	return !dwarf_cfi_addrframe(main_frames(binary), address, &frame) ||
			       !dwarf_cfi_addrframe(debug_frames(binary), address, &frame)
		       ? frame
		       : NULL;
}

void binary_keep_only_frames(struct binary *binary)
{
	Elf *files[] = { binary->elf, binary->debug };

	binary_address_of(binary, 0); /* reads the program headers */
	main_frames(binary);
	debug_frames(binary);
	for (size_t i = 0; i < ARRAY_SIZE(files) && files[i]; i++) {
		elf_cntl(files[i], ELF_C_FDDONE);
		close(binary->fds[i]);
		binary->fds[i] = -1;
	}
}

void binary_read_all(struct binary *binary)
{
	binary_address_of(binary, 0);
	binary_read_symbols(binary);
	main_frames(binary);
	if (binary->symbols.count && dwarf_of(binary))
		dwarf_getalt(binary->dwarf);
}

bool binary_unit_at(struct binary *binary, uint64_t address, Dwarf_Die *unit)
{
	if (!dwarf_of(binary) || dwarf_addrdie(binary->dwarf, address, unit))
		return binary->dwarf;
	/* clang writes no .debug_aranges, so search the units one by one. */
	for (Dwarf_CU *at = NULL; !dwarf_get_units(binary->dwarf, at, &at, NULL, NULL, unit, NULL);)
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

char *symbol_demangle(const char *name, bool with_parameters)
{
	char *plain = xstrndup(name, strcspn(name, "@"));
	char *demangled = cplus_demangle_v3(plain, with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0);

	if (!demangled)
		return plain;
	free(plain);
	return demangled;
}
