/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/object.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/map.h"

/* Hidden, or arm64 reaches both ends through one entry of the global offset table. */
#define EMBED(name)                                                                                \
	asm(".pushsection .rodata; .balign 8; " #name "_start: .incbin \"" #name                   \
	    ".bpf.o\"; " #name "_end:; .popsection");                                              \
	__attribute__((visibility("hidden"))) extern const char name##_start[], name##_end[]

EMBED(record);
EMBED(with_fallbacks);

struct aim {
	struct attach_point point;
	int module_fd; /* 0 until it is needed */
};

struct object_image {
	char *bytes;
	size_t size;
	int excerpt_fd;
	char *excerpt_path; /* NULL if libbpf is to search the kernel's types itself */
	struct map aims;    /* by the program's name */
};

/* libbpf's handlers of sections are the whole process's. */
static struct object_image *loading;

static int print_to_stderr(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

static uint64_t key_of(const char *program)
{
	return map_text_key(0, program, strlen(program));
}

static int take_aim(struct bpf_program *program, struct bpf_prog_load_opts *options, long unused)
{
	struct aim *aim = map_get(&loading->aims, key_of(bpf_program__name(program)));

	if (!aim || !aim->point.id)
		return -ESRCH;
	if (aim->point.module && !aim->module_fd)
		aim->module_fd = kernel_open_module_types(aim->point.module);
	options->attach_btf_id = aim->point.id;
	options->attach_btf_obj_fd = (uint32_t)MAX(aim->module_fd, 0);
	return MIN(aim->module_fd, 0);
}

static int attach(const struct bpf_program *program, long unused, struct bpf_link **link)
{
	return (*link = bpf_program__attach_trace(program)) ? 0 : -errno;
}

static void handle_sections(void)
{
	LIBBPF_OPTS(libbpf_prog_handler_opts, options, .prog_prepare_load_fn = take_aim,
		    .prog_attach_fn = attach);
	static bool is_done;

	if (is_done)
		return;
	is_done = true;
	libbpf_register_prog_handler("tp_btf+", BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, &options);
	libbpf_register_prog_handler("fentry+", BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, &options);
	libbpf_register_prog_handler("fexit+", BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT, &options);
}

/* Were it declared as a weak function, libbpf would read every module's BTF to look for it. */
static void link_casts(struct object_image *image, uint32_t function)
{
	static const struct bpf_insn stand_in = { .code = BPF_JMP | BPF_CALL, .imm = CAST_CALL };
	struct bpf_insn call = { .code = BPF_JMP | BPF_CALL,
				 .src_reg = BPF_PSEUDO_KFUNC_CALL,
				 .imm = (int)function };

	for (size_t at = 0; function && at + sizeof(call) <= image->size; at += sizeof(call))
		if (!memcmp(image->bytes + at, &stand_in, sizeof(call)))
			memcpy(image->bytes + at, &call, sizeof(call));
}

/* libbpf takes other types than the kernel's only from a path. */
static void write_excerpt(struct object_image *image, struct kernel *kernel,
			  const string_list *modules)
{
	struct bpf_object *object = object_open(image);
	struct btf *excerpt =
		object ? kernel_excerpt(kernel, bpf_object__btf(object), modules) : NULL;
	uint32_t size = 0;
	const void *bytes = excerpt ? btf__raw_data(excerpt, &size) : NULL;
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", image->excerpt_fd);

	if (bytes && write(image->excerpt_fd, bytes, size) == size && !access(path, R_OK))
		image->excerpt_path = xstrdup(path);
	btf__free(excerpt);
	bpf_object__close(object);
}

struct object_image *object_image_create(struct kernel *kernel, const string_list *modules)
{
	struct object_image *image = NEW(struct object_image);
	bool is_plain = !kernel_preempts_programs(kernel);
	const char *start = is_plain ? record_start : with_fallbacks_start;

	image->size = (uintptr_t)(is_plain ? record_end : with_fallbacks_end) - (uintptr_t)start;
	image->bytes = memcpy(xcalloc(1, image->size), start, image->size);
	image->excerpt_fd = memfd_create("types", MFD_CLOEXEC);
	handle_sections();
	link_casts(image, kernel_cast_function(kernel));
	write_excerpt(image, kernel, modules);
	return image;
}

void object_image_destroy(struct object_image *image)
{
	if (!image)
		return;
	map_for_each(slot, &image->aims)
		if (((struct aim *)slot->value)->module_fd > 0)
			close(((struct aim *)slot->value)->module_fd);
	map_free(&image->aims, free);
	close(image->excerpt_fd);
	free(image->excerpt_path);
	free(image->bytes);
	free(image);
}

void object_image_aim(struct object_image *image, const char *program, struct attach_point point)
{
	struct aim *aim = NEW(struct aim);

	aim->point = point;
	map_put(&image->aims, key_of(program), aim);
}

struct bpf_object *object_open(const struct object_image *image)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "lket",
		    .btf_custom_path = image->excerpt_path);

	libbpf_set_print(getenv("LKET_DEBUG") ? print_to_stderr : NULL);
	return bpf_object__open_mem(image->bytes, image->size, &options);
}

int object_load(struct object_image *image, struct bpf_object *object)
{
	loading = image;
	return bpf_object__load(object);
}
