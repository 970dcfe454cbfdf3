/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/call_stacks.h"

#include <stdlib.h>

#include "symbols/languages/jit_map.h"

/* The programs move on to a new layout every second. */
#define LAYOUT_LIFE_NS 4000000000

/* A target holds descriptors, so it goes after this many such times with no sample. */
#define TARGET_LIFE 15
#define MANY_TARGETS 256
#define MOST_FRAME_NAMES 200000

/* The code mappings of one process, collected from its samples; see bpf/samples.h. */
struct layout {
	struct call_stacks *stacks;
	bool is_recent;
	const struct stack_sample *sample; /* the one that is being unwound */
	struct learnt_site needed;	   /* by that one; its site is 0 if it cannot be learnt */
	VECTOR(struct code_area) areas;
};

static const struct code_area *area_at(const struct layout *layout, uint64_t address)
{
	const struct stack_sample *sample = layout->sample;

	/* A sample's own come first, because a library may have taken the place of another. */
	for (size_t i = 0; sample && i < MIN(sample->area_count, SAMPLE_AREAS); i++)
		if (address >= sample->areas[i].start && address < sample->areas[i].end)
			return &sample->areas[i];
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

/* An address with no area may be no code at all, but only a scan can show that. */
static void note_need(struct layout *layout, const struct code_area *area)
{
	__u64 *addresses = layout->needed.addresses;
	size_t i = 0;

	while (area && i < LEARNT_AREAS && addresses[i] && addresses[i] != area->start)
		i++;
	if (area && i < LEARNT_AREAS)
		addresses[i] = area->start;
	else if (area || !layout->sample->is_scanned)
		layout->needed.site = 0;
}

static struct code_place find_place(void *context, uint64_t address, bool needs_all)
{
	struct layout *layout = context;
	struct call_stacks *stacks = layout->stacks;
	const struct code_area *area = area_at(layout, address);

	note_need(layout, area);
	if (area && area->kind == AREA_VDSO) {
		stacks->vdso = stacks->vdso ?: binary_of_vdso();
		return (struct code_place){ LKET_FRAME_VDSO, stacks->vdso, address - area->start };
	}
	if (!area || !area->binary)
		return (struct code_place){ area ? LKET_FRAME_ANONYMOUS : 0 };
	if (needs_all)
		traced_files_read_all(&stacks->files, area->binary);
	struct binary *file = file_of(stacks, area->binary);
	uint64_t offset = address + area->bias;

	if (area->kind == AREA_MOVED && !file)
		return (struct code_place){ LKET_FRAME_UNKNOWN };
	offset += area->kind == AREA_MOVED ? binary_code_offset(file) : 0;
	return (struct code_place){ LKET_FRAME(area->binary, offset), file,
				    file ? binary_address_of(file, offset) : 0 };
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
	layout->sample = sample;
	return layout;
}

/* A runtime that keeps state stays. Otherwise the latest counts, as it does for the programs. */
static void adopt_runtime(struct target *target, const struct binary *file, uint64_t load_bias)
{
	if (!file || !file->runtime || target->state)
		return;
	target->runtime = *file->runtime;
	target->load_bias = load_bias;
}

static struct target *target_of(struct call_stacks *stacks, struct layout *layout,
				const struct stack_sample *sample)
{
	struct target *target = map_get(&stacks->targets, sample->process.key);

	if (!target)
		map_put(&stacks->targets, sample->process.key,
			target = target_create(&stacks->frame_names));
	if (sample->runtime)
		adopt_runtime(target, file_of(stacks, (uint32_t)sample->runtime),
			      sample->load_bias);
	/* The programs know a binary only once the recorder has read it. */
	for (size_t i = 0; !target->runtime.language && i < MIN(sample->area_count, SAMPLE_AREAS);
	     i++) {
		struct code_place place = find_place(layout, sample->areas[i].end - 4096, false);

		if (place.address)
			adopt_runtime(target, place.file,
				      sample->areas[i].end - 4096 - place.address);
	}
	return target;
}

/* A frame is named again once another has taken its slot, because record/backlog.c then forgets it.
 */
static void name_frame(struct call_stacks *stacks, uint64_t frame)
{
	if (stacks->named_frames[frame % SMALL_SLOTS] == frame ||
	    !frame_name_of(&stacks->frame_names, frame))
		return;
	stacks->named_frames[frame % SMALL_SLOTS] = frame;
	vector_push(&stacks->new_frames, frame);
}

static uint64_t name_stack(struct call_stacks *stacks, const struct unwinding *unwinding,
			   uint64_t flags)
{
	uint16_t size = (uint16_t)(sizeof(*unwinding->frames) * unwinding->count);
	uint64_t id = lket_mix_bytes(size, unwinding->frames, size) >> 2 | 1ull << 62 | flags;

	for (size_t i = 0; i < unwinding->count; i++)
		name_frame(stacks, unwinding->frames[i]);
	if (unwinding->remark)
		name_frame(stacks,
			   frame_named(&stacks->frame_names,
				       (struct source_place){ unwinding->remark,
							      .kind = LKET_CODE_KIND_REMARK }));
	if (stacks->named[id % SMALL_SLOTS] == id)
		return id;
	stacks->named[id % SMALL_SLOTS] = id;
	buffer_add(&stacks->new_names, &id, sizeof(id));
	buffer_add(&stacks->new_names, &size, sizeof(size));
	buffer_add(&stacks->new_names, unwinding->frames, size);
	return id;
}

/* In place of flags: the sample is unwound only so that its names are known later. */
#define PREVIEW 1

/* Returns the id of the sample's stack, and frees the sample. */
static uint64_t resolve(struct call_stacks *stacks, uint64_t number, uint64_t time, uint64_t flags)
{
	struct stack_sample *sample = &stacks->programs->samples[number];
	struct layout *layout = learn_layout(stacks, sample);
	struct unwinding unwinding = { target_of(stacks, layout, sample), find_place, layout };

	target_begin_sample(unwinding.target, sample, time);
	layout->needed = (struct learnt_site){ sample->site };
	unwind(&unwinding);
	stacks->programs->tables->learnt_sites[sample->site % SMALL_SLOTS] = layout->needed;

	__atomic_store_n(&sample->is_taken, 0, __ATOMIC_RELEASE);
	return flags == PREVIEW ? 0 : name_stack(stacks, &unwinding, flags);
}

void call_stacks_resolve(struct call_stacks *stacks, struct lket_thread_stack *note, uint64_t time)
{
	stacks->missed += note->stack >= SAMPLES;
	note->stack = note->stack < SAMPLES
			      ? resolve(stacks, note->stack, time, LKET_STACK_OF_OPERATION)
			      : 0;
}

void call_stacks_resolve_sample(struct call_stacks *stacks, struct lket_sample *note, uint64_t time)
{
	note->stack = note->stack < SAMPLES
			      ? resolve(stacks, note->stack, time, note->period ? 0 : PREVIEW)
			      : 0;
}

static void write_frames(struct call_stacks *stacks, struct sink *sink)
{
	vector_for_each(frame, &stacks->new_frames) {
		const struct source_place *place = frame_name_of(&stacks->frame_names, *frame);

		if (!place)
			continue;
		struct lket_frame *record = sink_record(sink, LKET_ID_FRAME, sizeof(*record), 0);

		record->frame = *frame;
		record->kind = (uint8_t)place->kind;
		record->line = place->line;
		sink_put_text(sink, place->function);
		sink_put_text(sink, place->file ?: "");
	}
	stacks->new_frames.count = 0;
}

bool call_stacks_write(struct call_stacks *stacks, struct sink *sink)
{
	vector_for_each(frame, &stacks->frame_names.completed)
		name_frame(stacks, *frame);
	stacks->frame_names.completed.count = 0;
	bool has_any = stacks->new_names.size || stacks->new_frames.count;

	write_frames(stacks, sink);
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
	return has_any;
}

static void layout_destroy(void *layout)
{
	free(((struct layout *)layout)->areas.items);
	free(layout);
}

static bool keep_if_recent(void *value, void *unused)
{
	struct layout *layout = value;

	if (!layout->is_recent) {
		layout_destroy(layout);
		return false;
	}
	layout->is_recent = false;
	return true;
}

/* Only a target that has read from its process has anything that is worth keeping for long. */
static bool keep_unless_idle(void *value, void *life)
{
	struct target *target = value;

	if (++target->idle_rounds <= (target->state || target->jit ? *(unsigned *)life : 1))
		return true;
	target_destroy(target);
	return false;
}

void call_stacks_finish(struct call_stacks *stacks)
{
	map_free(&stacks->targets, target_destroy);
}

void call_stacks_tidy(struct call_stacks *stacks, uint64_t now)
{
	if (now - stacks->tidied_at >= LAYOUT_LIFE_NS) {
		unsigned life = stacks->targets.count > MANY_TARGETS ? 1 : TARGET_LIFE;

		stacks->tidied_at = now;
		map_filter(&stacks->layouts, keep_if_recent, NULL);
		map_filter(&stacks->targets, keep_unless_idle, &life);
	}
	map_for_each(slot, &stacks->targets)
		jit_map_catch_up(slot->value, false);
	if (stacks->frame_names.all.count > MOST_FRAME_NAMES) {
		call_stacks_finish(stacks);
		frame_names_forget(&stacks->frame_names);
	}
	traced_files_tidy(&stacks->files, now);
}

void call_stacks_free(struct call_stacks *stacks)
{
	call_stacks_finish(stacks);
	frame_names_forget(&stacks->frame_names);
	free(stacks->new_frames.items);
	binary_close(stacks->vdso);
	traced_files_free(&stacks->files);
	map_free(&stacks->layouts, layout_destroy);
	buffer_free(&stacks->new_names);
}
