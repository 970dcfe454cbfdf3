/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/cgroups.h"

#include <ctype.h>
#include <fnmatch.h>

#include "common/parse.h"

#define ID_DIGITS 64
#define SHORTEST_ID 4

/* Of the components in which `find` finds something, the last. */
static struct value innermost(struct value path, struct value (*find)(struct value component))
{
	struct value found = NULL_VALUE;

	for (size_t start = 0, end = 0; path.kind && start < path.size; start = ++end) {
		while (end < path.size && path.text[end] != '/')
			end++;
		struct value here = find(text_value(path.text + start, end - start));

		found = here.kind ? here : found;
	}
	return found;
}

static bool has_at(struct value text, size_t at, const char *word)
{
	return at <= text.size && text.size - at >= strlen(word) &&
	       !memcmp(text.text + at, word, strlen(word));
}

static bool ends_with(struct value text, const char *word)
{
	return has_at(text, text.size - strlen(word), word);
}

/* ID, or RUNTIME-ID.scope. A runtime's monitor, conmon, is not in the container. */
static struct value find_container(struct value name)
{
	static const char lxc[] = "lxc.payload.";
	size_t end = name.size - (ends_with(name, ".scope") ? strlen(".scope") : 0), start = end;

	if (has_at(name, 0, lxc))
		return text_value(name.text + strlen(lxc), name.size - strlen(lxc));
	while (start && isxdigit((unsigned char)name.text[start - 1]))
		start--;
	return end - start == ID_DIGITS && !memmem(name.text, start, "conmon", 6)
		       ? text_value(name.text + start, ID_DIGITS)
		       : NULL_VALUE;
}

static struct value find_unit(struct value name)
{
	return ends_with(name, ".service") || ends_with(name, ".scope") ? name : NULL_VALUE;
}

struct value cgroup_container(struct value path)
{
	/* Most paths are too short for an id, and the report asks for every wait. */
	if (path.size < ID_DIGITS && !memmem(path.kind ? path.text : "", path.size, "lxc", 3))
		return NULL_VALUE;
	return innermost(path, find_container);
}

struct value cgroup_unit(struct value path)
{
	return innermost(path, find_unit);
}

static const char *without(const char *text, const char *start)
{
	size_t size = strlen(start);

	return !strncmp(text, start, size) && (!text[size] || text[size] == '/') ? text + size
										 : text;
}

/* A backslash is part of many a unit's name, and escapes nothing. */
static bool is_within(const char *path, const char *wanted)
{
	return !fnmatch(wanted, path, FNM_LEADING_DIR | FNM_NOESCAPE);
}

static bool is_in_unit(const char *path, const char *wanted)
{
	AUTO_FREE char *copy = xstrdup(path);

	for (char *rest = copy, *folder; (folder = strsep(&rest, "/"));)
		if (unit_matches(wanted, folder))
			return true;
	return false;
}

bool cgroup_matches(const char *path, const char *wanted)
{
	const char *rest = without(without(wanted, "/sys/fs/cgroup/unified"), "/sys/fs/cgroup");
	size_t start = strspn(rest, "/"), end = strlen(rest);

	while (end > start && rest[end - 1] == '/')
		end--;
	AUTO_FREE char *from_root = xstrndup(rest + start, end - start);

	if (!*from_root || is_within(path + (*path == '/'), from_root))
		return true;
	if (strchr(wanted, '/'))
		return false;
	struct value container = cgroup_container(string_value(path));

	return is_in_unit(path, wanted) ||
	       (container.kind && has_at(container, 0, wanted) &&
		(container.size == ID_DIGITS ? end >= SHORTEST_ID : end == container.size));
}
