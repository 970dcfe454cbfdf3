/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/plan.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/buffer.h"
#include "common/map.h"
#include "common/parse.h"
#include "format/catalog.h"

#define HOOKS_IN_GROUP 128

struct planned_field *draft_add(struct draft *draft, const char *name, struct operand operand)
{
	if (draft->count == MAX_OPERANDS)
		return NULL;
	struct planned_field *field = &draft->fields[draft->count++];

	*field = (struct planned_field){ .hint = "",
					 .is_signed = operand.is_signed,
					 .operand = operand };
	field->operand.width = operand.width ? operand.width : 8;
	snprintf(field->name, sizeof(field->name), "%s", name);
	return field;
}

void field_apply(struct planned_field *field, const struct argument *argument)
{
	struct operand *operand = &field->operand;

	if (argument->name && *argument->name)
		snprintf(field->name, sizeof(field->name), "%s", argument->name);
	if (!argument->is_typed)
		return;
	field->hint = argument->is_hex ? "hex" : "";
	field->is_signed = argument->is_signed;
	operand->form = argument->is_string ? FORM_USER_STRING : FORM_INTEGER;
	operand->width = argument->size ? argument->size : 8;
	operand->is_signed &= !argument->is_hex;
}

struct lists {
	struct buffer types, names, hints;
};

static void describe_field(struct lists *lists, const char *type, const char *name,
			   const char *hint)
{
	const char *gap = lists->types.size ? ":" : "";

	buffer_printf(&lists->types, "%s%s", gap, type);
	buffer_printf(&lists->names, "%s%s", gap, name);
	buffer_printf(&lists->hints, "%s%s", gap, hint);
}

static struct planned_event describe(const struct draft *draft, const struct planned_site *site)
{
	struct lists lists = { 0 };

	for (size_t i = 0; i < draft->count; i++) {
		const struct planned_field *field = &draft->fields[i];
		char type[16];

		if (i % OPERANDS_PER_PRESENT == 0)
			describe_field(&lists, "PRESENT", "", "");
		snprintf(type, sizeof(type), "%sINT%d?", field->is_signed ? "" : "U",
			 8 * field->operand.width);
		describe_field(&lists,
			       field->operand.form == FORM_BYTES	 ? "BYTES?"
			       : field->operand.form >= FORM_USER_STRING ? "TEXT?"
									 : type,
			       field->name, field->hint);
	}
	if (site->site.weight != NO_OPERAND)
		describe_field(&lists, "UINT64", "weight", "weight");
	if (site->site.has_stacks && !site->path)
		describe_field(&lists, "UINT64", "kernel_stack", "stack");
	if (site->site.has_stacks)
		describe_field(&lists, "STACK", "user_stack", "code");
	if (!lists.types.size)
		describe_field(&lists, "", "", "");
	return (struct planned_event){ .types = lists.types.bytes,
				       .names = lists.names.bytes,
				       .hints = lists.hints.bytes };
}

static void event_free(struct planned_event *event)
{
	free(event->name);
	free(event->origin);
	free(event->types);
	free(event->names);
	free(event->hints);
}

/*
 * A number that makes the name unique goes before ".entry" or ".return", since events are paired by
 * that ending.
 */
static char *name_event(const char *wanted, int number)
{
	const char *prefix = strncmp(wanted, "lket.", 5) ? "" : "app.";
	const char *ending = strrchr(wanted, '.');
	char mark[16] = "";

	if (!ending || (strcmp(ending, ".entry") != 0 && strcmp(ending, ".return") != 0))
		ending = wanted + strlen(wanted);
	for (const struct catalog_event *event = catalog; event < catalog + CATALOG_SIZE; event++)
		prefix = LKET_RESERVES_NAME(event->id) && !strcmp(event->name, wanted) ? "app."
										       : prefix;
	if (number > 1)
		sprintf(mark, "#%d", number);
	int max_length = LKET_MAX_NAME -
			 (int)(strlen(prefix) + strlen(mark) + (*ending ? strlen(".return") : 0));

	return xasprintf("%s%.*s%s%s", prefix, MIN(max_length, (int)(ending - wanted)), wanted,
			 mark, ending);
}

