/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A process whose stacks are being unwound, for as long as it runs one program. Its memory is read
 * while it runs on, so it may have changed since the sample, and may be gone.
 */
#ifndef LKET_TARGET_H
#define LKET_TARGET_H

#include <sys/stat.h>

#include "symbols/languages/frame_names.h"
#include "symbols/languages/language.h"

struct target {
	struct frame_names *names;
	struct sampled_process is;
	struct runtime runtime; /* its language is NULL if none has been seen */
	uint64_t load_bias;	/* of the runtime's binary */
	void *state;		/* the language's own */
	struct jit_map *jit;	/* NULL until a frame needs it */
	unsigned idle_rounds;

	const struct stack_sample *sample; /* the one that is being unwound */
	uint64_t time;			   /* when that was taken, on CLOCK_MONOTONIC */
	size_t copy_hint;

	int memory;	 /* a descriptor, or -1 */
	bool was_opened; /* or that was tried */
	bool is_stuck;	 /* a read has timed out, so none is tried again */
};

struct target *target_create(struct frame_names *names);
void target_destroy(void *target);
void target_begin_sample(struct target *target, const struct stack_sample *sample, uint64_t time);

/* Only from what was copied with the sample, which is as it was at that moment. */
bool target_read_copy(struct target *target, uint64_t address, void *to, size_t size);

/* From that copy, or else from the process. */
bool target_read(struct target *target, uint64_t address, void *to, size_t size);

/* An unsigned number of that many bytes. 0 if it cannot be read. */
uint64_t target_number(struct target *target, uint64_t address, size_t size);

static inline uint64_t target_pointer(struct target *target, uint64_t address)
{
	return target_number(target, address, sizeof(uint64_t));
}

/* Returns false unless it ends within `size` bytes. */
bool target_string(struct target *target, uint64_t address, char *to, size_t size);

/* Opens the path within that folder of /proc/PID. Returns -1 if it fails. */
int target_open(struct target *target, const char *folder, const char *path, struct stat *status);
ssize_t target_read_file(struct target *target, int fd, void *to, size_t size, uint64_t offset);

#endif
