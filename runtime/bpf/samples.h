/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A copy of a thread's registers and user stack, on its way from the BPF programs to the recorder's
 * unwinder. It may hold secrets, so it never enters a ring: only its number does.
 */
#ifndef LKET_SAMPLES_H
#define LKET_SAMPLES_H

#include <linux/types.h>

#include "bpf/runtime_layout.h"

#define SAMPLES 256
#define SAMPLE_CHUNK 4096
#define SAMPLE_CHUNKS 8
#define SAMPLE_WORDS (SAMPLE_CHUNKS * SAMPLE_CHUNK / 8)
#define SAMPLE_AREAS 32
#define SAMPLE_OTHER_AREAS 16
#define SAMPLE_DISPLACED 16

#define HEAP_FRAMES 160
#define HEAP_PARTS 640
#define HEAP_BYTES 65536
#define LONGEST_HEAP_PART 2048

/* A prime, so that it does not keep step with a program's own timers. */
#define CPU_SAMPLES_PER_SECOND 97

/* The start of struct pt_regs, whose layout is part of the kernel's interface, in words. */
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define SAMPLED_REGISTERS 34
#define SAMPLED_LINK 30
#define SAMPLED_SP 31
#define SAMPLED_PC 32
#define CODE_ADDRESS(word) ((word) << 16 >> 16) /* without its signature */
#else
#define SAMPLED_REGISTERS 21
#define SAMPLED_LINK 14 /* vfork() keeps its return address there */
#define SAMPLED_SP 19
#define SAMPLED_PC 16
#define CODE_ADDRESS(word) (word)
#endif

/* A mapping of code. */
struct code_area {
	__u64 start, end;
	__u64 bias;   /* an address plus this is its offset in the file */
	__u32 binary; /* 0 if it has no file */
	__u32 kind;
};

enum area_kind {
	AREA_PLAIN,
	AREA_VDSO,
	AREA_MOVED, /* a copy of the program's code; its offsets count from where that code begins
		     */
};

struct sampled_process {
	__u64 key;	/* stands for the process while it runs one program */
	__u64 started;	/* on CLOCK_BOOTTIME */
	__u32 pid, tid; /* as the recorder sees them, or 0 */
	__u32 own_pid;	/* as it sees itself */
	__u32 uid;
};

/* An interpreter's frames and their functions; see runtime_layout.h. */
struct heap_copy {
	__u64 first_frame, frame_record;
	__u64 count, used;
	struct heap_part {
		__u64 address;
		__u32 offset, size;
	} parts[HEAP_PARTS];
	__u8 bytes[HEAP_BYTES];
};

struct stack_sample {
	__u64 is_taken; /* from the program's claim until the recorder has done with it */

	/*
	 * `layout` stands for one process's mappings during about a second, and `site` for a place
	 * in its code and stack then. For a site that the recorder has learnt, the stack is not
	 * scanned, and `areas` has only those that it needed before.
	 */
	__u64 layout, site, is_scanned;
	__u64 area_count;
	struct code_area areas[SAMPLE_AREAS]; /* all that any word of the stack points into */

	struct sampled_process process;
	__u64 runtime, load_bias; /* of the binary with its language runtime, or 0 */

	__u64 registers[SAMPLED_REGISTERS];

	/* Return probes put their trampoline in place of these addresses, innermost first. */
	__u64 trampoline, displaced[SAMPLE_DISPLACED];

	/*
	 * Of `words`, in the thread's addresses. The thread may have come from a second stack,
	 * whose words then follow. The word at `switched_at` has shown that.
	 */
	__u64 base, size;
	__u64 second_base, second_size, second_sp, switched_at;

	/* The programs' own. */
	__u64 mm, lookups, other_count;
	__u64 files[SAMPLE_AREAS];
	struct address_range {
		__u64 first, last;
	} found, others[SAMPLE_OTHER_AREAS]; /* the latter are known not to be code */
	struct address_range alternate;	     /* the stack for signals, if the thread is on it */
	__u64 node[32];
	__u64 interpreter, thread, frame, function, thread_pointer;
	__u64 last_texts[FUNCTION_TEXTS];
	struct address_range safe; /* of another task: it can be read with no risk of hanging */

	__u64 words[SAMPLE_WORDS];
	struct heap_copy heap;
};

#endif
