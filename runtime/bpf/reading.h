/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the kernel's memory, and the recorder's settings and tables.
 *
 * Through a pointer whose type the verifier knows, a plain load does. Through a number it takes a
 * helper, which costs ten times as much. Newer kernels can give a number a type.
 */
#ifndef LKET_BPF_READING_H
#define LKET_BPF_READING_H

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "bpf/shared.h"

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#define INLINE static __always_inline
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* For a store to a packed member, which clang would otherwise do byte by byte. */
#define WHOLE(member) (*(typeof(member) *)(void *)&(member))
#define READ_ONCE(place) (*(volatile typeof(place) *)&(place))

/* 1 unless it is 0, with no branch. Each branch can double what the verifier has to go through. */
INLINE u64 is_set(u64 number)
{
	u64 negated = -number;

	barrier_var(negated);
	return (number | negated) >> 63;
}

const volatile struct settings settings SEC(".rodata.settings");
struct tables tables;

/* One of those. Left to itself, clang takes two more instructions to add its offset. */
#define TABLE(name)                                                                                \
	(*({                                                                                       \
		typeof(tables.name) *table;                                                        \
                                                                                                   \
		asm("%0 = tables + %1 ll" : "=r"(table) : "i"(offsetof(struct tables, name)));     \
		table;                                                                             \
	}))

#define THREAD(tid) TABLE(threads)[(u64)(tid) % TASK_SLOTS]

/*
 * The verifier allows no arithmetic on a pointer, but the distance between two is a number. This is
 * only for pointers to structures: others are numbers already in some kernels.
 */
INLINE u64 distance_to(const void *pointer)
{
	u64 distance = (u64)pointer;

	asm volatile("%0 -= %1" : "+r"(distance) : "r"(&tables) : "memory");
	return distance;
}

INLINE u64 address_of(const void *pointer)
{
	return distance_to(pointer) + (u64)tables.own_address;
}

/* Any two structures that begin with a pointer and with an int would do for peek(). */
struct kiocb {
	struct file *ki_filp;
} __attribute__((preserve_access_index));

struct upid {
	int nr;
} __attribute__((preserve_access_index));

/* Only if settings.can_cast. record/object.c turns this into a call of bpf_rdonly_cast(). */
#define CAST(type, address)                                                                        \
	((struct type *)((void *(*)(u64, u32))CAST_CALL)((u64)(address), settings.type_of_##type))

/* 0 if it cannot be read. */
__noinline u64 peek(u64 address, u64 size)
{
	u64 value = 0;

	if (settings.can_cast && size == sizeof(u64))
		return address_of(CAST(kiocb, address)->ki_filp);
	if (settings.can_cast && size == sizeof(u32))
		return (u32)CAST(upid, address)->nr;
	if (size <= sizeof(value))
		bpf_probe_read_kernel(&value, size, (void *)address);
	return value;
}

/*
 * As BPF_CORE_READ, in half the instructions. Each program has its own copy of all that it calls,
 * and verifying those is most of the start-up. `pointer` must be a number to the verifier.
 */
#define PEEK(pointer, ...)                                                                         \
	PEEK_PICK(__VA_ARGS__, PEEK4, PEEK3, PEEK2, PEEK1, )(pointer, __VA_ARGS__)
#define PEEK_PICK(a, b, c, d, chosen, ...) chosen
#define PEEK1(pointer, a) ((typeof((pointer)->a))peek((u64) & (pointer)->a, sizeof((pointer)->a)))
#define PEEK2(pointer, a, b) PEEK1(PEEK1(pointer, a), b)
#define PEEK3(pointer, a, b, c) PEEK1(PEEK2(pointer, a, b), c)
#define PEEK4(pointer, a, b, c, d) PEEK1(PEEK3(pointer, a, b, c), d)

/* One member, where time counts. */
#define READ(type, address, member)                                                                \
	(settings.can_cast ? CAST(type, address)->member : PEEK((struct type *)(address), member))

/* Quicker, and takes any word. Half of a pointer is a number too. */
INLINE u64 low_half(u64 word)
{
	u32 half;

	asm volatile("%0 = %1" : "=w"(half) : "w"((u32)word));
	return half;
}

/* Slower, but takes any word. */
INLINE u64 as_number(u64 word)
{
	u64 number;

	bpf_probe_read_kernel(&number, sizeof(number), &word);
	return number;
}

INLINE u64 id_of_address(u64 address)
{
	return lket_opaque_id(address - (u64)tables.own_address, settings.key[0], settings.key[1]);
}

#define id_of(pointer) lket_opaque_id(distance_to(pointer), settings.key[0], settings.key[1])

#endif
