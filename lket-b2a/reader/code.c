/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/code.h"

#include <dwarf.h>
#include <inttypes.h>

#include "common/buffer.h"
#include "reader/binary_search.h"

#define MAX_OPEN_BINARIES 512
#define MAX_REMEMBERED (16 << 20)
#define LONGEST_NAME 200
#define LONGEST_STACK (LKET_LENGTH_MASK - 1024)
#define MOST_INLINED 16
#define WARNINGS 5

struct named_binary {
	char *path;
	uint8_t id[LKET_BUILD_ID_SIZE];
	bool was_sought, timed_out;
	struct binary *file; /* NULL if it was not found */
};

/* How to get from a place in a function to its caller. */
enum linkage {
	LINKED_BY_FRAME, /* the frame pointer leads there */
	LINKED_BY_TOP,	 /* there is no frame yet: the return address is on top of the stack */
	NOT_LINKED,
	LINKAGE_UNKNOWN,
	OUTERMOST,
};

struct frame {
	enum linkage linkage;
	char names[]; /* the functions that are inlined there come first */
};

void code_name_binary(struct code *code, uint32_t number, struct value build_id, struct value path)
{
	static const uint8_t unread[LKET_BUILD_ID_SIZE];
	struct named_binary *named = map_get(&code->binaries, number);

	if (!named && code->binaries.count == MAX_BINARIES) {
		code->unnamed_binaries++;
		return;
	}
	if (!named) {
		map_put(&code->binaries, number, named = NEW(struct named_binary));
		named->path = path.kind ? xstrndup(path.text, path.size) : xstrdup("?");
	}
	/* The recorder names a file again if it could not read it at first. */
	if (build_id.kind && !named->file && !memcmp(named->id, unread, sizeof(unread))) {
		memcpy(named->id, build_id.text, MIN(build_id.size, sizeof(named->id)));
		named->was_sought &= !memcmp(named->id, unread, sizeof(unread));
	}
}

static struct binary *file_of(struct code *code, struct named_binary *named)
{
	if (!named->was_sought && code->open_binaries < MAX_OPEN_BINARIES)
		named->file = binary_find_with_timeout(named->path, named->id, code->folders,
						       code->timeouts, &named->timed_out);
	code->open_binaries += !named->was_sought && named->file;
	code->timeouts += !named->was_sought && named->timed_out;
	named->was_sought = true;
	return named->file;
}

static enum linkage linkage_in(Dwarf_Frame *frame, bool is_arm)
{
	Dwarf_Word frame_pointer = is_arm ? 29 : 6, stack_pointer = is_arm ? 31 : 7;
	Dwarf_Op *rule, ops_memory[3];
	size_t steps;

	if (is_arm) {
		/* A function that has saved the frame pointer has made a frame. */
		if (dwarf_frame_register(frame, (int)frame_pointer, ops_memory, &rule, &steps))
			return LINKAGE_UNKNOWN;
		return steps ? LINKED_BY_FRAME : LINKED_BY_TOP;
	}
	if (dwarf_frame_cfa(frame, &rule, &steps) || steps != 1 || rule->atom != DW_OP_bregx)
		return LINKAGE_UNKNOWN;
	if (rule->number == frame_pointer)
		return LINKED_BY_FRAME;
	return rule->number == stack_pointer && rule->number2 == 8 ? LINKED_BY_TOP : NOT_LINKED;
}

/* The call frame information (.eh_frame) says whether a frame is set up at this address. */
static enum linkage linkage_at(struct binary *file, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = binary_frame_at(file, address);
	GElf_Ehdr header;

	if (!frame || !gelf_getehdr(file->elf, &header))
		return LINKAGE_UNKNOWN;
	return linkage_in(frame, header.e_machine == EM_AARCH64);
}

static void add_name(struct buffer *names, const char *name)
{
	size_t start = names->size + !!names->size;

	buffer_printf(names, "%s%.*s", names->size ? ";" : "", LONGEST_NAME, name);
	for (char *at = names->bytes + start; (at = strchr(at, ';'));)
		*at = ':';
}

static void add_source(frame_list *sources, const char *function, char *line, bool is_system_code)
{
	struct source_frame *frame = NEW(struct source_frame);

	*frame = (struct source_frame){ xstrndup(function, strnlen(function, LONGEST_NAME)), line,
					is_system_code };
	vector_push(sources, frame);
}

