/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the kernel's memory, and the recorder's settings and tables.
 *
 * The verifier tracks what each register holds. A pointer whose type it knows, such as a
 * tracepoint's argument, can be read with a plain load, but allows no arithmetic and cannot be
 * passed to a global function. A number allows both, but reading through it takes a helper call,
 * which costs ten times as much. So hot paths keep typed pointers, and the rest turn them into
 * numbers with lket_address_of(). From Linux 6.2 a number can be given a type again, which makes
 * those reads cheap too.
 */
#ifndef LKET_BPF_READING_H
#define LKET_BPF_READING_H

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/kernel_types.h"
#include "bpf/shared.h"
#include "format/framing.h"
#include "kernel/values.h"

#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define READ_ONCE(place) (*(volatile typeof(place) *)&(place))

/* 1 unless it is 0, with no branch. Each branch can double what the verifier has to go through. */
LKET_INLINE u64 is_set(u64 number)
{
	u64 negated = -number;

	barrier_var(negated);
	return (number | negated) >> 63;
}

const volatile struct settings settings SEC(".rodata.settings");
struct tables tables;

/* A member of `tables`. Left to itself, clang takes two more instructions to add its offset. */
#define TABLE(name)                                                                                \
	(*({                                                                                       \
		typeof(tables.name) *table;                                                        \
                                                                                                   \
		asm("%0 = tables + %1 ll" : "=r"(table) : "i"(offsetof(struct tables, name)));     \
		table;                                                                             \
	}))

#define THREAD(tid) TABLE(threads)[(u64)(tid) % TASK_SLOTS]
#define FILE_SLOT(id) TABLE(files)[(id) % LKET_FILE_SLOTS]

/*
 * The verifier allows no arithmetic on a pointer, but the distance between two is a number. This is
 * only for pointers to structures: others are numbers already in some kernels.
 */
LKET_INLINE u64 distance_to(const void *pointer)
{
	u64 distance = (u64)pointer;

	asm volatile("%0 -= %1" : "+r"(distance) : "r"(&tables) : "memory");
	return distance;
}

LKET_INLINE u64 lket_address_of(const void *pointer)
{
	return distance_to(pointer) + (u64)tables.own_address;
}

/* Only if settings.can_cast. record/object.c turns this into a call of bpf_rdonly_cast(). */
#define CAST(type, address)                                                                        \
	((struct type *)((void *(*)(u64, u32))CAST_CALL)((u64)(address), settings.type_of_##type))

/*
 * Gives 0 if the address cannot be read. The casts are to any two structures that begin with a
 * pointer and with an int.
 */
__noinline u64 peek(u64 address, u64 size)
{
	u64 value = 0;

	if (settings.can_cast && size == sizeof(u64))
		return lket_address_of(CAST(kiocb, address)->ki_filp);
	if (settings.can_cast && size == sizeof(u32))
		return (u32)CAST(upid, address)->nr;
	if (size <= sizeof(value))
		bpf_probe_read_kernel(&value, size, (void *)address);
	return value;
}

/*
 * As BPF_CORE_READ, in half the instructions. That matters because each program has its own copy of
 * all that it calls, and verifying those is most of the recorder's start-up time. `pointer` must be
 * a number to the verifier.
 */
#define LKET_PEEK(pointer, ...)                                                                    \
	PEEK_PICK(__VA_ARGS__, PEEK4, PEEK3, PEEK2, PEEK1, )(pointer, __VA_ARGS__)
#define PEEK_PICK(a, b, c, d, chosen, ...) chosen
#define PEEK1(pointer, a) ((typeof((pointer)->a))peek((u64) & (pointer)->a, sizeof((pointer)->a)))
#define PEEK2(pointer, a, b) PEEK1(PEEK1(pointer, a), b)
#define PEEK3(pointer, a, b, c) PEEK1(PEEK2(pointer, a, b), c)
#define PEEK4(pointer, a, b, c, d) PEEK1(PEEK3(pointer, a, b, c), d)

/* The low 32 bits of a pointer or a number. The verifier takes the result for a number. */
LKET_INLINE u64 low_half(u64 word)
{
	u32 half;

	asm volatile("%0 = %1" : "=w"(half) : "w"((u32)word));
	return half;
}

/* As lket_address_of(), for a word that may already be a number. It costs a helper call. */
LKET_INLINE u64 as_number(u64 word)
{
	u64 number;

	bpf_probe_read_kernel(&number, sizeof(number), &word);
	return number;
}

LKET_INLINE u64 lket_id_of_address(u64 address)
{
	return lket_opaque_id(address - (u64)tables.own_address, settings.key[0], settings.key[1]);
}

#define id_of(pointer) lket_opaque_id(distance_to(pointer), settings.key[0], settings.key[1])

#endif
