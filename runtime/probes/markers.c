/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/markers.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "common/parse.h"
#include "probes/libraries.h"
#include "probes/operands.h"

#define NOTE_TYPE 3
#define MAX_ARGUMENTS 12
#define OWN_PROVIDER "lket"

/* One site. The strings belong to the binary. */
struct marker {
	struct binary *binary;
	bool is_in_library;
	const char *provider, *name, *arguments;
	uint64_t address, semaphore;
};

typedef VECTOR(struct marker) marker_list;

static void read_note(marker_list *markers, struct marker marker, const char *bytes, size_t size)
{
	const char *end = bytes + size,
		   **strings[] = { &marker.provider, &marker.name, &marker.arguments };
	uint64_t words[3]; /* the site, where .stapsdt.base was then, and the semaphore */
	GElf_Shdr base;

	if (size < sizeof(words))
		return;
	memcpy(words, bytes, sizeof(words));
	bytes += sizeof(words);
	for (size_t i = 0; i < ARRAY_SIZE(strings); bytes += strlen(bytes) + 1) {
		if (!memchr(bytes, '\0', (size_t)(end - bytes)))
			return;
		*strings[i++] = bytes;
	}
	uint64_t moved = binary_section(marker.binary->elf, ".stapsdt.base", &base)
				 ? base.sh_addr - words[1]
				 : 0;

	marker.address = words[0] + moved;
	marker.semaphore = words[2] ? words[2] + moved : 0;
	/* The linker leaves the notes of code that it has dropped. */
	if (words[0] && binary_offset_of(marker.binary, marker.address))
		vector_push(markers, marker);
}

static void read_markers(marker_list *markers, const struct binaries *binaries)
{
	for (size_t i = 0; i < binaries->all.count; i++) {
		struct marker marker = { binaries->all.items[i], i >= binaries->named };
		GElf_Shdr header;
		Elf_Scn *section = binary_section(marker.binary->elf, ".note.stapsdt", &header);
		Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
		size_t at = 0, owner, content;
		GElf_Nhdr note;

		while (data && (at = gelf_getnote(data, at, &note, &owner, &content)))
			if (note.n_type == NOTE_TYPE)
				read_note(markers, marker, (const char *)data->d_buf + content,
					  note.n_descsz);
	}
}

/* A glob matches a library's provider only if the named file has that provider too. */
static bool provider_matches(const marker_list *all, const struct marker *marker,
			     const char *pattern)
{
	if (fnmatch(pattern, marker->provider, 0))
		return false;
	vector_for_each(other, all)
		if (!other->is_in_library && !strcmp(other->provider, marker->provider))
			return true;
	return !strcmp(pattern, marker->provider);
}

/* "gc" means both ends of the span, and SystemTap spells __ as -. */
static bool name_matches(const char *pattern, const char *name)
{
	AUTO_FREE char *normalized = xcalloc(2, strlen(pattern) + 1);
	char *at = normalized;

	for (const char *from = pattern; *from; from++)
		at = *from == '-' && !strchr(pattern, '[') ? stpcpy(at, "__")
							   : mempcpy(at, from, 1);
	AUTO_FREE char *either =
		xasprintf("%s_?(_)@(start|done|begin|end|entry|return)", normalized);

	return !fnmatch(normalized, name, 0) || !fnmatch(either, name, FNM_EXTMATCH);
}

static bool select_markers(marker_list *selected, struct binaries *binaries,
			   const struct probe_request *request, const number_list *pids,
			   struct error *error)
{
	AUTO_FREE char *typed = xasprintf("%s:%s", request->provider, request->name);
	struct suggestion suggestion = { .typed = typed };
	marker_list all = { 0 };

	if (!binaries_find(binaries, request->file, pids, error))
		return false;
	read_markers(&all, binaries);
	vector_for_each(marker, &all) {
		AUTO_FREE char *known = xasprintf("%s:%s", marker->provider, marker->name);

		suggestion_offer(&suggestion, known);
		if (provider_matches(&all, marker, request->provider) &&
		    name_matches(request->name, marker->name))
			vector_push(selected, *marker);
	}
	free(all.items);
	if (!selected->count && !strcmp(typed, "*:*"))
		return fail(error, "%s has no markers", request->file);
	return selected->count ||
	       fail(error, "%s has no marker %s%s", request->file, typed,
		    *suggestion.text ? suggestion.text : "; `lket list --usdt FILE` lists them");
}

/* Operands have spaces between them, and on arm64 also inside brackets. */
static void split_operands(string_list *operands, const char *text)
{
	while (*(text += strspn(text, " ")) && operands->count < MAX_ARGUMENTS) {
		size_t size = strcspn(text, " [");

		size += text[size] == '[' ? strcspn(text + size, "]") : 0;
		size += strcspn(text + size, " ");
		vector_push(operands, xstrndup(text, size));
		text += size;
	}
}

