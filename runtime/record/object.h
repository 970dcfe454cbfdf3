/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Opens and loads the embedded BPF object. Left to itself, libbpf would search all of the kernel's
 * types for each hook and each structure. So it is told the hooks' ids, and given an excerpt.
 */
#ifndef LKET_RECORD_OBJECT_H
#define LKET_RECORD_OBJECT_H

#include "record/kernel.h"

struct bpf_object;

/* The object, fitted to this kernel. */
struct object_image;

/* `modules` are those in which a program's hook or its structures may be. */
struct object_image *object_image_create(struct kernel *kernel, const string_list *modules);
void object_image_destroy(struct object_image *image);

/* Each program that is to be loaded with a hook in BTF needs this. */
void object_image_aim(struct object_image *image, const char *program, struct attach_point point);

/* NULL if it fails, with errno. */
struct bpf_object *object_open(const struct object_image *image);

/* Returns 0 or -errno. */
int object_load(struct object_image *image, struct bpf_object *object);

#endif