static void sources_free(frame_list *sources)
{
	vector_for_each(frame, sources) {
		free((*frame)->function);
		free((*frame)->line);
		free(*frame);
	}
	free(sources->items);
}

static char *line_at(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	int number;

	return file && !dwarf_lineno(line, &number) && number ? xasprintf("%s:%d", file, number)
							      : NULL;
}

static char *line_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index, number;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &index) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return NULL;
	const char *file = dwarf_filesrc(files, index, NULL, NULL);

	return file ? xasprintf("%s:%" PRIu64, file, number) : NULL;
}

/*
 * Adds the functions that are inlined at the address, innermost first. Returns the source line in
 * the function that contains them all, or NULL.
 */
static char *add_inlined(frame_list *sources, struct binary *file, uint64_t address,
			 bool is_system_code)
{
	Dwarf_Die unit, *scopes = NULL;

	if (!binary_unit_at(file, address, &unit))
		return NULL;
	char *line = line_at(&unit, address);

	if (dwarf_getscopes(&unit, address, &scopes) <= 0)
		return line;
	/*
	 * Past an inlined function, dwarf_getscopes() gives the scopes around its definition. We
	 * want its callers, which dwarf_getscopes_die() gives.
	 */
	Dwarf_Die innermost = scopes[0];

	free(scopes);
	scopes = NULL;
	int count = dwarf_getscopes_die(&innermost, &scopes);

	for (int i = 0; i < count; i++) {
		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		/* The C library's headers have wrappers of their own. */
		if (i < MOST_INLINED && dwarf_diename(&scopes[i]))
			add_source(sources, dwarf_diename(&scopes[i]), line,
				   is_system_code || (line && !strncmp(line, "/usr/include/", 13)));
		else
			free(line);
		line = line_of_call(&unit, &scopes[i]);
	}
	free(scopes);
	return line;
}

static bool is_system_library(const char *path)
{
	static const char *const names[] = { "libc.so",	 "libc-",     "libpthread",
					     "ld-",	 "libstdc++", "libc++",
					     "libgcc_s", "libaio",    "liburing" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strncmp(basename(path), names[i], strlen(names[i])))
			return true;
	return false;
}

/* Adds at least one frame. Returns the address in the binary, or 0 if that was not found. */
static uint64_t find_sources(struct code *code, uint64_t place, bool is_return, frame_list *sources)
{
	static const char *const remarks[] = { [LKET_FRAME_ANONYMOUS] = "[code with no file]",
					       [LKET_FRAME_TOO_DEEP] = "[too deep]",
					       [LKET_FRAME_GUESSED] = "[a caller may be missing]" };
	struct named_binary *named = map_get(&code->binaries, LKET_FRAME_BINARY(place));
	struct binary *file = named ? file_of(code, named) : NULL;
	/* Look up the byte before a return address, since a call may end its function. */
	uint64_t address = file ? binary_address_of(file, LKET_FRAME_OFFSET(place) - is_return) : 0;
	const struct symbol *symbol = address ? binary_function_at(file, address) : NULL;

	if (!named) {
		add_source(sources,
			   place < ARRAY_SIZE(remarks) && remarks[place] ? remarks[place]
									 : "[unknown]",
			   NULL, place != LKET_FRAME_ANONYMOUS && place != LKET_FRAME_GUESSED);
		return 0;
	}
	AUTO_FREE char *name =
		symbol ? symbol_demangle(symbol->name, false)
		       : xasprintf("%s+%#" PRIx32, basename(named->path), LKET_FRAME_OFFSET(place));
	bool is_system_code = is_system_library(named->path);

	add_source(sources, name,
		   symbol ? add_inlined(sources, file, address, is_system_code) : NULL,
		   is_system_code);
	return address;
}

const frame_list *code_source_at(struct code *code, uint64_t place)
{
	frame_list *sources = map_get(&code->sources, place);

	if (!sources) {
		map_put(&code->sources, place, sources = NEW(frame_list));
		find_sources(code, place, false, sources);
	}
	return sources;
}

static enum linkage resolve_frame(struct code *code, uint64_t place, bool is_return,
				  struct buffer *names)
{
	frame_list sources = { 0 };
	uint64_t address = find_sources(code, place, is_return, &sources);
	const char *name = sources.items[sources.count - 1]->function;
	bool is_outermost =
		!strcmp(name, "main") || !strcmp(name, "start_thread") || !strcmp(name, "_start");
	const struct named_binary *named = map_get(&code->binaries, LKET_FRAME_BINARY(place));

