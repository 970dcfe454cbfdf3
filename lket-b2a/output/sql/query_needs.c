/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/query_needs.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "common/memory.h"
#include "output/sql/views.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define SPACES " \t\n\v\f\r"

/* These describe the tables and the indexes, and depend on no row. */
static const char *const schema_words[] = { "sqlite_master", "sqlite_schema", "pragma_table_*",
					    "pragma_index_*" };

/* Any other of these may depend on the rows of tables that the query does not name. */
static const char *const database_words[] = { "analyze",	   "changes",  "dbstat",
					      "explain",	   "pragma",   "pragma_*",
					      "last_insert_rowid", "rootpage", "sqlite_*",
					      "total_changes",	   "vacuum" };

/* Two words with one key would only load more than is needed. */
static bool has_word(const struct map *words, const char *word)
{
	return map_get(words, map_text_key(0, word, strlen(word)));
}

static bool matches_any(const char *word, const char *const patterns[], size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(patterns[i], word, 0))
			return true;
	return false;
}

static bool begins_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static char *in_lower_case(const char *text)
{
	char *copy = xstrdup(text);

	for (char *at = copy; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return copy;
}

/*
 * In a SELECT, only another column, FROM or a comment can follow the * that means all columns.
 * A byte above ASCII may begin a byte order mark, which SQLite takes for a space.
 */
static bool has_wildcard(const char *sql)
{
	for (const char *at = sql; (at = strchr(at, '*'));) {
		at += 1 + strspn(at + 1, SPACES);
		if (*at == ',' || begins_with(at, "from") || begins_with(at, "--") ||
		    begins_with(at, "/*") || (unsigned char)*at > SCHAR_MAX)
			return true;
	}
	return false;
}

/* `next` is what follows the word, after any spaces. */
static void judge_word(struct query_needs *needs, const char *word, const char *next)
{
	/* IN compares whole rows if a table's name follows it, and RETURNING may end in a *. */
	if (!strcmp(word, "natural") || !strcmp(word, "returning") ||
	    (!strcmp(word, "in") && *next != '('))
		needs->all_columns = true;
	else if (matches_any(word, schema_words, ARRAY_SIZE(schema_words)) ||
		 (!strcmp(word, "pragma") &&
		  (begins_with(next, "table_") || begins_with(next, "index_"))))
		needs->schema = true;
	else if (matches_any(word, database_words, ARRAY_SIZE(database_words)))
		needs->everything = true;
}

/* `needs` is NULL for the text of a view, which has none of the words that matter to it. */
static void add_words(struct map *words, const char *sql, struct query_needs *needs)
{
	for (size_t size; *(sql += strcspn(sql, LETTERS)); sql += size) {
		size = strspn(sql, LETTERS);
		AUTO_FREE char *word = xstrndup(sql, size);

		map_put(words, map_text_key(0, word, size), words);
		if (needs)
			judge_word(needs, word, sql + size + strspn(sql + size, SPACES));
	}
}

void query_needs_find(struct query_needs *needs, const char *sql)
{
	AUTO_FREE char *text = in_lower_case(sql);

	*needs = (struct query_needs){ .all_columns = has_wildcard(text) };
	add_words(&needs->words, text, needs);
	for (const struct view *view = views; view->name; view++) {
		AUTO_FREE char *definition = view_definition(view);

		if (has_word(&needs->words, view->name))
			add_words(&needs->words_in_views, definition, NULL);
	}
	/* One column of the schema is the page at which each table begins. */
	if (has_word(&needs->words, "sqlite_master") || has_word(&needs->words, "sqlite_schema"))
		needs->everything |= needs->all_columns;
}

void query_needs_free(struct query_needs *needs)
{
	map_free(&needs->words, NULL);
	map_free(&needs->words_in_views, NULL);
}

static bool may_name(const struct query_needs *needs, const char *name)
{
	return needs->everything || has_word(&needs->words, name) ||
	       has_word(&needs->words_in_views, name);
}

bool query_needs_table(const struct query_needs *needs, const char *table)
{
	return may_name(needs, table);
}

bool query_needs_column(const struct query_needs *needs, const char *table, const char *column)
{
	return may_name(needs, column) || (needs->all_columns && has_word(&needs->words, table));
}
