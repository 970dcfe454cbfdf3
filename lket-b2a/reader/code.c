/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/code.h"

#include <dwarf.h>
#include <inttypes.h>

#include "common/buffer.h"
#include "reader/binary_search.h"
#include "symbols/languages/language.h"

#define MAX_OPEN_BINARIES 512
#define MAX_REMEMBERED (16 << 20)
#define LONGEST_NAME 200
#define LONGEST_STACK (LKET_LENGTH_MASK - 1024)
#define MOST_REMARKS 8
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
	HAS_NO_CALLER,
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

static struct source_frame frame_of_place(const struct source_place *place)
{
	return (struct source_frame){ xstrndup(place->function,
					       strnlen(place->function, LONGEST_NAME)),
				      place->file && *place->file && place->line
					      ? xasprintf("%s:%" PRIu32, place->file, place->line)
					      : NULL,
				      place->kind };
}

static void add_source(void *sources, const struct source_place *place)
{
	struct source_frame *frame = NEW(struct source_frame);

	*frame = frame_of_place(place);
	vector_push((frame_list *)sources, frame);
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

static void add_marker(frame_list *sources, uint64_t place)
{
	static const struct source_place markers[] = {
		[LKET_FRAME_ANONYMOUS] = { "[code with no file]" },
		[LKET_FRAME_UNKNOWN] = { "[unknown]", .kind = LKET_CODE_KIND_RUNTIME },
		[LKET_FRAME_TOO_DEEP] = { "[too deep]", .kind = LKET_CODE_KIND_RUNTIME },
		[LKET_FRAME_GUESSED] = { "[a caller may be missing]" },
		[LKET_FRAME_VDSO] = { "[vdso]", .kind = LKET_CODE_KIND_RUNTIME },
	};
	bool is_managed = !LKET_FRAME_BINARY(place) && place >= LKET_FIRST_NAMED_FRAME;

	add_source(sources, &markers[is_managed				    ? LKET_FRAME_ANONYMOUS
				     : place && place < ARRAY_SIZE(markers) ? place
									    : LKET_FRAME_UNKNOWN]);
	sources->items[0]->is_managed = is_managed;
}

/* Adds at least one frame. Returns the address in the binary, or 0 if that was not found. */
static uint64_t find_sources(struct code *code, uint64_t place, bool is_return, frame_list *sources)
{
	struct named_binary *named = map_get(&code->binaries, LKET_FRAME_BINARY(place));
	struct binary *file = named ? file_of(code, named) : NULL;
	/* Look up the byte before a return address, since a call may end its function. */
	uint64_t address = file ? binary_address_of(file, LKET_FRAME_OFFSET(place) - is_return) : 0;

	if (!named) {
		add_marker(sources, place);
		return 0;
	}
	if (!address || !source_places_at(file, address, add_source, sources)) {
		AUTO_FREE char *name =
			xasprintf("%s+%#" PRIx32, basename(named->path), LKET_FRAME_OFFSET(place));

		add_source(sources, &(struct source_place){
					    name, .kind = code_kind_of_binary(named->path) });
	}
	vector_for_each(frame, sources)
		(*frame)->is_in_runtime =
			file && file->runtime && !file->runtime->language->visit_sources;
	return address;
}

static void add_remark(struct code *code, const char *remark)
{
	vector_for_each(known, &code->remarks)
		if (!strcmp(*known, remark))
			return;
	if (code->remarks.count < MOST_REMARKS)
		vector_push(&code->remarks, xstrdup(remark));
}

void code_name_frame(struct code *code, const struct value *values)
{
	uint64_t place = values[0].number, kind = values[1].number;
	AUTO_FREE char *function = xstrndup(values[3].kind ? values[3].text : "", values[3].size);
	AUTO_FREE char *file = xstrndup(values[4].kind ? values[4].text : "", values[4].size);

	if (kind == LKET_CODE_KIND_REMARK)
		add_remark(code, function);
	if (kind >= LKET_CODE_KIND_REMARK || !*function || place < LKET_FIRST_NAMED_FRAME ||
	    LKET_FRAME_BINARY(place) ||
	    (!map_get(&code->sources, place) && code->named_frames++ >= MAX_NAMED_FRAMES))
		return;
	struct source_frame *frame = *code_source_at(code, place)->items;

	free(frame->function);
	free(frame->line);
	*frame = frame_of_place(&(struct source_place){ function, file, (uint32_t)values[2].number,
							(enum lket_code_kind)kind });
	frame->is_managed = true;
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
		return HAS_NO_CALLER;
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
	     i < frames.size / 8 && before != HAS_NO_CALLER && words->size < LONGEST_STACK - 4096;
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
	string_list_free(&code->remarks);
	map_free(&code->binaries, free);
	map_free(&code->frames, free);
	map_free(&code->stacks, free);
}
