/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps track of the processes that have a language runtime, and copies the frames that an
 * interpreter keeps on the heap. The recorder describes each runtime; see runtime_layout.h.
 */
#ifndef LKET_BPF_RUNTIMES_H
#define LKET_BPF_RUNTIMES_H

#include "bpf/access.h"
#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "bpf/registers.h"
#include "bpf/ring.h"
#include "bpf/runtime_layout.h"
#include "bpf/sample_map.h"
#include "bpf/samples.h"
#include "bpf/shared.h"
#include "bpf/sleepers.h"
#include "bpf/tasks.h"
#include "format/framing.h"
#include "kernel/tables.h"
#include "kernel/tasks.h"
#include "kernel/values.h"

#define MOST_INTERPRETER_THREADS 2048

/* A thread's pthread_t is its thread pointer, or lies a little below that. */
#define LARGEST_THREAD_RECORD 4096

/* The frames come first: without them no function is of use. */
#define ROOM_FOR_FRAMES (HEAP_FRAMES * 96)

#define RUNTIME_PROCESS(pid) TABLE(runtime_processes)[(u64)(u32)(pid) % SMALL_SLOTS]
#define RUNTIME_FILE(binary) TABLE(runtime_files)[(u64)(binary) % RUNTIME_FILE_SLOTS]
#define GLOBAL_TID(pid, local) TABLE(tids_by_local_tid)[((u64)(pid)*31 + (local)) % SMALL_SLOTS]

__noinline u64 key_of_process(u64 address)
{
	struct task_struct *task = (void *)address;

	return lket_mix(lket_mix(LKET_PEEK(task, tgid), LKET_PEEK(task, group_leader, start_time)) +
				1,
			LKET_PEEK(task, self_exec_id));
}

/* There is no lock, so `check` also shows a torn write. */
LKET_INLINE u64 check_of(u64 key, u64 load_bias, u64 binary)
{
	return lket_mix(key + binary, load_bias);
}

/* NULL unless it has one. Sets `*load_bias`. */
LKET_INLINE struct runtime_layout *runtime_of(u32 pid, u64 key, u64 *load_bias)
{
	struct runtime_process *process = &RUNTIME_PROCESS(pid);
	u64 binary = READ_ONCE(process->binary);

	*load_bias = READ_ONCE(process->load_bias);
	return binary && process->check == check_of(key, *load_bias, binary) &&
			       RUNTIME_FILE(binary).binary == binary
		       ? &RUNTIME_FILE(binary)
		       : NULL;
}

/* If that area of the sample is of a runtime, the process has it from now on. */
__noinline int note_runtime(u32 number, u64 index, u32 pid)
{
	struct stack_sample *sample = sample_at(number);

	if (!sample || index >= SAMPLE_AREAS)
		return 0;
	struct code_area *area = &sample->areas[index];
	struct runtime_layout *layout = &RUNTIME_FILE(area->binary);
	struct runtime_process *process = &RUNTIME_PROCESS(pid);
	u64 shift = layout->segments[0].shift, known;

	if (layout->binary != area->binary || area->kind != AREA_PLAIN)
		return 0;
	/* Go's frames need no more than its file, so a runtime that it shares a process with wins.
	 */
	if (layout->has_goroutines && runtime_of(pid, sample->process.key, &known))
		return 0;
	for (int i = 1; i < RUNTIME_SEGMENTS; i++)
		shift = layout->segments[i].offset < area->end + area->bias
				? layout->segments[i].shift
				: shift;
	process->binary = area->binary;
	process->load_bias = -area->bias - shift;
	process->check = check_of(sample->process.key, -area->bias - shift, area->binary);
	return 0;
}

/* Returns whether it was copied. */
LKET_INLINE bool copy_part(struct stack_sample *sample, struct copying *copying, bool is_other,
			   u64 address, u64 size)
{
	struct heap_copy *heap = &sample->heap;
	u64 count = heap->count, used = heap->used;

	size = size < LONGEST_HEAP_PART ? size : LONGEST_HEAP_PART;
	barrier_var(size);
	barrier_var(count);
	barrier_var(used);
	if (count >= HEAP_PARTS || used > HEAP_BYTES - LONGEST_HEAP_PART ||
	    size > LONGEST_HEAP_PART ||
	    copy_user(copying, is_other, heap->bytes + used, size, address))
		return false;
	heap->parts[count] = (struct heap_part){ address, used, size };
	heap->count++;
	heap->used += size;
	return true;
}

/* A new thread's state has its creator's thread pointer for a moment, but then it has no frame. */
COPYING_STEP(find_thread)
{
	struct heap_layout *layout = &RUNTIME_FILE(sample->runtime).heap;
	u64 thread = sample->thread, holder = thread;

	if (!thread) {
		if (!sample->interpreter)
			return true;
		sample->thread =
			user_word(copying, is_other, sample->interpreter + layout->first_thread);
		sample->interpreter = user_word(copying, is_other,
						sample->interpreter + layout->next_interpreter);
		return false;
	}
	sample->thread = user_word(copying, is_other, thread + layout->next_thread);
	if (sample->thread_pointer -
		    user_word(copying, is_other, thread + layout->thread_pointer) >=
	    LARGEST_THREAD_RECORD)
		return false;
	if (layout->frame_record)
		holder = sample->heap.frame_record =
			user_word(copying, is_other, thread + layout->frame_record);
	sample->heap.first_frame = user_word(copying, is_other, holder + layout->first_frame);
	return sample->heap.first_frame != 0;
}