	vector_for_each(source, &sources)
		add_name(names, (*source)->function);
	sources_free(&sources);
	if (is_outermost)
		return OUTERMOST;
	return address ? linkage_at(named->file, address) : LINKAGE_UNKNOWN;
}

static const struct frame *frame_at(struct code *code, uint64_t place, bool is_return)
{
	struct frame *frame = map_get(&code->frames, lket_mix(lket_mix(0, place), is_return));
	struct buffer names = { 0 };

	if (frame)
		return frame;
	enum linkage linkage = resolve_frame(code, place, is_return, &names);

	frame = xcalloc(1, sizeof(*frame) + names.size + 1);
	frame->linkage = linkage;
	memcpy(frame->names, names.size ? names.bytes : "", names.size);
	code->bytes_remembered += names.size + 64;
	buffer_free(&names);
	map_put(&code->frames, lket_mix(lket_mix(0, place), is_return), frame);
	return frame;
}

/*
 * Returns whether callers are missing. The second entry of `frames` is the word that was on top of
 * the stack. It is a return address only if the innermost function had not set up its frame.
 */
static bool format_stack(struct code *code, struct value frames, struct buffer *words)
{
	enum linkage before = LINKED_BY_FRAME;
	bool is_cut = false;

	for (size_t i = 0;
	     i < frames.size / 8 && before != OUTERMOST && words->size < LONGEST_STACK - 4096;
	     i++) {
		uint64_t place;

		memcpy(&place, frames.text + 8 * i, sizeof(place));
		if (i == 1 && (before != LINKED_BY_TOP || !place))
			continue;
		const struct frame *frame = frame_at(code, place, i > 0);
		bool breaks =
			frame->linkage == NOT_LINKED || (i && frame->linkage == LINKED_BY_TOP);

		buffer_printf(words, "%s%s%s", i ? ";" : "", frame->names,
			      breaks ? ";[callers missing: no frame pointer]"
			      : !i && frame->linkage == LINKAGE_UNKNOWN
				      ? ";[a caller may be missing]"
				      : "");
		is_cut |= breaks;
		before = frame->linkage;
	}
	return is_cut;
}

struct value code_format_stack(struct code *code, struct value frames)
{
	uint64_t key = map_text_key(0, frames.text, frames.size);
	struct text *known = map_get(&code->stacks, key);
	struct buffer words = { 0 };

	if (!known && frames.size >= 8) {
		code->stacks_cut += format_stack(code, frames, &words);
		known = text_create(text_value(words.bytes, words.size));
		code->bytes_remembered += words.size + 64;
		map_put(&code->stacks, key, known);
		buffer_free(&words);
	}
	return text_as_value(known);
}

void code_trim_caches(struct code *code)
{
	if (code->bytes_remembered < MAX_REMEMBERED)
		return;
	map_free(&code->frames, free);
	map_free(&code->stacks, free);
	code->bytes_remembered = 0;
}

void code_warn(const struct code *code, string_list *warnings)
{
	size_t missing = 0;

	map_for_each(slot, &code->binaries) {
		const struct named_binary *named = slot->value;

		if (!named->was_sought || named->file || ++missing > WARNINGS)
			continue;
		if (named->timed_out)
			warn(warnings,
			     "warning: the file system of %s does not answer, so its functions "
			     "have "
			     "no names",
			     named->path);
		else
			warn(warnings,
			     "warning: the %s that was traced is not here, so its functions have "
			     "no "
			     "names; "
			     "see --symbols",
			     named->path);
	}
	if (code->stacks_cut)
		warn(warnings,
		     "warning: some stacks lack callers, where they say so, because that code was "
		     "built "
		     "without -fno-omit-frame-pointer");
}

void code_free(struct code *code)
{
	map_for_each(slot, &code->binaries) {
		binary_close(((struct named_binary *)slot->value)->file);
		free(((struct named_binary *)slot->value)->path);
	}
	map_for_each(slot, &code->sources)
		sources_free(slot->value);
	map_free(&code->sources, free);
	map_free(&code->binaries, free);
	map_free(&code->frames, free);
	map_free(&code->stacks, free);
}
