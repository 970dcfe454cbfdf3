/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * CPython, from 3.11 on. Its frames are on the heap, so the BPF programs copy them with the stack,
 * by the layout that is worked out here. From 3.13 on, the binary publishes its offsets.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/languages/target.h"

#define TYPE_IN_OBJECT 8
#define LENGTH_IN_OBJECT 16
#define BYTES_HEADER 32
#define STATE_IN_STRING 32
#define IS_COMPACT 0x20
#define IS_ASCII 0x40
#define WIDTH_SHIFT 2
#define GIL_SIZE 208
#define HOLDER_IN_GIL 8
#define FRAME_SIZE 80
#define OWNED_BY_C_STACK 3 /* and above: the frame only marks a call from C */
#define LONGEST_LINE_TABLE 65536

enum text {
	NAME,
	FILE_NAME,
	LINE_TABLE
};

/* What the BPF programs need not know. */
struct python {
	uint64_t code_type;
	uint16_t instruction, owner, first_line, bytecode;
};

static void describe_3_11(struct heap_layout *heap, struct python *python, uint64_t state)
{
	*heap = (struct heap_layout){ state + 40,
				      .first_thread = 16,
				      .next_thread = 8,
				      .thread_pointer = 152,
				      .tid = 160,
				      .frame_record = 56,
				      .first_frame = 8,
				      .caller = 48,
				      .function = 32,
				      .texts = { 128, 112, 136 },
				      .text_headers = { 48 },
				      .lock = state + 360 };
	*python = (struct python){
		.instruction = 56, .owner = 69, .first_line = 72, .bytecode = 184
	};
}

static void describe_3_12(struct heap_layout *heap, struct python *python, uint64_t state)
{
	*heap = (struct heap_layout){ state + 40,
				      .first_thread = 72,
				      .next_thread = 8,
				      .thread_pointer = 136,
				      .tid = 144,
				      .frame_record = 56,
				      .caller = 8,
				      .texts = { 128, 112, 136 },
				      .text_headers = { 40 },
				      .lock_in_interpreter = 1040 };
	*python = (struct python){
		.instruction = 56, .owner = 70, .first_line = 68, .bytecode = 192
	};
}

/* Where _Py_DebugOffsets has the groups of offsets that move from one version to the next. */
struct published_places {
	uint16_t gil, thread, frame, code, string;
};

/* The last word that is read of it. */
#define PUBLISHED_WORDS 81

static bool describe_published(struct heap_layout *heap, struct python *python, uint64_t state,
			       const uint64_t *words, struct published_places at)
{
#define AT(group, index) ((uint16_t)words[at.group / 8 + (index)])
	if (memcmp(words, "xdebugpy", 8) != 0 || words[2] /* it is free-threaded */)
		return false;
	*heap = (struct heap_layout){ state + words[5],
				      .next_interpreter = (uint16_t)words[8],
				      .first_thread = (uint16_t)words[9],
				      .next_thread = AT(thread, 0),
				      .first_frame = AT(thread, 2),
				      .thread_pointer = AT(thread, 3),
				      .tid = AT(thread, 4),
				      .caller = AT(frame, 0),
				      .function = AT(frame, 1),
				      .texts = { AT(code, 2), AT(code, 0), AT(code, 3) },
				      .text_headers = { AT(string, 0) },
				      .lock_in_interpreter = (uint32_t)words[at.gil / 8] };
	*python = (struct python){ .instruction = AT(frame, 2),
				   .owner = AT(frame, 4),
				   .first_line = AT(code, 4),
				   .bytecode = AT(code, 8) };
	return true;
#undef AT
}

