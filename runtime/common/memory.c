/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
	if (!memory) {
		fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
		exit(1);
	}
	return memory;
}

/* glibc's per-thread cache of small blocks serves malloc() but not calloc(). */
#define SMALL_BLOCK 1024

void *xcalloc(size_t count, size_t size)
{
	if (count != 1 || size > SMALL_BLOCK)
		return checked(calloc(MAX(count, 1), MAX(size, 1)));
	/* Volatile, or the compiler turns malloc() and memset() back into calloc(). */
	void *volatile block = checked(malloc(MAX(size, 1)));

	return memset(block, 0, size);
}

void *xrealloc(void *memory, size_t size)
{
	return checked(realloc(memory, MAX(size, 1)));
}

char *xstrndup(const char *text, size_t size)
{
	return checked(strndup(text, size));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int size = vasprintf(&text, format, arguments);
	va_end(arguments);
	return checked(size < 0 ? NULL : text);
}

void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

void *vector_grow(void *items, size_t *capacity, size_t item_size)
{
	*capacity = MAX(4, 2 * *capacity);
	return checked(reallocarray(items, *capacity, item_size));
}

void string_list_free(string_list *list)
{
	vector_for_each(item, list)
		free(*item);
	free(list->items);
	*list = (string_list){ 0 };
}

void string_list_split(string_list *list, const char *text)
{
	while (*(text += strspn(text, ", \t\r\n"))) {
		size_t whole = strcspn(text, ","), size = whole;

		while (isspace((unsigned char)text[size - 1]))
			size--;
		vector_push(list, xstrndup(text, size));
		text += whole;
	}
}

void string_list_split_numbers(string_list *list, const char *text)
{
	static const char gaps[] = ", \t\r\n";

	while (*(text += strspn(text, gaps))) {
		size_t size = strcspn(text, gaps);

		/* A range may have spaces around its dash. */
		while (text[size + strspn(text + size, " ")] == '-' ||
		       (text[size - 1] == '-' && text[size] == ' ')) {
			size += strspn(text + size, " ");
			size += strcspn(text + size, gaps);
		}
		vector_push(list, xstrndup(text, size));
		text += size;
	}
}
