/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/blame.h"

#include <inttypes.h>
#include <stdio.h>

#include "reader/present.h"

#define LONGEST_BLAME 400

void blames_free(struct blames *blames)
{
	for (size_t i = 0; i < BLAME_SLOTS; i++)
		text_release(blames->slots[i].text);
}

static struct text *recall(const struct blames *blames, uint64_t key)
{
	return blames->slots[key % BLAME_SLOTS].key == key
		       ? text_hold(blames->slots[key % BLAME_SLOTS].text)
		       : NULL;
}

static struct text *keep(struct blames *blames, uint64_t key, struct value words)
{
	struct text *text = text_create(words);

	blames->slots[key % BLAME_SLOTS].key = key;
	text_replace(&blames->slots[key % BLAME_SLOTS].text, text);
	return text_hold(text);
}

struct text *blame_join(struct blames *blames, const char *format, struct text *first,
			struct text *second, struct text *third)
{
	struct text *parts[] = { first, second, third };
	uint64_t key = (uintptr_t)format;
	char words[LONGEST_BLAME];
	size_t size = 0, used = 0;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		key = lket_mix(key, text_key(parts[i]));
	struct text *text = recall(blames, key);

	for (; !text && *format; format++) {
		struct value piece = *format != '%' || used == ARRAY_SIZE(parts)
					     ? text_value(format, 1)
					     : text_as_value(parts[used++]);

		if (!piece.kind)
			piece = string_value("?");
		piece.size = (uint32_t)MIN(piece.size, sizeof(words) - size);
		memcpy(words + size, piece.text, piece.size);
		size += piece.size;
	}
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		text_release(parts[i]);
	return text ? text : keep(blames, key, text_value(words, size));
}

struct text *blame_word(struct blames *blames, struct value word)
{
	if (word.kind != VALUE_TEXT)
		return NULL;
	uint64_t key = map_text_key(1, word.text, word.size);
	struct text *text = recall(blames, key);

	return text ? text : keep(blames, key, word);
}

struct text *blame_number(struct blames *blames, uint64_t number)
{
	uint64_t key = lket_mix(lket_mix(0, 2), number);
	struct text *text = recall(blames, key);
	char digits[24];

	return text ? text
		    : keep(blames, key,
			   text_value(digits, (size_t)sprintf(digits, "%" PRIu64, number)));
}

struct text *blame_task(struct blames *blames, const struct identity *task)
{
	uint32_t number = task->known ? task->pid : task->tid;
	uint64_t key = lket_mix_bytes(lket_mix(3, number), task->comm, COMM_SIZE);
	struct text *text = task->has_tid ? recall(blames, key) : NULL;
	char words[COMM_SIZE + 16];

	if (text || !task->has_tid)
		return text;
	snprintf(words, sizeof(words), "%s[%u]", task->known ? task->comm : "?", number);
	return keep(blames, key, string_value(words));
}

struct text *blame_device(struct blames *blames, const struct trace *trace, uint32_t device)
{
	const struct device *known = objects_device(&trace->objects, device);
	struct scratch scratch;

	return known && known->name ? text_hold(known->name)
				    : blame_word(blames, present_device(trace, device, &scratch));
}
