/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Checks and keeps what a script registers: added fields, and events of its own. */
#ifndef LKET_MODULE_REGISTRATIONS_H
#define LKET_MODULE_REGISTRATIONS_H

#include "format/framing.h"
#include "format/generated/events.h"
#include "module/descriptions.h"
#include "module/records.h"
#include "module/stream.h"

/* Returns from the calling function with the reason for refusing. */
#define LKET_REFUSE(...) return (snprintf(problem, MAXSTRINGLEN, __VA_ARGS__), false)

static bool lket_is_type(const char *word)
{
	static const char *const types[] = { "INT8",   "INT16",	       "INT32",	    "INT64",
					     "UINT8",  "UINT16",       "UINT32",    "UINT64",
					     "STRING", "KERNEL_STACK", "USER_STACK" };

	return match_string(types, ARRAY_SIZE(types), word) >= 0;
}

static bool lket_is_name(const char *word)
{
	for (const char *at = word; *at; at++)
		if (*at < ' ' || *at == 0x7F)
			return false;
	return *word && strlen(word) <= LKET_MAX_NAME;
}

/* Copies a list without the spaces around its items, and counts them. */
static bool lket_normalize_list(char *tidy, const char *list, bool of_types, int *count,
				char *problem)
{
	char *item = tidy;

	*count = *tidy = 0;
	if (strlen(list) >= min(LKET_LIST_SIZE, MAXSTRINGLEN) - 1)
		LKET_REFUSE("a list is longer than %d bytes",
			    min(LKET_LIST_SIZE, MAXSTRINGLEN) - 2);
	if (!*skip_spaces(list))
		return true;
	for (;; list++) {
		list = skip_spaces(list);
		size_t length = strcspn(list, ":");

		for (size_t i = 0; i < length; i++)
			item[i] = of_types ? toupper(list[i]) : list[i];
		item[length] = '\0';
		strim(item);
		if (of_types && !lket_is_type(item))
			LKET_REFUSE("\"%.*s\" is not a type; use INT8 to INT64, UINT8 to UINT64, "
				    "STRING, KERNEL_STACK or USER_STACK, with \":\" between",
				    (int)length, list);
		if (!of_types && !lket_is_name(item))
			LKET_REFUSE("field %d needs a name of 1 to %d printable bytes", *count + 1,
				    LKET_MAX_NAME);
		++*count;
		list += length;
		if (!*list)
			return true;
		item += strlen(item);
		*item++ = ':';
	}
}

/* In a trace, a stack is a type and a hint. Each is shorter than what it replaces. */
static void lket_translate_stacks(struct lket_registration *added)
{
	char *types = added->types, *hints = added->hints;
	bool has_stacks = strstr(types, "_STACK");

	*hints = '\0';
	for (char *rest = types, *type; has_stacks && (type = strsep(&rest, ":"));) {
		bool of_kernel = !strcmp(type, "KERNEL_STACK"),
		     of_user = !strcmp(type, "USER_STACK");
		const char *stored = of_kernel ? "UINT64" : of_user ? "STACK" : type;
		size_t size = strlen(stored);

		types = memmove(types, stored, size) + size;
		*types++ = rest ? ':' : '\0';
		hints += sprintf(hints, "%s%s",
				 of_kernel ? "stack"
				 : of_user ? "code"
					   : "",
				 rest ? ":" : "");
	}
}

static bool lket_register(u16 id, const char *name, const char *types, const char *names,
			  char *problem)
{
	struct lket_registration *earlier = lket_find_registration(id);
	struct lket_registration *added = &lket_registrations[lket_registration_count];
	int type_count, name_count;

	if (lket_registration_count == LKET_MAX_REGISTRATIONS)
		LKET_REFUSE("more than %d registrations", LKET_MAX_REGISTRATIONS);
	if (!lket_normalize_list(added->types, types, true, &type_count, problem) ||
	    !lket_normalize_list(added->names, names, false, &name_count, problem))
		return false;
	if (type_count != name_count)
		LKET_REFUSE("%d types but %d names", type_count, name_count);
	if (type_count > LKET_MAX_FIELDS)
		LKET_REFUSE("more than %d fields", LKET_MAX_FIELDS);
	lket_translate_stacks(added);
	if (earlier) {
		if (strcmp(earlier->types, added->types) || strcmp(earlier->names, added->names) ||
		    strcmp(earlier->hints, added->hints))
			LKET_REFUSE("already registered with the fields \"%s\"", earlier->names);
		return true;
	}
	added->id = id;
	strscpy(added->name, name, sizeof(added->name));
	lket_registration_count++;

	/* In two streams, like the built-in descriptions in two packets. */
	struct lket_stream *stream = lket_enter();

	lket_describe_registration(stream, added);
	arch_spin_unlock(&stream->lock);
	lket_describe_registration(lket_control, added);
	return true;
}

static bool lket_add_fields(s64 group, s64 hook, const char *types, const char *names,
			    char *problem)
{
	const struct lket_description *event = NULL;

	if (group > LKET_ID_GROUP(LKET_ID_DESCRIBE) && group <= U8_MAX && hook > 0 &&
	    hook <= U8_MAX)
		event = lket_find_built_in(LKET_ID(group, hook));
	if (!event)
		LKET_REFUSE("no event has group %lld and hook %lld", group, hook);
	if (event->id == LKET_ID_PROCESS_SNAPSHOT)
		LKET_REFUSE("process.snapshot has no alias, so no body could print the fields");
	return lket_register(event->id, event->name, types, names, problem);
}

static struct lket_registration *lket_find_defined(const char *name)
{
	for (int i = 0; i < lket_registration_count; i++)
		if (LKET_ID_GROUP(lket_registrations[i].id) >= LKET_FIRST_USER_GROUP &&
		    !strcmp(lket_registrations[i].name, name))
			return &lket_registrations[i];
	return NULL;
}

static bool lket_define_event(const char *name, const char *types, const char *names, char *problem)
{
	struct lket_registration *earlier = lket_find_defined(name);
	int number = lket_registration_count;

	if (!lket_is_name(name))
		LKET_REFUSE("an event needs a name of 1 to %d printable bytes", LKET_MAX_NAME);
	if (str_has_prefix(name, "lket."))
		LKET_REFUSE("names that begin with \"lket.\" are reserved");
	for (size_t i = 0; i < ARRAY_SIZE(lket_built_in); i++)
		if (LKET_RESERVES_NAME(lket_built_in[i].id) && !strcmp(lket_built_in[i].name, name))
			LKET_REFUSE("that is a built-in event; register_user_event() adds fields");
	return lket_register(
		earlier ? earlier->id
			: LKET_ID(LKET_FIRST_USER_GROUP + number / 128, number % 128 + 1),
		name, types, names, problem);
}

#endif
