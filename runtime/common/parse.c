/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/parse.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/memory.h"

#define SPACES " \t\r\n"

struct unit {
	const char *spellings; /* each between two bars */
	uint64_t scale;
};

static bool parse_scaled(const char *text, const struct unit *units, uint64_t *result)
{
	unsigned __int128 digits = 0, divisor = 1;
	bool in_fraction = false;
	int count = 0;
	char spelling[16];

	for (text += strspn(text, SPACES); isdigit((unsigned char)*text) || *text == '.'; text++) {
		if (*text == '.' ? in_fraction : ++count > 19)
			return false;
		if (*text == '.') {
			in_fraction = true;
			continue;
		}
		digits = 10 * digits + (unsigned)(*text - '0');
		divisor *= in_fraction ? 10 : 1;
	}
	text += strspn(text, SPACES);
	size_t size = strcspn(text, SPACES "|");

	if (!count || size > 12 || text[size + strspn(text + size, SPACES)])
		return false;
	snprintf(spelling, sizeof(spelling), "|%.*s|", (int)size, text);
	for (; units->spellings; units++) {
		if (strcasestr(units->spellings, spelling)) {
			digits = digits * units->scale / divisor;
			*result = (uint64_t)digits;
			return digits <= INT64_MAX;
		}
	}
	return false;
}

bool parse_number(const char *option, const char *text, uint64_t limit, uint64_t *number,
		  struct error *error)
{
	static const struct unit none[] = { { "||", 1 }, { 0 } };

	if (strchr(text, '.') || !parse_scaled(text, none, number) || *number > limit)
		return fail(error, "%s: \"%s\" is not a number from 0 to %" PRIu64, option, text,
			    limit);
	return true;
}

bool parse_size(const char *option, const char *text, uint64_t *bytes, struct error *error)
{
	static const struct unit units[] = {
		{ "||b|", 1 },
		{ "|k|kb|kib|", 1 << 10 },
		{ "|m|mb|mib|", 1 << 20 },
		{ "|g|gb|gib|", 1 << 30 },
		{ "|t|tb|tib|", 1ull << 40 },
		{ 0 },
	};

	return parse_scaled(text, units, bytes) ||
	       fail(error, "%s: \"%s\" is not a size such as 512K, 8M or 1.5G", option, text);
}

bool parse_duration(const char *option, const char *text, uint64_t *ns, struct error *error)
{
	static const struct unit units[] = {
		{ "|ns|nsec|", 1 },
		{ "|us|usec|\u00b5s|\u03bcs|", 1000 },
		{ "|ms|msec|", 1000000 },
		{ "||s|sec|secs|second|seconds|", 1000000000 },
		{ "|m|min|mins|minute|minutes|", 60000000000 },
		{ "|h|hr|hour|hours|", 3600000000000 },
		{ 0 },
	};

	return parse_scaled(text, units, ns) ||
	       fail(error, "%s: \"%s\" is not a time such as 200ms, 1.5s or 2min", option, text);
}

bool parse_interval(const char *text, uint64_t *ns, struct error *error)
{
	return parse_duration("--interval", text, ns, error) &&
	       (*ns >= DEFAULT_INTERVAL_NS / 10 ||
		fail(error, "--interval: %s is less than 100ms", text));
}

const char *const top_view_names[] = { "process", "container", "service" };

bool parse_top_view(const char *text, enum top_view *view, struct error *error)
{
	for (*view = 0; *view < TOP_VIEWS; ++*view)
		if (!strcasecmp(text, top_view_names[*view]))
			return true;
	return fail(error, "--by takes process, container or service, not \"%s\"", text);
}

bool event_pattern_matches(const char *pattern, const char *event)
{
	static const char alias[] = "addevent.";

	if (!strncmp(pattern, alias, strlen(alias)))
		pattern += strlen(alias);
	size_t size = strlen(pattern);

	/* A table's name, with _ for the dot, is as good as the event's. */
	for (size_t i = 0; i < size; i++) {
		bool same = tolower((unsigned char)pattern[i]) == tolower((unsigned char)event[i]);

		if (!same && !(pattern[i] == '_' && event[i] == '.'))
			return !fnmatch(pattern, event, FNM_CASEFOLD);
	}
	return !event[size] || event[size] == '.';
}

bool unit_matches(const char *wanted, const char *folder)
{
	static const char ending[] = ".service";
	size_t size = strlen(wanted);

	if (size > strlen(ending) && !strcmp(wanted + size - strlen(ending), ending))
		size -= strlen(ending);
	size -= size && wanted[size - 1] == '@';
	AUTO_FREE char *service = xasprintf("%.*s?(@*)%s", (int)size, wanted, ending);

	/* A backslash is part of many a unit's name, and escapes nothing. */
	return !fnmatch(service, folder, FNM_NOESCAPE | FNM_EXTMATCH) ||
	       (strchr(wanted, '.') && !fnmatch(wanted, folder, FNM_NOESCAPE));
}

#define LONGEST_WORD 80

static size_t edit_distance(const char *from, const char *to)
{
	size_t row[LONGEST_WORD + 1], size = strlen(to);

	for (size_t j = 0; j <= size; j++)
		row[j] = j;
	for (; *from; from++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= size; j++) {
			bool differs =
				tolower((unsigned char)*from) != tolower((unsigned char)to[j - 1]);
			size_t best = MIN(diagonal + differs, MIN(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[size];
}

void suggestion_offer(struct suggestion *suggestion, const char *known)
{
	const char *typed = suggestion->typed;

	if (strlen(known) > LONGEST_WORD)
		return;
	size_t distance = edit_distance(typed, known);

	if (strlen(typed) >= 3 && strcasestr(known, typed))
		distance = MIN(distance, 2);
	if (distance > MAX(2, strlen(typed) / 3) ||
	    (*suggestion->text && distance >= suggestion->distance))
		return;
	suggestion->distance = distance;
	snprintf(suggestion->text, sizeof(suggestion->text), "; did you mean %s?", known);
}

void suggestion_offer_event(struct suggestion *suggestion, const char *event)
{
	char group[LONGEST_WORD + 1];

	snprintf(group, sizeof(group), "%.*s", (int)strcspn(event, "."), event);
	suggestion_offer(suggestion, group);
	suggestion_offer(suggestion, event);
}

size_t span_stem_size(const char *name, bool opens)
{
	static const char *const endings[2][3] = { { "done", "end", "return" },
						   { "start", "begin", "entry" } };
	size_t size = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(*endings); i++) {
		size_t stem = size - MIN(size, strlen(endings[opens][i]));

		if (strcmp(name + stem, endings[opens][i]) != 0 || stem < 2 ||
		    !strchr("._-", name[stem - 1]))
			continue;
		return stem - 1 - (name[stem - 1] == '_' && name[stem - 2] == '_');
	}
	return 0;
}
