/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/change_words.h"

#include <inttypes.h>

#include "report/headline.h"

#define NAMES_SHOWN 5

struct value difference_name(struct words *words, const struct difference *difference)
{
	const struct class *class = difference->now;

	words->size = 0;
	if (class->kind == OPERATION_COMMAND) {
		words_add_string(words, "the command ");
		return words_add_string(words, class->name);
	}
	if (class->kind == OPERATION_REQUEST) {
		words_add_string(words, "requests to ");
		return words_add_string(words, *class->comm ? class->comm : "?");
	}
	words_add_string(words, class->kind == OPERATION_SPAN ? "the span " : "");
	words_add_string(words, class->kind == OPERATION_STALL ? "stalls" : class->name);
	words_add_string(words, class->kind == OPERATION_STALL ? " of " : " by ");
	return words_add_string(words, *class->comm ? class->comm : "?");
}

struct value difference_figures(struct words *words, const struct difference *difference)
{
	words->size = 0;
	words_add_duration(words, (uint64_t)MIN(difference->now_ns, 1e19));
	words_add_string(words, difference->now->kind == OPERATION_COMMAND ? ", from "
				: difference->is_per_second ? " in each second, from "
							    : " each, from ");
	return difference->before->times.count
		       ? words_add_duration(words, (uint64_t)MIN(difference->before_ns, 1e19))
		       : words_add_string(words, "none");
}

static void say_first(const difference_list *list, const char *lead, string_list *sentences)
{
	AUTO_FREE char *others =
		xasprintf(" So %s %zu more kind%s of operation.", list->count == 2 ? "is" : "are",
			  list->count - 1, list->count == 2 ? "" : "s");
	struct words name, figures;

	if (list->count)
		vector_push(sentences, xasprintf("%s than the baseline: %s, at %s.%s", lead,
						 difference_name(&name, list->items).text,
						 difference_figures(&figures, list->items).text,
						 list->count > 1 ? others : ""));
}

/* A neighbour slows things in several ways at once, and through those who wait for each other. */
static const char *say_culprit(const struct change *change, string_list *sentences)
{
	group_list culprits = groups_sorted(&change->culprits);
	bool matters = culprits.count && (*culprits.items)->weight >= change->grown.total / 10;
	const char *name = matters ? (*culprits.items)->name->bytes : "";
	struct words percent = { 0 };

	if (matters)
		vector_push(sentences,
			    xasprintf("Over all causes, %s of the growth leads back to %s.",
				      words_add_percent(&percent, (*culprits.items)->weight,
							change->grown.total)
					      .text,
				      name));
	free(culprits.items);
	return name;
}

static char *spell_load(const struct load *load, const struct classes *run)
{
	double seconds = (double)MAX(run->ns, 1) / 1e9;

	return load->requests ? xasprintf("%.0f requests and %.1f MiB a second",
					  (double)load->requests / seconds,
					  (double)load->bytes / (1 << 20) / seconds)
			      : xstrdup("none");
}

static void say_new_load(const struct change *change, const char *culprit, string_list *sentences)
{
	const struct load *load = change->new_load.now;

	if (!load || !strcmp(load->comm, culprit))
		return;
	AUTO_FREE char *now = spell_load(load, change->classes);
	AUTO_FREE char *before = spell_load(change->new_load.before, change->baseline);

	vector_push(sentences, xasprintf("The reason may be %s, which now asks %s of %s, from %s.",
					 load->comm, now, load->device->bytes, before));
}

static void add_times(struct words *words, const char *lead, uint64_t now, uint64_t before)
{
	words_add_string(words, lead);
	words_add_duration(words, now);
	words_add_string(words, " against ");
	words_add_duration(words, before);
}

/* A job also gets slow by doing or sleeping more, though each of its operations is as quick. */
static void say_if_longer(const struct change *change, string_list *sentences)
{
	const struct classes *now = change->classes, *before = change->baseline;
	struct words words = { 0 };

	if (change->slower.count || !change->compared || now->ns / 2 < before->ns)
		return;
	add_times(&words, "This trace is longer, though: ", now->ns, before->ns);
	add_times(&words, ". Its threads ran for ", now->thread_time[ACTIVITY_RUNNING],
		  before->thread_time[ACTIVITY_RUNNING]);
	add_times(&words, ", were idle for ", now->thread_time[ACTIVITY_IDLE],
		  before->thread_time[ACTIVITY_IDLE]);
	vector_push(sentences, xasprintf("%s, and had %" PRIu64 " operations against %" PRIu64 ".",
					 words.bytes, now->operations, before->operations));
}

static void say_new_threads(const struct change *change, string_list *sentences)
{
	group_list names = groups_sorted(&change->new_threads);
	struct words words = { 0 };

	for (size_t i = 0; i < MIN(names.count, NAMES_SHOWN); i++) {
		words_add_string(&words, i ? ", " : "");
		words_add(&words, text_as_value(names.items[i]->name));
	}
	if (names.count)
		vector_push(sentences,
			    xasprintf("Not in the baseline, and so not compared: %s%s.",
				      words.bytes, names.count > NAMES_SHOWN ? " and others" : ""));
	free(names.items);
}

void change_findings(const struct change *change, string_list *sentences)
{
	struct verdict verdict = verdict_of(&change->parts);

	if (change_mixes_modes(change))
		vector_push(sentences, xstrdup("Cannot tell what changed: only one of the traces "
					       "was recorded with --light."));
	else if (!change->compared)
		vector_push(sentences, xstrdup("Cannot tell what changed: no thread with an "
					       "operation has the same name in the baseline."));
	else if (!change->slower.count && !change->faster.count)
		vector_push(sentences,
			    xasprintf("No change from the baseline in how long an operation takes: "
				      "any difference in "
				      "%zu kind%s is within the noise, or too small to matter.",
				      change->compared, PLURAL(change->compared)));
	say_first(&change->slower, "Slower", sentences);
	if (verdict.cause)
		verdict_say(verdict, "the growth", change->grown.total, sentences);
	say_new_load(change, say_culprit(change, sentences), sentences);
	say_if_longer(change, sentences);
	say_first(&change->faster, "Faster", sentences);
	say_new_threads(change, sentences);
}

void change_caveats(const struct change *change, string_list *sentences)
{
	uint64_t left_out = change->baseline->left_out + change->classes->left_out;

	if (change->baseline->lost)
		vector_push(sentences,
			    xasprintf("The baseline has lost %" PRIu64 " event%s.",
				      change->baseline->lost, PLURAL(change->baseline->lost)));
	if (left_out)
		vector_push(
			sentences,
			xasprintf("%" PRIu64
				  " operation%s not compared, as there were more than %d kinds.",
				  left_out, left_out == 1 ? " was" : "s were", MOST_CLASSES));
}
