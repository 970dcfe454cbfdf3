/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An input file that can be reopened and read from any offset, so it need not stay open. A
 * compressed file is not seekable, so to read one from the middle it is first unpacked into a
 * temporary file.
 */
#ifndef LKET_INPUT_H
#define LKET_INPUT_H

#include <sys/stat.h>

#include "reader/source.h"

/* The one temporary file that all unpacked inputs share. A zeroed one has not been made yet. */
struct unpacked_store {
	bool exists;
	int fd;
	size_t size;
};

struct input {
	char *name; /* also its path, unless it has an `fd` */
	int fd;	    /* -1 if it is opened by name each time */
	dev_t device;
	ino_t inode;
	bool is_compressed;  /* in any part */
	const char *fault;   /* why some of it was lost in unpacking, if it was */
	uint64_t base, size; /* where its bytes are in `fd`; the size is UINT64_MAX for all */
};

/* The file that `source` reads. Without `has_path`, it keeps a descriptor. */
struct input *input_create(const struct source *source, bool has_path);
void input_destroy(struct input *input);

/* Reads the bytes from `offset` up to `stop`. A compressed input can only be read whole. */
struct source *input_open(const struct input *input, uint64_t offset, uint64_t stop,
			  struct error *error);

/* Decompresses it into the store, from where it is read from now on. */
bool input_unpack(struct input *input, struct unpacked_store *store, struct error *error);

/* For an input that is not compressed. */
bool input_read_at(const struct input *input, void *to, size_t size, uint64_t offset,
		   struct error *error);

#endif
