/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts blames, tasks and figures into words. It runs for every operation, so it avoids printf. */
#ifndef LKET_REPORT_WORDS_H
#define LKET_REPORT_WORDS_H

#include "explain/results.h"
#include "report/own_code.h"

#define WORDS_SIZE 768

/* Text that is being put together. What does not fit is left off. Begin with a `size` of 0. */
struct words {
	size_t size;
	char bytes[WORDS_SIZE + 1];
};

/* These append, and return all the words so far, which end in a NUL. */
struct value words_add(struct words *words, struct value text);
struct value words_add_string(struct words *words, const char *text);
struct value words_add_duration(struct words *words, uint64_t ns);
struct value words_add_time(struct words *words, uint64_t ns); /* with a space, for a sentence */
__attribute__((format(printf, 2, 3))) struct value words_add_format(struct words *words,
								    const char *format, ...);
struct value words_add_percent(struct words *words, uint64_t part, uint64_t whole);

/* Ends them with a full stop, and adds a copy to the list. */
#define say_words(sentences, words)                                                                \
	vector_push(sentences, xstrdup(words_add_string(words, ".").text))

struct value words_add_name(struct words *words, const struct identity *task);

/* name[pid]. The number is never a tid, unless the trace has not named the task. */
struct value words_add_task(struct words *words, const struct identity *task);

/* The same, and which thread of the process it is. */
struct value words_add_thread(struct words *words, const struct identity *task);

/* The function, and its file's own name and the line if those are known. */
struct value words_add_frame(struct words *words, const struct source_frame *frame);

/* Such as "sqlite3_step < save (db.c:12) < main". */
struct value words_add_own_code(struct words *words, const struct own_code *code);

struct wording {
	uint32_t requests;	/* 0 to leave the count out */
	bool several_processes; /* they share the name, so no pid is given */
	bool kernel_names;	/* dm-0, and not its alias */
	bool is_advice;	       /* so it names only a culprit, and only one that a user can act on */
	bool several_cgroups;  /* those processes are not all in one */
	const char *task_name; /* in place of the blame's own task, if it is not NULL */
};

/* What the thread itself waited for, such as "a lock on /log, held by backup[7]". */
struct value words_add_blame(struct words *words, const struct blame *blame,
			     struct wording wording);

/* Fills in a template, as a reason or a cause has them. */
struct value words_add_filled(struct words *words, const char *template, const struct blame *blame,
			      struct wording wording);

/* The end of its chain, such as "which waited for sda". Nothing without a chain. */
struct value words_add_root(struct words *words, const struct blame *blame, struct wording wording);

/* These start afresh, and return NULL if there is nothing to say. The sentence has both the above.
 */
struct value blame_sentence(struct words *words, const struct blame *blame, struct wording wording);
struct value blame_resource(struct words *words, const struct blame *blame);
struct value blame_advice(struct words *words, const struct blame *blame, struct wording wording);

/* Starts afresh with what the time went to, such as "waiting for a lock: " and the sentence. */
struct value blame_activity_words(struct words *words, const struct blame *blame);

/* Starts afresh with such as "fsync in save (db.c:12)". NULL if the operation has no stack. */
struct value operation_call_site(struct words *words, const struct operation *operation);

#endif
