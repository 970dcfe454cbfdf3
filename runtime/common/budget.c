/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/budget.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/parse.h"

static char *trimmed(const char *start, const char *end)
{
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return xstrndup(start, (size_t)(end - start));
}

bool budget_parse(struct budget *budget, const char *text, struct error *error)
{
	static const struct {
		const char *name;
		unsigned permille;
	} measures[] = { { "p50", 500 },  { "median", 500 }, { "p90", 900 }, { "p99", 990 },
			 { "p999", 999 }, { "p99.9", 999 },  { "max", 1000 } };
	const char *less = strrchr(text, '<');
	/* A span's name may have a colon of its own. */
	const char *colon = less ? memrchr(text, ':', (size_t)(less - text)) : NULL;
	AUTO_FREE char *name = colon ? trimmed(text, colon) : NULL;

	if (!name || !*name || strlen(name) >= sizeof(budget->name))
		return fail(error, "--budget: \"%s\" is not like 'fsync:p99<20ms'%s", text,
			    less ? "" : "; a shell takes the < unless it is in quotes");
	if (strchr(name, '<') && isdigit((unsigned char)strchr(name, '<')[1]))
		return fail(error, "--budget: give it once for each budget in \"%s\"", text);
	AUTO_FREE char *measure = trimmed(colon + 1, less);

	*budget = (struct budget){ .allows_limit = less[1] == '=' };
	snprintf(budget->name, sizeof(budget->name), "%s", name);
	for (size_t i = 0; i < ARRAY_SIZE(measures); i++) {
		if (!strcasecmp(measure, measures[i].name)) {
			budget->measure = measures[i].name;
			budget->permille = measures[i].permille;
		}
	}
	const char *limit = less + 1 + budget->allows_limit;

	if (!budget->measure)
		return fail(error, "--budget: \"%s\" is not p50, p90, p99, p999 or max", measure);
	if (!parse_duration("--budget", limit, &budget->limit_ns, error))
		return false;
	/* Someone who meant milliseconds would have a budget that never fails. */
	return limit[strspn(limit, "0123456789. \t\r\n")] ||
	       fail(error, "--budget: give the unit of \"%s\", such as ms", limit);
}
