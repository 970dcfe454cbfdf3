/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/script.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/edited_copy.h"
#include "module/script_tables.h"

#define SPACE " \t\r\n"

static size_t word_size(const char *at)
{
	size_t size = 0;

	while (isalnum((unsigned char)at[size]) || at[size] == '_' || at[size] == '$')
		size++;
	return size;
}

static bool is_word(const char *at, const char *word)
{
	return word_size(at) == strlen(word) && !strncmp(at, word, strlen(word));
}

static const char *after(const char *at, const char *end)
{
	return strstr(at, end) ? strstr(at, end) + strlen(end) : at + strlen(at);
}

/* Comments and embedded C become spaces, and a string becomes a 0. */
static char *bare_code(const char *script)
{
	char *code = xstrdup(script), *to = code;

	for (const char *at = script; *at; to++) {
		*to = ' ';
		if (*at == '#' || !strncmp(at, "//", 2)) {
			at = after(at, "\n");
		} else if (!strncmp(at, "/*", 2) || !strncmp(at, "%{", 2)) {
			at = after(at + 2, *at == '/' ? "*/" : "%}");
		} else if (*at == '"') {
			for (at++; *at && *at != '"'; at++)
				at += *at == '\\' && at[1];
			at += *at == '"';
			*to = '0';
		} else {
			*to = *at++;
		}
	}
	*to = '\0';
	return code;
}

/* `list` follows the word `global`, as in: a, b = 1, c%[100]. */
static bool list_has(const char *list, const char *name)
{
	for (;; list++) {
		list += strspn(list, SPACE);
		if (is_word(list, name))
			return true;
		list += word_size(list);
		list += strspn(list, SPACE "%");
		if (*list == '[' || *list == '=') {
			list += strspn(list, SPACE "[=-@");
			list += word_size(list);
			list += strspn(list, SPACE "]");
		}
		if (*list != ',')
			return false;
	}
}

/* The text after the next `word`, or NULL. */
static const char *find_word(const char *at, const char *word)
{
	for (; *at; at += MAX(word_size(at), 1))
		if (is_word(at, word))
			return at + strlen(word);
	return NULL;
}

static bool has_global(const char *code, const char *name)
{
	while ((code = find_word(code, "global")))
		if (list_has(code, name))
			return true;
	return false;
}

/* Whether a body of the alias uses a tracepoint's argument without asking if it is defined. */
static bool needs_arguments(const char *code, const char *alias_name)
{
	while ((code = find_word(code, "probe"))) {
		const char *next = find_word(code, "probe");
		AUTO_FREE char *probe = xstrndup(code, next ? (size_t)(next - code) : strlen(code));
		char *body = strchr(probe, '{'), *alias = strstr(probe, alias_name);

		if (!body || !alias || alias > body || strstr(body, "defined"))
			continue;
		while ((body = strchr(body + 1, '$')))
			if (isalpha((unsigned char)body[1]))
				return true;
	}
	return false;
}

#define WITHOUT_BODY(file, function)                                                               \
	{                                                                                          \
		file, function "()\n\tif (!__lket_accept()) next",                                 \
			function "(); __lket_accept(); next"                                       \
	}

/*
 * These events have no tracepoint's arguments. Release 2.0 ran no body for them, so its scripts may
 * share one with an event that has some.
 */
static const struct {
	const char *alias, *events;
	struct edit edits[2];
} without_arguments[] = {
	{ "addevent.async",
	  "aio",
	  { WITHOUT_BODY("lket_async.stp", "aio_submit"),
	    WITHOUT_BODY("lket_async.stp", "aio_complete") } },
	{ "addevent.block.throttle",
	  "block.throttle",
	  { WITHOUT_BODY("lket_block.stp", "throttle") } },
	{ "addevent.block.member", "block.member", { WITHOUT_BODY("lket_block.stp", "members") } },
	{ "addevent.pagefault_end",
	  "pagefault_end",
	  { WITHOUT_BODY("lket_pagefault.stp", "fault_end") } },
};

static void spare_bodies(const char *code, edit_list *edits)
{
	for (size_t i = 0; i < ARRAY_SIZE(without_arguments); i++) {
		if (!needs_arguments(code, without_arguments[i].alias))
			continue;
		say("warning: no body runs for %s, because one uses a tracepoint's argument that "
		    "it lacks; @choose_defined() would let them run",
		    without_arguments[i].events);
		for (size_t k = 0; k < 2 && without_arguments[i].edits[k].file; k++)
			vector_push(edits, without_arguments[i].edits[k]);
	}
}

char *tapset_for_script(const char *tapset, const char *script, struct error *error)
{
	static const char *const variables[] = { LKET_VARIABLES };
	AUTO_FREE char *code = bare_code(script);
	string_list texts = { 0 };
	edit_list edits = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		if (!has_global(code, variables[i]))
			continue;
		vector_push(&texts, xasprintf("\t%s = @value", variables[i]));
		vector_push(&edits, (struct edit){ "lket_bodies.stpm", texts.items[texts.count - 1],
						   "\t{}" });
	}
	spare_bodies(code, &edits);
	char *chosen = edits.count ? edited_copy(tapset, &edits, "tapset", error) : xstrdup(tapset);

	string_list_free(&texts);
	free(edits.items);
	return chosen;
}
