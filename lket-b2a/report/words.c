/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/words.h"

#include <stdarg.h>
#include <stdio.h>

#include "format/digits.h"
#include "format/linux_names.h"
#include "model/threads.h"

struct value words_add(struct words *words, struct value text)
{
	size_t size = text.kind == VALUE_TEXT ? MIN(text.size, WORDS_SIZE - words->size) : 0;

	if (size)
		memcpy(words->bytes + words->size, text.text, size);
	words->size += size;
	words->bytes[words->size] = '\0';
	return text_value(words->bytes, words->size);
}

struct value words_add_string(struct words *words, const char *text)
{
	return words_add(words, string_value(text));
}

static struct value add_number(struct words *words, uint64_t number)
{
	char digits[48];

	return words_add(words,
			 text_value(digits, (size_t)(put_unsigned(digits, number) - digits)));
}

/* As it would be written to a cgroup's file. */
static void add_size(struct words *words, uint64_t kib)
{
	const char *unit = "KMG";

	for (; kib && kib % 1024 == 0 && unit[1]; unit++)
		kib /= 1024;
	add_number(words, kib);
	words_add(words, text_value(unit, 1));
}

struct value words_add_duration(struct words *words, uint64_t ns)
{
	char digits[64];

	return words_add(words, text_value(digits, (size_t)(put_duration(digits, ns) - digits)));
}

struct value words_add_time(struct words *words, uint64_t ns)
{
	struct words time = { 0 };
	size_t digits = strspn(words_add_duration(&time, ns).text, "0123456789.");

	words_add(words, text_value(time.bytes, digits));
	words_add_string(words, " ");
	return words_add_string(words, time.bytes + digits);
}

struct value words_add_format(struct words *words, const char *format, ...)
{
	char text[WORDS_SIZE + 1];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return words_add_string(words, text);
}

struct value words_add_percent(struct words *words, uint64_t part, uint64_t whole)
{
	uint64_t percent = (uint64_t)(100.0 * (double)part / (double)MAX(whole, 1) + 0.5);

	if (part && !percent)
		return words_add_string(words, "<1%");
	add_number(words, percent);
	return words_add_string(words, "%");
}

struct value words_add_name(struct words *words, const struct identity *task)
{
	words_add_string(words, task->by_worker ? "a kernel worker for " : "");
	return words_add_string(words, task->known ? task->comm : "?");
}

struct value words_add_task(struct words *words, const struct identity *task)
{
	struct value name = words_add_name(words, task);

	if (task->is_several)
		return name;
	words_add_string(words, "[");
	add_number(words, task->known ? task->pid : task->tid);
	return words_add_string(words, "]");
}

struct value words_add_thread(struct words *words, const struct identity *task)
{
	struct value all = words_add_task(words, task);

	if (!task->known || task->tid == task->pid || task->by_worker)
		return all;
	words_add_string(words, " thread ");
	return add_number(words, task->tid);
}

struct value words_add_frame(struct words *words, const struct source_frame *frame)
{
	struct value all = words_add_string(words, frame->function);

	if (!frame->line)
		return all;
	words_add_string(words, " (");
	words_add_string(words, basename(frame->line));
	return words_add_string(words, ")");
}

struct value words_add_own_code(struct words *words, const struct own_code *code)
{
	if (code->innermost &&
	    (!code->entry || strcmp(code->innermost->function, code->entry->function) != 0)) {
		words_add_string(words, code->innermost->function);
		words_add_string(words, " < ... < ");
	}
	if (code->entry) {
		words_add_string(words, code->entry->function);
		words_add_string(words, " < ");
	}
	words_add_frame(words, code->site);
	for (size_t i = 0; i < MOST_CALLERS && code->callers[i]; i++) {
		words_add_string(words, i == code->certain_callers ? " < mostly " : " < ");
		/* Such as <module>, which says nothing without its file. */
		if (strchr("<(", *code->callers[i]->function) &&
		    !strstr(code->callers[i]->function, "::"))
			words_add_frame(words, code->callers[i]);
		else
			words_add_string(words, code->callers[i]->function);
	}
	return words_add_string(words, code->has_more_callers ? " < ..." : "");
}

struct value operation_call_site(struct words *words, const struct operation *operation)
{
	struct own_code code = own_code_of(operation->user_stack, operation->name);
	const struct source_frame *site = code.site;

	words->size = 0;
	if (!site)
		return NULL_VALUE;
	words_add_string(words, operation->kind == OPERATION_STALL ? "stall" : operation->name);
	words_add_string(words, " in ");
	const struct source_frame *landmark = NULL;

	for (size_t i = MOST_CALLERS; !frame_has_name(site) && i--;)
		if (code.callers[i] && frame_has_name(code.callers[i]))
			landmark = code.callers[i];

	if (landmark) {
		words_add_frame(words, site);
		words_add_string(words, ", under ");
	}
	return words_add_frame(words, landmark ? landmark : site);
}

struct filling {
	struct words *words;
	const struct blame *blame;
	struct wording wording;
};

static void add_process(const struct filling *filling, struct identity task)
{
	task.by_worker &= !filling->wording.is_advice;
	if (!task.has_tid)
		words_add_string(filling->words, "an unseen submitter");
	else if (filling->wording.several_processes && task.known)
		words_add_name(filling->words, &task);
	else
		words_add_task(filling->words, &task);
}

static bool add_text(const struct filling *filling, const struct text *text)
{
	words_add(filling->words, text_as_value(text));
	return text;
}

