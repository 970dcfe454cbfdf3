/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Java on HotSpot. Its frames are on the thread's own stack, so they come from the copy. Their
 * sizes and names come from the JVM's metadata, which is read while it runs.
 */
#include <stdlib.h>
#include <string.h>

#include "symbols/languages/hotspot/jvm.h"

#define OLDEST_VERSION 11
#define NEWEST_VERSION 25
#define MOST_ATTEMPTS 8
#define MOST_SITES 65536

/* After this many samples in compiled code, it matters that their places are rough. */
#define MANY_ROUGH_SAMPLES 20

/* In an interpreted frame, in words from the frame pointer. */
#define CALLERS_SP (-1)
#define METHOD (-3)
#ifdef __aarch64__
#define BYTECODE (-9)
#define BYTECODE_REGISTER 22
#else
#define BYTECODE (-8)
#define BYTECODE_REGISTER 13
#endif

enum frame_kind {
	INTERPRETED,
	OF_FIXED_SIZE,
	BY_FRAME_POINTER,
	FRAMELESS,
	INCOMPLETE, /* it is being made or taken down */
};

/*
 * What is known of a place in the code. The JVM may free that code and use its memory again, so
 * about once a second it is checked that the blob and the bytes at `witness` are the same.
 */
struct site {
	uint64_t address, method;
	enum frame_kind kind;
	uint64_t frame_size;
	uint64_t blob; /* 0 if it is interpreted */
	uint64_t layout, witness, witness_size, digest;
	size_t count;
	uint64_t frames[];
};

static bool recognize(struct binary *binary, struct runtime *runtime)
{
	runtime->layout.reads_memory = true;
	return vm_tables_find(binary, RUNTIME_DETAILS(struct vm_tables, runtime));
}

static void free_state(void *jvm)
{
	map_free(&((struct jvm *)jvm)->sites, free);
	free(jvm);
}

/* NULL if it cannot be read, or is of an unknown version. */
static struct jvm *jvm_of(struct unwinding *unwinding)
{
	struct target *target = unwinding->target;
	struct jvm *jvm = target->state = target->state ?: NEW(struct jvm);

	jvm->target = target;
	if (!jvm->call_stub_return && jvm->attempts < MOST_ATTEMPTS) {
		jvm->attempts++;
		if (vm_structs_read(target, RUNTIME_DETAILS(struct vm_tables, &target->runtime),
				    &jvm->vm)) {
			jvm->version = (uint32_t)jvm_int(jvm, jvm->vm.version);
			jvm->call_stub_return = jvm_pointer(jvm, jvm->vm.call_stub_return);
			jvm->has_all_points = vm_has_option(target, &jvm->vm, "DebugNonSafepoints");
		}
	}
	if (jvm->call_stub_return && jvm->version >= OLDEST_VERSION &&
	    jvm->version <= NEWEST_VERSION)
		return jvm;
	if (jvm->call_stub_return || jvm->attempts == MOST_ATTEMPTS)
		unwinding->remark =
			jvm_pointer(jvm, target->load_bias)
				? "the methods of a JVM, as only HotSpot 11 to 25 is known"
				: "the methods of a JVM whose memory could not be read";
	return NULL;
}

/* 0 if the process is gone. */
static uint64_t digest_of(const struct jvm *jvm, const struct site *site)
{
	char bytes[64];
	size_t size = MIN(site->witness_size, sizeof(bytes));

	return target_read(jvm->target, site->witness, bytes, size) ? map_text_key(0, bytes, size)
								    : 0;
}

/* For compiled code, `method` says whether the address is one to return to. */
static const struct site *find_site(struct jvm *jvm, uint64_t address, uint64_t method)
{
	struct site *site = map_get(&jvm->sites, map_pair_key(address, method));
	uint64_t layout = jvm->target->sample->layout;

	if (!site || site->address != address || site->method != method)
		return NULL;
	uint64_t digest = site->layout != layout ? digest_of(jvm, site) : 0;

	if (digest && (digest != site->digest ||
		       (site->blob && jvm_blob_at(jvm, address - method) != site->blob)))
		return NULL;
	site->layout = layout;
	return site;
}

