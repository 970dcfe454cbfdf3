/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/call_stacks.h"

#include <stdlib.h>

#include "symbols/unwind.h"

/* The programs move on to a new layout every second. */
#define LAYOUT_LIFE_NS 4000000000

/* The code mappings of one process, collected from its samples; see bpf/samples.h. */
struct layout {
	struct call_stacks *stacks;
	bool is_recent;
	bool lacked_area;
	VECTOR(struct code_area) areas;
};

static const struct code_area *area_at(const struct layout *layout, uint64_t address)
{
	vector_for_each(area, &layout->areas)
		if (address >= area->start && address < area->end)
			return area;
	return NULL;
}

static struct binary *file_of(struct call_stacks *stacks, uint32_t number)
{
	/* The record that names it may still be in another CPU's ring. */
	if (!traced_files_contain(&stacks->files, number))
		stacks->look_ahead(stacks->context);
	return traced_files_use(&stacks->files, number);
}

static struct code_place find_place(void *context, uint64_t address)
{
	struct layout *layout = context;
	const struct code_area *area = area_at(layout, address);

	layout->lacked_area |= !area;
	if (!area || !area->binary)
		return (struct code_place){ area ? LKET_FRAME_ANONYMOUS : 0 };
	return (struct code_place){ LKET_FRAME(area->binary, address + area->bias),
				    file_of(layout->stacks, area->binary) };
}

static struct layout *learn_layout(struct call_stacks *stacks, const struct stack_sample *sample)
{
	struct layout *layout = map_get(&stacks->layouts, sample->layout);

	if (!layout)
		map_put(&stacks->layouts, sample->layout, layout = NEW(struct layout));
	*layout = (struct layout){ stacks, true, .areas = layout->areas };
	for (size_t i = 0; i < MIN(sample->area_count, SAMPLE_AREAS); i++) {
		struct code_area *known =
			(struct code_area *)area_at(layout, sample->areas[i].start);

		if (known)
			*known = sample->areas[i];
		else
			vector_push(&layout->areas, sample->areas[i]);
	}
	return layout;
}

void call_stacks_resolve(struct call_stacks *stacks, struct lket_thread_stack *note)
{
	if (note->stack >= SAMPLES) {
		note->stack = 0;
		stacks->missed++;
		return;
	}
	struct stack_sample *sample = &stacks->programs->samples[note->stack];
	struct layout *layout = learn_layout(stacks, sample);
	uint64_t frames[DEEPEST_STACK];
	uint16_t size = (uint16_t)(sizeof(*frames) * unwind(sample, find_place, layout, frames));
	uint64_t id = note->stack = lket_mix_bytes(size, frames, size) | 1ull << 63;

	stacks->programs->tables->learnt_sites[sample->site % SMALL_SLOTS] =
		layout->lacked_area && !sample->area_count ? 0 : sample->site;
	__atomic_store_n(&sample->is_taken, 0, __ATOMIC_RELEASE);
	if (stacks->named[id % SMALL_SLOTS] == id)
		return;
	stacks->named[id % SMALL_SLOTS] = id;
	buffer_add(&stacks->new_names, &id, sizeof(id));
	buffer_add(&stacks->new_names, &size, sizeof(size));
	buffer_add(&stacks->new_names, frames, size);
}

void call_stacks_write(struct call_stacks *stacks, struct sink *sink)
{
	for (size_t at = 0; at < stacks->new_names.size;) {
		const char *fields = stacks->new_names.bytes + at;
		uint16_t frames_size;

		memcpy(&frames_size, fields + sizeof(uint64_t), sizeof(frames_size));
		size_t size = sizeof(uint64_t) + sizeof(frames_size) + frames_size;
		struct lket_record *record =
			sink_record(sink, LKET_ID_CALL_STACK, sizeof(*record) + size, 0);

		memcpy(record + 1, fields, size);
		at += size;
	}
	stacks->new_names.size = 0;
}

static void layout_destroy(void *layout)
{
	free(((struct layout *)layout)->areas.items);
	free(layout);
}

static void forget_old_layouts(struct call_stacks *stacks)
{
	struct map kept = { 0 };

	map_for_each(slot, &stacks->layouts) {
		struct layout *layout = slot->value;

		if (!layout->is_recent) {
			layout_destroy(layout);
			continue;
		}
		layout->is_recent = false;
		map_put(&kept, slot->key, layout);
	}
	map_free(&stacks->layouts, NULL);
	stacks->layouts = kept;
}

void call_stacks_tidy(struct call_stacks *stacks, uint64_t now)
{
	if (now - stacks->tidied_at >= LAYOUT_LIFE_NS) {
		stacks->tidied_at = now;
		forget_old_layouts(stacks);
	}
	traced_files_tidy(&stacks->files, now);
}

void call_stacks_free(struct call_stacks *stacks)
{
	traced_files_free(&stacks->files);
	map_free(&stacks->layouts, layout_destroy);
	buffer_free(&stacks->new_names);
}
