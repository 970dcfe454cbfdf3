/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/parse.h"

static const struct {
	const char *name;
	struct argument is;
} types[] = {
	{ "string", { .is_string = true } },
	{ "str", { .is_string = true } },
	{ "hex", { .is_hex = true } },
	{ "int", { .is_signed = true, .size = 4 } },
	{ "uint", { .size = 4 } },
	{ "long", { .is_signed = true, .size = 8 } },
	{ "ulong", { .size = 8 } },
	{ "size_t", { .size = 8 } },
	{ "int8", { .is_signed = true, .size = 1 } },
	{ "uint8", { .size = 1 } },
	{ "int16", { .is_signed = true, .size = 2 } },
	{ "uint16", { .size = 2 } },
	{ "int32", { .is_signed = true, .size = 4 } },
	{ "uint32", { .size = 4 } },
	{ "int64", { .is_signed = true, .size = 8 } },
	{ "uint64", { .size = 8 } },
};

static char *trimmed(const char *text, size_t size)
{
	for (; size && isspace((unsigned char)*text); size--)
		text++;
	while (size && isspace((unsigned char)text[size - 1]))
		size--;
	return xstrndup(text, size);
}

static bool set_type(struct argument *argument, const char *text, struct error *error)
{
	AUTO_FREE char *word = trimmed(text, strlen(text));
	struct suggestion suggestion = { .typed = word };
	char *name = argument->name;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcasecmp(word, types[i].name)) {
			*argument = types[i].is;
			argument->name = name;
			return argument->is_typed = true;
		}
		suggestion_offer(&suggestion, types[i].name);
	}
	return fail(error, "there is no type \"%s\"%s", word,
		    *suggestion.text ? suggestion.text
				     : "; use string, hex, int, long, or int8 to uint64");
}

static bool add_argument(argument_list *arguments, const char *item, struct error *error)
{
	size_t size = strcspn(item, ":");
	struct argument argument = { .name = trimmed(item, size) };
	bool valid = !item[size] || set_type(&argument, item + size + 1, error);

	for (const char *at = argument.name; valid && *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '_')
			valid = fail(error, "\"%s\" is not NAME or NAME:TYPE", item);
	vector_push(arguments, argument);
	return valid;
}

bool arguments_add(argument_list *arguments, const char *list, struct error *error)
{
	string_list items = { 0 };
	bool valid = true;

	string_list_split(&items, list);
	vector_for_each(item, &items)
		valid = valid && add_argument(arguments, *item, error);
	string_list_free(&items);
	return valid;
}

void arguments_free(argument_list *arguments)
{
	vector_for_each(argument, arguments)
		free(argument->name);
	free(arguments->items);
	*arguments = (argument_list){ 0 };
}

/* Cuts "(...)" and "-> TYPE" off the end. Parentheses that hold C++ types are part of the name. */
static bool take_signature(struct probe_request *request, char *text, struct error *error)
{
	char *arrow = strstr(text, "->");

	if (arrow && !strstr(text, "operator->")) {
		*arrow = '\0';
		if (!set_type(&request->result, arrow + 2, error))
			return false;
	}
	char *open = strrchr(text, '('), *close = open ? strchr(open, ')') : NULL;

	if (open && !close)
		return fail(error, "a ( is not closed");
	if (!open || close[1 + strspn(close + 1, " \t\r")])
		return true;
	*close = '\0';
	if (!arguments_add(&request->arguments, open + 1, error)) {
		*close = ')';
		arguments_free(&request->arguments);
		return request->kind == PROBE_FUNCTION &&
		       (!strchr(open, ':') || strstr(open, "::"));
	}
	*open = '\0';
	return request->lists_arguments = true;
}

static char *take_part(const char **text)
{
	size_t size = strcspn(*text, ":");
	char *part = trimmed(*text, size);

	*text += size + ((*text)[size] == ':');
	return part;
}

static bool split(struct probe_request *request, const char *text, struct error *error)
{
	static const char *const forms[] = { "FILE:PROVIDER:NAME", "FILE:SYMBOL", "SYSTEM:NAME" };

	if (request->kind != PROBE_TRACEPOINT)
		request->file = take_part(&text);
	if (request->kind != PROBE_FUNCTION)
		request->provider = strchr(text, ':') ? take_part(&text) : xstrdup("*");
	request->name = !*text && request->kind == PROBE_MARKER ? xstrdup("*")
								: trimmed(text, strlen(text));
	if (!*request->name || (request->file && !*request->file))
		return fail(error, "the form is %s", forms[request->kind]);
	return request->kind != PROBE_TRACEPOINT || !request->lists_arguments ||
	       fail(error, "the kernel describes a tracepoint's fields itself");
}

bool probe_request_parse(struct probe_request *request, enum probe_kind kind, const char *typed,
			 struct error *error)
{
	AUTO_FREE char *text = xstrdup(typed);
	struct error cause = { 0 };

	*request = (struct probe_request){ .kind = kind, .typed = typed };
	return (take_signature(request, text, &cause) && split(request, text, &cause)) ||
	       fail(error, "%s: %s", typed, cause.text);
}

void probe_request_free(struct probe_request *request)
{
	free(request->file);
	free(request->provider);
	free(request->name);
	arguments_free(&request->arguments);
}
