/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a filter of the options as they were typed. */
#include "common/parse.h"
#include "filter.h"

/* No trace lasts 31 years, so a bare number this large is a `ts` copied from an output. */
#define SMALLEST_TS 1000000000

static bool add_ranges(range_list *ranges, const char *option, const char *text,
		       struct error *error)
{
	string_list items = { 0 };
	bool valid = true;

	string_list_split_numbers(&items, text);
	for (size_t i = 0; valid && i < items.count; i++) {
		char *dash = strchr(items.items[i] + 1, '-');
		struct range range = { 0 };

		if (dash)
			*dash = '\0';
		valid = parse_number(option, items.items[i], UINT32_MAX, &range.first, error) &&
			parse_number(option, dash ? dash + 1 : items.items[i], UINT32_MAX,
				     &range.last, error) &&
			(range.first <= range.last || fail(error, "%s: a range is empty", option));
		vector_push(ranges, range);
	}
	string_list_free(&items);
	return valid;
}

static bool parse_moment(struct moment *moment, const char *option, const char *text,
			 struct error *error)
{
	struct error not_a_number = { 0 };

	moment->given = true;
	moment->is_ts = parse_number(option, text, INT64_MAX, &moment->ns, &not_a_number) &&
			moment->ns >= SMALLEST_TS;
	return moment->is_ts || parse_duration(option, text, &moment->ns, error);
}

static bool parse_value(struct filter *filter, enum criterion criterion, const char *option,
			const char *text, struct error *error)
{
	switch (criterion) {
	case BY_PID:
		return add_ranges(&filter->pids, option, text, error);
	case BY_TID:
		return add_ranges(&filter->tids, option, text, error);
	case BY_CPU:
		return add_ranges(&filter->cpus, option, text, error);
	case BY_DURATION:
		return parse_duration(option, text, &filter->slower, error);
	case BY_FROM:
	case BY_TO:
		if (!parse_moment(criterion == BY_FROM ? &filter->from : &filter->to, option, text,
				  error))
			return false;
		return !filter->to.given || filter->from.is_ts != filter->to.is_ts ||
		       filter->from.ns <= filter->to.ns || fail(error, "--from is after --to");
	default:
		string_list_split(criterion == BY_COMM		? &filter->comms
				  : criterion == BY_CGROUP_PATH ? &filter->cgroups
				  : criterion == BY_SERVICE	? &filter->services
				  : criterion == BY_DEVICE_NAME ? &filter->devices
								: &filter->events,
				  text);
		return true;
	}
}

static void add_term(struct filter *filter, enum criterion criterion, const char *option,
		     const char *text)
{
	/* Someone who meant milliseconds sees why nothing was left. */
	const char *unit =
		criterion == BY_DURATION && !text[strspn(text, "0123456789.")] ? "s" : "";
	struct term term = { criterion, xasprintf("%s %s%s", option, text, unit) };

	buffer_printf(&filter->text, "%s%s", filter->text.size ? " " : "", term.text);
	vector_for_each(earlier, &filter->terms) {
		if (earlier->criterion == criterion) {
			AUTO_FREE char *first = earlier->text, *second = term.text;

			earlier->text = xasprintf("%s %s", first, second);
			return;
		}
	}
	vector_push(&filter->terms, term);
}

bool filter_add(struct filter *filter, const char *name, const char *text, struct error *error)
{
	static const char *const names[] = {
		[BY_EVENT] = "events",	     [BY_PID] = "pid",	      [BY_TID] = "tid",
		[BY_COMM] = "comm",	     [BY_CPU] = "cpu",	      [BY_DEVICE_NAME] = "device",
		[BY_FROM] = "from",	     [BY_TO] = "to",	      [BY_DURATION] = "slower",
		[BY_CGROUP_PATH] = "cgroup", [BY_SERVICE] = "service"
	};
	AUTO_FREE char *option = xasprintf("--%s", name);
	enum criterion criterion = 0;

	while (criterion < BY_DURATION && strcmp(name, names[criterion]) != 0)
		criterion++;
	if (!text[strspn(text, ", ")])
		return fail(error, "%s is empty", option);
	add_term(filter, criterion, option, text);
	return parse_value(filter, criterion, option, text, error);
}
