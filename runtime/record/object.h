/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Opens and loads the embedded BPF object, quickly.
 *
 * By default libbpf searches all of the kernel's BTF for each attach target and each CO-RE type,
 * which is slow. So our own section handlers supply the BTF ids of the targets, which have been
 * found through an index (type_index.h), and CO-RE is given a small excerpt of the kernel's BTF
 * with only the types that the programs use. Calls of bpf_rdonly_cast() are patched into the
 * object's bytes for the same reason.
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
void object_image_set_attach_target(struct object_image *image, const char *program,
				    struct attach_point point);

/* NULL if it fails, with errno. */
struct bpf_object *object_open(const struct object_image *image);

/* Returns 0 or -errno. */
int object_load(struct object_image *image, struct bpf_object *object);

#endif