static const struct site *add_site(struct jvm *jvm, struct site header, const uint64_t *frames)
{
	struct site *site = xcalloc(1, sizeof(*site) + header.count * sizeof(*frames));

	*site = header;
	memcpy(site->frames, frames, header.count * sizeof(*frames));
	site->layout = jvm->target->sample->layout;
	site->digest = digest_of(jvm, site);
	if (jvm->sites.count == MOST_SITES)
		map_free(&jvm->sites, free);
	free(map_put(&jvm->sites, map_pair_key(site->address, site->method), site));
	return site;
}

/* That `position` is in the method's bytecode shows that this is a frame. A native one has none. */
static const struct site *interpreted_site(struct jvm *jvm, uint64_t method, uint64_t position)
{
	const struct site *site = find_site(jvm, position, method);
	uint64_t size, start, frame;

	if (site || method < 2)
		return site;
	start = jvm_bytecode_of(jvm, method, &size);
	if (position - start >= size && (size || (position && position != start)))
		return NULL;
	frame = jvm_name_method(jvm, method, size ? (int64_t)(position - start) : -1);
	return frame ? add_site(jvm,
				(struct site){ position, method, INTERPRETED,
					       .witness = start - jvm->vm.const_method_size,
					       .witness_size = jvm->vm.const_method_size,
					       .count = 1 },
				&frame)
		     : NULL;
}

/* Whether a thread that was stopped there has a whole frame, or none. */
static enum frame_kind state_of_frame(const struct jvm *jvm, uint64_t blob, uint64_t pc)
{
	int16_t complete_at = (int16_t)jvm_short(jvm, blob + jvm->vm.frame_complete);

	if (complete_at < 0 || pc - jvm_code_of(jvm, blob) < (uint64_t)complete_at)
		return INCOMPLETE;
#ifdef __aarch64__
	for (uint64_t at = pc; at < pc + 24; at += 4)
		if (jvm_int(jvm, at) == 0xD65F03C0) /* ret */
			return INCOMPLETE;
	return OF_FIXED_SIZE;
#else
	uint8_t code[8] = { 0 };

	/* It ends: add to rsp, pop rbp, compare rsp with a limit, jump if above, return. */
	target_read(jvm->target, pc, code, sizeof(code));
	if (*code == 0xC3 || !memcmp(code, "\x49\x3B\xA7", 3) || !memcmp(code, "\x49\x3B\x67", 3) ||
	    (!memcmp(code, "\x0F\x87", 2) && code[6] == 0xC3))
		return FRAMELESS;
	return *code == 0x5D || (jvm->version < 16 && memchr(code, 0xC3, sizeof(code)))
		       ? INCOMPLETE
		       : OF_FIXED_SIZE;
#endif
}

static const struct site *compiled_site(struct jvm *jvm, uint64_t pc, bool is_return)
{
	const struct site *known = find_site(jvm, pc, is_return);
	uint64_t blob = known ? 0 : jvm_blob_at(jvm, pc - is_return), frames[MOST_INLINED_METHODS];
	char name[64];

	if (!blob || !target_string(jvm->target, jvm_pointer(jvm, blob + jvm->vm.blob_name), name,
				    sizeof(name)))
		return known;
	bool is_method = !strcmp(name, "nmethod") || !strcmp(name, "native nmethod");
	struct site site = { pc,
			     is_return,
			     OF_FIXED_SIZE,
			     8 * jvm_int(jvm, blob + jvm->vm.frame_size),
			     blob,
			     .witness = blob + (is_method ? jvm->vm.compile_id : jvm->vm.blob_name),
			     .witness_size = 4 };

	if (!strcmp(name, "Interpreter")) {
		jvm->interpreter = blob;
		jvm->interpreter_size = jvm_int(jvm, blob + jvm->vm.blob_size);
		return NULL;
	}
	if (is_method && !(site.count = jvm_name_compiled(jvm, blob, pc, is_return, frames)))
		return NULL;
	if (strstr(name, "vtable") || strstr(name, "InlineCache"))
		site.kind = FRAMELESS;
	else if (!site.frame_size || site.frame_size > UINT32_MAX)
		site.kind =
			is_return || strstr(name, "StubRoutines") ? BY_FRAME_POINTER : INCOMPLETE;
	else if (!is_return)
		site.kind = state_of_frame(jvm, blob, pc);
	return add_site(jvm, site, frames);
}

