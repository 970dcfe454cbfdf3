/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "symbols/debug_files.h"
#include "symbols/languages/language.h"

#define LARGEST_TEXT (256 << 20)
#define DELETED " (deleted)"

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

/* A file with no build id is known by its size and time. */
static void read_file_id(int fd, uint8_t id[LKET_BUILD_ID_SIZE])
{
	struct stat status;

	memset(id, 0, LKET_BUILD_ID_SIZE);
	if (fstat(fd, &status))
		return;
	memcpy(id, &status.st_size, sizeof(status.st_size));
	memcpy(id + 8, &status.st_mtime, sizeof(status.st_mtime));
}

/* The build id, padded or cut. Go's linker writes one of its own, a text that is hashed here. */
static void read_id(Elf *elf, int fd, uint8_t id[LKET_BUILD_ID_SIZE])
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
	GElf_Shdr header;
	Elf_Data *note = elf_getdata(binary_section(elf, ".note.go.buildid", &header), NULL);

	memset(id, 0, LKET_BUILD_ID_SIZE);
	if (size > 0)
		memcpy(id, bytes, (size_t)MIN(size, LKET_BUILD_ID_SIZE));
	else if (note && note->d_buf && note->d_size > 32)
		memcpy(id, &(uint64_t){ lket_mix_bytes(1, note->d_buf, (uint32_t)note->d_size) },
		       8);
	else
		read_file_id(fd, id);
}

static Elf *open_if_same(const char *path, const uint8_t id[LKET_BUILD_ID_SIZE], int *fd)
{
	uint8_t found[LKET_BUILD_ID_SIZE], of_file[LKET_BUILD_ID_SIZE];
	Elf *elf = open_elf(path, fd);

	if (!elf)
		return NULL;
	read_id(elf, *fd, found);
	read_file_id(*fd, of_file);
	if (!memcmp(found, id, sizeof(found)) || !memcmp(of_file, id, sizeof(found)))
		return elf;
	elf_end(elf);
	close(*fd);
	return NULL;
}

/* Where a folder may keep the file that was at `path`, or any with that id. */
static void add_places(string_list *places, const char *folder, const char *path,
		       const uint8_t id[LKET_BUILD_ID_SIZE])
{
	char hex[2 * LKET_BUILD_ID_SIZE + 1];

	for (size_t i = 0; i < LKET_BUILD_ID_SIZE; i++)
		sprintf(hex + 2 * i, "%02x", id[i]);
	for (int size = 8; size <= LKET_BUILD_ID_SIZE; size += 4)
		vector_push(places, xasprintf("%s/.build-id/%.2s/%.*s", folder, hex, 2 * size - 2,
					      hex + 2));
	vector_push(places, xasprintf("%s/%s", folder, path));
	vector_push(places, xasprintf("%s/%s", folder, basename(path)));
	vector_push(places, xstrdup(folder));
}

static struct binary *adopt(const char *path, const char *known_as, Elf *elf, int fd)
{
	struct binary *binary = NEW(struct binary);

	*binary = (struct binary){
		.path = xstrdup(path), .known_as = xstrdup(known_as), .elf = elf, .fds = { fd, -1 }
	};
	read_id(elf, fd, binary->id);
	return binary;
}

void binary_find_debug_file(struct binary *binary, const string_list *folders, bool may_download)
{
	GElf_Shdr header;

	if (binary_section(binary->elf, ".debug_info", &header))
		return;
	binary->fds[1] = debug_file_open(binary, folders, may_download);
	if (binary->fds[1] >= 0)
		binary->debug = elf_begin(binary->fds[1], ELF_C_READ, NULL);
}

struct binary *binary_open(const char *path, const char *known_as, struct error *error)
{
	int fd;
	Elf *elf = open_elf(path, &fd);

	if (elf)
		return adopt(path, known_as, elf, fd);
	if (access(path, R_OK))
		error_set(error, "cannot read %s: %m", path);
	else
		error_set(error, "%s is not an ELF program or library", path);
	return NULL;
}

struct binary *binary_of_vdso(void)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	char *copy = memcpy(xcalloc(1, size), header, size);

	elf_version(EV_CURRENT);
	struct binary *binary = adopt("[vdso]", "[vdso]", elf_memory(copy, size), -1);

	binary->is_in_memory = true;
	vector_push(&binary->owned, copy);
	return binary;
}

struct binary *binary_find(const char *path, const uint8_t id[LKET_BUILD_ID_SIZE],
			   const string_list *folders)
{
	string_list places = { 0 };
	struct binary *binary = NULL;
	int fd;

	/* A file that was deleted may have been installed again. */
	const char *mark = strstr(path, DELETED);
	AUTO_FREE char *usual = xstrndup(
		path, mark && !strcmp(mark, DELETED) ? (size_t)(mark - path) : strlen(path));

	vector_push(&places, xstrdup(usual));
	for (size_t i = 0; folders && i < folders->count; i++)
		add_places(&places, folders->items[i], usual, id);
	vector_for_each(place, &places) {
		Elf *elf = binary ? NULL : open_if_same(*place, id, &fd);

		binary = elf ? adopt(*place, *place, elf, fd) : binary;
	}
	string_list_free(&places);
	if (!binary)
		return NULL;
	binary_find_debug_file(binary, folders, true);
	free(binary->known_as);
	binary->known_as = xstrdup(usual);
	return binary;
}

