/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/event_choice.h"

#include <string.h>
#include <strings.h>

/*
 * With --light, page faults are not a default. Most never wait, and one that does still shows as a
 * stall, with a kernel stack that identifies it.
 */
static void add_default_events(string_list *patterns, bool is_light)
{
	for (const struct catalog_event *event = catalog; event < catalog + CATALOG_SIZE; event++)
		if (catalog_traits(event)->is_default &&
		    !(is_light && LKET_ID_GROUP(event->id) == LKET_ID_GROUP(LKET_ID_PAGEFAULT)))
			vector_push(patterns, xstrdup(event->name));
}

static bool *chosen(struct selection *selection, uint16_t event)
{
	return &selection->events[catalog_find(event) - catalog];
}

/* A group or a glob stands for what this mode has of it, but an event that is named must exist. */
static bool check_mode(bool is_light, const char *item, struct error *error)
{
	if (!is_light && !strcasecmp(item, "syscall.blocked"))
		return fail(error, "-e %s needs --light", item);
	if (is_light && (!strcasecmp(item, "syscall.entry") || !strcasecmp(item, "syscall.return")))
		return fail(error, "--light attaches to no syscall, so it cannot record %s", item);
	return true;
}

static void fit_calls_to_mode(struct selection *selection, bool is_light)
{
	bool *entry = chosen(selection, LKET_ID_SYSCALL_ENTRY),
	     *exit = chosen(selection, LKET_ID_SYSCALL_RETURN);
	bool *blocked = chosen(selection, LKET_ID_SYSCALL_BLOCKED);

	*blocked = is_light && (*blocked || *entry || *exit);
	if (is_light)
		*entry = *exit = false;
	/* syscall.blocked needs context switches, which alone show when such a call runs again. */
	*chosen(selection, LKET_ID_TSKDISPATCH_CTXSWITCH) |= *blocked;
}

bool events_select(struct selection *selection, const string_list *items, bool is_light,
		   bool has_trigger, struct error *error)
{
	string_list patterns = { 0 };
	bool valid = true;

	string_list_split(&patterns, "process.snapshot");
	if (!items->count)
		add_default_events(&patterns, is_light);
	if (has_trigger)
		string_list_split(&patterns, "syscall,tskdispatch.ctxswitch");
	vector_for_each(item, items) {
		valid = valid && check_mode(is_light, *item, error);
		if (!strcmp(*item, "default"))
			add_default_events(&patterns, is_light);
		else if (strcmp(*item, "none") != 0)
			string_list_split(&patterns, !strcmp(*item, "all") ? "*" : *item);
	}
	valid = valid && selection_make(selection, &patterns, error);
	fit_calls_to_mode(selection, is_light);
	string_list_free(&patterns);
	return valid;
}

bool events_show_operations(struct selection *selection)
{
	return *chosen(selection, LKET_ID_SYSCALL_RETURN) ||
	       *chosen(selection, LKET_ID_SYSCALL_BLOCKED);
}
