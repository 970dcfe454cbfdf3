/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fuzzes the readers of what a traced process controls: its memory, its stack, its perf map or
 * jitdump, Go's table of functions, and its instructions. The first byte chooses the reader.
 *
 * The input stands for all of those at once. Every address of the memory leads to some place in it,
 * so that any pointer can be followed.
 */
#include <stdlib.h>
#include <string.h>

#include "common/timed_io.h"
#include "symbols/epilogue.h"
#include "symbols/languages/go/pclntab.h"
#include "symbols/languages/hotspot/jvm.h"
#include "symbols/languages/jit_map.h"

#define SMALLEST_INPUT 1024
#define STACK 0x10000

enum file {
	MEMORY = 100,
	MAPS,
	CODE_NAMES
};

enum reader {
	PYTHON,
	JAVA,
	JAVA_TABLES,
	NODE,
	JITDUMP,
	GO,
	INSTRUCTIONS,
	READERS
};

extern const struct language python_language, hotspot_language, node_language, go_language;
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct section_bytes input;
static enum reader reader;

int timed_open(const char *root, const char *path, struct stat *status)
{
	*status = (struct stat){ .st_mtim.tv_sec = INT32_MAX };
	if (strstr(path, "perf-") && reader == JITDUMP)
		return -1;
	return !strcmp(path, "mem") ? MEMORY : !strcmp(path, "maps") ? MAPS : CODE_NAMES;
}

ssize_t timed_read(int fd, void *to, size_t size, uint64_t offset)
{
	static const char maps[] = "1-2 r-xp 0 0:0 1 /jit-7.dump\n";
	struct section_bytes file = input;

	for (size_t at = 0, part; fd == MEMORY && at < size; at += part) {
		size_t from = (offset + at) % input.size;

		part = MIN(size - at, input.size - from);
		memcpy((char *)to + at, input.bytes + from, part);
	}
	if (fd == MEMORY)
		return (ssize_t)size;
	if (fd == MAPS)
		file = (struct section_bytes){ (const uint8_t *)maps, 0, strlen(maps) };
	size = offset < file.size ? MIN(size, file.size - offset) : 0;
	memcpy(to, file.bytes + MIN(offset, file.size), size);
	return (ssize_t)size;
}

void timed_close(int fd)
{
}

static struct code_place find_place(void *context, uint64_t address, bool needs_all)
{
	return (struct code_place){ LKET_FRAME_ANONYMOUS };
}

static void ignore_source(void *context, const struct source_place *place)
{
	*(size_t *)context += strlen(place->function) + strlen(place->file ?: "");
}

/* A binary publishes these, so any may be anything. */
static void describe_python(struct target *target, struct stack_sample *sample)
{
	struct heap_layout *heap = &target->runtime.layout.heap;
	struct heap_copy *copy = &sample->heap;

	memcpy(heap, input.bytes, sizeof(*heap));
	memcpy(target->runtime.details, input.bytes + sizeof(*heap), 16);
	copy->count = 1;
	copy->first_frame = 256;
	*copy->parts = (struct heap_part){ 0, 0, (uint32_t)MIN(input.size, HEAP_BYTES) };
	memcpy(copy->bytes, input.bytes, copy->parts->size);
}

static void describe_java(struct target *target)
{
	struct jvm *jvm = target->state = NEW(struct jvm);

	*jvm = (struct jvm){ target, .version = 11 + *input.bytes % 15, .call_stub_return = 1,
			     .has_all_points = input.bytes[1] & 1 };
	for (size_t i = 0; i < sizeof(jvm->vm) / sizeof(uint64_t); i++)
		((uint64_t *)&jvm->vm)[i] =
			input.bytes[2 + i] == UINT8_MAX ? VM_MISSING : input.bytes[2 + i];
	jvm->vm.heaps = input.size + 504;
}

static void read_go(struct runtime *runtime, uint64_t address)
{
	struct go_table *table = RUNTIME_DETAILS(struct go_table, runtime);
	size_t seen = 0;

	*table = (struct go_table){ input,	  input,
				    input,	  input,
				    input,	  input,
				    input,	  .count = 1 + input.bytes[8] % 8,
				    .quantum = 1, .is_from_1_20 = input.bytes[9] & 1 };
	go_language.visit_sources(runtime, address, ignore_source, &seen);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct language *const by_reader[READERS] = {
		&python_language, &hotspot_language, &hotspot_language, &node_language
	};

	if (size <= SMALLEST_INPUT)
		return 0;
	AUTO_FREE struct stack_sample *sample = NEW(struct stack_sample);
	struct frame_names names = { 0 };
	struct target *target = target_create(&names);

	reader = *data % READERS;
	input = (struct section_bytes){ data + 1, 0, size - 1 };
	*sample = (struct stack_sample){ .process = { .pid = 7, .tid = 7, .own_pid = 7 },
					 .base = STACK,
					 .size = MIN(input.size, sizeof(sample->words)) };
	memcpy(sample->words, input.bytes, sample->size);
	memcpy(sample->registers, input.bytes + input.size - sizeof(sample->registers),
	       sizeof(sample->registers));
	sample->registers[SAMPLED_SP] = STACK + 8;
	target->runtime.language = by_reader[reader];
	if (reader == PYTHON)
		describe_python(target, sample);
	else if (reader == JAVA)
		describe_java(target);
	else if (reader == JAVA_TABLES)
		memcpy(target->runtime.details, input.bytes, sizeof(struct vm_tables));
	target_begin_sample(target, sample, 1000);
	struct cursor cursor = cursor_begin(sample);

	if (reader == GO)
		read_go(&target->runtime, cursor.pc % 4096);
	else if (reader == INSTRUCTIONS)
		epilogue_step(&cursor, &input, cursor.pc % input.size);
	else
		unwind(&(struct unwinding){ target, find_place });
	target_destroy(target);
	frame_names_forget(&names);
	return 0;
}
