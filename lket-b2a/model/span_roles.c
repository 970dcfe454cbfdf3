/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/span_roles.h"

#include "common/parse.h"

/* The two ends of what the kernel does are seldom in one thread. */
static bool is_tracepoint(const char *name)
{
	return strchr(name, ':') && strchr(name, ':') == strrchr(name, ':');
}

static struct span_role *new_role(const struct event_type *type, uint64_t pairing)
{
	struct span_role *role = NEW(struct span_role);

	*role = (struct span_role){ .pairing = pairing,
				    .name_field = NO_FIELD,
				    .text = NO_FIELD,
				    .result = (uint8_t)event_type_field(type, "ret") };
	for (size_t i = type->fields.count; i--;)
		if (field_kind(&type->fields.items[i]) == VALUE_TEXT && !type->fields.items[i].hint)
			role->text = (uint8_t)i;
	return role;
}

static struct span_role *role_by_name(const struct event_type *type, bool opens)
{
	const char *name = type->name;
	size_t size = span_stem_size(name, opens);

	if (!size || LKET_ID_GROUP(type->id) < LKET_FIRST_USER_GROUP || is_tracepoint(name))
		return NULL;
	struct span_role *role = new_role(type, map_text_key(0, name, size));
	const char *dot = name[size] == '.' ? NULL : memchr(name, '.', size);
	const char *start = dot ? dot + 1 : name;

	role->name = text_create(text_value(start, size - (size_t)(start - name)));
	role->provider = dot ? text_create(text_value(name, (size_t)(dot - name))) : NULL;
	role->key_is_call = event_type_field(type, "call_id") != NO_FIELD;
	role->key = (uint8_t)event_type_field(type, role->key_is_call ? "call_id" : "id");
	if (!strncmp(name, "app.named__", strlen("app.named__"))) {
		role->name_field = role->text;
		role->text = NO_FIELD;
	}
	return role;
}

/* A marker may be given as for --usdt, with a colon or without its provider. */
static bool names_type(const char *typed, const struct event_type *type)
{
	const char *dot = strchr(type->name, '.');
	size_t size = dot ? (size_t)(dot - type->name) : 0;

	return !strcmp(typed, type->name) ||
	       (dot && (!strcmp(typed, dot + 1) ||
			(!strncmp(typed, type->name, size) && typed[size] == ':' &&
			 !strcmp(typed + size + 1, dot + 1))));
}

struct span_role *span_role_of(const struct event_type *type, span_rule_list *rules, bool opens)
{
	vector_for_each(rule, rules) {
		const char *key = opens ? rule->begin_key : rule->end_key;

		if (!names_type(opens ? rule->begin : rule->end, type) ||
		    (key && event_type_field(type, key) == NO_FIELD))
			continue;
		struct span_role *role =
			new_role(type, map_text_key(1, rule->name, strlen(rule->name)));

		role->name = text_create(string_value(rule->name));
		role->key = (uint8_t)(key ? event_type_field(type, key) : NO_FIELD);
		rule->was_used[opens] = role->by_rule = true;
		return role;
	}
	return role_by_name(type, opens);
}

void span_role_destroy(struct span_role *role)
{
	if (!role)
		return;
	text_release(role->name);
	text_release(role->provider);
	free(role);
}

static char *take_key(char *event, const char *otherwise)
{
	char *open = strrchr(event, '(');

	if (!open || event[strlen(event) - 1] != ')')
		return otherwise ? xstrdup(otherwise) : NULL;
	*open = '\0';
	return xstrndup(open + 1, strcspn(open + 1, ")"));
}

bool span_rule_add(span_rule_list *rules, const char *text, struct error *error)
{
	const char *equals = strchr(text, '=');
	string_list parts = { 0 };

	string_list_split(&parts, equals ? equals + 1 : text);
	bool valid = parts.count == 2 || parts.count == 3;

	if (valid) {
		const char *key = parts.count == 3 ? parts.items[2] : NULL;
		struct span_rule rule = { .begin_key = take_key(parts.items[0], key),
					  .end_key = take_key(parts.items[1], key) };

		rule.begin = xstrdup(parts.items[0]);
		rule.end = xstrdup(parts.items[1]);
		rule.name = equals ? xstrndup(text, strcspn(text, " =")) : xstrdup(rule.begin);
		valid = !rule.begin_key == !rule.end_key;
		vector_push(rules, rule);
	}
	string_list_free(&parts);
	return valid ||
	       fail(error, "--span: \"%s\" is not NAME=BEGIN,END or NAME=BEGIN,END,FIELD", text);
}

bool span_rules_check(const span_rule_list *rules, struct error *error)
{
	vector_for_each(rule, rules) {
		bool opens = !rule->was_used[true];
		const char *key = opens ? rule->begin_key : rule->end_key;

		if (!rule->was_used[opens])
			return fail_usage(error,
					  "--span: no event %s%s%s occurs; -F info lists them",
					  opens ? rule->begin : rule->end,
					  key ? " with a field " : "", key ? key : "");
	}
	return true;
}

void span_rules_free(span_rule_list *rules)
{
	vector_for_each(rule, rules) {
		free(rule->name);
		free(rule->begin);
		free(rule->end);
		free(rule->begin_key);
		free(rule->end_key);
	}
	free(rules->items);
}
