/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/languages/frame_names.h"

#include <stdlib.h>
#include <string.h>

static struct source_place copy_of(struct source_place place)
{
	place.function = xstrndup(place.function, strnlen(place.function, LONGEST_FUNCTION_NAME));
	place.file =
		place.file ? xstrndup(place.file, strnlen(place.file, LONGEST_FILE_NAME)) : NULL;
	return place;
}

static bool are_equal(const struct source_place *kept, const struct source_place *place)
{
	return kept->line == place->line && kept->kind == place->kind &&
	       !strncmp(kept->function, place->function, LONGEST_FUNCTION_NAME) &&
	       !strncmp(kept->file ?: "", place->file ?: "", LONGEST_FILE_NAME);
}

uint64_t frame_reserve(struct frame_names *names)
{
	vector_push(&names->all, (struct source_place){ 0 });
	return LKET_FRAME(0, LKET_FIRST_NAMED_FRAME + names->forgotten + names->all.count - 1);
}

static struct source_place *place_of(const struct frame_names *names, uint64_t frame)
{
	uint64_t index = frame - LKET_FIRST_NAMED_FRAME - names->forgotten;

	return index < names->all.count ? &names->all.items[index] : NULL;
}

uint64_t frame_named(struct frame_names *names, struct source_place place)
{
	const char *file = place.file ?: "";
	uint64_t key = map_text_key(map_text_key(place.line, file, strlen(file)), place.function,
				    strlen(place.function));
	uint64_t frame;

	for (; (frame = (uintptr_t)map_get(&names->by_key, key)); key++)
		if (are_equal(place_of(names, frame), &place))
			return frame;
	frame = frame_reserve(names);
	names->all.items[names->all.count - 1] = copy_of(place);
	map_put(&names->by_key, key, (void *)(uintptr_t)frame);
	return frame;
}

void frame_complete(struct frame_names *names, uint64_t frame, struct source_place place)
{
	struct source_place *reserved = place_of(names, frame);

	if (!reserved || reserved->function)
		return;
	*reserved = copy_of(place);
	vector_push(&names->completed, frame);
}

const struct source_place *frame_name_of(const struct frame_names *names, uint64_t frame)
{
	const struct source_place *place = place_of(names, frame);

	return place && place->function ? place : NULL;
}

void frame_names_forget(struct frame_names *names)
{
	vector_for_each(place, &names->all) {
		free((char *)place->function);
		free((char *)place->file);
	}
	free(names->all.items);
	free(names->completed.items);
	map_free(&names->by_key, NULL);
	*names = (struct frame_names){ .forgotten = names->forgotten + (uint32_t)names->all.count };
}
