/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the recorder tells the BPF programs about the binary of a language runtime. It is all data,
 * so the programs know no language. Addresses are those of the file, and the rest are offsets.
 */
#ifndef LKET_RUNTIME_LAYOUT_H
#define LKET_RUNTIME_LAYOUT_H

#include <linux/types.h>

#define RUNTIME_FILE_SLOTS 256
#define RUNTIME_SEGMENTS 4
#define FUNCTION_TEXTS 3

/*
 * An interpreter that keeps its frames on the heap. They change as soon as the thread goes on, so
 * they are copied with the stack, and so are the names of their functions.
 */
struct heap_layout {
	__u64 first_interpreter; /* where the pointer to it is; 0 if there are no such frames */
	__u16 next_interpreter, first_thread;

	/* In a thread's state. Its frame may be reached by way of a record on the native stack. */
	__u16 next_thread, thread_pointer, tid, frame_record, first_frame;
	__u16 caller, function, frame_size;

	/* A function points to texts, each with its length, and its bytes after a header. */
	__u16 function_size, texts[FUNCTION_TEXTS], text_headers[FUNCTION_TEXTS], text_length;

	/*
	 * All but the last are strings. Unless one has the flag for plain text, its header is
	 * longer, and three bits of its flags give the bytes in a character.
	 */
	__u16 text_flags, plain_text_flag, width_shift, wide_header_growth;

	/* The lock that a thread needs to run. It is in the file, or else in the interpreter. */
	__u64 lock;
	__u32 lock_in_interpreter;
	__u16 lock_size, lock_holder; /* the latter points to a thread's state */
};

struct runtime_layout {
	__u32 binary;
	__u8 reads_memory;   /* the recorder needs the process alive to name its frames */
	__u8 has_goroutines; /* and may call C, for which a thread leaves their stacks */

	/* Those with code, in order. An offset in the file plus `shift` is an address. */
	struct {
		__u64 offset, shift;
	} segments[RUNTIME_SEGMENTS];
	struct heap_layout heap;
};

/* A process in which such a binary has been seen. `check` is its key, mixed with the rest. */
struct runtime_process {
	__u64 check, load_bias;
	__u64 binary;
	__u64 searched; /* stands for its mappings when they were last searched for a runtime */
};

/* In the runtime's record of a goroutine, which has had these since Go 1.4. */
#define GOROUTINE_STACK_START 0
#define GOROUTINE_STACK_END 8
#define GOROUTINE_SAVED_SP 56

/* As it calls C, Go stores the goroutine, and beside that how much of its stack is in use. */
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define DEPTH_BESIDE_GOROUTINE 1
#else
#define DEPTH_BESIDE_GOROUTINE (-1)
#endif

#endif