COPYING_STEP(copy_text)
{
	struct heap_layout *layout = &RUNTIME_FILE(sample->runtime).heap;

	barrier_var(index);
	if (index >= FUNCTION_TEXTS)
		return true;
	u64 text = user_word(copying, is_other, sample->function + layout->texts[index]);

	/* A caller is often in the same file. The last text is the least needed. */
	if (text == sample->last_texts[index] ||
	    (index == FUNCTION_TEXTS - 1 && sample->heap.used > HEAP_BYTES / 2))
		return false;
	sample->last_texts[index] = text;
	u64 size = user_word(copying, is_other, text + layout->text_length);
	u64 flags = user_word(copying, is_other, text + layout->text_flags);

	if (index < FUNCTION_TEXTS - 1 && !(flags & layout->plain_text_flag))
		size = size * (flags >> layout->width_shift & 7) + layout->wide_header_growth;
	copy_part(sample, copying, is_other, text, layout->text_headers[index] + size);
	return false;
}

/* The low bits of a reference to a function may be flags. */
COPYING_STEP(copy_frame)
{
	struct heap_layout *layout = &RUNTIME_FILE(sample->runtime).heap;
	u64 frame = sample->frame;

	if (!frame || !copy_part(sample, copying, is_other, frame, layout->frame_size))
		return true;
	u64 function = user_word(copying, is_other, frame + layout->function) & ~7ull;

	sample->frame = user_word(copying, is_other, frame + layout->caller);
	if (function == sample->function ||
	    sample->heap.used > HEAP_BYTES - ROOM_FOR_FRAMES - LONGEST_HEAP_PART ||
	    sample->heap.count > HEAP_PARTS - HEAP_FRAMES)
		return false;
	sample->function = function;
	if (copy_part(sample, copying, is_other, function, layout->function_size))
		COPYING_LOOP(FUNCTION_TEXTS, copy_text, copying, is_other);
	return false;
}

/* Sets the sample's runtime, and returns its layout or NULL. */
LKET_INLINE struct runtime_layout *find_runtime(struct stack_sample *sample, u32 pid)
{
	struct runtime_layout *layout = runtime_of(pid, sample->process.key, &sample->load_bias);

	sample->runtime = layout ? layout->binary : 0;
	return layout;
}

LKET_INLINE void copy_heap_frames(struct stack_sample *sample, struct heap_layout *layout,
				  struct copying *copying, bool is_other)
{
	sample->interpreter =
		user_word(copying, is_other, sample->load_bias + layout->first_interpreter);
	sample->thread = sample->function = 0;
	__builtin_memset(sample->last_texts, 0, sizeof(sample->last_texts));
	COPYING_LOOP(MOST_INTERPRETER_THREADS, find_thread, copying, is_other);
	sample->frame = sample->heap.first_frame;
	COPYING_LOOP(HEAP_FRAMES, copy_frame, copying, is_other);
}

/*
 * For the current task, which is about to sleep in a call with that first argument. If it waits for
 * its interpreter's lock, that is noted with the holder. Returns whether it has a runtime.
 */
__noinline int note_interpreter_lock(u64 address, u64 argument)
{
	struct task_struct *task = (void *)address;
	u32 pid = LKET_PEEK(task, tgid), tid = LKET_PEEK(task, pid);
	u64 load_bias;
	struct runtime_layout *layout = runtime_of(pid, key_of_process(address), &load_bias);

	if (!layout || !layout->heap.lock_size)
		return layout != NULL;
	struct heap_layout *heap = &layout->heap;
	struct pid *ids = LKET_PEEK(task, thread_pid);
	u32 level = LKET_PEEK(ids, level);
	u64 lock = heap->lock ? load_bias + heap->lock
			      : user_word(NULL, false, load_bias + heap->first_interpreter) +
					heap->lock_in_interpreter;

	if (level)
		GLOBAL_TID(pid, lket_tid_at_level(ids, level)) = tid;
	if (argument - lock >= heap->lock_size)
		return true;
	u32 holder = user_word(NULL, false,
			       user_word(NULL, false, lock + heap->lock_holder) + heap->tid);

	holder = level ? GLOBAL_TID(pid, holder) : holder;
	if (holder >= LKET_MAX_TIDS || lket_scope_of(holder) != LKET_SCOPE_TRACED)
		holder = 0;
	NOTE(INTERPRETER_LOCK, interpreter_lock, LKET_UNPACKED(record->tid) = tid,
	     LKET_UNPACKED(record->holder_tid) = holder);
	return true;
}

#endif