/* While a method runs, a register has its position, and the frame only that of its last call. */
static enum step step_in_interpreter(struct unwinding *unwinding, struct jvm *jvm)
{
	struct cursor *cursor = &unwinding->cursor;
	uint64_t frame, method, position, callers_sp;

	if (!cursor_register(cursor, FRAME_POINTER, &frame) ||
	    !cursor_read(cursor, frame + (uint64_t)(8 * METHOD), &method) ||
	    !cursor_read(cursor, frame + (uint64_t)(8 * BYTECODE), &position) ||
	    !cursor_read(cursor, frame + (uint64_t)(8 * CALLERS_SP), &callers_sp) ||
	    frame + (uint64_t)(8 * BYTECODE) < cursor->values[STACK_POINTER])
		return FAILED;
	const struct site *site =
		cursor->is_return
			? NULL
			: interpreted_site(jvm, method, cursor->values[BYTECODE_REGISTER]);

	site = site ?: interpreted_site(jvm, method, position);
	if (!site)
		return FAILED;
	unwinding_add(unwinding, *site->frames);
	if (cursor_follow_frame_pointer(cursor) == FAILED || callers_sp <= frame)
		return FAILED;
	cursor->values[STACK_POINTER] = callers_sp;
	return STEPPED;
}

static enum step step(struct unwinding *unwinding, const struct code_place *place)
{
	struct cursor *cursor = &unwinding->cursor;
	struct jvm *jvm = place->frame == LKET_FRAME_ANONYMOUS ? jvm_of(unwinding) : NULL;
	uint64_t pc = CODE_ADDRESS(cursor->pc);

	if (!jvm)
		return DECLINED;
	if (pc == jvm->call_stub_return)
		return cursor_follow_frame_pointer(cursor);
	const struct site *site = pc - jvm->interpreter < jvm->interpreter_size
					  ? NULL
					  : compiled_site(jvm, pc, cursor->is_return);

	if (pc - jvm->interpreter < jvm->interpreter_size)
		return step_in_interpreter(unwinding, jvm);
	if (!site)
		return FAILED;
	for (size_t i = 0; i < site->count; i++)
		unwinding_add(unwinding, site->frames[i]);
	if (site->count && !cursor->is_return && !jvm->has_all_points &&
	    ++jvm->rough_samples >= MANY_ROUGH_SAMPLES)
		unwinding->remark =
			"some inlined methods and lines where Java computes, which need "
			"-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints";
	if (site->kind == OF_FIXED_SIZE)
		return cursor_leave_frame(cursor, cursor->values[STACK_POINTER] + site->frame_size);
	if (site->kind == BY_FRAME_POINTER)
		return cursor_follow_frame_pointer(cursor);
	return site->kind == FRAMELESS ? cursor_leave_leaf(cursor) : FAILED;
}

static const char *const helper_threads[] = { "GC Thread",
					      "G1 ",
					      "ParGC",
					      "CMS ",
					      "Shenandoah",
					      "ZWorker",
					      "XWorker",
					      "RuntimeWorker",
					      "Reference Handl",
					      "Service Thread",
					      "Monitor Deflati",
					      "Notification Th",
					      "Sweeper thread",
					      "VM Periodic",
					      "StrDedup",
					      "StringDedup",
					      NULL };

const struct language hotspot_language = { recognize, step, .free_state = free_state,
					   .pausing_thread = "VM Thread",
					   .helper_threads = helper_threads };
