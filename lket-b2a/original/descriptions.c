/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "original/descriptions.h"

#include <stdlib.h>
#include <strings.h>

#include "format/framing.h"

#define DESCRIBING_GROUP 1

/* Traces of 2006 do not name their events. */
static const char *const names_of_2006[][4] = {
	[2] = { "syscall.entry", "syscall.return" },
	[3] = { "process.snapshot", "process.execve", "process.fork" },
	[4] = { "ioscheduler.elv_next_request", "ioscheduler.elv_add_request",
		"ioscheduler.elv_completed_request" },
	[5] = { "tskdispatch.ctxswitch", "tskdispatch.cpuidle" },
	[6] = { "scsi.ioentry", "scsi.iodispatching", "scsi.iodone", "scsi.iocompleted" },
	[7] = { "pagefault" },
	[8] = { "netdev.receive", "netdev.transmit" },
};

static struct old_type *type_of(struct map *types, const struct old_layout *layout, uint8_t group,
				uint8_t hook)
{
	struct old_type *type = map_get(types, LKET_ID(group, hook));

	if (type)
		return type;
	bool is_known = layout->year == 2006 && group < ARRAY_SIZE(names_of_2006) && hook >= 1 &&
			hook <= 4 && names_of_2006[group][hook - 1];

	type = NEW(struct old_type);
	type->name = is_known ? xstrdup(names_of_2006[group][hook - 1])
			      : xasprintf("group%d.hook%d", group, hook);
	map_put(types, LKET_ID(group, hook), type);
	return type;
}

static char *take_string(const char **at, const char *end)
{
	size_t size = strnlen(*at, (size_t)(end - *at));
	char *string = xstrndup(*at, MIN(size, 8192));

	*at += size + (*at + size < end);
	return string;
}

void old_types_learn(struct map *types, const struct old_layout *layout,
		     const struct old_record *record)
{
	const char *at = record->system + 2;

	if (record->group != DESCRIBING_GROUP) {
		type_of(types, layout, record->group, record->hook);
		return;
	}
	if (record->end - record->system < 2 || (uint8_t)*record->system <= DESCRIBING_GROUP)
		return;
	struct old_type *type =
		type_of(types, layout, (uint8_t)record->system[0], (uint8_t)record->system[1]);
	struct old_fields *fields = record->hook == 1 ? &type->system : &type->user;

	if (layout->year == 2007 && record->hook == 5) {
		free(type->name);
		type->name = take_string(&at, record->end);
	} else if (!fields->types &&
		   (record->hook == 1 || record->hook == (layout->year == 2006 ? 2 : 3))) {
		fields->types = take_string(&at, record->end);
		fields->names = take_string(&at, record->end);
	}
}

void old_type_destroy(void *pointer)
{
	struct old_type *type = pointer;

	free(type->name);
	free(type->system.types);
	free(type->system.names);
	free(type->user.types);
	free(type->user.names);
	free(type);
}

static bool take_item(const char **list, const char *item)
{
	size_t size = strcspn(*list, ":");

	if (item && (size != strlen(item) || strncasecmp(*list, item, size) != 0))
		return false;
	*list += size + ((*list)[size] == ':');
	return true;
}

/* Returns 0 for a string, and -1 for a type that the original did not have. */
static int take_width(const char **types)
{
	static const char *const names[] = { "STRING", "INT8", "INT16", "INT32", "INT64" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (take_item(types, names[i]))
			return (1 << i) / 2;
	return -1;
}

static bool convert(const struct old_fields *fields, const struct old_layout *layout,
		    const char *at, const char *end, struct buffer *out,
		    struct old_subject *subject)
{
	for (const char *types = fields->types, *names = fields->names; types && *types;) {
		int width = take_width(&types);
		size_t size = width ? (size_t)width : strnlen(at, (size_t)(end - at)) + 1;
		bool is_pid = take_item(&names, "pid") || !take_item(&names, NULL);

		if (width < 0 || size > (size_t)(end - at))
			return false;
		uint64_t number = old_integer(layout, at, (size_t)width);

		buffer_add(out, width ? (const char *)&number : at, size);
		if (width && (is_pid || !subject->pid.kind))
			subject->pid = unsigned_value(number);
		if (!width && !subject->name.kind)
			subject->name = string_value(at);
		at += size;
	}
	return at == end;
}

bool old_fields_convert(const struct old_fields *fields, const struct old_layout *layout,
			const char *at, const char *end, struct buffer *out,
			struct old_subject *subject)
{
	size_t start = out->size;

	if (convert(fields, layout, at, end, out, subject))
		return true;
	out->size = start;
	buffer_add(out, at, (size_t)(end - at));
	return false;
}