static bool describe(struct binary *binary, struct runtime *runtime, uint32_t version)
{
	struct heap_layout *heap = &runtime->layout.heap;
	struct python *python = RUNTIME_DETAILS(struct python, runtime);
	uint64_t state = binary_exports(binary, "_PyRuntime"), words[PUBLISHED_WORDS] = { 0 };
	uint32_t minor = version >> 24 == 3 ? version >> 16 & 0xFF : 0;

	/* Layouts change until the first release candidate, and in a build that traces references.
	 */
	if (!state || (version & 0xFFF0) < 0xC0 ||
	    (minor < 13 && binary_exports(binary, "_Py_ForgetReference")))
		return false;
	binary_read(binary, state, words, sizeof(words));
	if (minor == 11)
		describe_3_11(heap, python, state);
	else if (minor == 12)
		describe_3_12(heap, python, state);
	else if ((minor != 13 && minor != 14) ||
		 !describe_published(
			 heap, python, state, words,
			 minor == 13 ? (struct published_places){ 120, 168, 232, 280, 560 }
				     : (struct published_places){ 128, 192, 256, 320, 640 }))
		return false;
	heap->frame_size = FRAME_SIZE;
	heap->function_size = python->bytecode;
	heap->text_headers[FILE_NAME] = heap->text_headers[NAME];
	heap->text_headers[LINE_TABLE] = BYTES_HEADER;
	heap->text_length = LENGTH_IN_OBJECT;
	heap->text_flags = STATE_IN_STRING;
	heap->plain_text_flag = IS_ASCII;
	heap->width_shift = WIDTH_SHIFT;
	heap->wide_header_growth = minor == 11 ? 24 : 16;
	heap->lock_size = GIL_SIZE;
	heap->lock_holder = HOLDER_IN_GIL;
	python->code_type = binary_exports(binary, "PyCode_Type");
	return true;
}

static bool recognize(struct binary *binary, struct runtime *runtime)
{
	uint32_t version = 0;

	if (!binary_exports(binary, "PyCode_Type") || !binary_exports(binary, "PyEval_EvalCode"))
		return false;
	binary_read(binary, binary_exports(binary, "Py_Version"), &version, sizeof(version));
	if (!describe(binary, runtime, version))
		snprintf(runtime->remark, sizeof(runtime->remark),
			 "the Python functions in %.40s, as only the usual builds of 3.11 to 3.14 "
			 "are "
			 "known",
			 basename(binary->known_as));
	return true;
}

static char *put_utf8(char *to, uint32_t point)
{
	int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	*to++ = (char)((more ? 0xFF80 >> more : 0) | point >> 6 * more);
	while (more--)
		*to++ = (char)(0x80 | (point >> 6 * more & 0x3F));
	return to;
}

/* 0 unless it was copied. */
static uint64_t copied_number(struct target *target, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return target_read_copy(target, address, &number, size) ? number : 0;
}

/*
 * A compact string has characters of 1, 2 or 4 bytes after its header. One that is long is cut.
 * Only the copy is read: by now, any other string of the program's may have taken the place of a
 * name.
 */
static bool read_string(struct target *target, uint64_t string, char *to, size_t size)
{
	const struct heap_layout *heap = &target->runtime.layout.heap;
	uint64_t state = copied_number(target, string + STATE_IN_STRING, 1),
		 width = state >> WIDTH_SHIFT & 7;
	uint64_t header =
		heap->text_headers[NAME] + (state & IS_ASCII ? 0 : heap->wide_header_growth);
	uint64_t length = MIN(copied_number(target, string + LENGTH_IN_OBJECT, 8), size - 32);
	uint8_t bytes[4 * LONGEST_FILE_NAME];
	const char *end = to + size - 4;

	if (!(state & IS_COMPACT) || (width != 1 && width != 2 && width != 4) ||
	    !target_read_copy(target, string + header, bytes, length * width))
		return false;
	for (size_t i = 0; i < length && to < end; i++) {
		uint32_t point = 0;

		memcpy(&point, bytes + i * width, width);
		to = put_utf8(to, point & 0x1FFFFF);
	}
	*to = '\0';
	return true;
}

