/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/original_aliases.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/parse.h"
#include "format/generated/original_table.h"

/* The .entry or the .return half of one of the original LKET's event aliases. */
struct half {
	const char *leaf, *half;
	const char *event; /* empty if it has no counterpart */
	const char *only, *nearest, *caveat;
};

#define HALF_ROW(...) { __VA_ARGS__ },
static const struct half halves[] = { LKET_ORIGINAL_HALVES(HALF_ROW) };

/* A group has its halves too, as iosyscall.entry. */
static bool names_half(const char *pattern, const struct half *half)
{
	const char *last = strrchr(pattern, '.');
	AUTO_FREE char *whole = xasprintf("%s.%s", half->leaf, half->half);
	AUTO_FREE char *group = last ? xstrndup(pattern, (size_t)(last - pattern)) : NULL;

	return event_pattern_matches(pattern, whole) ||
	       (last && !strcasecmp(last + 1, half->half) &&
		event_pattern_matches(group, half->leaf));
}

static void add_once(string_list *list, char *text)
{
	vector_for_each(known, list) {
		if (!strcmp(*known, text)) {
			free(text);
			return;
		}
	}
	vector_push(list, text);
}

static void add_half(struct selection *selection, bool whole[CATALOG_SIZE], const struct half *half)
{
	string_list only = { 0 };

	for (size_t i = 0; i < CATALOG_SIZE; i++) {
		if (strcmp(catalog[i].name, half->event) != 0)
			continue;
		selection->events[i] = true;
		whole[i] |= !*half->only;
		string_list_split(&only, half->only);
		vector_for_each(name, &only)
			add_once(&selection->only[i], *name);
	}
	free(only.items);
	if (*half->caveat)
		add_once(&selection->caveats, xasprintf("%s: %s", half->leaf, half->caveat));
}

/*
 * `as_event` is the error from looking the pattern up among today's events. It is passed on unless
 * there is a more helpful one.
 */
static bool add_original(struct selection *selection, bool whole[CATALOG_SIZE], const char *pattern,
			 const struct error *as_event, struct error *error)
{
	struct suggestion suggestion = { .typed = pattern };
	const struct half *gone = NULL;
	bool found = false;

	for (const struct half *half = halves; half < halves + ARRAY_SIZE(halves); half++) {
		suggestion_offer_event(&suggestion, half->leaf);
		if (!names_half(pattern, half))
			continue;
		add_half(selection, whole, half);
		found |= *half->event != '\0';
		gone = gone ? gone : half;
	}
	if (found)
		return true;
	if (gone)
		return fail(error, "%s has no counterpart in today's kernels; the nearest is %s",
			    pattern, gone->nearest);
	if (*suggestion.text && !strstr(as_event->text, "did you mean"))
		return fail(error, "there is no event \"%s\"%s", pattern, suggestion.text);
	return fail(error, "%s", as_event->text);
}

bool selection_make(struct selection *selection, const string_list *patterns, struct error *error)
{
	bool whole[CATALOG_SIZE] = { 0 };

	*selection = (struct selection){ 0 };
	vector_for_each(pattern, patterns) {
		struct error as_event = { 0 };

		if (!catalog_select(*pattern, whole, &as_event) &&
		    !add_original(selection, whole, *pattern, &as_event, error))
			return false;
	}
	for (size_t i = 0; i < CATALOG_SIZE; i++) {
		selection->events[i] |= whole[i];
		if (whole[i])
			string_list_free(&selection->only[i]);
	}
	return true;
}

void selection_free(struct selection *selection)
{
	for (size_t i = 0; i < CATALOG_SIZE; i++)
		string_list_free(&selection->only[i]);
	string_list_free(&selection->caveats);
}
