/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events open and close spans: by their names, or by a rule. */
#ifndef LKET_SPAN_ROLES_H
#define LKET_SPAN_ROLES_H

#include "reader/trace.h"

/* --span: two events that pair up although their names do not say so. */
struct span_rule {
	char *name, *begin, *end;
	char *begin_key, *end_key; /* fields that are equal in a pair; NULL to pair by thread */
	bool was_used[2];	   /* to close, to open */
};

typedef VECTOR(struct span_rule) span_rule_list;

struct span_role {
	uint64_t pairing; /* equal for the types that pair up */
	struct text *name, *provider;
	uint8_t key, name_field, text, result; /* indexes of fields, or NO_FIELD */
	bool key_is_call;		       /* it means something only within a thread */
	bool by_rule;
};

/* NULL if the type has no such role. */
struct span_role *span_role_of(const struct event_type *type, span_rule_list *rules, bool opens);
void span_role_destroy(struct span_role *role);

/* Takes NAME=BEGIN,END, with a key as in BEGIN(FIELD),END(FIELD) or BEGIN,END,FIELD. */
bool span_rule_add(span_rule_list *rules, const char *text, struct error *error);
bool span_rules_check(const span_rule_list *rules, struct error *error);
void span_rules_free(span_rule_list *rules);

#endif
