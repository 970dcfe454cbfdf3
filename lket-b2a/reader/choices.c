/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/choices.h"

#include <stdio.h>

static void list_as_left_out(struct choices *choices, struct event_type *type)
{
	static const char more[] = " and more";
	char *end = choices->left_out + strlen(choices->left_out);
	size_t space_left = sizeof(choices->left_out) - (size_t)(end - choices->left_out);

	if (!type || type->is_filtered)
		return;
	type->is_filtered = true;
	if (strstr(choices->left_out, more))
		return;
	if (strlen(type->name) + 2 + sizeof(more) > space_left)
		snprintf(end, space_left, "%s", more);
	else
		snprintf(end, space_left, "%s%s", *choices->left_out ? ", " : "", type->name);
}

void follow_choice(struct choices *choices, struct event_type *const by_id[], struct tasks *tasks,
		   const struct event *event)
{
	const struct value *values = event->values;

	switch (event->type->id) {
	case LKET_ID_OMITTED:
		list_as_left_out(choices, by_id[(uint16_t)values[0].number]);
		/*
		 * This call's return was left out, so forget its number. Otherwise follow_syscall()
		 * could give it to a later return that has none.
		 */
		if (values[0].number == LKET_ID_SYSCALL_RETURN)
			tasks_get(tasks, (uint32_t)MIN(values[1].number, LKET_NO_TID), event->cpu)
				->syscall = 0;
		break;
	case LKET_ID_PAUSED:
		choices->has_stopped = true;
		break;
	case LKET_ID_MARK:
		text_replace(&choices->mark, text_create(values[0]));
		choices->marked_at = event->ts;
		break;
	default:
		break;
	}
}