static int64_t read_signed(const uint8_t *at, const uint8_t *end)
{
	uint64_t value = 0;

	for (int shift = 0; at < end && shift < 36; shift += 6) {
		value |= (uint64_t)(*at & 63) << shift;
		if (!(*at++ & 64))
			break;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/*
 * Each entry of the table begins with a byte that has its top bit set, a code, and the number of
 * instructions that it covers. The code says how far the line moves. Returns 0 for no line.
 */
static uint32_t line_at(struct target *target, uint64_t table, int64_t line, int64_t instruction)
{
	static uint8_t bytes[LONGEST_LINE_TABLE];
	size_t size = target_pointer(target, table + LENGTH_IN_OBJECT);

	size = MIN(size, sizeof(bytes));

	if (instruction < 0)
		return (uint32_t)line;
	/* Of a long table, only the beginning is copied with the sample. */
	if (!target_read(target, table + BYTES_HEADER, bytes, size) &&
	    !target_read(target, table + BYTES_HEADER, bytes,
			 size = LONGEST_HEAP_PART - BYTES_HEADER))
		return 0;
	for (const uint8_t *at = bytes; at < bytes + size; at++) {
		int code = *at >> 3 & 15;

		if (!(*at & 0x80))
			continue;
		if (code == 13 || code == 14)
			line += read_signed(at + 1, bytes + size);
		else if (code == 11 || code == 12)
			line += code - 10;
		instruction -= (*at & 7) + 1;
		if (instruction < 0)
			return code == 15 ? 0 : (uint32_t)line;
	}
	return 0;
}

/* A script in a `bin` folder often only starts a package's code. */
static enum lket_code_kind kind_of(const char *function, const char *file)
{
	if (strstr(file, "-packages/") || (strstr(file, "/bin/") && !strcmp(function, "<module>")))
		return LKET_CODE_KIND_LIBRARY;
	return strstr(file, "/lib/python3.") || strstr(file, "/lib64/python3.") ||
			       !strncmp(file, "<frozen ", 8)
		       ? LKET_CODE_KIND_RUNTIME
		       : LKET_CODE_KIND_PROGRAM;
}

static uint64_t word_at(const uint8_t *frame, size_t offset)
{
	uint64_t word = 0;

	if (offset <= FRAME_SIZE - sizeof(word))
		memcpy(&word, frame + offset, sizeof(word));
	return word;
}

/* Returns 0 if the frame has no code that can be read. */
static uint64_t name_frame(struct target *target, const uint8_t *frame)
{
	const struct heap_layout *heap = &target->runtime.layout.heap;
	const struct python *python = RUNTIME_DETAILS(struct python, &target->runtime);
	uint64_t code = word_at(frame, heap->function) & ~7ull, texts[FUNCTION_TEXTS];
	char function[LONGEST_FUNCTION_NAME], file[LONGEST_FILE_NAME];

	if (copied_number(target, code + TYPE_IN_OBJECT, 8) !=
	    target->load_bias + python->code_type)
		return 0;
	for (int i = 0; i < FUNCTION_TEXTS; i++)
		texts[i] = copied_number(target, code + heap->texts[i], 8);
	uint32_t first_line = (uint32_t)copied_number(target, code + python->first_line, 4);
	int64_t offset = (int64_t)(word_at(frame, python->instruction) - code - python->bytecode);

	if (!read_string(target, texts[NAME], function, sizeof(function)) ||
	    !read_string(target, texts[FILE_NAME], file, sizeof(file)))
		return 0;
	return frame_named(target->names, (struct source_place){ function, file,
								 line_at(target, texts[LINE_TABLE],
									 first_line, offset / 2),
								 kind_of(function, file) });
}

/*
 * The native frames from the innermost call of the interpreter outwards give way to Python's. That
 * call has a record or a frame of its own on the native stack, which shows where it is.
 */
static void finish(struct unwinding *unwinding)
{
	struct target *target = unwinding->target;
	const struct heap_layout *heap = &target->runtime.layout.heap;
	const struct python *python = RUNTIME_DETAILS(struct python, &target->runtime);
	uint64_t at = target->sample->heap.first_frame,
		 boundary = target->sample->heap.frame_record;
	uint64_t frames[DEEPEST_STACK];
	uint8_t frame[FRAME_SIZE];
	size_t count = 0;

	for (int i = 0; at && i < HEAP_FRAMES && count < DEEPEST_STACK &&
			target_read_copy(target, at, frame, sizeof(frame));
	     i++, at = word_at(frame, heap->caller)) {
		if (python->owner < FRAME_SIZE && frame[python->owner] >= OWNED_BY_C_STACK)
			boundary = boundary ?: at;
		else if ((frames[count] = name_frame(target, frame)))
			count++;
		else
			break;
	}
	if (!count)
		return;
	unwinding_cut_above(unwinding, boundary ?: UINT64_MAX);
	for (size_t i = 0; i < count; i++)
		unwinding_add(unwinding, frames[i]);
	unwinding->end = !at ? 0
			 : target->sample->heap.used > HEAP_BYTES / 2 || count >= HEAP_FRAMES / 2
				 ? LKET_FRAME_TOO_DEEP
				 : LKET_FRAME_UNKNOWN;
}

const struct language python_language = { recognize, .finish = finish };