static uint16_t event_for(struct plan *plan, const struct draft *draft,
			  const struct planned_site *site)
{
	struct planned_event event = describe(draft, site);

	for (int number = 1; !event.name; number++) {
		const struct planned_event *same = NULL;

		event.name = name_event(draft->name, number);
		vector_for_each(other, &plan->events)
			same = strcmp(other->name, event.name) ? same : other;
		if (same && !strcmp(same->types, event.types) &&
		    !strcmp(same->names, event.names) && !strcmp(same->origin, draft->origin)) {
			event_free(&event);
			return same->id;
		}
		if (same) {
			free(event.name);
			event.name = NULL;
		}
	}
	event.origin = xstrdup(draft->origin);
	event.id = LKET_ID(LKET_FIRST_USER_GROUP + plan->events.count / HOOKS_IN_GROUP,
			   plan->events.count % HOOKS_IN_GROUP + 1);
	vector_push(&plan->events, event);
	return event.id;
}

static bool find_weight(const struct draft *draft, const char *word, size_t size, __u8 *operand,
			struct error *error)
{
	for (size_t i = 0; i < draft->count; i++) {
		const struct planned_field *field = &draft->fields[i];
		AUTO_FREE char *by_place = xasprintf("arg%zu", i + 1);
		AUTO_FREE char *wanted = xstrndup(word, size);

		if (strcmp(wanted, field->name) != 0 && strcmp(wanted, by_place) != 0)
			continue;
		*operand = (__u8)i;
		return field->operand.form == FORM_INTEGER ||
		       fail(error, "--weight: %s of %s is not a number", wanted, draft->name);
	}
	return fail(error, "--weight: %s has no argument \"%.*s\"", draft->name, (int)size, word);
}

static bool set_weight(struct site *site, const struct draft *draft, struct error *error)
{
	const char *weight = draft->weight, *star = weight ? strchr(weight, '*') : NULL;

	site->weight = site->weight_factor = NO_OPERAND;
	return !weight || (find_weight(draft, weight, strcspn(weight, "*"), &site->weight, error) &&
			   (!star || find_weight(draft, star + 1, strlen(star + 1),
						 &site->weight_factor, error)));
}

bool plan_add(struct plan *plan, const struct probe_request *request, const struct draft *draft,
	      struct planned_site site, struct error *error)
{
	for (size_t i = 0; !site.is_return && i < plan->sites.count; i++) {
		const struct planned_site *other = &plan->sites.items[i];

		if (other->offset == site.offset && !other->is_return && other->file == site.file)
			return true;
	}
	if (!site.is_return && plan->sites.count - plan->returns == MAX_SITES)
		return fail(error, "%s: that makes more than %d probes", request->typed, MAX_SITES);
	if (request->options.sample_every && !draft->weight)
		return fail(error, "%s: --sample needs --weight", request->typed);
	site.site = (struct site){ .sample_every = request->options.sample_every,
				   .function = site.function,
				   .count = (__u8)draft->count,
				   .has_stacks = plan->with_stacks && !site.is_return,
				   .is_machine_wide = site.is_machine_wide };
	for (size_t i = 0; i < draft->count; i++)
		site.site.operands[i] = draft->fields[i].operand;
	if (!set_weight(&site.site, draft, error))
		return false;
	size_t stem = span_stem_size(draft->name, true);

	site.site.opens_span = stem > 0;
	stem += span_stem_size(draft->name, false);
	site.site.span = stem ? map_text_key(0, draft->name, stem) : 0;
	site.site.event = event_for(plan, draft, &site);
	site.typed = request->typed;
	site.path = site.path ? xstrdup(site.path) : NULL;
	plan->returns += site.is_return;
	vector_push(&plan->sites, site);
	return true;
}

void plan_free(struct plan *plan)
{
	vector_for_each(event, &plan->events)
		event_free(event);
	vector_for_each(site, &plan->sites)
		free(site->path);
	free(plan->events.items);
	free(plan->sites.items);
	free(plan->pids.items);
}