static void draft_marker(struct draft *draft, const struct marker *marker, bool warns)
{
	bool is_own = !strcmp(marker->provider, OWN_PROVIDER);
	string_list operands = { 0 };

	snprintf(draft->name, sizeof(draft->name), "%s.%s", is_own ? "app" : marker->provider,
		 marker->name);
	draft->origin = draft->name;
	split_operands(&operands, marker->arguments);
	for (size_t i = 0; i < operands.count; i++) {
		AUTO_FREE char *name = xasprintf("arg%zu", i + 1);
		struct planned_field *field = draft_add(
			draft, name,
			operand_parse(operands.items[i], marker->binary, marker->address));

		if (is_own)
			field_apply(field, &(struct argument){ .name = i ? "name" : "id",
							       .is_typed = i,
							       .is_string = i });
		if (warns && field->operand.place == PLACE_NOWHERE)
			say("warning: argument %zu of %s:%s is NULL at %#llx in %s, because \"%s\" "
			    "cannot be read",
			    i + 1, marker->provider, marker->name,
			    (unsigned long long)marker->address, marker->binary->path,
			    operands.items[i]);
	}
	string_list_free(&operands);
}

static bool is_same_marker(const struct marker *a, const struct marker *b)
{
	return !strcmp(a->provider, b->provider) && !strcmp(a->name, b->name);
}

/* Sites of one marker may differ in the number and the types of their operands. */
static void widen(struct draft *draft, const struct marker *marker, const marker_list *markers)
{
	vector_for_each(other, markers) {
		struct draft theirs = { 0 };

		if (is_same_marker(marker, other))
			draft_marker(&theirs, other, false);
		for (size_t i = 0; i < theirs.count; i++) {
			if (i == draft->count) {
				draft->fields[draft->count++] = theirs.fields[i];
				draft->fields[i].operand.place = PLACE_NOWHERE;
			}
			draft->fields[i].is_signed |= theirs.fields[i].is_signed;
		}
	}
}

static bool plan_site(struct plan *plan, const struct probe_request *request,
		      const marker_list *markers, const struct marker *marker,
		      size_t *most_arguments, struct error *error)
{
	struct draft draft = { .weight = request->options.weight };
	struct planned_site site = { .path = marker->binary->path,
				     .file = file_key(marker->binary),
				     .offset = binary_offset_of(marker->binary, marker->address) };

	if (marker->semaphore &&
	    !(site.semaphore = binary_offset_of(marker->binary, marker->semaphore)))
		return fail(error, "the semaphore of %s:%s is not in the file %s", marker->provider,
			    marker->name, site.path);
	draft_marker(&draft, marker, true);
	widen(&draft, marker, markers);
	for (size_t i = 0; i < MIN(draft.count, request->arguments.count); i++)
		field_apply(&draft.fields[i], &request->arguments.items[i]);
	*most_arguments = MAX(*most_arguments, draft.count);
	return plan_add(plan, request, &draft, site, error);
}

bool plan_markers(struct plan *plan, const struct probe_request *request, struct error *error)
{
	struct binaries binaries;
	marker_list markers = { 0 };
	bool planned = select_markers(&markers, &binaries, request, &plan->pids, error);
	size_t most = 0;

	vector_for_each(marker, &markers)
		planned = planned && plan_site(plan, request, &markers, marker, &most, error);
	if (planned && request->arguments.count > most)
		planned = fail(error, "%s: the marker has only %zu argument%s", request->typed,
			       most, PLURAL(most));
	free(markers.items);
	binaries_free(&binaries);
	return planned;
}

static void print_marker(const struct marker *marker)
{
	AUTO_FREE char *name = xasprintf("%s:%s", marker->provider, marker->name);
	AUTO_FREE char *line = xasprintf("%-40s %s%s%s", name, marker->arguments,
					 marker->is_in_library ? "  in " : "",
					 marker->is_in_library ? marker->binary->path : "");
	AUTO_FREE char *shown = xcalloc(1, ESCAPED_SIZE(strlen(line)));
	struct draft draft = { 0 };

	escape(shown, line, strlen(line), ESCAPE_MESSAGE);
	fputs(shown, stdout);
	draft_marker(&draft, marker, false);
	for (size_t i = 0; i < draft.count; i++)
		if (draft.fields[i].operand.place == PLACE_NOWHERE)
			printf("  (argument %zu cannot be read)", i + 1);
	putchar('\n');
}

static int by_name(const void *first, const void *second)
{
	const struct marker *a = first, *b = second;

	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name);
}

bool print_markers(const struct probe_request *request, struct error *error)
{
	struct binaries binaries;
	marker_list markers = { 0 };
	bool found = select_markers(&markers, &binaries, request, &(number_list){ 0 }, error);

	vector_sort(&markers, by_name);
	vector_for_each(marker, &markers)
		print_marker(marker);
	free(markers.items);
	binaries_free(&binaries);
	return found;
}
