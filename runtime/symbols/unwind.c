/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/unwind.h"

#include "symbols/call_frames.h"
#include "symbols/epilogue.h"
#include "symbols/languages/jit_map.h"

#ifdef __aarch64__
#define IS_32_BIT(sample) ((sample)->registers[33] & 0x10) /* PSR_MODE32_BIT */
#else
#define IS_32_BIT(sample) ((uint16_t)(sample)->registers[17] == 0x23) /* __USER32_CS */
#endif

/* There is always room for the marker at the end. */
#define MOST_FRAMES (DEEPEST_STACK - 1)

/* Some steps add no frame. */
#define MOST_STEPS (2 * DEEPEST_STACK)

void unwinding_add(struct unwinding *unwinding, uint64_t frame)
{
	if (unwinding->count == MOST_FRAMES)
		return;
	unwinding->stack_pointers[unwinding->count] = unwinding->cursor.values[STACK_POINTER];
	unwinding->frames[unwinding->count++] = frame;
}

void unwinding_cut_above(struct unwinding *unwinding, uint64_t address)
{
	size_t kept = 0;

	while (kept < MIN(unwinding->count, MOST_FRAMES / 2) &&
	       unwinding->stack_pointers[kept] <= address)
		kept++;
	unwinding->count = kept;
}

/* On arm64 a handler returns into the vDSO, which has no unwind table there. */
static enum step leave_signal_frame(struct cursor *cursor, const struct code_place *place)
{
#ifdef __aarch64__
	enum {
		LOADS_SIGRETURN = 0xD2801168, /* mov x8, #139 */
		REGISTERS_IN_FRAME = 312
	};
	uint64_t saved = cursor->values[STACK_POINTER] + REGISTERS_IN_FRAME;
	struct cursor interrupted = { cursor->sample, .known = ~0ull };
	uint32_t instruction = 0;

	if (place->frame == LKET_FRAME_VDSO && place->file)
		binary_read(place->file, place->address + cursor->is_return, &instruction,
			    sizeof(instruction));
	if (instruction != LOADS_SIGRETURN)
		return DECLINED;
	for (uint64_t number = 0; number <= REGISTERS; number++)
		if (!cursor_read(cursor, saved + 8 * number,
				 number < REGISTERS ? &interrupted.values[number]
						    : &interrupted.pc))
			return FAILED;
	*cursor = interrupted;
	return STEPPED;
#else
	return DECLINED;
#endif
}

static enum step step_in_file(struct unwinding *unwinding, struct code_place place)
{
	struct cursor *cursor = &unwinding->cursor;
	enum step step =
		place.file ? call_frames_step(cursor, place.file, place.address) : DECLINED;

	if (step != DECLINED || !place.file)
		return step;
	place = unwinding->find(unwinding->context, cursor_address(cursor), true);
	step = place.file ? call_frames_step(cursor, place.file, place.address) : DECLINED;
	if (step != DECLINED || !place.file)
		return step;
	return epilogue_step(cursor, &place.file->text, place.address + cursor->is_return);
}

static enum step step_natively(struct unwinding *unwinding, const struct code_place *place,
			       bool *was_guessed)
{
	struct cursor *cursor = &unwinding->cursor;
	uint64_t named = place->frame == LKET_FRAME_ANONYMOUS
				 ? jit_map_frame(unwinding->target, cursor_address(cursor))
				 : 0;

	unwinding_add(unwinding, named ?: place->frame);
	if (place->frame == LKET_FRAME_ANONYMOUS && !named && !unwinding->remark)
		unwinding->remark = "the names of code that was compiled at run time, which need a "
				    "perf map or a jitdump";
	if (IS_32_BIT(cursor->sample))
		return FAILED;
	enum step step = leave_signal_frame(cursor, place);

	step = step == DECLINED ? step_in_file(unwinding, *place) : step;
	/* All that the vDSO's frame pointer can skip is the C library's wrapper. */
	bool is_guess = step == DECLINED && place->frame != LKET_FRAME_VDSO;

	step = step == DECLINED ? cursor_follow_frame_pointer(cursor) : step;
	if (is_guess && step == STEPPED && !*was_guessed)
		unwinding_add(unwinding, LKET_FRAME_GUESSED);
	*was_guessed = is_guess;
	return step;
}

static enum step walk(struct unwinding *unwinding)
{
	const struct target *target = unwinding->target;
	const struct stack_sample *sample = target->sample;
	struct cursor *cursor = &unwinding->cursor;
	enum step step = STEPPED;
	bool was_guessed = false;

	for (size_t steps = 0, probes = 0;
	     step == STEPPED && steps < MOST_STEPS && unwinding->count < MOST_FRAMES; steps++) {
		/*
		 * A uretprobe has replaced this return address with its trampoline, so use the
		 * original. After a tail call, that may be the trampoline again.
		 */
		while (sample->trampoline && cursor->pc == sample->trampoline &&
		       probes < SAMPLE_DISPLACED)
			cursor->pc = sample->displaced[probes++];
		struct code_place place =
			unwinding->find(unwinding->context, cursor_address(cursor), false);
		const struct language *language = target->runtime.language;

		if (!place.frame)
			return FAILED;
		step = language && language->step ? language->step(unwinding, &place) : DECLINED;
		if (step == DECLINED)
			step = step_natively(unwinding, &place, &was_guessed);
	}
	return step;
}

void unwind(struct unwinding *unwinding)
{
	const struct runtime *runtime = &unwinding->target->runtime;

	unwinding->cursor = cursor_begin(unwinding->target->sample);
	unwinding->count = 0;
	unwinding->remark = NULL;
	unwinding->end = walk(unwinding) == OUTERMOST	   ? 0
			 : unwinding->cursor.ran_past_copy ? LKET_FRAME_TOO_DEEP
							   : LKET_FRAME_UNKNOWN;
	if (runtime->language && runtime->language->finish)
		runtime->language->finish(unwinding);
	if (*runtime->remark)
		unwinding->remark = runtime->remark;
	if (unwinding->count == MOST_FRAMES)
		unwinding->end = LKET_FRAME_TOO_DEEP;
	if (unwinding->end)
		unwinding->frames[unwinding->count++] = unwinding->end;
}
