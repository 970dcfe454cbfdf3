/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocation that never returns NULL, and growable arrays. Out of memory, the program ends. */
#ifndef LKET_MEMORY_H
#define LKET_MEMORY_H

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *memory, size_t size) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

void free_indirect(void *pointer);

/* Frees the variable's memory when it goes out of scope. */
#define AUTO_FREE __attribute__((cleanup(free_indirect)))

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

void *vector_grow(void *items, size_t *capacity, size_t item_size) __attribute__((returns_nonnull));

#define vector_push(vector, ...)                                                                   \
	do {                                                                                       \
		if ((vector)->count == (vector)->capacity)                                         \
			(vector)->items = vector_grow((vector)->items, &(vector)->capacity,        \
						      sizeof(*(vector)->items));                   \
		(vector)->items[(vector)->count] = (__VA_ARGS__);                                  \
		(vector)->count++;                                                                 \
	} while (0)

#define vector_for_each(item, vector)                                                              \
	for (__typeof__((vector)->items + 0) item = (vector)->items;                               \
	     item && item < (vector)->items + (vector)->count; item++)

#define vector_sort(vector, compare)                                                               \
	((vector)->count                                                                           \
		 ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare)      \
		 : (void)0)

/* A list that owns its strings. */
typedef VECTOR(char *) string_list;

void string_list_free(string_list *list);

/* Adds the comma-separated items of `text`, without the spaces around them. */
void string_list_split(string_list *list, const char *text);

/* The same for numbers, which spaces and line ends separate too, as pidof and pgrep print them. */
void string_list_split_numbers(string_list *list, const char *text);

#endif