static void close_files(struct binary *binary)
{
	for (size_t i = 0; i < ARRAY_SIZE(binary->fds); i++) {
		if (binary->fds[i] >= 0)
			close(binary->fds[i]);
		binary->fds[i] = -1;
	}
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	dwarf_cfi_end(binary->frames);
	dwarf_end(binary->dwarf);
	elf_end(binary->debug);
	elf_end(binary->elf);
	close_files(binary);
	map_for_each(slot, &binary->functions_by_unit)
		free(((die_ranges *)slot->value)->items);
	map_free(&binary->functions_by_unit, free);
	string_list_free(&binary->owned);
	free(binary->units.items);
	free(binary->runtime);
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

static struct section_bytes bytes_of(Elf_Scn *section, const GElf_Shdr *header, uint64_t skipped)
{
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	if (!data || !data->d_buf || skipped >= data->d_size)
		return (struct section_bytes){ 0 };
	return (struct section_bytes){ (uint8_t *)data->d_buf + skipped, header->sh_addr + skipped,
				       data->d_size - skipped };
}

struct section_bytes binary_section_bytes(const struct binary *binary, const char *name)
{
	GElf_Shdr header;

	return bytes_of(binary_section(binary->elf, name, &header), &header, 0);
}

struct section_bytes binary_bytes_from(const struct binary *binary, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    header.sh_flags & SHF_ALLOC && address - header.sh_addr < header.sh_size)
			return bytes_of(section, &header, address - header.sh_addr);
	return (struct section_bytes){ 0 };
}

void binary_read(const struct binary *binary, uint64_t address, void *to, size_t size)
{
	uint64_t offset = binary_offset_of(binary, address);
	AUTO_FREE char *bytes = xcalloc(1, size);
	size_t image_size = 0;
	/* The vDSO has no file, and is all in memory. */
	const char *image = binary->is_in_memory ? elf_rawfile(binary->elf, &image_size) : NULL;

	if (image && offset && offset + size <= image_size)
		memcpy(to, image + offset, size);
	else if (offset && pread(binary->fds[0], bytes, size, (off_t)offset) == (ssize_t)size)
		memcpy(to, bytes, size);
}

uint64_t binary_exports(const struct binary *binary, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(binary_section(binary->elf, ".dynsym", &header), NULL);
	Elf_Data *names = data ? elf_getdata(elf_getscn(binary->elf, header.sh_link), NULL) : NULL;
	size_t size = strlen(name) + 1;
	GElf_Sym entry;

	if (!names || !names->d_buf || !memmem(names->d_buf, names->d_size, name, size))
		return 0;
	for (int i = 0; gelf_getsym(data, i, &entry); i++)
		if (entry.st_shndx != SHN_UNDEF && entry.st_name + size <= names->d_size &&
		    !memcmp((char *)names->d_buf + entry.st_name, name, size))
			return entry.st_value;
	return 0;
}

uint64_t binary_code_offset(const struct binary *binary)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			return segment.p_offset;
	return 0;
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
	if (!binary->symbols.count)
		debug_add_packed_symbols(binary);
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
		binary->dwarf = debug_open_dwarf(binary, binary->debug)
					?: debug_open_dwarf(binary, binary->elf);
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

/* Code that was built without .eh_frame has this table, which needs the DWARF to be opened. */
static Dwarf_CFI *debug_frames(struct binary *binary)
{
	GElf_Shdr header;

	if (!binary->has_dwarf &&
	    !binary_section(binary->debug ?: binary->elf, ".debug_frame", &header))
		return NULL;
	return dwarf_of(binary) ? dwarf_getcfi(binary->dwarf) : NULL;
}

Dwarf_Frame *binary_frame_at(struct binary *binary, uint64_t address)
{
	Dwarf_Frame *frame = NULL;

	return !dwarf_cfi_addrframe(main_frames(binary), address, &frame) ||
			       !dwarf_cfi_addrframe(debug_frames(binary), address, &frame)
		       ? frame
		       : NULL;
}

bool binary_has_frame_at(struct binary *binary, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = binary_frame_at(binary, address);

	return frame;
}

void binary_keep_only_frames(struct binary *binary, bool all)
{
	GElf_Shdr header;

	binary_address_of(binary, 0); /* reads the program headers */
	binary_runtime(binary);
	main_frames(binary);
	if (all) {
		binary_find_debug_file(binary, NULL, false);
		debug_frames(binary);
		if (binary_section(binary->elf, ".text", &header) && header.sh_size <= LARGEST_TEXT)
			binary->text = binary_section_bytes(binary, ".text");
	}
	binary->has_dwarf = true;
	elf_cntl(binary->elf, ELF_C_FDDONE);
	elf_cntl(binary->debug, ELF_C_FDDONE);
	close_files(binary);
}

void binary_read_all(struct binary *binary)
{
	binary_address_of(binary, 0);
	binary_read_symbols(binary);
	main_frames(binary);
	binary_runtime(binary);
	if (binary->symbols.count && dwarf_of(binary))
		dwarf_getalt(binary->dwarf);
}

bool binary_unit_at(struct binary *binary, uint64_t address, Dwarf_Die *unit)
{
	if (!dwarf_of(binary) || dwarf_addrdie(binary->dwarf, address, unit))
		return binary->dwarf;
	/* clang writes no .debug_aranges, so the units' own ranges are listed. */
	if (!binary->has_units) {
		for (Dwarf_CU *at = NULL;
		     !dwarf_get_units(binary->dwarf, at, &at, NULL, NULL, unit, NULL);)
			die_ranges_add(&binary->units, unit);
		die_ranges_sort(&binary->units);
		binary->has_units = true;
	}
	return die_ranges_find(&binary->units, address, unit);
}

char *symbol_demangle(const char *name, bool with_parameters)
{
	char *plain = xstrndup(name, strcspn(name, "@"));
	int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0;
	/* Rust comes first, because its older names are also valid as names of C++. */
	char *demangled = rust_demangle(plain, options) ?: cplus_demangle_v3(plain, options);

	if (!demangled)
		return plain;
	free(plain);
	return demangled;
}