static bool fill(const struct filling *filling, const char *template, const char *end);

/* Returns whether the blame has that part. */
static bool add_part(const struct filling *filling, char letter)
{
	const struct blame *blame = filling->blame;
	uint32_t requests = filling->wording.requests;
	size_t size = filling->words->size;

	switch (letter) {
	case 'd':
		return add_text(filling, filling->wording.kernel_names ? blame->kernel_device
								       : blame->device);
	case 'v':
		return add_text(filling, blame->kernel_device);
	case 's':
		return add_text(filling, blame->scheduler);
	case 'o':
		return add_text(filling, blame->object);
	case 'w':
		return add_text(filling, blame->detail);
	case 'u':
		add_number(filling->words, blame->number);
		return true;
	case 'e':
		words_add_string(filling->words, errno_name(-(int64_t)blame->number));
		return filling->words->size > size;
	case 'k':
		add_size(filling->words, blame->number);
		return blame->number;
	case 'c':
		add_number(filling->words, requests);
		return requests;
	case 't':
		if (filling->wording.task_name)
			return words_add_string(filling->words, filling->wording.task_name).size;
		if (!(filling->wording.is_advice
			      ? blame->is_culprit && !is_kernel_thread(&blame->task)
			      : blame->has_task))
			return false;
		add_process(filling, blame->task);
		return true;
	case 'n':
		if (requests)
			add_number(filling->words, requests);
		words_add_string(filling->words, !requests	 ? "requests"
						 : requests == 1 ? " request"
								 : " requests");
		return true;
	default: /* r */
		words_add_blame(filling->words, blame, filling->wording);
		return filling->words->size > size;
	}
}

static void fill_first_known(const struct filling *filling, const char *choices)
{
	size_t size = filling->words->size;

	for (const char *end;; choices = end + 1) {
		end = choices + strcspn(choices, "|]");
		if (fill(filling, choices, end))
			return;
		filling->words->size = size;
		if (*end == ']')
			return;
	}
}

/* Returns whether all parts outside brackets were known. Those that are not show as "?". */
static bool fill(const struct filling *filling, const char *template, const char *end)
{
	bool is_whole = true;

	for (const char *at = template; at < end;) {
		if (*at == '[') {
			fill_first_known(filling, at + 1);
			at = strchr(at, ']') + 1;
		} else if (*at == '%') {
			if (!add_part(filling, at[1])) {
				words_add_string(filling->words, "?");
				is_whole = false;
			}
			at += 2;
		} else {
			size_t size = MIN(strcspn(at, "[%"), (size_t)(end - at));

			words_add(filling->words, text_value(at, size));
			at += size;
		}
	}
	return is_whole;
}

static bool fill_all(struct filling filling, const char *template)
{
	return template && fill(&filling, template, template + strlen(template));
}

struct value words_add_filled(struct words *words, const char *template, const struct blame *blame,
			      struct wording wording)
{
	fill_all((struct filling){ words, blame, wording }, template);
	return words_add_string(words, "");
}

struct value words_add_blame(struct words *words, const struct blame *blame, struct wording wording)
{
	return words_add_filled(words, blame->reason->sentence, blame, wording);
}

struct value words_add_root(struct words *words, const struct blame *blame, struct wording wording)
{
	wording.requests = 0;
	if (blame->last_hop && blame->last_hop->reason->as_hop) {
		words_add_string(words, "which in the end ");
		words_add_filled(words, blame->last_hop->reason->as_hop, blame->last_hop, wording);
		words_add_string(words, ", ");
	} else if (blame->last_hop && blame->last_hop->has_task) {
		words_add_string(words, "which in the end waited for ");
		add_process(&(struct filling){ words, blame, wording }, blame->last_hop->task);
		words_add_string(words, ", ");
	}
	if (blame->root) {
		words_add_string(words, "which ");
		fill_all((struct filling){ words, blame->root, wording },
			 causes[blame_cause(blame->root)].as_root);
	}
	return words_add_string(words, "");
}

static struct value add_sentence(struct words *words, const struct blame *blame,
				 struct wording wording)
{
	words_add_blame(words, blame, wording);
	if (blame->root)
		words_add_string(words, ", ");
	return words_add_root(words, blame, wording);
}

struct value blame_sentence(struct words *words, const struct blame *blame, struct wording wording)
{
	words->size = 0;
	struct value sentence = add_sentence(words, blame, wording);

	return sentence.size ? sentence : NULL_VALUE;
}

struct value blame_resource(struct words *words, const struct blame *blame)
{
	words->size = 0;
	bool is_known = fill_all((struct filling){ words, blame }, blame->reason->resource);

	return is_known && words->size ? words_add_string(words, "") : NULL_VALUE;
}

struct value blame_advice(struct words *words, const struct blame *blame, struct wording wording)
{
	words->size = 0;
	wording.is_advice = true;
	return fill_all((struct filling){ words, blame, wording }, blame->reason->advice)
		       ? words_add_string(words, "")
		       : NULL_VALUE;
}

struct value blame_activity_words(struct words *words, const struct blame *blame)
{
	const struct cause_row *cause = &causes[blame_cause(blame)];
	bool says_more = blame_sentence(words, blame, (struct wording){ 0 }).kind;

	words->size = 0;
	words_add_string(words, cause->activity);
	words_add_string(words, says_more ? cause->link : "");
	return add_sentence(words, blame, (struct wording){ 0 });
}
