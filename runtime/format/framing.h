/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The framing of a version 2 trace: packets of records. docs/format.md is the specification.
 * The kernel module, the BPF programs and the converter all compile this file.
 */
#ifndef LKET_FORMAT_H
#define LKET_FORMAT_H

#include <linux/types.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "LKET supports little-endian machines only"
#endif

#define LKET_PACKED __attribute__((packed))

#define LKET_MAGIC 0xAEFCDB6Bu
#define LKET_MAJOR 2
#define LKET_MINOR 3

#define LKET_MAX_PAYLOAD (128 * 1024)
#define LKET_MAX_FIELDS 64
#define LKET_MAX_NAME 64
#define LKET_MAX_CPUS 8192
#define LKET_MAX_TIDS (1 << 22)
#define LKET_MAX_PATH 4096

/*
 * A recorder names a file again once it has named another whose id is equal modulo this. So a
 * reader needs to remember only the latest of each such class. The same goes for cgroups.
 */
#define LKET_FILE_SLOTS 8192
#define LKET_CGROUP_SLOTS 4096

/* The stream of what the recorder says about the whole trace. */
#define LKET_NO_CPU 0xFFFFFFFFu

/* Groups from here up are handed out while recording, to events that users define. */
#define LKET_FIRST_USER_GROUP 128

/* Users' events may have had the names of later built-in groups first, and keep them. */
#define LKET_RESERVES_NAME(id) (LKET_ID_GROUP(id) <= 14)

#define LKET_ID(group, hook) ((group) | (hook) << 8)
#define LKET_ID_GROUP(id) ((id)&0xFF)
#define LKET_ID_HOOK(id) ((id) >> 8)

struct lket_packet {
	__u32 magic;
	__u16 header_size;
	__u8 major;
	__u8 minor;
	__u64 checksum;
	__u64 trace;
	__u32 payload_size;
	__u32 cpu;
	__u64 sequence;
	__u64 begin;   /* no record of this packet is earlier */
	__u64 horizon; /* no record of this or any later packet is earlier, on any CPU */
	__u64 dropped; /* sum of the loss records of this stream, this packet's included */
};

enum lket_context {
	LKET_IN_TASK,
	LKET_IN_SOFTIRQ,
	LKET_IN_HARDIRQ,
	LKET_IN_UNKNOWN,
};

#define LKET_CONTEXT_SHIFT 30
#define LKET_TID_MASK ((1u << LKET_CONTEXT_SHIFT) - 1)
#define LKET_NO_TID LKET_TID_MASK
#define LKET_KTHREADD 2 /* the parent of every kernel thread */
#define LKET_TIME_MASK ((1ull << 48) - 1)

struct lket_record {
	__u16 total_size;
	__u16 system_size;
	__u32 task;  /* context << 30 | tid */
	__u64 stamp; /* time << 16 | hook << 8 | group */
} LKET_PACKED;

/* The length word of a TEXT, BYTES or STACK field. */
#define LKET_LENGTH_NULL 0xFFFF
#define LKET_LENGTH_CUT 0x8000
#define LKET_LENGTH_MASK 0x7FFF

/* A frame of a user stack. Binary 0 is memory with no file, whose offset means nothing. */
#define LKET_FRAME(binary, offset) ((__u64)(binary) << 32 | (__u32)(offset))
#define LKET_FRAME_BINARY(frame) ((__u32)((frame) >> 32))
#define LKET_FRAME_OFFSET(frame) ((__u32)(frame))
#define LKET_FRAME_ANONYMOUS 1
#define LKET_FRAME_UNKNOWN 2
#define LKET_FRAME_TOO_DEEP 3
#define LKET_FRAME_GUESSED 4 /* the next is from a frame pointer, and may have skipped a caller */
#define LKET_FRAME_VDSO 5
#define LKET_FIRST_NAMED_FRAME 64 /* from here on, with no binary, `lket.frame` names it */

/* In the id of a call stack, unless it is only for `lket.sample`. */
#define LKET_STACK_OF_OPERATION (1ull << 63)
#define LKET_BUILD_ID_SIZE 20

/* In the id of a kernel stack that was asked for, and so is kept in full. */
#define LKET_WHOLE_STACK (1ull << 48)

/*
 * A file's id has the top two bits set. Under one of its names, such as a hard link, it has the
 * first of those clear, and a hash of the name in these.
 */
#define LKET_NAME_BITS 0x0FFF0000ull

static inline __u64 lket_file_itself(__u64 id)
{
	return id >> 62 == 1 ? (id | 1ull << 63) & ~LKET_NAME_BITS : id;
}

/* Each hierarchy of version 1 numbers its cgroups afresh, so a cgroup's id has the hierarchy's
 * here. */
#define LKET_HIERARCHY_SHIFT 56

/* Devices are numbered as inside the kernel. */
#define LKET_DEVICE(major, minor) ((__u32)(major) << 20 | (minor))
#define LKET_DEVICE_MAJOR(device) ((__u32)(device) >> 20)
#define LKET_DEVICE_MINOR(device) ((device)&0xFFFFF)

/* A syscall is its ABI and its number in that ABI. */
enum lket_abi {
	LKET_ABI_X86_64 = 1,
	LKET_ABI_I386,
	LKET_ABI_X32,
	LKET_ABI_ARM64,
	LKET_ABI_ARM,
};

#define LKET_NO_SYSCALL 0xFFF
#define LKET_SYSCALL(abi, number) ((abi) << 12 | (number))
#define LKET_SYSCALL_ABI(syscall) ((syscall) >> 12)
#define LKET_SYSCALL_NUMBER(syscall) ((syscall)&0xFFF)

/* One step of the checksum. It is a bijection, so damage within one word always shows. */
static inline __u64 lket_mix(__u64 sum, __u64 word)
{
	sum = (sum ^ word) * 0x9E3779B97F4A7C15ull;
	return sum << 29 | sum >> 35;
}

/* Records carry 48 bits of their time; `begin` is any time up to 78 hours before. */
static inline __u64 lket_record_time(const struct lket_record *record, __u64 begin)
{
	return begin + (((record->stamp >> 16) - begin) & LKET_TIME_MASK);
}

#ifndef __bpf__
static inline __u64 lket_mix_bytes(__u64 sum, const void *bytes, __u32 size)
{
	const char *at = (const char *)bytes;
	__u64 word;

#pragma GCC unroll 8
	for (; size >= 8; size -= 8, at += 8) {
		__builtin_memcpy(&word, at, 8);
		sum = lket_mix(sum, word);
	}
	if (!size)
		return sum;
	for (word = 0; size; size--)
		word = word << 8 | (__u8)at[size - 1];
	return lket_mix(sum, word);
}

/* `header` has `header_size` bytes. The checksum covers all of them but its own. */
static inline __u64 lket_checksum(const void *header, __u32 header_size, const void *payload,
				  __u32 payload_size)
{
	__u64 sum = lket_mix_bytes(0, header, 8);

	sum = lket_mix_bytes(sum, (const char *)header + 16, header_size - 16);
	return lket_mix_bytes(sum, payload, payload_size);
}

/* Completes a header whose other fields are set. */
static inline void lket_seal(struct lket_packet *packet, const void *payload, __u32 size)
{
	packet->magic = LKET_MAGIC;
	packet->header_size = sizeof(*packet);
	packet->major = LKET_MAJOR;
	packet->minor = LKET_MINOR;
	packet->payload_size = size;
	packet->checksum = lket_checksum(packet, sizeof(*packet), payload, size);
}
#endif

#endif
