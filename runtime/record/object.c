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
#include "symbols/binary.h"

/* Without hidden visibility, both symbols would share one GOT entry on arm64. */
#define EMBED(name)                                                                                \
	asm(".pushsection .rodata; .balign 8; " #name "_start: .incbin \"" #name                   \
	    ".bpf.o\"; " #name "_end:; .popsection");                                              \
	__attribute__((visibility("hidden"))) extern const char name##_start[], name##_end[]

EMBED(record);
EMBED(with_fallbacks);

struct attach_target {
	struct attach_point point;
	int module_fd; /* 0 until it is needed */
};

struct object_image {
	char *bytes;
	size_t size;
	int excerpt_fd;
	char *excerpt_path; /* NULL if libbpf is to search the kernel's types itself */
	struct map targets; /* by the program's name */
};

/* libbpf's section handlers are global, so they find the image through this variable. */
static struct object_image *loading;

static int print_to_stderr(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

static uint64_t key_of(const char *program)
{
	return map_text_key(0, program, strlen(program));
}

static int apply_attach_target(struct bpf_program *program, struct bpf_prog_load_opts *options,
			       long unused)
{
	struct attach_target *target =
		map_get(&loading->targets, key_of(bpf_program__name(program)));

	if (!target || !target->point.id)
		return -ESRCH;
	if (target->point.module && !target->module_fd)
		target->module_fd = kernel_open_module_types(target->point.module);
	options->attach_btf_id = target->point.id;
	options->attach_btf_obj_fd = (uint32_t)MAX(target->module_fd, 0);
	return MIN(target->module_fd, 0);
}

static int attach(const struct bpf_program *program, long unused, struct bpf_link **link)
{
	return (*link = bpf_program__attach_trace(program)) ? 0 : -errno;
}

static void handle_sections(void)
{
	LIBBPF_OPTS(libbpf_prog_handler_opts, options, .prog_prepare_load_fn = apply_attach_target,
		    .prog_attach_fn = attach);
	static bool is_done;

	if (is_done)
		return;
	is_done = true;
	libbpf_register_prog_handler("tp_btf+", BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, &options);
	libbpf_register_prog_handler("fentry+", BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, &options);
	libbpf_register_prog_handler("fexit+", BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT, &options);
}

/*
 * Replaces each placeholder call with a call of bpf_rdonly_cast(). If that were declared as a weak
 * kfunc, libbpf would read every module's BTF to look for it.
 */
static void link_casts(struct object_image *image, uint32_t function)
{
	static const struct bpf_insn placeholder = { .code = BPF_JMP | BPF_CALL, .imm = CAST_CALL };
	struct bpf_insn call = { .code = BPF_JMP | BPF_CALL,
				 .src_reg = BPF_PSEUDO_KFUNC_CALL,
				 .imm = (int)function };

	for (size_t at = 0; function && at + sizeof(call) <= image->size; at += sizeof(call))
		if (!memcmp(image->bytes + at, &placeholder, sizeof(call)))
			memcpy(image->bytes + at, &call, sizeof(call));
}

/* Reads the one section, because libbpf would parse every program to open the object. */
static struct btf *read_types(const struct object_image *image)
{
	elf_version(EV_CURRENT);

	GElf_Shdr header;
	Elf *elf = elf_memory(image->bytes, image->size);
	bool is_found = binary_section(elf, ".BTF", &header);

	elf_end(elf);
	return is_found ? btf__new(image->bytes + header.sh_offset, (uint32_t)header.sh_size)
			: NULL;
}

/* libbpf accepts custom BTF only as a path, so the excerpt goes into a memfd. */
static void write_excerpt(struct object_image *image, struct kernel *kernel,
			  const string_list *modules)
{
	struct btf *ours = read_types(image);
	struct btf *excerpt = ours ? kernel_excerpt(kernel, ours, modules) : NULL;
	uint32_t size = 0;
	const void *bytes = excerpt ? btf__raw_data(excerpt, &size) : NULL;
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", image->excerpt_fd);

	if (bytes && write(image->excerpt_fd, bytes, size) == size && !access(path, R_OK))
		image->excerpt_path = xstrdup(path);
	btf__free(excerpt);
	btf__free(ours);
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
	map_for_each(slot, &image->targets)
		if (((struct attach_target *)slot->value)->module_fd > 0)
			close(((struct attach_target *)slot->value)->module_fd);
	map_free(&image->targets, free);
	close(image->excerpt_fd);
	free(image->excerpt_path);
	free(image->bytes);
	free(image);
}

void object_image_set_attach_target(struct object_image *image, const char *program,
				    struct attach_point point)
{
	struct attach_target *target = NEW(struct attach_target);

	target->point = point;
	map_put(&image->targets, key_of(program), target);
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
